"""The choice of a threshold between two classes, for a metric or for the costs of mistakes."""

import math
from dataclasses import dataclass

import numpy as np

from trees.arrays import Array, Floats, Ints, are_tied, ratio, total
from trees.config.experiment import THRESHOLD_METRICS, Config, Costs
from trees.data.schema import Schema
from trees.models.decisions import EVEN, require_two_classes

from .metric import TalliedMetric, Truth, sum_by_bin
from .registry import METRICS

# Precision and recall are best at an extreme, and the other metrics take no threshold.
_CAN_CHOOSE = ("accuracy", *THRESHOLD_METRICS)
_NARROWEST_GAP = 1e-9  # probabilities that are closer differ only by rounding


@dataclass(frozen=True)
class ThresholdRule:
    """A threshold that was `given`; or else the `costs`, or the `metric`, that choose one."""

    given: float | None
    costs: Costs | None
    metric: str

    @property
    def goal(self) -> TalliedMetric:
        if self.costs:
            return cost_of_mistakes(self.costs.false_positive, self.costs.false_negative)
        goal = METRICS[self.metric if self.metric in _CAN_CHOOSE else "f1"]
        assert isinstance(goal, TalliedMetric)
        return goal


def threshold_rule(config: Config, schema: Schema) -> ThresholdRule | None:
    """None if every model answers with its likeliest class."""
    threshold = config.threshold
    if threshold is not None or config.costs:
        require_two_classes(schema, "costs" if threshold is None else "--threshold")
    elif config.metric not in THRESHOLD_METRICS or len(schema.classes) != 2:
        return None
    return None if threshold == EVEN else rule_of(config)


def rule_of(config: Config) -> ThresholdRule:
    given = None if config.threshold == "auto" else config.threshold
    return ThresholdRule(given, config.costs, config.metric or "accuracy")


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
    exact = _round_between(float(lows[middle]), float(highs[middle]))
    # Where many cuts are good, one near their middle has a threshold that is easier to read.
    near = good[np.abs(np.arange(len(good)) - np.searchsorted(good, middle)) <= len(good) // 5]
    for short in (round(exact, decimals) for decimals in range(2, 6)):
        cut = int(np.searchsorted(values, short))
        margin = min(short - lows[cut], highs[cut] - short)
        if len(near) > 1 and cut in near and margin >= _NARROWEST_GAP:
            return short
    return exact


def _round_between(low: float, high: float) -> float:
    """The number of fewest decimals in the middle half of a gap."""
    centre = (low + high) / 2
    shortened = (round(centre, decimals) for decimals in range(1, 17))
    return next((it for it in shortened if abs(it - centre) <= (high - low) / 4), low)
