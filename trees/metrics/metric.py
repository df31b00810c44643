"""What a metric is, and the two ways to compute one: from sums over the rows, or from their order.

Every metric is weighted, and is NaN where it is undefined.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from trees.arrays import Array, Floats, Ints, mean_of_defined, total
from trees.data.schema import Task
from trees.threads import ordered_map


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
    # A share and a percentage both run from 0 to 1. A `target` score grows with the target's unit.
    unit: Literal["plain", "share", "percent", "target"] = "plain"
    of_positive: bool = False  # of the positive class if there is one, and else a macro average
    takes_negatives: bool = True  # whether a target may be below 0
    # Another way from outputs to predictions: at a threshold, or back from logarithms.
    predict: Callable[[Floats], Array] | None = field(default=None, kw_only=True)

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
        if self.predict:
            return self.predict(outputs)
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


class Assessment(NamedTuple):
    """A score, and the influence of each block of rows on it."""

    score: float
    influences: Floats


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
        return self.assess(tallies).influences

    def assess(self, tallies: Floats) -> Assessment:
        """From the tally of each block of rows."""
        whole = total(tallies, axis=0)[np.newaxis]
        score = self.formula(whole)
        return Assessment(float(score[0]), score - self.formula(whole - tallies))


def sum_by_bin(bins: Ints, n_bins: int, *columns: Floats) -> Floats:
    """Shape (bins, columns)."""
    return np.array([np.bincount(bins, column, n_bins) for column in columns], np.float64).T


def sum_by_class(classes: Ints, weight: Floats, bins: Ints, shape: tuple[int, int]) -> Floats:
    """The weight in each (bin, class)."""
    cells = bins.astype(np.int64) * shape[1] + classes
    sums = np.bincount(cells, weight, shape[0] * shape[1])
    return sums.astype(np.float64, copy=False).reshape(shape)


class Ranking:
    """The rows in the order of their probability of one class, which is here the positive one.

    Rows that are tied share a rank. Each rank has two cells: its negative and its positive rows.
    """

    def __init__(self, truth: Truth, probabilities: Floats, positive: int) -> None:
        chances = np.ascontiguousarray(probabilities[:, positive])
        possible = np.flatnonzero(chances > 0)  # of many classes most have 0, and need no sorting
        values, ranks = np.unique(chances[possible], return_inverse=True)
        self.weight, self.is_positive = truth.weight, truth.y == positive
        self.cells = self.is_positive.astype(np.int64)
        self.cells[possible] += 2 * ranks + 2
        self._n_cells = 2 * len(values) + 2
        self.negatives, self.positives = self.sum_by_rank(truth.weight)

    def sum_by_rank(self, amounts: Floats) -> Floats:
        """Shape (2, ranks): over the negative rows, and over the positive."""
        return np.bincount(self.cells, amounts, self._n_cells).reshape(-1, 2).T.astype(np.float64)

    def sum_by_block(self, blocks: Ints, amounts: Floats, factors: Sequence[Floats]) -> Floats:
        """Each row's amount counts with the factor of its cell."""
        parts = amounts * np.column_stack(factors).ravel()[self.cells]
        return np.bincount(blocks, parts).astype(np.float64, copy=False)


class RankedMetric(Metric):
    """Of the order in which a class's probability puts the rows, which no tally can give.

    With several classes to rank, it is the mean of each against the rest, over those that occur.
    """

    @abstractmethod
    def classes_of(self, truth: Truth) -> range:
        """The classes to rank."""

    @abstractmethod
    def assess(self, ranking: Ranking, blocks: Ints | None = None) -> Assessment:
        """For one class. The influences are to first order, and empty without `blocks`."""

    def score_each(self, truth: Truth, predictions: Array) -> Floats:
        scores = [
            [self.assess(Ranking(truth, model, k)).score for k in self.classes_of(truth)]
            for model in predictions
        ]
        return mean_of_defined(np.array(scores))

    def influences(self, truth: Truth, predictions: Array, blocks: Ints) -> Floats:
        rankings = (Ranking(truth, predictions, k) for k in self.classes_of(truth))
        return _mean_over_classes([self.assess(it, blocks) for it in rankings]).influences


def _mean_over_classes(by_class: Sequence[Assessment]) -> Assessment:
    scores, influences = map(np.array, zip(*by_class, strict=True))
    return Assessment(float(mean_of_defined(scores)), mean_of_defined(influences, axis=0))


class RocAuc(RankedMetric):
    """The chance that a row of a class outranks a row of another. Its influences are DeLong's."""

    @staticmethod
    def ranked_classes(n_classes: int) -> range:
        return range(1, 2) if n_classes == 2 else range(n_classes)

    def classes_of(self, truth: Truth) -> range:
        return self.ranked_classes(truth.n_classes)

    def assess(self, ranking: Ranking, blocks: Ints | None = None) -> Assessment:
        is_positive = ranking.is_positive
        sides = np.where(is_positive, total(ranking.positives), total(ranking.negatives))
        shares = ranking.weight / np.maximum(sides, 1)
        # For each rank, the share of each side that is below it, and half of that tied with it.
        by_rank = ranking.sum_by_rank(shares)
        outranks, positives_below = by_rank.cumsum(axis=1) - by_rank / 2
        area = math.nan
        if by_rank.any(axis=1).all():
            area = float(total(shares[is_positive] * outranks[ranking.cells[is_positive] // 2]))
        if blocks is None:
            return Assessment(area, np.empty(0))
        factors = 1 - positives_below - area, outranks - area
        return Assessment(area, ranking.sum_by_block(blocks, shares, factors))


class AveragePrecision(RankedMetric):
    """The mean, over the positive rows, of the precision at each one's own probability."""

    def classes_of(self, truth: Truth) -> range:
        if truth.positive is None:
            return range(truth.n_classes)
        return range(truth.positive, truth.positive + 1)

    def assess(self, ranking: Ranking, blocks: Ints | None = None) -> Assessment:
        positives, negatives = ranking.positives, ranking.negatives
        found = positives[::-1].cumsum()[::-1]
        flagged = np.maximum(found + negatives[::-1].cumsum()[::-1], 1)
        precision, whole = found / flagged, found[0] or math.nan
        score = float(total(positives * precision) / whole)
        if blocks is None:
            return Assessment(score, np.empty(0))
        # A row moves the precision at its own rank and at every lower one.
        lowering = -np.cumsum(positives * precision / flagged)
        raising = lowering + np.cumsum(positives / flagged) + precision - score
        factors = lowering / whole, raising / whole
        return Assessment(score, ranking.sum_by_block(blocks, ranking.weight, factors))


def assess_together(
    metrics: Sequence[Metric],
    truth: Truth,
    predictions: Mapping[str, Array],
    blocks: Ints,
    jobs: int | None = None,
) -> dict[str, Assessment]:
    """Each metric's assessment, with a tally or a ranking that several share made only once.

    `predictions` has an entry for each way in which these metrics read them.
    """
    n_blocks, ranked = int(blocks.max()) + 1, [it for it in metrics if isinstance(it, RankedMetric)]

    def assess_class(k: int) -> dict[str, Assessment]:
        if not (users := [it for it in ranked if k in it.classes_of(truth)]):
            return {}
        ranking = Ranking(truth, predictions["probabilities"], k)
        return {it.name: it.assess(ranking, blocks) for it in users}

    by_class = list(ordered_map(assess_class, range(truth.n_classes), jobs))
    tallies: dict[Tally, Floats] = {}
    found = {}
    for metric in metrics:
        name, own = metric.name, predictions[metric.reads]
        if isinstance(metric, TalliedMetric):
            if metric.tally not in tallies:
                tallies[metric.tally] = metric.tally(truth, own, blocks, n_blocks)
            found[name] = metric.assess(tallies[metric.tally])
        elif isinstance(metric, RankedMetric):
            found[name] = _mean_over_classes([it[name] for it in by_class if name in it])
        else:
            influences = metric.influences(truth, own, blocks)
            found[name] = Assessment(metric.score(truth, own), influences)
    return found
