"""Score a whole series of subtrees from one walk: every depth, or every step of pruning.

In a series that grows from step to step, each node is a leaf during one run of steps. So its
tally is added where that run ends and taken off where it starts, and a running sum does the rest.
The cost follows the rows plus the nodes, however many steps there are.
"""

from dataclasses import dataclass

import numpy as np

from trees.arrays import Array, Floats, Ints, mean_of_defined, ratio
from trees.kernels.analyze.node_sums import add_errors, count_ordered_pairs
from trees.models.nodes import NodeTable

from .registry import Error, Metric, TalliedMetric, Truth, count_classes, ranked_classes


@dataclass(frozen=True)
class Subtrees:
    """Node `n` is a leaf from step `start[n]` up to, but not at, step `stop[n]`."""

    nodes: NodeTable
    start: Ints
    stop: Ints
    n_steps: int

    @classmethod
    def at_depths(cls, nodes: NodeTable, depths: Ints) -> "Subtrees":
        """The tree cut at each of the rising `depths`."""
        start = np.searchsorted(depths, nodes.depth)
        stop = np.searchsorted(depths, nodes.depth, side="right")
        return cls(nodes, start, np.where(nodes.is_leaf, len(depths), stop), len(depths))

    @classmethod
    def at_alphas(cls, nodes: NodeTable, collapse: Floats, alphas: Floats) -> "Subtrees":
        """The tree pruned at each of the falling `alphas`. `collapse` is each node's own alpha."""
        stop = np.searchsorted(-alphas, -collapse, side="right")
        # An alpha of 0 prunes nothing, not even a split that gains nothing.
        stop = np.where(nodes.is_leaf, stop, np.minimum(stop, np.count_nonzero(alphas)))
        start = stop[nodes.parent]
        start[0] = 0
        return cls(nodes, start, stop, len(alphas))

    def count_leaves(self) -> Floats:
        return self._over_steps(np.ones(len(self.start)))

    def score(self, metric: Metric, truth: Truth, leaves: Ints) -> Floats:
        """The score at each step, of rows that reach `leaves` in the full tree."""
        if isinstance(metric, Error):
            return self._score_numbers(metric, truth, leaves)
        counts = count_classes(truth.y, truth.weight, leaves, (len(self.start), truth.n_classes))
        self.nodes.sum_over_subtree(counts)
        counts[self.start == self.stop] = 0
        if isinstance(metric, TalliedMetric):
            return self._score_classes(metric, counts)
        areas = [self._rank_class(counts, k) for k in ranked_classes(truth.n_classes)]
        return mean_of_defined(np.array(areas), axis=0)

    def _score_numbers(self, metric: Error, truth: Truth, leaves: Ints) -> Floats:
        means = np.ascontiguousarray(self.nodes.value[:, 0])
        errors = np.zeros(len(means))
        add_errors(self.nodes.parent, means, leaves, truth.y, truth.weight, metric.squared, errors)
        without_error = metric.tally(truth, truth.y, np.zeros_like(leaves), 1)
        tallies = without_error.repeat(self.n_steps, axis=0)
        tallies[:, 0] = self._over_steps(errors)
        return metric.finish(tallies)

    def _score_classes(self, metric: TalliedMetric, counts: Floats) -> Floats:
        """The rows of one class in one node all get the same answer, so they count as one row."""
        node, y = np.nonzero(counts)
        truth = Truth(y, counts[node, y], counts.shape[1])
        answers = metric.answers(self.nodes.value)[node]
        ending, starting = (
            metric.tally(truth, answers, steps[node], self.n_steps + 1)
            for steps in (self.stop, self.start)
        )
        return metric.finish(_sum_from_last(ending - starting))

    def _rank_class(self, counts: Floats, k: int) -> Floats:
        """The area under the ROC curve of class `k`, at each step."""
        weight = counts.sum(axis=1)  # whole numbers, so exact in any order
        used = np.flatnonzero(weight)
        values, ranks = np.unique(self.nodes.value[used, k], return_inverse=True)
        # Each node is added at its start and removed at its stop; removals go first.
        steps = np.concatenate([self.stop[used], self.start[used]])
        order = np.argsort(steps, kind="stable")
        positive, negative = (
            np.concatenate([-side[used], side[used]])[order]
            for side in (counts[:, k], weight - counts[:, k])
        )
        pairs = np.zeros(len(order) + 1)
        below = np.zeros((len(values) + 1, 2))
        count_ordered_pairs(np.tile(ranks, 2)[order], positive, negative, below, pairs[1:])
        done = np.searchsorted(steps[order], np.arange(self.n_steps), side="right")
        return ratio(pairs[done], positive[: done[0]].sum() * negative[: done[0]].sum())

    def _over_steps(self, amounts: Floats) -> Floats:
        """For each step, the sum of `amounts` over its leaves."""
        amounts = amounts * (self.start < self.stop)
        ending, starting = (
            np.bincount(steps, amounts, self.n_steps + 1) for steps in (self.stop, self.start)
        )
        return _sum_from_last(ending - starting)


def _sum_from_last(changes: Array) -> Floats:
    """Start at the largest tree, whose small errors would be lost beside the root's."""
    return np.cumsum(changes[:0:-1], axis=0)[::-1]
