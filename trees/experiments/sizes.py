"""What `forest` and `boost` share: a row for each size, and the importances at one of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trees.arrays import Floats, Ints, ratio
from trees.data.dataset import Dataset
from trees.data.streams import Purpose, random_stream
from trees.metrics.metric import sum_by_class
from trees.models.forest import Forest
from trees.models.importances import as_shares, shuffled_vote_changes
from trees.models.spec import ModelSpec
from trees.results.document import ForestSummary, Importance, Row, rounded

from .experiment import Experiment, Scores, Sums
from .splits import Holdout, Setup

# Permutation importance takes enough test rows to rank the columns, at well under the fit's cost.
_ENOUGH_ROWS = 1_000
_SHARE_OF_TABLE = 20
_FEWEST_ROWS, _MOST_VOTES = 200, 2**21
_MOST_SHUFFLES = 5


def list_sizes(n_trees: int) -> list[int]:
    """1, 2, 5, 10, 20, 50, ... and the full size."""
    round_sizes = (step * 10**power for power in range(len(str(n_trees))) for step in (1, 2, 5))
    return [*(size for size in round_sizes if size < n_trees), n_trees]


class Sizes(Experiment):
    """An experiment whose rows are one model's first 1, 2, 5, 10... trees."""

    def __init__(self, setup: Setup, spec: ModelSpec) -> None:
        super().__init__(setup)
        self._spec = spec
        self._shuffled_rows = _count_shuffled_rows(setup.data, len(setup.first.test_rows))

    def headline(self, rows: Sequence[Row]) -> Row:
        return rows[-1]

    def conclude(self, tests: list[Floats], sums: Sums) -> dict[str, Any]:
        impurity = as_shares(sums["impurity"])
        permutation = ratio(sums["permutation"], sums["permutations"])
        columns = zip(self.setup.data.schema.names, impurity, permutation, strict=True)
        confusion = {"confusion": sums["confusion"].tolist()} if "confusion" in sums else {}
        summary = ForestSummary(
            permuted_rows=self._shuffled_rows,
            importances=[
                Importance(feature=name, impurity=rounded(share), permutation=rounded(loss))
                for name, share, loss in columns
            ],
            **confusion,
        )
        return {"forest": summary}

    def _describe(self, row: int, scores: Scores, holdout: Holdout, sums: Sums) -> None:
        """Add to `scores` the importances, confusion matrix and influences of one row's model.

        `sums` has that model's `votes`, `impurity` and `shuffled` votes.
        """
        changes = Shuffles(holdout, self._spec).score_changes(sums["votes"], sums["shuffled"])
        scores.sums = {
            "impurity": sums["impurity"],
            "permutation": np.nan_to_num(-holdout.metric.sign * changes),
            "permutations": np.isfinite(changes).astype(np.int64),
        }
        held = self._spec.combiner.combine(sums["votes"][holdout.held_rows], self._spec.n_trees)
        if n_classes := holdout.n_classes:
            actual, predicted = holdout.y[holdout.held_rows], holdout.decide(held)
            ones, shape = np.ones(len(actual)), (n_classes, n_classes)
            scores.sums["confusion"] = sum_by_class(predicted, ones, actual, shape).astype(np.int64)
        if holdout.wants_influences:
            scores.influences[row] = holdout.influences(held)


def _count_shuffled_rows(data: Dataset, n_test: int) -> int:
    """1,000 test rows or a twentieth of the table; fewer if columns × classes is very large."""
    votes_per_row = len(data.schema.features) * max(1, len(data.schema.classes))
    affordable = max(_FEWEST_ROWS, _MOST_VOTES // votes_per_row)
    return min(n_test, max(_ENOUGH_ROWS, len(data.y) // _SHARE_OF_TABLE), affordable)


class Shuffles:
    """Permutation importance: each of some test rows takes one column's value from a donor row.

    The rows and donors follow from the seed, so every batch of trees uses the same. A small test
    set is shuffled several times.
    """

    def __init__(self, holdout: Holdout, spec: ModelSpec) -> None:
        n_test = len(holdout.held_rows)
        n_rows = _count_shuffled_rows(holdout.data, n_test)
        stream = random_stream(holdout.seed, Purpose.SHUFFLE)
        chosen = stream.permutation(n_test)[:n_rows]
        times = min(_MOST_SHUFFLES, max(1, _ENOUGH_ROWS // n_test))
        self._donors: Ints = np.concatenate([stream.permutation(n_rows) for _ in range(times)])
        self._rows: Ints = np.tile(holdout.held_rows[chosen], times)
        self._truth = holdout.eval_sets["test"].truth[chosen].tiled(times)
        self._holdout, self._spec = holdout, spec

    def vote_changes(self, forest: Forest, leaves: Ints | None = None) -> Floats:
        """Shape (columns, rows, outputs). `leaves` are those of the whole table, if known."""
        X, voting = self._holdout.X[self._rows], self._spec.combiner.voting
        reached = forest.apply(X) if leaves is None else leaves[:, self._rows]
        return shuffled_vote_changes(forest, X, self._donors, reached, voting)

    def score_changes(self, votes: Floats, changes: Floats) -> Floats:
        """The score with each column shuffled, less the score with none."""
        metric, own = self._holdout.metric, votes[self._rows]
        stacked = np.concatenate([own[np.newaxis], own + changes])
        outputs = self._spec.combiner.combine(stacked, self._spec.n_trees)
        scores = metric.score_each(self._truth, metric.predictions(outputs))
        return scores[1:] - scores[:1]
