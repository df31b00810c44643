"""The splits of extremely randomised trees: each candidate gets one threshold, drawn at random.

It is uniform between the column's lowest and highest value in the node, so this search reads the
table's values, not their ranks. A category's levels are first given random values, which makes a
random set of them go left. Rows then get the key 0 or 1, and `edges.py` scores that one edge.
"""

import sys

import numpy as np

from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    Lanes,
    greater,
    lane_bits,
    lanes_of,
    lesser,
    narrow,
    spread,
    where,
    widen,
)
from trees.kernels.runtime.spans import Record, pick

from .bins import Bins
from .draws import THRESHOLDS, derive, draw_share
from .edges import score_edges
from .keys import column_bits, spare_keys
from .state import Rules, TrainingData, Work
from .words import candidate_missing_left, candidate_place, choice_lane, entry_row

_LARGEST_FLOAT = sys.float_info.max


@inlined
def _draw_shares(key: int, columns: Lanes, counters: Lanes) -> Lanes:
    """A number from 0 to 1 in each lane, which depends only on its column and its counter."""
    return lanes_of(
        draw_share(derive(key, columns[0]), int(counters[0])),
        draw_share(derive(key, columns[1]), int(counters[1])),
        draw_share(derive(key, columns[2]), int(counters[2])),
        draw_share(derive(key, columns[3]), int(counters[3])),
    )


@inlined
def _gather_values(
    rules: Rules, work: Work, branch: Record, columns: Lanes, is_set: Lanes, key: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Fill `work.values`. Returns each lane's lowest and highest, and how many are not missing."""
    cells, row_step, start = rules.extras.cells, rules.extras.row_step, branch.start
    starts, has_sets = columns * rules.extras.column_step, lane_bits(is_set)
    a, b, c, d = starts[0], starts[1], starts[2], starts[3]
    low, high, present = spread(np.inf), spread(-np.inf), spread(0)
    for i in range(branch.size):
        at = entry_row(work.entries[start + i]) * row_step
        value = lanes_of(cells[a + at], cells[b + at], cells[c + at], cells[d + at])
        if has_sets:
            levels = where(is_set & (value == value), value + 2.0, 1.0)  # 1 is "missing"
            value = where(is_set, _draw_shares(key, columns, levels), value)
        work.values[i] = value
        low, high = lesser(value, low), greater(value, high)  # in this order, they pass over NaN
        present += widen(value == value)
    return low, high, present


@inlined
def _sum_left(
    data: TrainingData, work: Work, keys: int, thresholds: Lanes, missing_left: Lanes
) -> None:
    """Key each row by its side, and sum the left side into the histogram's first bin."""
    node, histogram, regression = work.node[0], work.histogram, data.n_classes == 0
    channels = node.channels
    for cell in range(3 * channels):
        histogram[cell] = spread(0)
    first = last = spread(0)  # of only two sums, which can stay in registers
    for i in range(node.size):
        value, amount = work.values[i], work.amounts[i]
        goes_left = where(value == value, value <= thresholds, missing_left)
        work.keys[keys + i] = narrow(widen(goes_left)) ^ 1
        if regression:
            first += where(goes_left, spread(amount), 0)
            last += where(goes_left, spread(work.masses[i]), 0)
        elif channels == 2:
            first += where(goes_left, spread(amount & (work.channels[i] - 1)), 0)
            last += where(goes_left, spread(amount & -work.channels[i]), 0)
        else:
            histogram[channels + work.channels[i]] += where(goes_left, spread(amount), 0)
    histogram[channels] += first
    histogram[2 * channels - 1] += last


@helper
def try_random_splits(
    data: TrainingData, rules: Rules, work: Work, branch: Record, candidates: Lanes, used: int
) -> None:
    """Update `work.best` from the first `used` lanes."""
    node, best, key = work.node[0], work.best[0], derive(branch.key, THRESHOLDS)
    columns, keys = pick(work.columns, candidate_place(candidates)), spare_keys(work)
    is_set = pick(data.levels, columns) > 0
    low, high, present = _gather_values(rules, work, branch, columns, is_set, key)
    branch.constant |= column_bits(columns, (present == 0) | (present == node.size) & (low == high))
    branch.complete |= column_bits(columns, present == node.size)

    # An infinite end is split off. Where values are all alike, only "is it missing?" is left.
    shares = _draw_shares(key, columns, spread(0.0))
    thresholds = lesser(low * (1.0 - shares) + high * shares, _LARGEST_FLOAT)
    thresholds = where((low <= thresholds) & (thresholds < high), thresholds, low)
    thresholds = where(low < high, thresholds, np.inf)
    _sum_left(data, work, keys, thresholds, candidate_missing_left(candidates))
    zero = spread(np.int32(0))
    score_edges(data, rules, work, node, Bins(candidates, keys, zero, zero, zero + 1, 2), used)
    if best.keys == keys:
        lane = choice_lane(best.choice)
        best.threshold, best.missing_seen = thresholds[lane], present[lane] < node.size
