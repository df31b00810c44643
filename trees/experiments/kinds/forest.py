"""How good is a forest, how good is its average tree, and how many trees are enough?

The first k trees are the k-tree forest, so one forest gives every size. Each batch of trees is
boiled down to sums and dropped.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from trees.arrays import Array, Floats, Ints, ratio, total
from trees.config.model import Voting
from trees.data.dataset import Dataset
from trees.data.streams import Purpose, random_stream
from trees.experiments.experiment import Experiment, Key, Outcome, Part, Sums, add_sums
from trees.experiments.splits import Holdout, Study
from trees.metrics.registry import count_classes
from trees.models.forest import Forest
from trees.models.grow import count_in_bag
from trees.models.importances import as_shares, shuffled_vote_changes, sum_importances
from trees.models.spec import Contender
from trees.results.document import ForestSummary, Importance, rounded


def list_sizes(n_trees: int) -> list[int]:
    """1, 2, 5, 10, 20, 50, ... and the full forest."""
    round_sizes = (step * 10**power for power in range(len(str(n_trees))) for step in (1, 2, 5))
    return [*(size for size in round_sizes if size < n_trees), n_trees]


class ForestSizes(Experiment):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._model = Contender(self.config.tree, self.config.forest)
        self._sizes = list_sizes(self._model.n_trees)
        n_rows, n_features = study.data.X.shape
        self._shuffled_rows = count_shuffled_rows(study.data, len(study.first.test_rows))
        voted_rows = 2 * n_rows + n_features * self._shuffled_rows
        self._batches = self._model.batches(study, voted_rows, self._sizes)

    def parts(self) -> list[Part]:
        work = self._model.work_per_tree(self.study)
        return [Part(_examine, (self._model, trees), len(trees) * work) for trees in self._batches]

    def gather(self, holdout: Holdout, outputs: Iterator[Any]) -> Outcome:
        sums: Sums = {}
        rows = []
        for trees in self._batches:
            add_sums(sums, next(outputs))
            if trees.stop in self._sizes:
                rows.append(_score_size(holdout, sums, trees.stop))
        about = self._model.describe(self.study)
        outcome = Outcome.of_rows([{"n_trees": size} | about for size in self._sizes], rows)
        if not holdout.is_fold:
            held_outputs = sums["votes"][holdout.held_rows] / self._model.n_trees
            outcome.sums = self._explain(holdout, sums, held_outputs)
            if holdout.wants_influences:
                outcome.influences[len(rows) - 1] = holdout.influences(held_outputs)
        return outcome

    def conclude(self, keys: list[Key], tests: list[Floats], sums: Sums) -> dict[str, Any]:
        impurity = as_shares(sums["impurity"])
        permutation = ratio(sums["permutation"], sums["permutations"])
        columns = zip(self.study.data.schema.names, impurity, permutation, strict=True)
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
        """The full forest's importances and confusion matrix."""
        n_trees, n_classes = self._model.n_trees, holdout.n_classes
        changes = Shuffles(holdout).score_changes(sums["votes"], sums["shuffled"], n_trees)
        explained: Sums = {
            "impurity": sums["impurity"],
            "permutation": np.nan_to_num(-self.study.scale.sign * changes),
            "permutations": np.isfinite(changes).astype(np.int64),
        }
        if n_classes:
            actual, predicted = holdout.y[holdout.held_rows], held_outputs.argmax(axis=1)
            ones, shape = np.ones(len(actual)), (n_classes, n_classes)
            explained["confusion"] = count_classes(predicted, ones, actual, shape).astype(np.int64)
        return explained


def _examine(holdout: Holdout, model: Contender, trees: range) -> Sums:
    """Everything that the results need from some trees, as sums."""
    forest = model.grow(holdout, trees)
    leaves = forest.apply(holdout.X)
    sums: Sums = {"votes": _add_votes(forest, leaves, model.voting)}
    if holdout.is_fold:
        return sums
    # A tree that missed a row must not have seen the rest of its group, nor any later row.
    drawing, data = model.forest, holdout.data
    assert drawing
    if (
        drawing.bootstrap
        and data.time is None
        and (data.group is None or drawing.row_sampling == "auto")
    ):
        is_out = count_in_bag(holdout.training, model.tree, drawing, holdout.seed, trees) == 0
        sums["oob_votes"] = _add_votes(forest, leaves, model.voting, is_out)
        sums["oob_voters"] = is_out.sum(axis=0, dtype=np.int32)
    metric, held_rows, truth = holdout.exams["test"]
    reached = leaves.take(held_rows, axis=1)
    by_node = forest.nodes.value if metric.reads == "probabilities" else forest.leaf_predictions
    return sums | {
        "leaves": forest.n_leaves.sum(),
        "tree_scores": total(metric.score_each(truth, by_node.take(reached, axis=0))),
        "impurity": sum_importances(forest),
        "shuffled": Shuffles(holdout).vote_changes(forest, leaves, model.voting),
    }


def _add_votes(forest: Forest, leaves: Ints, voting: Voting, where: Array | None = None) -> Floats:
    votes = np.zeros((leaves.shape[1], max(1, forest.n_classes)))
    forest.add_votes(leaves, votes, voting, where)
    return votes


def _score_size(holdout: Holdout, sums: Sums, n_trees: int) -> dict[str, float]:
    row = holdout.score(sums["votes"] / n_trees)
    if holdout.is_fold:
        return row
    trees = {"leaves": sums["leaves"] / n_trees, "mean_tree_test": sums["tree_scores"] / n_trees}
    return row | _score_out_of_bag(holdout, sums) | {name: float(it) for name, it in trees.items()}


def _score_out_of_bag(holdout: Holdout, sums: Sums) -> dict[str, float]:
    """Over the training rows that some tree never saw, each judged by those trees only."""
    if "oob_votes" not in sums:
        return {"oob": math.nan, "oob_rows": 0.0}
    metric, rows, truth = holdout.exams["train"]
    is_out = (sums["oob_voters"][rows] > 0) & (truth.weight > 0)
    rows = rows[is_out]
    outputs = sums["oob_votes"].take(rows, axis=0) / sums["oob_voters"][rows, np.newaxis]
    score = metric.score(truth[is_out], metric.answers(outputs))
    return {"oob": score, "oob_rows": float(len(rows))}


# MERGED Permutation importance: how much the test score suffers when one column is shuffled.

# Enough test rows to rank the columns, and few enough to cost well under the fit.
ENOUGH_ROWS = 1_000
SHARE_OF_TABLE = 20
FEWEST_ROWS, MOST_VOTES = 200, 2**21
MOST_SHUFFLES = 5


def count_shuffled_rows(data: Dataset, n_test: int) -> int:
    """1,000 test rows or a twentieth of the table; fewer if columns × classes is very large."""
    votes_per_row = len(data.schema.features) * max(1, len(data.schema.classes))
    affordable = max(FEWEST_ROWS, MOST_VOTES // votes_per_row)
    return min(n_test, max(ENOUGH_ROWS, len(data.y) // SHARE_OF_TABLE), affordable)


class Shuffles:
    """Some test rows, each with a donor whose values it takes. A few rows are shuffled again."""

    def __init__(self, holdout: Holdout) -> None:
        n_test = len(holdout.held_rows)
        n_rows = count_shuffled_rows(holdout.data, n_test)
        stream = random_stream(holdout.seed, Purpose.SHUFFLE)
        chosen = stream.permutation(n_test)[:n_rows]
        times = min(MOST_SHUFFLES, max(1, ENOUGH_ROWS // n_test))
        self.donors: Ints = np.concatenate([stream.permutation(n_rows) for _ in range(times)])
        self.rows: Ints = np.tile(holdout.held_rows[chosen], times)
        self._truth = holdout.exams["test"].truth[chosen].tiled(times)
        self._holdout = holdout

    def vote_changes(self, forest: Forest, leaves: Ints, voting: Voting) -> Floats:
        """(columns, rows, outputs), given the leaves that the whole table reaches."""
        X = self._holdout.X[self.rows]
        return shuffled_vote_changes(forest, X, self.donors, leaves[:, self.rows], voting)

    def score_changes(self, votes: Floats, changes: Floats, n_trees: int) -> Floats:
        """The score with each column shuffled, less the score with none."""
        metric, own = self._holdout.metric, votes[self.rows]
        outputs = np.concatenate([own[np.newaxis], own + changes]) / n_trees
        scores = metric.score_each(self._truth, metric.answers(outputs))
        return scores[1:] - scores[:1]
