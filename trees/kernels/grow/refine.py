"""Find the splits inside bins that could beat the best edge. This makes the search exact.

A bin's sums do not say in what order its rows come, but they limit it: as a threshold moves through
the bin, the point (left weight, left part) stays inside a polygon. Terms of the gain are convex, so
no split in the bin gains more than the best corner. A bin is *live* if that bound reaches the best
gain so far. Only the rows of live bins are sorted and scanned, and they are usually few.

In the example of `bins.py`, the best edge gains 4.5, and bin 1 holds one A and one B. If the A came
first, a split between them would gain 9, so the bin is live. Sorting shows that the B comes first,
which gains only 1, and the edge stays the best.
"""

import numpy as np

from trees.kernels.runtime.arithmetic import bit_length, to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    greater,
    lane_bits,
    lane_numbers,
    spread,
    where,
    widen,
)
from trees.kernels.runtime.optional import either, skip
from trees.kernels.runtime.spans import Record, flat

from .bins import Bins
from .criteria import (
    POISSON,
    SQUARED,
    TIE,
    class_gain,
    class_term,
    gain_needed,
    gini_may_reach,
    poisson_gain,
    squared_gap,
    squared_term,
)
from .edges import enough_on_left, enough_on_right, offer
from .limits import ALL_KEPT, directions_of, left_sums, limit_split, limits_kept
from .sort import pack_tagged, sort_key_of, sort_tagged, tag_of
from .state import Rules, TrainingData, Work
from .words import mass_rows, mass_weight, pack_choice


@inlined
def _excess(part: Lanes, weight: Lanes, total: float, total_weight: float, needed: float) -> Lanes:
    """Has the sign of `squared_term` − `needed`, without the slow division."""
    return squared_gap(part, weight, total, total_weight) - needed * (
        weight * (total_weight - weight)
    )


@inlined
def _mark_residuals(
    data: TrainingData, rules: Rules, work: Work, n_bins: int, needed: float
) -> None:
    """Mark the live bins of a regression.

    The left sum is highest if a bin's positive residuals all come first, and lowest if its negative
    ones do. No residual exceeds the node's extremes, so reaching either sum takes some least
    weight, and so does coming back. That gives four corners besides the bin's two edges.
    """
    node = work.node[0]
    total, weight, row_bits = work.totals[0], node.weight, node.row_bits
    weight_per_rise, weight_per_fall = 1 / node.steepest_up, 1 / node.steepest_down
    before = up_before = down_before = spread(0.0)
    for edge in range(1, n_bins + 1):
        after = to_floats(mass_weight(work.left_masses[edge], row_bits))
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
def _corners(data: TrainingData, work: Work, node: Record, index: int) -> tuple[Lanes, ...]:
    """A bin's four corners, for residuals or two classes: each a left part, then a left weight."""
    (start, before), (end, after) = (
        left_sums(data, work, node, index),
        left_sums(data, work, node, index + 1),
    )
    if data.n_classes:
        up, rise, fall = end - start, end - start, after - before - (end - start)
    else:
        up = to_floats(work.histogram[3 * index + 3] - work.histogram[3 * index])
        rise, fall = up * (1 / node.steepest_up), (start + up - end) * (1 / node.steepest_down)
    top, bottom = start + up, end - up
    return top, before + rise, top, after - fall, bottom, before + fall, bottom, after - rise


@inlined
def _mark_amounts(data: TrainingData, rules: Rules, work: Work, n_bins: int, needed: float) -> None:
    """Mark the live bins of a regression under either criterion."""
    if rules.criterion != POISSON:
        _mark_residuals(data, rules, work, n_bins, needed)
        return
    node = work.node[0]
    for index in range(1, n_bins):
        p, a, q, b, r, c, s, d = _corners(data, work, node, index)
        peak = spread(-np.inf)
        for part, weight in (p, a), (q, b), (r, c), (s, d):
            peak = greater(poisson_gain(work, node, part, weight, needed), peak)
        work.live[index] = lane_bits(peak >= needed)


@inlined
def _drop_if_off_limits(
    live: int, data: TrainingData, rules: Rules, work: Work, bins: Bins, index: int
) -> int:
    """Clear a bin's bit in the lanes where some limit is broken at all its corners and edges."""
    node = work.node[0]
    if not (live and node.is_limited):
        return live
    p, a, q, b, r, c, s, d = _corners(data, work, node, index)
    first, last = left_sums(data, work, node, index), left_sums(data, work, node, index + 1)
    directions, kept = directions_of(rules, work, bins), spread(0)
    for part, weight in first, last, (p, a), (q, b), (r, c), (s, d):
        kept |= limits_kept(work, node, part, weight, directions)
    return live & lane_bits(kept == ALL_KEPT)


@inlined
def _mark_two_classes(work: Work, node: Record, n_bins: int, needed: float) -> None:
    """Mark live bins for Gini on two classes. At the corners, one class's rows all come first."""
    total, weight, row_bits = work.totals[0], node.weight, node.row_bits
    first_before = second_before = spread(0.0)
    for edge in range(1, n_bins + 1):
        first = to_floats(mass_weight(work.histogram[2 * edge], row_bits))
        second = to_floats(mass_weight(work.histogram[2 * edge + 1], row_bits))
        excess = _excess(first, first + second_before, total, weight, needed)
        excess = greater(
            excess, _excess(first_before, first_before + second, total, weight, needed)
        )
        work.live[edge - 1] = lane_bits((excess > 0.0) | (needed <= 0))
        first_before, second_before = first, second


@inlined
def _mark_classes(rules: Rules, work: Work, node: Record, n_bins: int, needed: float) -> None:
    """Mark live bins in the general case. The bound is the sum of each class's best corner."""
    weight, channels, row_bits = node.weight, node.channels, node.row_bits
    before = spread(0.0)
    for edge in range(1, n_bins + 1):
        after, bound = to_floats(mass_weight(work.left_masses[edge], row_bits)), spread(0.0)
        for channel in range(channels):
            start = to_floats(
                mass_weight(work.histogram[(edge - 1) * channels + channel], row_bits)
            )
            end = to_floats(mass_weight(work.histogram[edge * channels + channel], row_bits))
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
def mark_live_bins(data: TrainingData, rules: Rules, work: Work, node: Record, bins: Bins) -> int:
    """Fill `work.live`. Returns a bit for each lane that has a live bin."""
    needed = gain_needed(node, work.best[0].gain)
    if data.n_classes == 0:
        either(rules.extras, _mark_amounts, _mark_residuals)(data, rules, work, bins.number, needed)
    elif node.one_part:
        _mark_two_classes(work, node, bins.number, needed)
    else:
        _mark_classes(rules, work, node, bins.number, needed)

    # A bin of one key or one row has no split inside. An edge that leaves too few rows on one side,
    # or breaks a limit, was never offered, so its gain can exceed the best and is a corner too.
    wide_lanes, row_bits = lane_bits(bins.shift > 0), node.row_bits
    work.live[0] = live_lanes = 0
    for index in range(1, bins.number):
        before, after = work.left_masses[index], work.left_masses[index + 1]
        live = work.live[index] & lane_bits(mass_rows(after - before, row_bits) > 1)
        if rules.min_leaf > 1 or node.least_weight or node.is_limited:
            live |= lane_bits(greater(work.edge_gains[index], work.edge_gains[index + 1]) >= needed)
            live &= lane_bits(
                enough_on_left(rules, node, after) & enough_on_right(rules, node, before)
            )
        live = either(rules.extras, _drop_if_off_limits, skip)(live, data, rules, work, bins, index)
        work.live[index] = live
        live_lanes |= live
    return live_lanes & wide_lanes


@helper
def shortlist_rows(work: Work, size: int, bins: Bins, lanes: int) -> int:
    """List in `work.shortlist` the rows that may be in a live bin of any of `lanes`.

    One pass serves all four lanes. Bins are taken in at most 64 groups, so that a lane's live
    groups are the bits of one number and need no look-up in memory.
    """
    group_bits, groups = greater(bit_length(float(bins.number)) - 6, 0), spread(0)
    for index in range(bins.number):
        groups |= ((work.live[index] & lanes) >> lane_numbers() & 1) << (index >> group_bits)
    origin, shift, count = bins.origin, bins.shift + group_bits, 0
    for i in range(size):
        work.shortlist[count] = i
        count += (
            lane_bits((groups >> widen(work.keys[bins.keys + i] - origin >> shift)) << 63 < 0) != 0
        )
    return count


@inlined
def _pick_live_rows(work: Work, listed: int, bins: Bins, lane: int) -> int:
    """List one lane's live rows in `work.sorting`, as (key − origin, row). Returns how many."""
    keys, picked, live = flat(work.keys), flat(work.sorting), work.live
    origin, shift, first_key = bins.origin[lane], bins.shift[lane], LANES * bins.keys + lane
    count = 0
    for k in range(listed):
        i = work.shortlist[k]
        key = keys[first_key + LANES * i] - origin
        picked[count] = pack_tagged(key, i)
        count += live[key >> shift] >> lane & 1
    return count


@inlined
def _sum_products(work: Work, node: Record, edge: int, lane: int) -> tuple[float, float, float]:
    """The three sums that `gini_may_reach` takes, at one lane's edge."""
    squares = cross = total_squares = 0.0
    for channel in range(node.channels):
        mass = flat(work.histogram)[LANES * (edge * node.channels + channel) + lane]
        part, total = float(mass_weight(mass, node.row_bits)), work.totals[channel]
        squares, cross = squares + part * part, cross + part * total
        total_squares += total * total
    return squares, cross, total_squares


@helper
def refine(
    data: TrainingData, rules: Rules, work: Work, node: Record, bins: Bins, lane: int, listed: int
) -> None:
    """Offer every split inside the live bins of one lane.

    The rows move to the left side in order of key. Each bin starts from the sums at its left edge.
    """
    origin, shift, candidate = bins.origin[lane], bins.shift[lane], bins.candidates[lane]
    count = _pick_live_rows(work, listed, bins, lane)
    first = sort_tagged(work.sorting, count, shift + bit_length(float(bins.number - 1)))
    picked, cells, best = flat(work.sorting), flat(work.histogram), work.best[0]
    row_bits, channels, regression = node.row_bits, node.channels, data.n_classes == 0
    edge, mass, part, squares, cross, total_squares = -1, 0, 0, 0.0, 0.0, 0.0
    for at in range(first, first + count - 1):
        key, i = sort_key_of(picked[at]), tag_of(picked[at])
        if key >> shift != edge:
            edge = key >> shift
            mass = flat(work.left_masses)[LANES * edge + lane]
            part = cells[LANES * edge * channels + lane]
            part += regression * cells[LANES * (edge * channels + 1) + lane]
            if not node.one_part:
                squares, cross, total_squares = _sum_products(work, node, edge, lane)
        amount, channel = work.amounts[i], work.channels[i]
        mass += work.masses[i] if regression else amount
        part += amount if regression else where(channel == 0, amount, 0)  # channel 0 only
        if node.one_part:
            left = float(part if regression else mass_weight(part, row_bits))
            gain = squared_term(
                left, float(mass_weight(mass, row_bits)), work.totals[0], node.weight
            )
        else:
            cell, weight = LANES * (edge * channels + channel) + lane, mass_weight(mass, row_bits)
            added = float(mass_weight(amount, row_bits))
            squares += added * (added + 2 * mass_weight(cells[cell], row_bits))
            cross += added * work.totals[channel]
            cells[cell] += amount
            if rules.criterion == SQUARED and not gini_may_reach(
                gain_needed(node, best.gain),
                squares,
                cross,
                total_squares,
                float(weight),
                node.weight,
            ):
                continue
            gain = class_gain(rules, work, node, edge * channels, spread(float(weight)))[lane]
        gain = either(rules.extras, limit_split, skip)(
            gain, data, rules, work, bins, lane, part, mass
        )
        if gain < best.gain * (1 - TIE) - node.slack or sort_key_of(picked[at + 1]) == key:
            continue
        if (
            enough_on_left(rules, node, mass)
            & enough_on_right(rules, node, mass)
            & (gain > -np.inf)
        ):
            choice = pack_choice(candidate, key + origin, lane)
            offer(best, node.slack, gain, choice, mass, bins.keys)
