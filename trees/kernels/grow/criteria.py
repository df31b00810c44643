"""The gain of a split, from the sums on its left.

A gain is a sum of terms, one for each part: a class's weight, or the sum of residuals. A term must
be convex in (left part, left weight), because `bounds.py` looks for its peak at corners only.
"""

from trees.kernels.runtime.arithmetic import log2_lanes, to_floats
from trees.kernels.runtime.jit import inlined
from trees.kernels.runtime.lanes import Lanes, greater, spread

from .state import Record, Rules, Work

# Gains this close, relative to their size, differ by rounding alone and count as tied.
TIE = 2.0**-46


@inlined
def squared_gap(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    """Written so that swapping the two sides gives the same bits."""
    gap = part * (total_weight - weight) - (total_part - part) * weight
    return gap * gap


@inlined
def balance(weight: Lanes, total_weight: float) -> Lanes:
    return greater(weight * (total_weight - weight), 1.0)


@inlined
def squared_term(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    """The drop in squared error, times the total weight. Gini is this, summed over classes."""
    return squared_gap(part, weight, total_part, total_weight) / balance(weight, total_weight)


@inlined
def _surprise(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    return part * log2_lanes(greater(part * total_weight, 1.0) / greater(weight * total_part, 1.0))


@inlined
def entropy_term(part: Lanes, weight: Lanes, total_part: float, total_weight: float) -> Lanes:
    """One class's share of the drop in entropy, times the total weight."""
    left = _surprise(part, weight, total_part, total_weight)
    return left + _surprise(total_part - part, total_weight - weight, total_part, total_weight)


@inlined
def class_gain(rules: Rules, work: Work, node: Record, cell: int, weight: Lanes) -> Lanes:
    """The gain for any number of classes, whose left masses start at `cell` of the histogram."""
    gain = spread(0.0)
    for channel in range(node.channels):
        part = to_floats(work.histogram[cell + channel] >> node.row_bits)
        if rules.entropy:
            gain += entropy_term(part, weight, work.totals[channel], node.weight)
        else:
            gain += squared_gap(part, weight, work.totals[channel], node.weight)
    return gain if rules.entropy else gain / balance(weight, node.weight)


@inlined
def weighted_decrease(rules: Rules, node: Record, gain: float) -> float:
    """A gain as the drop in impurity times the node's weight, in the user's units."""
    if rules.entropy:
        return gain / node.unit
    classes_per_term = 2 if node.channels == 2 else 1
    return gain * classes_per_term / node.weight / node.scale / node.scale / node.unit
