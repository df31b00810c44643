"""What a metric is, and the two ways to compute one: from sums over the rows, or from their order.

Every metric is weighted, and is NaN where it is undefined.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from trees.arrays import Array, Floats, Ints, mean_of_defined, ratio, total
from trees.data.schema import Task


@dataclass(frozen=True)
class Truth:
    """Some rows' targets and weights. `y` holds class indices or, with no classes, numbers."""

    y: Array
    weight: Floats
    n_classes: int
    positive: int | None = None  # the class that a metric such as F1 is about

    @classmethod
    def of(
        cls, y: Array, weight: Floats | None, n_classes: int, positive: int | None = None
    ) -> Self:
        """Weights are scaled to whole numbers, so that adding and removing them is exact."""
        if weight is None or not len(y):
            return cls(y, np.ones(len(y)), n_classes, positive)
        _, exponent = math.frexp(total(weight))
        return cls(y, np.rint(np.ldexp(weight, 52 - exponent)), n_classes, positive)

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, y=self.y[rows], weight=self.weight[rows])

    def tiled(self, times: int) -> Self:
        if times == 1:
            return self
        return replace(self, y=np.tile(self.y, times), weight=np.tile(self.weight, times))


@dataclass(frozen=True)
class Metric(ABC):
    """`name` is what `--metric` takes, and `label` what a table says."""

    name: str
    label: str
    reads: Literal["class", "probabilities", "number"]  # what it takes a prediction to be
    sign: Literal[1, -1] = 1  # 1 where higher is better, up to 1; -1 where lower is, down to 0
    # A share and a percentage both run from 0 to 1. A `target` score is in the target's own unit.
    unit: Literal["plain", "share", "percent", "target"] = "plain"
    of_positive: bool = False  # of the positive class if there is one, and else a macro average

    @property
    def task(self) -> Task:
        return "regression" if self.reads == "number" else "classification"

    @property
    def is_share(self) -> bool:
        return self.unit in ("share", "percent")

    def best(self, scores: Iterable[float | None]) -> int | None:
        """The position of the best score, the first among equals; None if none is defined."""
        ranked = [
            (-self.sign * score, position)
            for position, score in enumerate(scores)
            if score is not None and not math.isnan(score)
        ]
        return min(ranked)[1] if ranked else None

    def predictions(self, outputs: Floats) -> Array:
        """From a model's outputs, whose last axis holds its probabilities or its one number."""
        if self.reads == "class":
            return np.asarray(outputs.argmax(axis=-1))
        return outputs[..., 0] if self.reads == "number" else outputs

    def score(self, truth: Truth, predictions: Array) -> float:
        return float(self.score_each(truth, predictions[np.newaxis])[0])

    @abstractmethod
    def score_each(self, truth: Truth, predictions: Array) -> Floats:
        """The scores of several models, whose predictions are stacked along the first axis."""

    @abstractmethod
    def influences(self, truth: Truth, predictions: Array, blocks: Ints) -> Floats:
        """How far the score falls when each block of rows (0, 1, ...) is left out in turn."""


# `tally(truth, predictions, bins, n_bins)` gives a row of sums for each bin, over the rows in it.
Tally = Callable[[Truth, Array, Ints, int], Floats]


@dataclass(frozen=True, kw_only=True)
class TalliedMetric(Metric):
    """A formula over a few sums, its tally. For accuracy they are the right and the total weight.

    Tallies add up and subtract. So one pass over the rows scores every tree of a forest, every cut
    of a tree, or the test rows without each block of them.
    """

    tally: Tally
    formula: Callable[[Floats], Floats]  # from each row of tallies to its score
    # If the first sum is of |error| to this power, and no other depends on the prediction, a kernel
    # scores every cut of a tree. Leaving it out only costs time.
    error_power: Literal[1, 2] | None = None

    def score_each(self, truth: Truth, predictions: Array) -> Floats:
        n_models = len(predictions)
        models = np.arange(n_models).repeat(len(truth.y))
        stacked = predictions.reshape(len(models), *predictions.shape[2:])
        return self.formula(self.tally(truth.tiled(n_models), stacked, models, n_models))

    def influences(self, truth: Truth, predictions: Array, blocks: Ints) -> Floats:
        tallies = self.tally(truth, predictions, blocks, int(blocks.max()) + 1)
        whole = total(tallies, axis=0)[np.newaxis]
        return self.formula(whole) - self.formula(whole - tallies)


def sum_by_bin(bins: Ints, n_bins: int, *columns: Floats) -> Floats:
    """Shape (bins, columns)."""
    return np.array([np.bincount(bins, column, n_bins) for column in columns], np.float64).T


def sum_by_class(classes: Ints, weight: Floats, bins: Ints, shape: tuple[int, int]) -> Floats:
    """The weight in each (bin, class)."""
    cells = bins.astype(np.int64) * shape[1] + classes
    sums = np.bincount(cells, weight, shape[0] * shape[1])
    return sums.astype(np.float64, copy=False).reshape(shape)


class RocAuc(Metric):
    """The chance that a row of a class outranks a row of another, which no tally can give.

    With more than two classes it is the mean of each against the rest, over those that occur.
    """

    @staticmethod
    def ranked_classes(n_classes: int) -> range:
        return range(1, 2) if n_classes == 2 else range(n_classes)

    def score_each(self, truth: Truth, predictions: Array) -> Floats:
        classes = self.ranked_classes(truth.n_classes)
        areas = [[_Ranking(truth, model, k).area for k in classes] for model in predictions]
        return mean_of_defined(np.array(areas))

    def influences(self, truth: Truth, predictions: Array, blocks: Ints) -> Floats:
        rankings = (_Ranking(truth, predictions, k) for k in self.ranked_classes(truth.n_classes))
        by_class = [np.bincount(blocks, ranking.influences()) for ranking in rankings]
        return mean_of_defined(np.array(by_class), axis=0)


class _Ranking:
    """The rows in the order of their probability of one class."""

    def __init__(self, truth: Truth, probabilities: Floats, positive_class: int) -> None:
        _, self.ranks = np.unique(probabilities[:, positive_class], return_inverse=True)
        positive = truth.weight * (truth.y == positive_class)
        negative = truth.weight - positive
        if not len(self.ranks):
            self.area = np.nan
            return
        self.positive = ratio(positive, total(positive))
        self.negative = ratio(negative, total(negative))
        self.outranks = self._share_below(self.negative)
        self.area = float(total(self.positive * self.outranks))

    def influences(self) -> Floats:
        """Each row's part in the area, as in DeLong's variance."""
        outranked = 1 - self._share_below(self.positive)
        return self.positive * (self.outranks - self.area) + self.negative * (outranked - self.area)

    def _share_below(self, shares: Floats) -> Floats:
        """For each row, the sum of the shares ranked below it, and half of those tied with it."""
        by_rank = np.bincount(self.ranks, shares)
        return (np.cumsum(by_rank) - by_rank / 2)[self.ranks]
