"""Quantile regression forests (Meinshausen, 2006).

Every training row is sent down every tree. For a new row, each tree shares a weight of one among
the training rows in its leaf, and the quantiles are those of the targets so weighted.

Those are often too wide or too narrow, so their levels are calibrated on held-out rows (conformal
prediction). A held-out target's *position* is the level at which its row's quantile reaches it. If
95% of the positions are at most 0.88, the calibrated 0.95 quantile is the plain 0.88 quantile.
Below 0 and above 1, positions go on beyond a row's neighbours, in units of the targets' range.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.limits import MAX_QUANTILES
from trees.config.settings import Settings
from trees.errors import TreesError
from trees.kernels.predict.quantiles import Members, find_quantiles
from trees.threads import ordered_map

from .flat import LARGEST_NUMBER, require, rises_within_runs, starts_of
from .forest import Forest
from .packing import find_leaves
from .training import TrainingSet

_WALKS_PER_BLOCK = 500_000
_STEPS = 1000  # the levels 0, 0.001, ... 1 are calibrated, and any other is rounded outwards
_JUST_ABOVE = 1e-8  # more than the kernel allows for rounding


class Coverage(Settings):
    """For each of `levels`, the share of some test `rows` below its quantile, and up to it."""

    rows: int
    levels: tuple[float, ...]
    below: tuple[float, ...]
    up_to: tuple[float, ...]

    @property
    def inside(self) -> float:
        """The share from the lowest quantile to the highest."""
        return self.up_to[-1] - self.below[0]


@dataclass(frozen=True, eq=False)
class LeafTargets:
    """The training targets in rising order, and which of them each leaf holds."""

    values: Floats
    weights: Floats  # of `values`; empty if every row weighs 1
    counts: Ints  # per leaf
    members: Ints  # places in `values`, leaf after leaf, rising within each
    # The position for each step of level. Empty if it is not calibrated, as in format 1.
    calibrated: Floats = field(default_factory=lambda: np.empty(0))

    def predict(
        self, forest: Forest, X: Floats, levels: tuple[float, ...], jobs: int | None
    ) -> Floats:
        """For each row, a column for each level."""
        if not len(self.calibrated):
            return self._find_plain(forest, X, np.array(levels), jobs)
        steps = np.round(np.array(levels) * _STEPS, 6)
        steps = np.where(steps < _STEPS / 2, np.floor(steps), np.ceil(steps))
        positions = self.calibrated[steps.astype(np.intp)]
        within = positions.clip(0, 1)
        bounds = self._find_plain(forest, X, within, jobs)
        bounds += (positions - within) * self._range
        return np.maximum(bounds, 0.0) if self.values[0] >= 0 else bounds

    def find_positions(self, forest: Forest, X: Floats, y: Floats, jobs: int | None) -> Floats:
        """Shape (2, rows): the share of a row's neighbours below its target, and up to it."""
        members, n_ranks = self._members, len(self.values)
        ranks = np.array([self.values.searchsorted(y, side) for side in ("left", "right")])
        leaves = _number_leaves(forest)[forest.apply(X, jobs)].astype(np.int64)
        shares, first = np.zeros(ranks.shape), 0
        for tree, n_leaves in enumerate(forest.n_leaves.tolist()):
            # One search finds each row's place within its own leaf.
            owners = np.arange(first, first + n_leaves).repeat(self.counts[first:][:n_leaves])
            keys = owners * n_ranks + self.members[tree * n_ranks :][:n_ranks]
            cuts = tree * n_ranks + keys.searchsorted(leaves[tree] * n_ranks + ranks)
            starts, first = np.asarray(members.starts)[leaves[tree]], first + n_leaves
            if len(running := np.asarray(members.weights)):
                shares += running[cuts] - running[starts]
            else:
                shares += (cuts - starts) / self.counts[leaves[tree]]
        lowest, highest = self._find_plain(forest, X, np.array([0.0, 1.0]), jobs).T
        return np.asarray(shares / forest.n_trees + (y - y.clip(lowest, highest)) / self._range)

    @property
    def _range(self) -> float:
        return float(self.values[-1] - self.values[0]) or 1.0

    def _find_plain(self, forest: Forest, X: Floats, levels: Floats, jobs: int | None) -> Floats:
        members, leaf_numbers = self._members, _number_leaves(forest)
        step = max(1, _WALKS_PER_BLOCK // forest.n_trees)

        def find_block(first: int) -> Floats:
            leaves = leaf_numbers[forest.apply(X[first : first + step])].T.copy()
            ranks = np.empty((len(leaves), len(levels)), np.int64)
            scratch = np.empty(4 * forest.n_trees, np.int64)
            find_quantiles(members, leaves.ravel(), levels, scratch, ranks.ravel())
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
        require(len(self.calibrated) in (0, _STEPS + 1), what)
        require(np.isfinite(self.calibrated).all() and (np.diff(self.calibrated) >= 0).all(), what)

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


def calibrate_levels(positions: Floats, weight: Floats) -> Floats:
    """`LeafTargets.calibrated`, from the positions of held-out rows.

    An interval holds both its ends. So where targets tie, as counts do, a low level is the share
    of them below its quantile, and a high level the share up to it.
    """
    # One more than the share of the rows, which allows for the new row being the most extreme.
    shares = np.minimum(np.arange(_STEPS // 2, _STEPS + 1) / _STEPS * (1 + 1 / len(weight)), 1)

    def find(values: Floats) -> Floats:
        return np.asarray(np.quantile(values, shares, method="inverted_cdf", weights=weight))

    below, up_to = positions
    lows, middle, highs = -find(-up_to)[:0:-1], find((below + up_to) / 2)[0], find(below)[1:]
    highs += _JUST_ABOVE
    return np.concatenate([np.minimum(lows, middle), [middle], np.maximum(highs, middle)])


def collect_targets(
    forest: Forest, training: TrainingSet, jobs: int | None, y: Floats | None = None
) -> LeafTargets:
    """Note the leaf of each training row in each tree, whether or not the tree drew that row.

    `y` is the whole table's targets in their own unit, where the trees learnt logarithms.
    """
    y = training.targets if y is None else y
    rows = training.rows[np.argsort(y[training.rows], kind="stable")]

    def collect(index: int) -> tuple[Ints, Ints]:
        tree = forest.select(range(index, index + 1))
        leaves = _number_leaves(tree)[tree.apply(training.ranked.X)[0, rows]]
        # Sorting leaf and place as one number is much quicker than a stable argsort. The cast
        # then keeps the low half, which is the place.
        members = np.sort(leaves.astype(np.int64) << 32 | np.arange(len(rows))).astype(np.uint32)
        return np.bincount(leaves).astype(np.uint32), members

    counts, members = zip(*ordered_map(collect, range(forest.n_trees), jobs), strict=True)
    weights = np.empty(0) if training.weight is None else training.weight[rows]
    return LeafTargets(y[rows], weights, np.concatenate(counts), np.concatenate(members))


def read_levels(levels: str | float | Iterable[float]) -> tuple[float, ...]:
    """Quantile levels, from numbers or from text such as `0.05,0.95`."""
    try:
        numbers = np.array(levels.split(",") if isinstance(levels, str) else levels, float, ndmin=1)
    except TypeError, ValueError:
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
