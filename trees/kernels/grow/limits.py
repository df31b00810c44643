"""Limits on the means of a node's children: monotonic constraints, and Poisson's means above zero.

Each node has a range in which every prediction below it must lie. The root's is unlimited. A split
on a rising column must keep both means in the range and give its right child the higher one. It
divides the range halfway between the two: children of means 4 and 10 get the ranges up to 7, and
from 7. Splits on other columns are free, and `clip_means` later brings their means into range. So
no node on the left, at any depth, predicts more than any on the right.

Of two classes, the mean is the share of the first.
"""

import numpy as np

from trees.kernels.runtime.arithmetic import to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import LANES, Lanes, greater, greatest, spread, where, widen
from trees.kernels.runtime.spans import Record, flat, pick

from .bins import Bins
from .criteria import POISSON, TIE, gain_needed, poisson_gain
from .keys import columns_of
from .state import Rules, TrainingData, Work
from .words import choice_key, choice_lane, mass_weight

ALL_KEPT = 0b11111  # see `limits_kept`

# Means stay clear of their limits by this share of the targets' spread, so that no rounding can
# carry one across.
_CLEARANCE = 2.0**-24
_NEARLY_ONE = 1 - 2.0**-40


@inlined
def set_limits(data: TrainingData, rules: Rules, work: Work, branch: Record) -> None:
    """Put a node's range into the units of its tally."""
    node = work.node[0]
    if branch.depth == 0:
        branch.lower, branch.upper = -np.inf, np.inf
    offset = node.origin * node.scale
    spread_of_means = 1.0 if data.n_classes else node.steepest_up + node.steepest_down
    node.clearance = _CLEARANCE * spread_of_means + 4 * TIE * abs(offset)
    node.lowest = (branch.lower - node.origin) * node.scale + node.clearance
    node.highest = (branch.upper - node.origin) * node.scale - node.clearance
    node.rounding = 4 * node.size if len(data.weights) else 0  # each draw's amount is rounded
    node.is_limited = (len(rules.extras.directions) > 0) | (rules.criterion == POISSON)
    node.floor = -np.inf
    if rules.criterion == POISSON:
        node.floor = -offset * _NEARLY_ONE
        node.lowest = greater(node.lowest, node.floor)
        node.slack = (work.totals[0] + offset * node.weight) * TIE


@inlined
def directions_of(rules: Rules, work: Work, bins: Bins) -> Lanes:
    """For each candidate: 1.0 if the mean must rise from left to right, -1.0 if fall, else 0.0."""
    if not len(rules.extras.directions):
        return spread(0.0)
    columns = columns_of(work, bins.candidates)
    return to_floats(pick(rules.extras.directions, columns))


@inlined
def left_sums(data: TrainingData, work: Work, node: Record, edge: int) -> tuple[Lanes, Lanes]:
    """The part and the weight on the left of an edge."""
    first, second = work.histogram[edge * node.channels], work.histogram[edge * node.channels + 1]
    part = mass_weight(first, node.row_bits) if data.n_classes else first + second
    return to_floats(part), to_floats(mass_weight(work.left_masses[edge], node.row_bits))


@inlined
def limits_kept(work: Work, node: Record, part: Lanes, weight: Lanes, directions: Lanes) -> Lanes:
    """A bit for each limit that a split keeps: both ends of the range for each child, and order.

    Each test is of a convex function. So if it fails at every corner of a region, it fails inside.
    """
    total, rounding = work.totals[0], node.rounding
    other_part, other_weight = total - part, node.weight - weight
    rise = directions * (total * weight - part * node.weight)
    least_rise = 2 * (node.clearance * weight * other_weight + rounding * node.weight)
    is_free = directions == 0.0
    lowest = where(is_free, spread(node.floor), node.lowest)
    return (
        widen(part - lowest * weight >= rounding)
        | widen((node.highest * weight - part >= rounding) | is_free) << 1
        | widen(other_part - lowest * other_weight >= rounding) << 2
        | widen((node.highest * other_weight - other_part >= rounding) | is_free) << 3
        | widen((rise >= least_rise) | is_free) << 4
    )


@inlined
def limit_edge(
    gain: Lanes,
    data: TrainingData,
    rules: Rules,
    work: Work,
    bins: Bins,
    edge: int,
    top_gain: Lanes,
) -> Lanes:
    """An edge's gain, or minus infinity if it breaks a limit. Poisson's gain is worked out here."""
    node = work.node[0]
    if not node.is_limited:
        return gain
    part, weight = left_sums(data, work, node, edge)
    kept = limits_kept(work, node, part, weight, directions_of(rules, work, bins))
    allowed = (gain > -np.inf) & (kept == ALL_KEPT)
    if rules.criterion == POISSON:
        needed = gain_needed(node, greater(greatest(top_gain), work.best[0].gain))
        gain = poisson_gain(work, node, part, weight, needed)
        work.edge_gains[edge] = gain
    return where(allowed, gain, -np.inf)


@inlined
def limit_split(
    gain: float,
    data: TrainingData,
    rules: Rules,
    work: Work,
    bins: Bins,
    lane: int,
    amount: int,
    mass: int,
) -> float:
    """The same for a split inside a bin. `amount` is the left side's part, as it is summed."""
    node = work.node[0]
    if not node.is_limited:
        return gain
    needed = gain_needed(node, work.best[0].gain)
    parts = spread(float(mass_weight(amount, node.row_bits) if data.n_classes else amount))
    weight = spread(float(mass_weight(mass, node.row_bits)))
    if rules.criterion == POISSON:
        gain = poisson_gain(work, node, parts, weight, needed)[0]
    if gain < needed:
        return gain
    kept = limits_kept(work, node, parts, weight, directions_of(rules, work, bins))
    return gain if kept[lane] == ALL_KEPT else -np.inf


@inlined
def _sum_low_keys(data: TrainingData, work: Work) -> float:
    """The part on the left of the best split, which the search does not keep."""
    node, best, keys = work.node[0], work.best[0], flat(work.keys)
    first_key, last_low = LANES * best.keys + choice_lane(best.choice), choice_key(best.choice)
    amount = 0
    for i in range(node.size):
        counts = (data.n_classes == 0) | (work.channels[i] == 0)
        amount += where(counts & (keys[first_key + LANES * i] <= last_low), work.amounts[i], 0)
    return float(mass_weight(amount, node.row_bits) if data.n_classes else amount)


@helper
def divide_range(
    data: TrainingData, rules: Rules, work: Work, low: Record, high: Record, direction: int
) -> None:
    """End the children's ranges halfway between their means under `work.best`."""
    node, best = work.node[0], work.best[0]
    part = best.left_part if rules.extras.is_random else _sum_low_keys(data, work)
    weight = mass_weight(best.left_mass, node.row_bits)
    means = part / weight + (work.totals[0] - part) / (node.weight - weight)
    middle = node.origin + means / 2 / node.scale
    if direction > 0:
        low.upper = high.lower = middle
    else:
        low.lower = high.upper = middle
