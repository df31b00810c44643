"""The metrics. Each is weighted, agrees with scikit-learn's, and is NaN where undefined.

Most are a formula over a few sums, their tally. Tallies add up, so one pass over the rows
scores every tree of a forest, every cut of a tree, or the test set without each of its rows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.kernels.logarithm import log2
from trees.sums import mean_of_defined, ratio, total

from .truth import Truth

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
