"""The criteria: how the gain of a split is computed from the sums on its left side.

A gain is a sum of terms, one for each *part*. In classification a part is the weight of one class.
In regression there is a single part, the sum of the residuals. Every term takes the part and the
weight on the left, and then the same two for the whole node. A node with 4 rows of class A and 4 of
class B, of which 3 A and 1 B go left, has the terms term(3, 4, 4, 8) and term(1, 4, 4, 8).

To add a classification criterion:

1. Here, give it a code, a term, a branch in `class_term` and an entry in `CRITERIA`.
2. Add its name to `Criterion` in `config/model.py`.
3. Add its plain formula to `PURITIES` in `tests/engine_helpers.py`, for the brute-force tests.

Its terms must add up to the drop in weight × impurity. Each must be convex in (part, weight),
because `refine.py` looks for a term's maximum only at the corners of a region. A term must also be
finite when one side is empty.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, total
from trees.kernels.runtime.arithmetic import LN_2, log2, log2_lanes, to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    greater,
    greatest,
    lane_bits,
    lane_numbers,
    lesser,
    spread,
    where,
)
from trees.kernels.runtime.spans import Record, pick

from .state import Rules, TrainingData, Work
from .words import mass_weight

# The codes that kernels know criteria by. Gini is the squared error of one-hot classes, so those
# two share a code. It has shortcuts of its own, and the others for classes take one general path.
SQUARED, ENTROPY, POISSON = range(3)

# Gains this close, relative to their size, differ by rounding alone and count as tied.
TIE = 2.0**-46

# A bound is taken to reach a gain if it comes this close: far more than any rounding error.
_MARGIN = 1e-9
_ANY_GAIN = -1e300  # below every gain, and above the minus infinity of no split
_ROWS_FOR_CEILING = 10  # at most, in a regression


class Definition(NamedTuple):
    code: int
    # From class shares of shape (nodes, classes) to each node's impurity. None for regression,
    # where the impurity is the variance, or the deviance, that the leaves store.
    impurity: Callable[[Floats], Floats] | None

    @property
    def is_for_classes(self) -> bool:
        return self.impurity is not None


CRITERIA = {
    "gini": Definition(SQUARED, lambda p: total(p * (1 - p))),
    "entropy": Definition(ENTROPY, lambda p: 0.0 - total(p * log2(np.where(p > 0, p, 1)))),
    "squared_error": Definition(SQUARED, None),
    "poisson": Definition(POISSON, None),
}


def deviances(targets: Floats, means: Floats) -> Floats:
    """Half the Poisson deviance of each target from its mean. All are above zero."""
    return np.maximum(targets * log2(targets / means) * LN_2 - (targets - means), 0)


@inlined
def deviance(target: float, mean: float) -> float:
    """`deviances` in a kernel, where the target may be zero."""
    logarithm = log2_lanes(spread(target / mean))[0] * LN_2 if target > 0 else 0.0
    return greater(target * logarithm - (target - mean), 0.0)


@inlined
def gain_needed(node: Record, best_gain: float) -> float:
    """A split whose gain, or a bound on it, is below this can neither beat nor tie the best."""
    return best_gain * (1 - _MARGIN) - 16 * node.slack


@inlined
def class_term(
    criterion: int, part: Lanes, weight: Lanes, total_part: float, total_weight: float
) -> Lanes:
    """One class's term under the criterion with this code."""
    if criterion == SQUARED:
        return squared_term(part, weight, total_part, total_weight)
    return _entropy_term(part, weight, total_part, total_weight)


@inlined
def squared_term(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    """The drop in the sum of squared errors, multiplied by the node's weight to save a division."""
    gap = squared_gap(part, weight, total_part, total_weight)
    return gap / _weight_product(weight, total_weight)


@inlined
def squared_gap(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    """The numerator of `squared_term`, written so that mirrored splits get the same bits."""
    gap = part * (total_weight - weight) - (total_part - part) * weight
    return gap * gap


@inlined
def _weight_product(weight: Lanes, total_weight: float) -> Lanes:
    """Left weight × right weight, kept above zero so that it can be divided by."""
    return greater(weight * (total_weight - weight), 1.0)


@inlined
def _entropy_term(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    left = _entropy_side(part, weight, total_part, total_weight)
    return left + _entropy_side(total_part - part, total_weight - weight, total_part, total_weight)


@inlined
def _entropy_side(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    """part × log2(the class's share of this side ÷ its share of the node)."""
    return part * log2_lanes(greater(part * total_weight, 1.0) / greater(weight * total_part, 1.0))


@inlined
def poisson_gain(work: Work, node: Record, part: Lanes, weight: Lanes, needed: float) -> Lanes:
    """The drop in half the deviance: entropy's term, with the sum of the targets as its part.

    Logarithms are slow, so it is minus infinity if a bound shows that no lane reaches `needed`.
    A side of sum s, where the node's mean would give e, adds at most (s − e)² ÷ (e + min(s, e)).
    """
    offset = node.origin * node.scale
    left, total = part + offset * weight, work.totals[0] + offset * node.weight
    expected = weight * (total / node.weight)
    gap = left - expected
    first, second = 2.0 * expected + lesser(gap, 0.0), 2.0 * (total - expected) - greater(gap, 0.0)
    if not lane_bits(gap * gap * (first + second) >= greater(needed, 0.0) * first * second):
        return spread(-np.inf)
    return _entropy_term(left, weight, total, node.weight) * LN_2


@inlined
def gini_may_reach(
    needed: float, squares: float, cross: float, total_squares: float, weight: float, total: float
) -> bool:
    """Whether `class_gain` under Gini may reach `needed`, without a pass over the classes.

    Over the classes, `squares` sums part², `cross` part × total part, and `total_squares` total
    part². Large terms cancel in this form, so it only rules out, and by a wide margin.
    """
    gaps = total * (total * squares - 2 * weight * cross) + weight * weight * total_squares
    margin = _MARGIN * (total * weight) * (total * weight)
    return gaps + margin >= needed * weight * (total - weight)


@inlined
def class_gain(rules: Rules, work: Work, node: Record, cell: int, weight: Lanes) -> Lanes:
    """Sum the terms of all classes. Their masses on the left start at `work.histogram[cell]`."""
    gain = spread(0.0)
    for channel in range(node.channels):
        part = to_floats(mass_weight(work.histogram[cell + channel], node.row_bits))
        if rules.criterion == SQUARED:  # its terms share a denominator, so divide once
            gain += squared_gap(part, weight, work.totals[channel], node.weight)
        else:
            gain += class_term(rules.criterion, part, weight, work.totals[channel], node.weight)
    return gain / _weight_product(weight, node.weight) if rules.criterion == SQUARED else gain


@helper
def gain_ceiling(data: TrainingData, rules: Rules, work: Work, node: Record) -> float:
    """A gain at which the search can stop, since no split of these rows gains more.

    It is that of splitting on the target itself. In a large regression no column comes near that,
    so it is not worked out.
    """
    size, total, weight = node.size, work.totals[0], node.weight
    if size == 2:
        return _ANY_GAIN  # two rows split one way only
    if rules.criterion != SQUARED or not node.one_part:
        return np.inf
    if data.n_classes:
        return squared_term(total, total, total, weight)
    if size > _ROWS_FOR_CEILING:
        return np.inf
    ceiling = spread(0.0)
    for first in range(0, size, LANES):  # each lane splits just above one row's target
        rows = lesser(first + lane_numbers(), size - 1)
        own_amount = to_floats(pick(work.amounts, rows))
        own_weight = to_floats(mass_weight(pick(work.masses, rows), node.row_bits))
        part = left = spread(0.0)
        for i in range(size):
            amount = float(work.amounts[i])
            row_weight = float(mass_weight(work.masses[i], node.row_bits))
            is_lower = amount * own_weight <= own_amount * row_weight  # compares their targets
            part = where(is_lower, part + amount, part)
            left = where(is_lower, left + row_weight, left)
        ceiling = greater(ceiling, squared_term(part, left, total, weight))
    return greatest(ceiling)


@inlined
def weighted_decrease(rules: Rules, node: Record, gain: float) -> float:
    """Convert a gain to the drop in weight × impurity, undoing the scaling of `tally.py`."""
    if rules.criterion != SQUARED:
        return gain / node.scale / node.unit
    classes_per_term = 2 if node.channels == 2 else 1  # of two equal terms, only one was computed
    return gain * classes_per_term / node.weight / node.scale / node.scale / node.unit
