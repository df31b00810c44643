"""Find the bins inside which a split could still match the best one.

As the threshold moves through a bin, the point (left weight, left part) stays inside a polygon
that the bin's sums fix. A term of the gain is convex, so it peaks at one of the corners.
"""

from .bits import to_floats
from .criteria import entropy_term, squared_term
from .histogram import Bins
from .jit import inlined
from .lanes import Lanes, greater, lane_bits, spread, widen
from .state import Record, Rules, Table, Work

# Far more than rounding can move a bound.
_MARGIN = 1e-9


@inlined
def _bound_residuals(work: Work, node: Record, cell: int, before: Lanes, after: Lanes) -> Lanes:
    """The sum is highest with just the positive residuals on the left, lowest with the negative.

    No row is steeper than the node's extremes, so the way there and back takes some weight.
    """
    up_before, down_before = to_floats(work.histogram[cell]), to_floats(work.histogram[cell + 1])
    up_after, down_after = to_floats(work.histogram[cell + 3]), to_floats(work.histogram[cell + 4])
    rise = (up_after - up_before) * (1 / node.steepest_up)
    fall = (down_before - down_after) * (1 / node.steepest_down)
    highest, lowest = up_after + down_before, up_before + down_after
    total, weight = work.totals[0], node.weight
    return greater(
        greater(
            squared_term(highest, before + rise, total, weight),
            squared_term(highest, after - fall, total, weight),
        ),
        greater(
            squared_term(lowest, before + fall, total, weight),
            squared_term(lowest, after - rise, total, weight),
        ),
    )


@inlined
def _bound_classes(
    rules: Rules, work: Work, node: Record, cell: int, before: Lanes, after: Lanes
) -> Lanes:
    """A class's term peaks at an edge, or where its rows all come first or all come last."""
    bound, weight = spread(0.0), node.weight
    for channel in range(1 if node.one_part else node.channels):
        start = to_floats(work.histogram[cell + channel] >> node.row_bits)
        end = to_floats(work.histogram[cell + node.channels + channel] >> node.row_bits)
        total, inside = work.totals[channel], end - start
        if rules.entropy:
            peak = spread(-weight)
            for part, left in (
                (end, before + inside),
                (start, after - inside),
                (start, before),
                (end, after),
            ):
                peak = greater(peak, entropy_term(part, left, total, weight))
        else:
            peak = greater(
                squared_term(end, before + inside, total, weight),
                squared_term(start, after - inside, total, weight),
            )
            if not node.one_part:
                peak = greater(peak, squared_term(start, before, total, weight))
                peak = greater(peak, squared_term(end, after, total, weight))
        bound += peak
    return bound


@inlined
def mark_live_bins(table: Table, rules: Rules, work: Work, node: Record, bins: Bins) -> int:
    """Fill `work.live`. Returns a bit for each lane that has a live bin."""
    size, row_bits, channels = node.size, node.row_bits, node.channels
    needed = work.best[0].gain * (1 - _MARGIN) - 16 * node.slack
    several_keys = widen(bins.shift) > 0
    rows_before, before, gain_before = spread(0), spread(0.0), spread(0.0)
    live_lanes = 0
    for index in range(bins.number):
        mass, gain_after = work.left_masses[index + 1], work.edge_gains[index + 1]
        rows_after, after = mass & ((1 << row_bits) - 1), to_floats(mass >> row_bits)
        if table.n_classes == 0:
            bound = _bound_residuals(work, node, index * channels, before, after)
        else:
            bound = _bound_classes(rules, work, node, index * channels, before, after)
        promising = greater(bound, greater(gain_before, gain_after)) >= needed
        allowed = (rows_after > rules.min_leaf) & (rows_before < size - rules.min_leaf)
        live = lane_bits(promising & allowed & several_keys & (rows_after > rows_before + 1))
        work.live[index] = live
        live_lanes |= live
        rows_before, before, gain_before = rows_after, after, gain_after
    return live_lanes
