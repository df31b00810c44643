"""Find the bins inside which a split could still match the best one.

As the threshold moves through a bin, the point (left weight, left part) stays inside a polygon
that the bin's sums fix. A term of the gain is convex, so it peaks at one of the corners. Two of
those are the bin's edges, whose gains are known.
"""

from trees.kernels.runtime.arithmetic import to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import Lanes, greater, lane_bits, spread

from .bins import Bins
from .criteria import class_term, squared_gap
from .edges import enough_on_left, enough_on_right
from .state import Record, Rules, Table, Work

# Far more than rounding can move a bound.
_MARGIN = 1e-9


@inlined
def _excess(part: Lanes, weight: Lanes, total: float, total_weight: float, needed: float) -> Lanes:
    """Has the sign of `squared_term` − `needed`, without the slow division."""
    return squared_gap(part, weight, total, total_weight) - needed * (
        weight * (total_weight - weight)
    )


@inlined
def _mark_residuals(work: Work, node: Record, n_bins: int, needed: float) -> None:
    """The sum is highest with just a bin's positive residuals, and lowest with its negative ones.

    No row is steeper than the node's extremes, so the way there and back takes some weight.
    """
    total, weight, row_bits = work.totals[0], node.weight, node.row_bits
    weight_per_rise, weight_per_fall = 1 / node.steepest_up, 1 / node.steepest_down
    before = up_before = down_before = spread(0.0)
    for edge in range(1, n_bins + 1):
        after = to_floats(work.left_masses[edge] >> row_bits)
        up, down = to_floats(work.histogram[3 * edge]), to_floats(work.histogram[3 * edge + 1])
        rise, fall = (up - up_before) * weight_per_rise, (down_before - down) * weight_per_fall
        highest, lowest = up + down_before, up_before + down
        excess = _excess(highest, before + rise, total, weight, needed)
        excess = greater(excess, _excess(highest, after - fall, total, weight, needed))
        excess = greater(excess, _excess(lowest, before + fall, total, weight, needed))
        excess = greater(excess, _excess(lowest, after - rise, total, weight, needed))
        work.live[edge - 1] = lane_bits((excess > 0.0) | (needed <= 0))
        before, up_before, down_before = after, up, down


@inlined
def _mark_two_classes(work: Work, node: Record, n_bins: int, needed: float) -> None:
    """The other corners are where a bin's rows of one class come all first, or all last."""
    total, weight, row_bits = work.totals[0], node.weight, node.row_bits
    first_before = second_before = spread(0.0)
    for edge in range(1, n_bins + 1):
        first = to_floats(work.histogram[2 * edge] >> row_bits)
        second = to_floats(work.histogram[2 * edge + 1] >> row_bits)
        excess = _excess(first, first + second_before, total, weight, needed)
        excess = greater(
            excess, _excess(first_before, first_before + second, total, weight, needed)
        )
        work.live[edge - 1] = lane_bits((excess > 0.0) | (needed <= 0))
        first_before, second_before = first, second


@inlined
def _mark_classes(rules: Rules, work: Work, node: Record, n_bins: int, needed: float) -> None:
    """Each class's term may peak at a corner of its own, so their peaks are added up."""
    weight, channels, row_bits = node.weight, node.channels, node.row_bits
    before = spread(0.0)
    for edge in range(1, n_bins + 1):
        after, bound = to_floats(work.left_masses[edge] >> row_bits), spread(0.0)
        for channel in range(channels):
            start = to_floats(work.histogram[(edge - 1) * channels + channel] >> row_bits)
            end = to_floats(work.histogram[edge * channels + channel] >> row_bits)
            total, inside, peak = work.totals[channel], end - start, spread(-weight)
            for part, left in (
                (start, before),
                (end, before + inside),
                (start, after - inside),
                (end, after),
            ):
                peak = greater(peak, class_term(rules.criterion, part, left, total, weight))
            bound += peak
        work.live[edge - 1] = lane_bits(bound >= needed)
        before = after


@helper
def mark_live_bins(table: Table, rules: Rules, work: Work, node: Record, bins: Bins) -> int:
    """Fill `work.live`. Returns a bit for each lane that has a live bin."""
    needed = work.best[0].gain * (1 - _MARGIN) - 16 * node.slack
    if table.n_classes == 0:
        _mark_residuals(work, node, bins.number, needed)
    elif node.one_part:
        _mark_two_classes(work, node, bins.number, needed)
    else:
        _mark_classes(rules, work, node, bins.number, needed)

    # A bin of one key or one row has no inside. An edge that leaves too few rows on one side was
    # never offered, so it can be a bin's best corner.
    wide_lanes, rows_mask = lane_bits(bins.shift > 0), (1 << node.row_bits) - 1
    work.live[0] = live_lanes = 0
    for index in range(1, bins.number):
        before, after = work.left_masses[index], work.left_masses[index + 1]
        live = work.live[index] & lane_bits(after - before & rows_mask > 1)
        if rules.min_leaf > 1 or node.least_weight:
            live |= lane_bits(greater(work.edge_gains[index], work.edge_gains[index + 1]) >= needed)
            live &= lane_bits(
                enough_on_left(rules, node, after) & enough_on_right(rules, node, before)
            )
        work.live[index] = live
        live_lanes |= live
    return live_lanes & wide_lanes
