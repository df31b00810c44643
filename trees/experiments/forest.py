"""How good is a forest, how good is its average tree, and how many trees are enough?

The first k trees are the k-tree forest, so one forest gives every size. Each batch of trees is
boiled down to sums and dropped.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.config.model import Voting
from trees.models.forest import Forest
from trees.models.grow import count_in_bag
from trees.models.importances import as_shares, sum_importances
from trees.results.document import ForestSummary, Importance, rounded
from trees.sums import ratio, total

from .contender import Contender
from .holdout import Holdout
from .plan import Experiment, Key, Outcome, Part, Sums, add_sums
from .scoring.metrics import count_classes
from .shuffling import Shuffles, count_shuffled_rows
from .study import Study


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
