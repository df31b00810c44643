"""Scoring any model from its trees' votes, which are added up batch by batch and not kept."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from trees.models.pruning import cut, prune
from trees.models.spec import ModelSpec

from .experiment import Outputs, RowKey, Scores, Sums, Task, add_sums
from .splits import Holdout, Setup

# Scores are reported at 50, 100, 200... trees and a batch must end there, so batch sizes divide 50.
_BATCH_SIZES = (2, 5, 10, 25)
_WORK_PER_BATCH = 500_000
_WORK_PER_VOTE = 3  # fitting a batch must also take much longer than sending back its votes

Depths = Sequence[int | None]


def batch_trees(
    setup: Setup, spec: ModelSpec, voted_rows: int, stops: Iterable[int] = ()
) -> list[range]:
    """Ranges of trees, each worth a task that returns `voted_rows` votes. Some end at `stops`."""
    work = setup.work_per_tree(spec)
    wanted = max(_WORK_PER_BATCH, _WORK_PER_VOTE * voted_rows * max(1, setup.n_classes))
    size = next((size for size in _BATCH_SIZES if size * work >= wanted), _BATCH_SIZES[-1])
    edges = sorted({*range(0, spec.n_trees, size), *stops, spec.n_trees})
    return [range(*ends) for ends in pairwise(edges)]


class ModelScorer:
    """One row of scores for a model; or, given rising `depths`, a row for its cut at each."""

    def __init__(self, setup: Setup, spec: ModelSpec, depths: Depths = (None,)) -> None:
        self._spec, self._fields = spec, spec.row_fields(setup.data.schema)
        n_rows = len(setup.data.y)
        work = setup.work_per_tree(spec) + (len(depths) - 1) * n_rows // 4
        self.tasks = [
            Task(trees, _vote, (spec, depths, trees), len(trees) * work)
            for trees in batch_trees(setup, spec, len(depths) * n_rows)
        ]

    def gather(self, holdout: Holdout, outputs: Outputs, keys: list[RowKey]) -> Scores:
        """`keys` has one for each depth."""
        sums: Sums = {}
        for _, batch in outputs:
            add_sums(sums, batch)
        n_trees = self._spec.n_trees
        by_depth = self._spec.combiner.combine(sums["votes"], n_trees)
        rows = [
            {"leaves": leaves / n_trees} | holdout.score(predicted)
            for leaves, predicted in zip(sums["leaves"], by_depth, strict=True)
        ]
        scores = Scores.of_rows([key | self._fields for key in keys], rows)
        if holdout.wants_influences:
            best = holdout.metric.best(scores.columns["test"].tolist()) or 0
            scores.influences[best] = holdout.influences(by_depth[best][holdout.held_rows])
        return scores


def _vote(holdout: Holdout, spec: ModelSpec, depths: Depths, trees: range) -> Sums:
    """Pruning comes after the cut, as it would in a tree grown to that depth."""
    whole = holdout.fit(spec.with_tree(ccp_alpha=0.0), trees)
    votes = np.zeros((len(depths), len(holdout.X), max(1, holdout.n_classes)))
    leaves = np.zeros(len(depths))
    for step, depth in enumerate(depths):
        forest = prune(cut(whole, depth), spec.tree.ccp_alpha)
        forest.add_votes(forest.apply(holdout.X), votes[step], spec.combiner.voting)
        leaves[step] = forest.n_leaves.sum()
        if leaves[step] == whole.n_leaves.sum():  # no deeper cut can differ
            votes[step:], leaves[step:] = votes[step], leaves[step]
            break
    return {"votes": votes, "leaves": leaves}
