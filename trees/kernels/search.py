"""The split search: draw candidates, four at a time, and keep the best split of any of them.

A candidate is a column and a side for its missing values. For each four: key the rows, bin the
keys, score the edges between bins, and look inside only the bins that could hold a better split.
"""

import numpy as np

from .bounds import mark_live_bins
from .draws import draw_column
from .histogram import NO_CHOICE, Bins, fill_bins, score_edges
from .jit import inlined
from .keys import close_gaps, gather_ranks, order_levels, place_missing
from .lanes import (
    LANES,
    Lanes,
    greatest,
    lane_bits,
    lanes_of,
    lesser,
    spread,
    where,
)
from .refine import refine
from .state import MAX_BINS, Record, Rules, Table, Work

SMALL_NODE = 48
_ROWS_PER_BIN = 3


@inlined
def choose_bins(
    work: Work, size: int, candidates: Lanes, keys: int, low: Lanes, high: Lanes
) -> Bins:
    """A bin for every key where that is cheap; else wider bins, which need a look inside."""
    shift = spread(np.int32(0))
    widest = greatest(high - low)
    if widest < lesser(size + 4, MAX_BINS):
        return Bins(candidates, keys, low, shift, widest + 1)
    if size <= SMALL_NODE:
        close_gaps(work, size, keys)
        return Bins(candidates, keys, shift, shift, size)
    most = lesser(size // _ROWS_PER_BIN, MAX_BINS)
    while lane_bits((high - low) >> shift >= most):
        shift = where((high - low) >> shift >= most, shift + 1, shift)
    return Bins(candidates, keys, low, shift, greatest((high - low) >> shift) + 1)


@inlined
def find_split(table: Table, rules: Rules, work: Work, node: Record, branch: Record) -> int:
    """Leave the best split in `work.best`. Returns its column, or -1 if no column can split."""
    best, size, queue = work.best[0], node.size, work.queue
    best.gain, best.choice, best.keys = -np.inf, NO_CHOICE, -1
    wanted, drawn, queued, tried = rules.node_columns, 0, 0, 0
    while True:
        while (drawn < wanted) & (queued < tried + LANES):
            if rules.shuffle:
                work.swaps[drawn] = draw_column(work.columns, branch.key, drawn, rules.tree_columns)
            queue[queued] = 2 * drawn
            queued += (branch.constant >> lesser(work.columns[drawn], 63)) & 1 == 0
            drawn += 1
        if tried == queued:
            if best.choice != NO_CHOICE or drawn == rules.tree_columns:
                break
            wanted += 1  # none of them could split, so draw another
            continue

        # Spare lanes repeat the last candidate.
        used = lesser(queued - tried, LANES)
        last = tried + used - 1
        a, b, c, d = (
            queue[tried],
            queue[lesser(tried + 1, last)],
            queue[lesser(tried + 2, last)],
            queue[last],
        )
        candidates = lanes_of(a, b, c, d)
        columns = lanes_of(
            work.columns[a >> 1], work.columns[b >> 1], work.columns[c >> 1], work.columns[d >> 1]
        )
        tried += used
        keys = where(best.keys == 0, size, 0)
        low, high = gather_ranks(table, work, branch, columns, keys)

        varied = lane_bits(low < high)
        constant = where((low == high) & (columns < 63), 1 << (columns & 63), 0)
        branch.constant |= constant[0] | constant[1] | constant[2] | constant[3]
        if not varied:
            continue
        levels = lanes_of(
            table.levels[columns[0]],
            table.levels[columns[1]],
            table.levels[columns[2]],
            table.levels[columns[3]],
        )
        gaps = lane_bits(low == 0) & varied
        unordered = lane_bits((levels > 0) & (low + 1 < high))
        if gaps | unordered:
            for lane in range(LANES):
                if (unordered >> lane) & 1:
                    this_lane = lanes_of(0, 1, 2, 3) == lane
                    count = order_levels(table, work, node, LANES * keys + lane)
                    low, high = where(this_lane, 1, low), where(this_lane, count, high)
                elif (gaps >> lane) & (lane < used) and not (candidates[lane] & 1 or levels[lane]):
                    queue[queued] = candidates[lane] + 1
                    queued += 1
            if gaps & ~unordered:
                low, high = place_missing(work, size, keys, low, high, candidates & 1 == 1)

        bins = choose_bins(work, size, candidates, keys, low, high)
        fill_bins(table, work, node, bins)
        score_edges(table, rules, work, node, bins)
        if lane_bits(bins.shift > 0):
            live_lanes = mark_live_bins(table, rules, work, node, bins)
            for lane in range(used):
                if (live_lanes >> lane) & 1:
                    refine(table, rules, work, node, bins, lane)
        best.gaps = where(best.keys == keys, gaps, best.gaps)
        if size == 2 and best.choice != NO_CHOICE:
            break  # two rows split one way only, and ties go to the earlier column

    column = -1 if best.choice == NO_CHOICE else work.columns[best.choice >> 35]
    if rules.shuffle:
        for place in range(drawn - 1, -1, -1):
            other = work.swaps[place]
            work.columns[place], work.columns[other] = work.columns[other], work.columns[place]
    return column
