"""The right answers for some rows."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from trees.arrays import Array, Floats, Ints, mean_of_defined, ratio, total
from trees.config.experiment import MetricName
from trees.data.schema import Schema
from trees.display.labels import SCALES
from trees.errors import TreesError
from trees.kernels.runtime.arithmetic import log2


@dataclass(frozen=True)
class Truth:
    """`y` holds class indices or, when `n_classes` is 0, numbers."""

    y: Array
    weight: Floats
    n_classes: int

    @classmethod
    def of(cls, y: Array, weight: Floats | None, n_classes: int) -> Self:
        """Weights are scaled to whole numbers, so that adding and removing them is exact."""
        if weight is None or not len(y):
            return cls(y, np.ones(len(y)), n_classes)
        _, exponent = math.frexp(total(weight))
        return cls(y, np.rint(np.ldexp(weight, 52 - exponent)), n_classes)

    def __getitem__(self, rows: Array) -> "Truth":
        return Truth(self.y[rows], self.weight[rows], self.n_classes)

    def tiled(self, times: int) -> "Truth":
        if times == 1:
            return self
        return Truth(np.tile(self.y, times), np.tile(self.weight, times), self.n_classes)


# MERGED The metrics. Each is weighted, agrees with scikit-learn's, and is NaN where undefined.
# MERGED
# MERGED Most are a formula over a few sums, their tally. Tallies add up, so one pass over the rows
# MERGED scores every tree of a forest, every cut of a tree, or the test set without each of its rows.


LN_2 = 0.6931471805599453
SMALLEST_CHANCE = 2.0**-52  # scikit-learn's clip, which keeps log loss finite


class Metric(ABC):
    """`answers` are what a metric reads: a class, a number or the probabilities, for each row."""

    reads: Literal["class", "number", "probabilities"] = "class"

    def answers(self, outputs: Floats) -> Array:
        """From a model's outputs, whose last axis holds its probabilities or its one number."""
        if self.reads == "class":
            return np.asarray(outputs.argmax(axis=-1))
        return outputs[..., 0] if self.reads == "number" else outputs

    def score(self, truth: Truth, answers: Array) -> float:
        return float(self.score_each(truth, answers[np.newaxis])[0])

    @abstractmethod
    def score_each(self, truth: Truth, answers: Array) -> Floats:
        """The scores of several models, whose answers are stacked along the first axis."""

    @abstractmethod
    def influences(self, truth: Truth, answers: Array, blocks: Ints) -> Floats:
        """How far the score falls when each block of rows (0, 1, ...) is left out in turn."""


class TalliedMetric(Metric):
    @abstractmethod
    def tally(self, truth: Truth, answers: Array, bins: Ints, n_bins: int) -> Floats:
        """The (n_bins, sums) tallies of the rows that `bins` puts in each bin."""

    @abstractmethod
    def finish(self, tallies: Floats) -> Floats:
        """The score of each tally."""

    def score_each(self, truth: Truth, answers: Array) -> Floats:
        models = np.arange(len(answers)).repeat(len(truth.y))
        stacked = answers.reshape(len(models), *answers.shape[2:])
        return self.finish(self.tally(truth.tiled(len(answers)), stacked, models, len(answers)))

    def influences(self, truth: Truth, answers: Array, blocks: Ints) -> Floats:
        tallies = self.tally(truth, answers, blocks, int(blocks.max()) + 1)
        whole = total(tallies, axis=0)[np.newaxis]
        return self.finish(whole) - self.finish(whole - tallies)


def add_up(bins: Ints, n_bins: int, *columns: Floats) -> Floats:
    return np.array([np.bincount(bins, column, n_bins) for column in columns], np.float64).T


def count_classes(classes: Ints, weight: Floats, bins: Ints, shape: tuple[int, int]) -> Floats:
    """The weight in each (bin, class)."""
    cells = bins.astype(np.int64) * shape[1] + classes
    sums = np.bincount(cells, weight, shape[0] * shape[1])
    return sums.astype(np.float64, copy=False).reshape(shape)


class Accuracy(TalliedMetric):
    def tally(self, truth: Truth, answers: Array, bins: Ints, n_bins: int) -> Floats:
        return add_up(bins, n_bins, truth.weight * (answers == truth.y), truth.weight)

    def finish(self, tallies: Floats) -> Floats:
        return ratio(tallies[:, 0], tallies[:, 1])


class Hits(Accuracy):
    """The number of right answers."""

    def finish(self, tallies: Floats) -> Floats:
        return tallies[:, 0]


class LogLoss(Accuracy):
    reads = "probabilities"

    def tally(self, truth: Truth, answers: Array, bins: Ints, n_bins: int) -> Floats:
        chance = answers[np.arange(len(answers)), truth.y]
        surprise = -LN_2 * log2(np.clip(chance, SMALLEST_CHANCE, 1.0))
        return add_up(bins, n_bins, truth.weight * surprise, truth.weight)


class BalancedAccuracy(TalliedMetric):
    """The mean recall of the classes that occur."""

    def tally(self, truth: Truth, answers: Array, bins: Ints, n_bins: int) -> Floats:
        shape = (n_bins, truth.n_classes)
        hits = count_classes(truth.y, truth.weight * (answers == truth.y), bins, shape)
        actual = count_classes(truth.y, truth.weight, bins, shape)
        return np.hstack([hits, actual, count_classes(answers, truth.weight, bins, shape)])

    def finish(self, tallies: Floats) -> Floats:
        hits, actual, _ = np.hsplit(tallies, 3)
        return mean_of_defined(ratio(hits, actual))


@dataclass(frozen=True)
class F1(BalancedAccuracy):
    """Of the `positive` class; without one, the mean over those that occur or are predicted."""

    positive: int | None = None

    def finish(self, tallies: Floats) -> Floats:
        hits, actual, predicted = np.hsplit(tallies, 3)
        by_class = ratio(2 * hits, actual + predicted)
        return mean_of_defined(by_class) if self.positive is None else by_class[:, self.positive]


@dataclass(frozen=True)
class Error(TalliedMetric):
    """MAE, or RMSE when `squared`. The first sum of a tally is its error."""

    squared: bool
    reads = "number"

    def tally(self, truth: Truth, answers: Array, bins: Ints, n_bins: int) -> Floats:
        error = np.abs(truth.y - answers)
        loss = error * error if self.squared else error
        return add_up(bins, n_bins, truth.weight * loss, truth.weight)

    def finish(self, tallies: Floats) -> Floats:
        mean = ratio(tallies[:, 0], tallies[:, 1])
        return np.sqrt(np.maximum(mean, 0.0)) if self.squared else mean


class R2(Error):
    def tally(self, truth: Truth, answers: Array, bins: Ints, n_bins: int) -> Floats:
        # Measured from one of its own values, a constant target has a variance of exactly 0.
        offset = truth.y - truth.y[truth.weight.argmax()] if len(bins) else truth.y
        moments = add_up(bins, n_bins, truth.weight * offset, truth.weight * offset * offset)
        return np.hstack([super().tally(truth, answers, bins, n_bins), moments])

    def finish(self, tallies: Floats) -> Floats:
        error, weight, offsets, squares = tallies.T
        return 1 - ratio(error, squares - offsets * ratio(offsets, weight))


# MERGED ROC AUC: the chance that a row of a class outranks a row of another. It has no tally.


def ranked_classes(n_classes: int) -> range:
    """The second of two classes; with more, each against the rest."""
    return range(1, 2) if n_classes == 2 else range(n_classes)


class RocAuc(Metric):
    """With more than two classes, the mean over those that occur."""

    reads = "probabilities"

    def score_each(self, truth: Truth, answers: Array) -> Floats:
        classes = ranked_classes(truth.n_classes)
        areas = [[_Ranking(truth, model, k).area for k in classes] for model in answers]
        return mean_of_defined(np.array(areas))

    def influences(self, truth: Truth, answers: Array, blocks: Ints) -> Floats:
        rankings = (_Ranking(truth, answers, k) for k in ranked_classes(truth.n_classes))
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


# MERGED Which metric an experiment uses.


METRICS: dict[MetricName, Metric] = {
    "accuracy": Accuracy(),
    "balanced_accuracy": BalancedAccuracy(),
    "f1": F1(),
    "roc_auc": RocAuc(),
    "log_loss": LogLoss(),
    "r2": R2(squared=True),
    "rmse": Error(squared=True),
    "mae": Error(squared=False),
}


def make_metric(name: MetricName, schema: Schema) -> Metric:
    if name == "f1" and schema.positive is not None:
        return F1(schema.classes.index(schema.positive))
    return METRICS[name]


def choose_metric(asked: MetricName | None, schema: Schema) -> MetricName:
    """The metric asked for, if it suits the task, or else the task's usual one."""
    suitable = [name for name, scale in SCALES.items() if scale.task == schema.task]
    if asked is None:
        return suitable[0]
    if asked not in suitable:
        holds = "classes" if schema.classes else "numbers"
        raise TreesError(
            f"The metric {asked} is for {SCALES[asked].task}, "
            f"but the target {schema.target!r} holds {holds}.",
            f"Use --metric {', '.join(suitable[:-1])} or {suitable[-1]}.",
        )
    return asked
