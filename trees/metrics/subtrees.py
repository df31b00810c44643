"""Score a whole series of subtrees from one walk: every depth, or every step of pruning.

In a series that grows from step to step, each node is a leaf during one run of steps. So its
tally is added where that run ends and taken off where it starts, and a running sum does the rest.
The cost follows the rows plus the nodes, however many steps there are.

For example, take depths 1, 2 and 3 as steps 0, 1 and 2. A question at depth 2 is a leaf only at
step 1, so it has start 1 and stop 2. A true leaf at depth 1 has start 0 and stop 3. The root is
never a leaf: its start and stop are both 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trees.arrays import Array, Floats, Ints, mean_of_defined, ratio
from trees.kernels.analyze.node_sums import add_errors, count_ordered_pairs
from trees.models.nodes import NodeTable

from .metric import Metric, RocAuc, TalliedMetric, Truth, sum_by_class


@dataclass(frozen=True)
class Subtrees:
    """Node `n` is a leaf from step `start[n]` up to, but not at, step `stop[n]`."""

    nodes: NodeTable
    start: Ints
    stop: Ints
    n_steps: int

    @classmethod
    def at_depths(cls, nodes: NodeTable, depths: Ints) -> Subtrees:
        """The tree cut at each of the rising `depths`."""
        start = np.searchsorted(depths, nodes.questions_above)
        stop = np.searchsorted(depths, nodes.questions_above, side="right")
        stop[nodes.is_link] = start[nodes.is_link]
        return cls(nodes, start, np.where(nodes.is_leaf, len(depths), stop), len(depths))

    @classmethod
    def at_alphas(cls, nodes: NodeTable, collapse: Floats, alphas: Floats) -> Subtrees:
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
        if isinstance(metric, TalliedMetric) and metric.error_power:
            return self._score_errors(metric, truth, leaves)
        if isinstance(metric, TalliedMetric):
            return metric.formula(self.tally(metric, truth, leaves))
        if isinstance(metric, RocAuc):
            counts = self._count_classes(truth, leaves)
            areas = [self._rank_class(counts, k) for k in metric.ranked_classes(truth.n_classes)]
            return mean_of_defined(np.array(areas), axis=0)
        return self._score_step_by_step(metric, truth, leaves)

    def tally(self, metric: TalliedMetric, truth: Truth, leaves: Ints) -> Floats:
        """The tally at each step."""
        changes = sum(self._tally_changes(metric, *visit) for visit in self._visits(truth, leaves))
        return _sum_from_last(np.asarray(changes))

    def _visits(self, truth: Truth, leaves: Ints) -> Iterator[tuple[Truth, Ints]]:
        """Each row with each node on its way up from its leaf, in batches.

        The rows of one class in one node all get the same answer, so they count as one row.
        """
        if truth.n_classes:
            counts = self._count_classes(truth, leaves)
            nodes, y = np.nonzero(counts)
            yield replace(truth, y=y, weight=counts[nodes, y]), nodes
            return
        yield truth, (node := leaves)
        while (rising := node > 0).any():
            truth, node = truth[rising], self.nodes.parent[node[rising]]
            yield truth, node

    def _count_classes(self, truth: Truth, leaves: Ints) -> Floats:
        """The weight of each class that passes through each node that is ever a leaf."""
        counts = sum_by_class(truth.y, truth.weight, leaves, (len(self.start), truth.n_classes))
        self.nodes.sum_over_subtree(counts)
        counts[self.start == self.stop] = 0
        return counts

    def _tally_changes(self, metric: TalliedMetric, truth: Truth, node: Ints) -> Floats:
        """For each step, the tally of the nodes that stop there, less that of those that start."""
        predictions = metric.predictions(self.nodes.value)[node]
        ending, starting = (
            metric.tally(truth, predictions, steps[node], self.n_steps + 1)
            for steps in (self.stop, self.start)
        )
        return ending - starting

    def _score_errors(self, metric: TalliedMetric, truth: Truth, leaves: Ints) -> Floats:
        """What `tally` would lead to, with the rows' way up done in a kernel."""
        means = np.ascontiguousarray(metric.predictions(self.nodes.value))
        errors, is_squared = np.zeros(len(means)), metric.error_power == 2
        add_errors(self.nodes.parent, means, leaves, truth.y, truth.weight, is_squared, errors)
        without_error = metric.tally(truth, truth.y, np.zeros_like(leaves), 1)
        tallies = without_error.repeat(self.n_steps, axis=0)
        tallies[:, 0] = self._over_steps(errors)
        return metric.formula(tallies)

    def _score_step_by_step(self, metric: Metric, truth: Truth, leaves: Ints) -> Floats:
        """Right for any metric, at the cost of scoring each step's leaves anew."""
        visits = [(it.y, it.weight, nodes) for it, nodes in self._visits(truth, leaves)]
        y, weight, nodes = map(np.concatenate, zip(*visits, strict=True))
        truth, start, stop = replace(truth, y=y, weight=weight), self.start[nodes], self.stop[nodes]
        predictions, scores = metric.predictions(self.nodes.value[nodes]), np.empty(self.n_steps)
        for step in range(self.n_steps):
            at_leaves = np.flatnonzero((start <= step) & (step < stop))
            scores[step] = metric.score(truth[at_leaves], predictions.take(at_leaves, axis=0))
        return scores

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
