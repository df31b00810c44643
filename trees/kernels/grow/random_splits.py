"""The splits of extremely randomised trees: each candidate gets one threshold, drawn at random.

It is uniform between the column's lowest and highest value in the node, so this search reads the
table's values, not their ranks. That gives two bins, and `edges.py` scores the edge between them.
A level's value is its place in the tree's order. If there is none, it is drawn anew at each node,
which makes a random set of levels go left.
"""

import sys

import numpy as np

from trees.kernels.runtime.arithmetic import PIVOT, to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    as_bits,
    greater,
    lane_bits,
    lanes_of,
    lesser,
    spread,
    where,
    widen,
)
from trees.kernels.runtime.spans import Record, flat, pick

from .bins import Bins
from .draws import THRESHOLDS, derive, draw_share
from .edges import score_edges
from .keys import column_bits, columns_of, spare_keys
from .limits import left_sums
from .state import Rules, TrainingData, Work
from .words import candidate_missing_left, choice_lane, entry_row

_LARGEST_FLOAT = sys.float_info.max


@inlined
def _draw_shares(key: int, columns: Lanes, counters: Lanes) -> Lanes:
    """A number from 0 to 1 in each lane, which depends only on its column and its counter."""
    both = columns << 32 | counters
    return lanes_of(
        draw_share(key, both[0]),
        draw_share(key, both[1]),
        draw_share(key, both[2]),
        draw_share(key, both[3]),
    )


@inlined
def _gather_values(
    data: TrainingData, rules: Rules, work: Work, branch: Record, candidates: Lanes, first: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Fill `work.values`, from `first` on. Returns each lane's lowest, highest and number missing.

    A missing value that is to go left becomes minus infinity. NaN goes right of any threshold.
    """
    cells, row_step, start = rules.extras.cells, rules.extras.row_step, branch.start
    columns = columns_of(work, candidates)
    starts = columns * rules.extras.column_step
    a, b, c, d = starts[0], starts[1], starts[2], starts[3]
    low, high, missing = spread(np.inf), spread(-np.inf), spread(0)
    for i in range(branch.size):  # a short loop, so that many of its cache misses overlap
        at = entry_row(work.entries[start + i]) * row_step
        value = lanes_of(cells[a + at], cells[b + at], cells[c + at], cells[d + at])
        work.values[first + i] = value
        low, high = lesser(value, low), greater(value, high)  # in this order, they pass over NaN
    if lane_bits(pick(data.levels, columns) > 0):
        low, high = _value_levels(data, work, branch, columns, first)
    if lane_bits(pick(data.gaps, columns) > 0):
        if_missing = where(candidate_missing_left(candidates), spread(-np.inf), np.nan)
        for i in range(first, first + branch.size):
            value = work.values[i]
            missing += widen(value == value) ^ 1
            work.values[i] = where(value == value, value, if_missing)
    return low, high, missing


@inlined
def _value_levels(
    data: TrainingData, work: Work, branch: Record, columns: Lanes, first: int
) -> tuple[Lanes, Lanes]:
    """Replace levels' codes by their values. Returns each lane's lowest and highest."""
    orders, key = widen(pick(data.order_starts, columns)), derive(branch.key, THRESHOLDS)
    is_drawn = (pick(data.levels, columns) > 0) & (orders == 0)
    low, high = spread(np.inf), spread(-np.inf)
    for i in range(first, first + branch.size):
        value = work.values[i]
        ranks = as_bits(where(value == value, value + 1.0, 0.0) + PIVOT) - as_bits(PIVOT)
        if lane_bits(is_drawn):  # counter 0 is the threshold's
            value = where(is_drawn, _draw_shares(key, columns, ranks + 1), value)
        places = pick(work.orders.places, where(orders > 0, orders + ranks, 0))
        work.values[i] = value = where(orders > 0, to_floats(widen(places)), value)
        low, high = lesser(value, low), greater(value, high)
    return low, high


@inlined
def _sum_left(data: TrainingData, work: Work, first: int, thresholds: Lanes) -> None:
    """Sum the rows up to the thresholds into the histogram's first bin."""
    node, histogram, regression = work.node[0], work.histogram, data.n_classes == 0
    channels = node.channels
    if not (regression or node.one_part):
        for cell in range(3 * channels):
            histogram[cell] = spread(0)
        for i in range(node.size):
            amount = where(work.values[first + i] <= thresholds, spread(work.amounts[i]), 0)
            histogram[channels + work.channels[i]] += amount
        return

    amounts = last = spread(0)  # two sums are enough, and can stay in registers
    for i in range(node.size):
        goes_left, amount = work.values[first + i] <= thresholds, work.amounts[i]
        in_last = work.masses[i] if regression else amount & -work.channels[i]
        amounts += where(goes_left, spread(amount), 0)
        last += where(goes_left, spread(in_last), 0)
    histogram[channels], histogram[channels + 1] = (
        amounts if regression else amounts - last,
        spread(0),
    )
    histogram[2 * channels - 1] = last


@helper
def try_random_splits(
    data: TrainingData, rules: Rules, work: Work, branch: Record, candidates: Lanes, used: int
) -> None:
    """Update `work.best` from the first `used` lanes."""
    node, best = work.node[0], work.best[0]
    columns, first = columns_of(work, candidates), spare_keys(work)
    low, high, missing = _gather_values(data, rules, work, branch, candidates, first)
    branch.constant |= column_bits(columns, (missing == node.size) | (missing == 0) & (low == high))
    branch.complete |= column_bits(columns, missing == 0)

    # An infinite end is split off. Where values are all alike, only "is it missing?" is left.
    shares = _draw_shares(derive(branch.key, THRESHOLDS), columns, spread(0))
    thresholds = lesser(low * (1.0 - shares) + high * shares, _LARGEST_FLOAT)
    thresholds = where((low <= thresholds) & (thresholds < high), thresholds, low)
    thresholds = where(low < high, thresholds, np.inf)
    _sum_left(data, work, first, thresholds)
    zero = spread(np.int32(0))
    score_edges(data, rules, work, node, Bins(candidates, first, zero, zero, zero + 1, 2), used)
    if best.keys == first:
        lane, (parts, _) = choice_lane(best.choice), left_sums(data, work, node, 1)
        best.threshold, best.left_part = thresholds[lane], parts[lane]
        best.missing_seen = missing[lane] > 0


@helper
def partition_values(work: Work, start: int, size: int, low: int, high: int) -> None:
    """Copy a node's entries, in order, to its children, which start at `low` and `high`."""
    best, values = work.best[0], flat(work.values)
    first, threshold = LANES * best.keys + choice_lane(best.choice), best.threshold
    for i in range(size):
        goes_low = values[first + LANES * i] <= threshold
        work.entries[where(goes_low, low, high)] = work.entries[start + i]
        low += goes_low
        high += 1 - goes_low
