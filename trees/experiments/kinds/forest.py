"""A forest at each size, with its out-of-bag score, its confusion matrix and its importances.

The first k trees are the k-tree forest, so one forest gives every size. Each batch of trees is
reduced to a few sums and dropped, so memory does not grow with their number.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trees.arrays import Floats, Ints, ratio, total
from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.streams import Purpose, random_stream
from trees.experiments.correlation import mean_correlation, sum_errors
from trees.experiments.experiment import Experiment, Outputs, Scores, Sums, Task, add_sums
from trees.experiments.splits import Holdout, Setup, has_out_of_bag
from trees.experiments.thresholds import THRESHOLDS, threshold_tasks
from trees.experiments.votes import batch_trees, score_out_of_bag
from trees.metrics.metric import sum_by_class
from trees.models.forest import Forest
from trees.models.importances import as_shares, shuffled_vote_changes, sum_importances
from trees.models.spec import ForestSpec, ModelSpec
from trees.results.document import ForestSummary, Importance, Result, Row, rounded

# Permutation importance takes enough test rows to rank the columns, at well under the fit's cost.
_ENOUGH_ROWS = 1_000
_SHARE_OF_TABLE = 20
_FEWEST_ROWS, _MOST_VOTES = 200, 2**21
_MOST_SHUFFLES = 5


class Sizes(Experiment):
    """What forests and boosters share: a row for each size, and the importances of one."""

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

    def _explain(self, holdout: Holdout, sums: Sums, held_outputs: Floats) -> Sums:
        """A model's importances and confusion matrix."""
        changes = Shuffles(holdout, self._spec).score_changes(sums["votes"], sums["shuffled"])
        explained: Sums = {
            "impurity": sums["impurity"],
            "permutation": np.nan_to_num(-holdout.metric.sign * changes),
            "permutations": np.isfinite(changes).astype(np.int64),
        }
        if n_classes := holdout.n_classes:
            actual, predicted = holdout.y[holdout.held_rows], holdout.decide(held_outputs)
            ones, shape = np.ones(len(actual)), (n_classes, n_classes)
            explained["confusion"] = sum_by_class(predicted, ones, actual, shape).astype(np.int64)
        return explained


class ForestSizes(Sizes):
    """How good is the forest?

    Its rows are its first 1, 2, 5, 10... trees, which show how many of `n_trees` are enough.
    """

    _spec: ForestSpec

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, ForestSpec(setup.config.tree, setup.config.forest))
        self._sizes = list_sizes(self._spec.n_trees)

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        return list(map(str, list_sizes(config.forest.n_trees)))

    @classmethod
    def row_to_fit(cls, result: Result) -> Row:
        return result.rows[-1]

    @classmethod
    def row_spec(cls, result: Result, row: Row, config: Config, holdout: Holdout) -> ModelSpec:
        return ForestSpec(config.tree, config.forest.model_copy(update={"n_trees": row.n_trees}))

    def tasks(self) -> list[Task]:
        n_rows, n_features = self.setup.data.X.shape
        voted_rows = 2 * n_rows + n_features * self._shuffled_rows
        work = self.setup.work_per_tree(self._spec)
        return threshold_tasks(self.setup, self._spec, self._sizes) + [
            Task(trees, _fit_batch, (self._spec, trees), len(trees) * work)
            for trees in batch_trees(self.setup, self._spec, voted_rows, self._sizes)
        ]

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        sums: Sums = {}
        rows, thresholds = [], {}
        for trees, batch in outputs:
            if trees == THRESHOLDS:
                thresholds = dict(zip(self._sizes, batch, strict=True))
                continue
            add_sums(sums, batch)
            if trees.stop in self._sizes:
                holdout = holdout.at(thresholds.get(trees.stop))
                rows.append(self._score_size(holdout, sums, trees.stop))
        fields = self._spec.row_fields(holdout.data.schema)
        scores = Scores.of_rows([{"n_trees": size} | fields for size in self._sizes], rows)
        if not holdout.is_fold:
            held = self._spec.combiner.combine(sums["votes"][holdout.held_rows], self._spec.n_trees)
            scores.sums = self._explain(holdout, sums, held)
            if holdout.wants_influences:
                scores.influences[len(rows) - 1] = holdout.influences(held)
        return scores

    def _score_size(self, holdout: Holdout, sums: Sums, n_trees: int) -> dict[str, float]:
        row = holdout.score(self._spec.combiner.combine(sums["votes"], n_trees))
        if holdout.is_fold:
            return row
        per_tree = {"leaves": sums["leaves"], "mean_tree_test": sums["tree_scores"]}
        row |= self._score_out_of_bag(holdout, sums) | {"error_correlation": mean_correlation(sums)}
        return row | {name: float(amount / n_trees) for name, amount in per_tree.items()}

    def _score_out_of_bag(self, holdout: Holdout, sums: Sums) -> dict[str, float]:
        if "oob_votes" not in sums:
            return {"oob": math.nan, "oob_rows": 0.0}
        return score_out_of_bag(holdout, self._spec, sums["oob_votes"], sums["oob_voters"])


EXPERIMENT = ForestSizes


def list_sizes(n_trees: int) -> list[int]:
    """1, 2, 5, 10, 20, 50, ... and the full size."""
    round_sizes = (step * 10**power for power in range(len(str(n_trees))) for step in (1, 2, 5))
    return [*(size for size in round_sizes if size < n_trees), n_trees]


def _fit_batch(holdout: Holdout, spec: ForestSpec, trees: range) -> Sums:
    """Fit some trees, and give everything that the results need of them as sums."""
    forest = holdout.fit(spec, trees)
    leaves = forest.apply(holdout.X)
    sums: Sums = {"votes": forest.sum_votes(leaves, spec.combiner.voting)}
    if holdout.is_fold:
        return sums
    if has_out_of_bag(holdout.data, spec.forest):
        out_of_bag = spec.vote_out_of_bag(forest, leaves, holdout.training, holdout.seed, trees)
        sums["oob_votes"], sums["oob_voters"] = out_of_bag
    metric, held_rows, truth = holdout.eval_sets["test"]
    reached = leaves.take(held_rows, axis=1)
    by_node = forest.nodes.value if metric.reads == "probabilities" else forest.leaf_predictions
    by_node = metric.predictions(by_node[:, np.newaxis]) if holdout.log_target else by_node
    sums |= sum_errors(forest.leaf_predictions.take(reached), truth)
    return sums | {
        "leaves": forest.n_leaves.sum(),
        "tree_scores": total(metric.score_each(truth, by_node.take(reached, axis=0))),
        "impurity": sum_importances(forest),
        "shuffled": Shuffles(holdout, spec).vote_changes(forest, leaves),
    }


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
