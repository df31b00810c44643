"""Every question that a node could ask of a column, with its scores, in plain NumPy.

The grower kernel finds the best question without listing the others. These tables list them all.

Rows are described by their *sums*: how many they are, their weight, and then each class's weight.
In a regression the last are two: the weighted sums of the targets and of their squares, or
under Poisson of y and of y ln y.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints, total
from trees.config.model import Criterion, TreeSettings
from trees.errors import TreesError
from trees.kernels.grow.criteria import CRITERIA
from trees.kernels.runtime.arithmetic import LN_2, log2

from .training import TrainingSet, resolve_criterion

ROWS, WEIGHT, PARTS = 0, 1, slice(2, None)
_TIE = 1e-12  # gains this close, relative to the node's impurity, differ by rounding alone


class Sample(NamedTuple):
    """The rows at a node, and how much of each is there: 1, unless it was shared out for a gap."""

    rows: Ints
    shares: Floats

    def where(self, is_kept: Flags) -> Sample:
        return Sample(self.rows[is_kept], self.shares[is_kept])


class Tally(NamedTuple):
    """A column at a node: its distinct values, ascending, with the sums of each and of the gaps."""

    values: Floats
    sums: Floats
    gaps: Floats


@dataclass(frozen=True)
class Candidates:
    """Questions about one column. Each array but `values` has an item for each question.

    Question q sends the first `cuts[q]` of `values` left. The value NaN stands for the gaps.
    """

    column: int
    criterion: Criterion
    values: Floats
    cuts: Ints
    missing_left: Flags
    sums: Floats  # shape (questions, branches, sums)

    def __len__(self) -> int:
        return len(self.sums)

    def where(self, is_kept: Flags) -> Candidates:
        cuts, missing_left = self.cuts[is_kept], self.missing_left[is_kept]
        return replace(self, cuts=cuts, missing_left=missing_left, sums=self.sums[is_kept])

    @cached_property
    def impurities(self) -> Floats:
        """Shape (questions, branches)."""
        return impurity_of(self.sums, self.criterion)

    @cached_property
    def costs(self) -> Floats:
        """J: the mean of the branches' impurities, weighted by their rows."""
        weights = self.sums[..., WEIGHT]
        return total(weights * self.impurities) / total(weights)

    @cached_property
    def impurity(self) -> float:
        """Of all the rows in the branches together."""
        return float(impurity_of(total(self.sums[0], axis=0), self.criterion))

    @cached_property
    def gains(self) -> Floats:
        return np.maximum(self.impurity - self.costs, 0)

    @cached_property
    def best(self) -> int:
        return first_best(self.gains, self.impurity)

    @cached_property
    def thresholds(self) -> Floats:
        """Halfway between neighbours. Infinite where only the gaps go right."""
        below, above = self.values[self.cuts - 1], self.values[self.cuts]
        middle = below / 2 + above / 2
        middle = np.where((below <= middle) & (middle < above), middle, below)
        return np.where(np.isnan(above), np.inf, middle)


def first_best(scores: Floats, scale: float) -> int:
    """The place of the highest score; the first, among those that only rounding sets apart."""
    return int((scores >= scores.max() - _TIE * scale).argmax())


def impurity_of(sums: Floats, criterion: Criterion) -> Floats:
    means = sums[..., PARTS] / sums[..., WEIGHT, None]
    if of_shares := CRITERIA[criterion].impurity:
        return of_shares(means)
    return np.maximum(means[..., 1] - _convex(means[..., 0], criterion), 0)


def _convex(y: Floats, criterion: Criterion) -> Floats:
    """A regression's impurity is the mean of this over the rows, less its value at their mean."""
    return y * log2(np.where(y > 0, y, 1)) * LN_2 if criterion == "poisson" else y * y


class Search:
    """CART's questions, in the order in which the grower settles ties."""

    def __init__(self, training: TrainingSet, tree: TreeSettings) -> None:
        if tree.splitter != "best" or tree.monotonic:
            setting = "tree.monotonic" if tree.monotonic else "tree.splitter"
            cause = f"Under {setting} a node does not simply ask the best of all its questions."
            raise TreesError(cause, "Leave it out to list them.")
        data = training.for_grower(tree)
        self.X, self.tree, self.n_classes = training.ranked.X, tree, training.n_classes
        self.criterion = resolve_criterion(tree.criterion, self.n_classes)
        self.set_levels: Ints = data.levels
        self.root = Sample(training.rows, np.ones(len(training.rows)))
        self.weight = data.weights if len(data.weights) else np.ones(len(self.X))
        self.y: Array = training.targets.astype(np.intp) if self.n_classes else training.targets
        self._least_weight = tree.min_weight_fraction_leaf * total(self.weight[training.rows])

    def centre(self, sample: Sample) -> float:
        """What a regression's targets are measured from, so that their squares do not cancel."""
        if self.criterion == "poisson":
            return 0.0
        weight = self.weight[sample.rows]
        return float(total(weight * self.y[sample.rows]) / total(weight))

    def sums(self, sample: Sample) -> Floats:
        return np.asarray(self._sum_by(sample, np.zeros(len(sample.rows), np.intp), 1)[0])

    def tally(self, sample: Sample, column: int) -> Tally:
        values, places = np.unique(self.X[sample.rows, column], return_inverse=True)
        sums, known = self._sum_by(sample, places, len(values) + 1), ~np.isnan(values)
        count = np.count_nonzero(known)
        return Tally(values[:count], sums[:count], sums[count])

    def _sum_by(self, sample: Sample, bins: Ints, n_bins: int) -> Floats:
        y, weight = self.y[sample.rows], self.weight[sample.rows] * sample.shares
        sums: list[Array] = [
            np.bincount(bins, amounts, n_bins) for amounts in (sample.shares, weight)
        ]
        if width := self.n_classes:
            sums.append(np.bincount(bins * width + y, weight, n_bins * width).reshape(-1, width))
        else:
            y = y - self.centre(sample)
            sums += [
                np.bincount(bins, weight * it, n_bins) for it in (y, _convex(y, self.criterion))
            ]
        return np.column_stack(sums).astype(np.float64, copy=False)

    def tables(self, sample: Sample, columns: Iterable[int]) -> list[Candidates]:
        """For those of the columns that have a question."""
        return [found for column in columns if len(found := self.candidates(sample, column))]

    def candidates(self, sample: Sample, column: int) -> Candidates:
        """Those that leave enough rows on each side."""
        values, sums, gaps = self.tally(sample, column)
        if self.set_levels[column]:
            found = self._cut_levels(column, Tally(values, sums, gaps))
        elif gaps[ROWS]:
            right = self.cut(column, np.append(values, np.nan), np.vstack([sums, gaps]))
            left = self.cut(column, values, sums)
            left.sums[:, 0] += gaps
            found = replace(
                right,
                cuts=np.append(right.cuts, left.cuts),
                missing_left=np.append(right.missing_left, ~left.missing_left),
                sums=np.concatenate([right.sums, left.sums]),
            )
        else:
            found = self.cut(column, values, sums)
        least = found.sums.min(axis=1)
        has_rows = least[:, ROWS] >= self.tree.min_samples_leaf
        if self.criterion == "poisson":  # a mean of 0 has no logarithm
            has_rows &= least[:, PARTS][:, 0] > 0
        return found.where(has_rows & (least[:, WEIGHT] >= self._least_weight))

    def choose(self, tables: Sequence[Candidates]) -> Candidates | None:
        """The column whose best question the node asks."""
        if not tables:
            return None
        return tables[
            first_best(np.array([it.gains[it.best] for it in tables]), tables[0].impurity)
        ]

    def descend(self, sample: Sample, column: int, takes_branch: Flags) -> Sample:
        """The rows of a child, given which of its parent's would be predicted through it."""
        return sample.where(takes_branch)

    def cut(self, column: int, values: Floats, sums: Floats) -> Candidates:
        """A question between each two neighbours in this order."""
        sides = np.stack([sums.cumsum(axis=0)[:-1], sums[::-1].cumsum(axis=0)[-2::-1]], axis=1)
        cuts = np.arange(1, len(values))
        return Candidates(column, self.criterion, values, cuts, np.zeros(len(cuts), bool), sides)

    def _cut_levels(self, column: int, tally: Tally) -> Candidates:
        """In the order of `kernels/grow/levels.py`, where missing is a level."""
        values, sums, gaps = tally
        if gaps[ROWS]:
            values, sums = np.append(np.nan, values), np.vstack([gaps, sums])
        if len(values) <= 2:  # left unsorted, which decides the level that an even split names
            return self.cut(column, values, sums)
        parts = sums[:, PARTS]
        telling = total(parts, axis=0).argmax() if self.n_classes > 2 else 0
        order = np.argsort(parts[:, telling] / sums[:, WEIGHT], kind="stable")
        return self.cut(column, values[order], sums[order])
