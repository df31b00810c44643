"""Quantile regression forests (Meinshausen, 2006).

Every training row is sent down every tree. For a new row, each tree shares a weight of one among
the training rows in its leaf, and the quantiles are those of the targets so weighted.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.limits import MAX_QUANTILES
from trees.errors import TreesError
from trees.kernels.predict.quantiles import Members, find_quantiles
from trees.threads import ordered_map

from .flat import LARGEST_NUMBER, require, rises_within_runs, starts_of
from .forest import Forest
from .packing import find_leaves
from .training import TrainingSet

_WALKS_PER_BLOCK = 500_000


@dataclass(frozen=True, eq=False)
class LeafTargets:
    """The training targets in rising order, and which of them each leaf holds."""

    values: Floats
    weights: Floats  # of `values`; empty if every row weighs 1
    counts: Ints  # per leaf
    members: Ints  # places in `values`, leaf after leaf, rising within each

    def predict(
        self, forest: Forest, X: Floats, levels: tuple[float, ...], jobs: int | None
    ) -> Floats:
        """For each row, a column for each level."""
        members, leaf_numbers = self._members, _number_leaves(forest)
        step = max(1, _WALKS_PER_BLOCK // forest.n_trees)

        def find_block(first: int) -> Floats:
            leaves = leaf_numbers[forest.apply(X[first : first + step])].T.copy()
            ranks = np.empty((len(leaves), len(levels)), np.int64)
            scratch = np.empty(4 * forest.n_trees, np.int64)
            find_quantiles(members, leaves.ravel(), np.array(levels), scratch, ranks.ravel())
            return self.values[ranks]

        return np.concatenate(list(ordered_map(find_block, range(0, max(1, len(X)), step), jobs)))

    def check(self, forest: Forest) -> None:
        """Raise `Damage` unless a kernel can use these with the forest."""
        values, weights, counts, members = self.values, self.weights, self.counts, self.members
        what = "the targets kept for quantiles"
        require(np.isfinite(values).all() and (values[1:] >= values[:-1]).all(), what)
        require(len(weights) in (0, len(values)), what)
        require(((weights > 0) & (weights <= LARGEST_NUMBER)).all(), what)
        require(len(counts) == forest.n_leaves.sum() and counts.all(), what)
        require(counts.sum() == len(members) == len(values) * forest.n_trees, what)
        require(members.max() < len(values) and rises_within_runs(members, counts), what)

    @cached_property
    def _members(self) -> Members:
        starts, running = np.append(starts_of(self.counts), len(self.members)), np.empty(0)
        if len(self.weights):
            # Each leaf is scaled to one, so that a light leaf is not lost in the running sum.
            weights = self.weights[self.members]
            owners = np.repeat(np.arange(len(self.counts)), self.counts)
            running = np.append(0.0, weights / np.bincount(owners, weights)[owners]).cumsum()
        n_ranks = len(self.values)
        return Members(self.members, starts, running, n_ranks, len(self.members) // n_ranks)


def collect_targets(forest: Forest, training: TrainingSet, jobs: int | None) -> LeafTargets:
    """Note the leaf of each training row in each tree, whether or not the tree drew that row."""
    rows = training.rows[np.argsort(training.targets[training.rows], kind="stable")]

    def collect(index: int) -> tuple[Ints, Ints]:
        tree = forest.select(range(index, index + 1))
        leaves = _number_leaves(tree)[tree.apply(training.ranked.X)[0, rows]]
        # Sorting leaf and place as one number is much quicker than a stable argsort. The cast
        # then keeps the low half, which is the place.
        members = np.sort(leaves.astype(np.int64) << 32 | np.arange(len(rows))).astype(np.uint32)
        return np.bincount(leaves).astype(np.uint32), members

    counts, members = zip(*ordered_map(collect, range(forest.n_trees), jobs), strict=True)
    weights = np.empty(0) if training.weight is None else training.weight[rows]
    return LeafTargets(
        training.targets[rows], weights, np.concatenate(counts), np.concatenate(members)
    )


def read_levels(levels: str | float | Iterable[float]) -> tuple[float, ...]:
    """Quantile levels, from numbers or from text such as `0.05,0.95`."""
    try:
        numbers = np.array(levels.split(",") if isinstance(levels, str) else levels, float, ndmin=1)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    is_list = numbers.ndim == 1 and 1 <= len(numbers) <= MAX_QUANTILES
    if not (is_list and ((numbers >= 0) & (numbers <= 1)).all()):
        raise TreesError(
            f"Cannot use {levels!r:.80} as quantiles.",
            f"Give up to {MAX_QUANTILES:,} numbers from 0 to 1, such as 0.05,0.95.",
        )
    return tuple(numbers.tolist())


def _number_leaves(forest: Forest) -> Ints:
    """Per node, and meaningful at leaves: how many leaves come before it."""
    return np.asarray(find_leaves(forest).cumsum(dtype=np.uint32) - 1)
