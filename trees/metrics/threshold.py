"""From the probabilities of two classes to a decision, and the choice of its threshold."""

import math

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints, are_tied, ratio, total
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.text import quoted

from .metric import TalliedMetric, Truth, sum_by_bin

EVEN = 0.5  # the threshold that gives the likelier class

_NARROWEST_GAP = 1e-9  # probabilities that are closer differ only by rounding


def read_threshold(threshold: object, schema: Schema) -> float:
    """A user's threshold as a probability, if it is one and the target has two classes."""
    if len(schema.classes) != 2:
        holds = f"has {len(schema.classes):,}" if schema.classes else "holds numbers"
        raise TreesError(
            f"A threshold decides between two classes, but {quoted(schema.target)} {holds}.",
            "Leave out --threshold.",
        )
    try:
        probability = float(str(threshold))
    except ValueError:
        probability = math.nan
    if not 0 <= probability <= 1:
        raise TreesError(
            f"Cannot use {quoted(threshold)} as a threshold.",
            "Give a probability from 0 to 1, such as --threshold 0.3.",
        )
    return probability + 0.0  # adding zero turns -0.0 into 0.0


def flag(probabilities: Floats, positive: int, threshold: float) -> Flags:
    """Whether each probability of the `positive` class reaches the threshold.

    The last axis holds the two classes. `EVEN` decides just as having no threshold does, so there
    a tie goes to the first class.
    """
    if threshold == EVEN:
        return np.asarray((probabilities[..., 1] > probabilities[..., 0]) == bool(positive))
    return probabilities[..., positive] >= threshold


def classify(probabilities: Floats, positive: int, threshold: float) -> Ints:
    """The index of each row's class."""
    return np.where(flag(probabilities, positive, threshold), positive, 1 - positive)


def cost_of_mistakes(false_positive: float, false_negative: float) -> TalliedMetric:
    """The mean cost of a row, as a metric. The costs are of a false alarm, and of a miss."""

    def tally(truth: Truth, classes: Array, bins: Ints, n_bins: int) -> Floats:
        wrong = truth.weight * (classes != truth.y)
        missed = wrong * (truth.y == truth.positive)
        return sum_by_bin(bins, n_bins, wrong - missed, missed, truth.weight)

    def formula(tallies: Floats) -> Floats:
        alarms, missed, weight = tallies.T
        return ratio(false_positive * alarms + false_negative * missed, weight)

    return TalliedMetric("cost", "cost", "class", sign=-1, tally=tally, formula=formula)


def best_threshold(
    metric: TalliedMetric, truth: Truth, probabilities: Floats, allowance: float = 1.0
) -> float:
    """The threshold on `truth.positive` for a metric of classes; `EVEN` if a class is absent.

    Every cut between two of the probabilities is scored. With few rows the very best owes much to
    luck, so this takes the middle one of those within `allowance` standard errors of it.
    """
    counts = truth.weight > 0
    truth, probabilities, positive = truth[counts], probabilities[counts], truth.positive
    if positive is None or len(np.unique(truth.y)) < 2:
        return EVEN
    values, ranks = np.unique(probabilities[:, positive], return_inverse=True)

    def tally_by_rank(answer: int) -> Floats:
        return metric.tally(truth, np.full(len(ranks), answer), ranks, len(values))

    # Cut k flags the ranks from k up. So the first flags every row, and the last flags none.
    flagged, passed = tally_by_rank(positive), tally_by_rank(1 - positive)
    changes = np.vstack([total(flagged, axis=0), passed - flagged])
    merits = metric.sign * metric.formula(changes.cumsum(axis=0))
    lows, highs = np.append(0.0, values), np.append(values, 1.0)
    merits[1:][(highs - lows)[1:] < _NARROWEST_GAP] = np.nan

    best = int(np.nanargmax(merits))
    classes = np.where(ranks >= best, positive, 1 - positive)
    influences = np.nan_to_num(metric.influences(truth, classes, np.arange(len(ranks))))
    bar = merits[best] - allowance * math.sqrt(total(np.square(influences)))
    good = np.flatnonzero((merits >= bar) | are_tied(merits, bar))
    middle = max(good[(len(good) - 1) // 2], good[len(good) // 2], key=lambda cut: merits[cut])
    return _round_between(float(lows[middle]), float(highs[middle]))


def _round_between(low: float, high: float) -> float:
    """The number of fewest decimals in the middle half of a gap."""
    centre = (low + high) / 2
    shortened = (round(centre, decimals) for decimals in range(1, 17))
    return next((it for it in shortened if abs(it - centre) <= (high - low) / 4), low)
