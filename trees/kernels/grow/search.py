"""The split search of one node: try candidates four at a time, and keep the best split of all.

A candidate is a column and a side for its missing values. Each of the four takes one vector lane.
"""

import numpy as np

from trees.kernels.runtime.bits import pop_bit
from trees.kernels.runtime.jit import inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    lane_bits,
    lanes_of,
    lesser,
    where,
)
from trees.kernels.runtime.optional import either, skip
from trees.kernels.runtime.spans import Record, Span, pick

from .bins import choose_bins, fill_bins
from .criteria import gain_ceiling
from .draws import draw_below, draw_column
from .edges import score_edges
from .keys import column_bits, columns_of, gather_ranks, place_missing, spare_keys
from .levels import order_levels, rekey_levels
from .random_splits import try_random_splits
from .refine import mark_live_bins, refine, shortlist_rows
from .state import Rules, TrainingData, Work
from .words import (
    NO_CHOICE,
    candidate_missing_left,
    candidate_place,
    choice_candidate,
    choice_lane,
    pack_candidate,
)


@inlined
def _count_candidates(data: TrainingData, branch: Record, column: int) -> int:
    """0 for a column known to be constant in this node, 2 if it may have missing values, else 1."""
    bit = 1 << lesser(column, 63)
    has_gaps = data.gaps[column] & (branch.complete & bit == 0)
    return where(branch.constant & bit != 0, 0, 1 + has_gaps)


@inlined
def _take_from_queue(queue: Span, first: int, last: int) -> Lanes:
    second, third, fourth = (
        lesser(first + 1, last),
        lesser(first + 2, last),
        lesser(first + 3, last),
    )
    return lanes_of(queue[first], queue[second], queue[third], queue[fourth])


@inlined
def _try_candidates(
    data: TrainingData, rules: Rules, work: Work, branch: Record, candidates: Lanes, used: int
) -> None:
    """Update `work.best` from the first `used` lanes. Spare lanes repeat the last candidate."""
    node, best, used_lanes = work.node[0], work.best[0], (1 << used) - 1
    size, columns = node.size, columns_of(work, candidates)
    keys = spare_keys(work)
    low, high = gather_ranks(data, work, branch, columns, keys)
    branch.constant |= column_bits(columns, low == high)
    branch.complete |= column_bits(columns, low > 0)
    if not lane_bits(low < high):
        return

    is_set = (pick(data.levels, columns) > 0) & (pick(data.order_starts, columns) == 0)
    gaps = lane_bits((low == 0) & (low < high)) & ~lane_bits(is_set)
    if gaps:
        missing_left = candidate_missing_left(candidates) | is_set
        low, high = place_missing(work, size, keys, low, high, missing_left)
    # Two levels, or two rows, split one way only, so they need no ordering.
    unordered = is_set & (low + 1 < high) & (size > 2)
    bins = choose_bins(work, node, candidates, keys, low, high, unordered)
    fill_bins(data, work, node, bins, used)

    reordered = lanes = lane_bits(unordered) & used_lanes
    while lanes:
        lane, lanes = pop_bit(lanes)
        order_levels(data, work, node, lane, bins.last[lane] + 1)
    score_edges(data, rules, work, node, bins, used)

    if lane_bits(bins.shift > 0):  # some bins hold several keys, so splits may lie inside them
        lanes = mark_live_bins(data, rules, work, node, bins) & used_lanes
        listed = shortlist_rows(work, size, bins, lanes) if lanes else 0
        while lanes:
            lane, lanes = pop_bit(lanes)
            refine(data, rules, work, node, bins, lane, listed)

    if best.keys == keys:  # one of these four is now the best
        lane = choice_lane(best.choice)
        best.missing_seen = gaps >> lane & 1
        if reordered >> lane & 1:
            rekey_levels(work, size, bins, lane)


@inlined
def _try_or_draw(
    data: TrainingData, rules: Rules, work: Work, branch: Record, candidates: Lanes, used: int
) -> None:
    if rules.extras.is_random:
        try_random_splits(data, rules, work, branch, candidates, used)
    else:
        _try_candidates(data, rules, work, branch, candidates, used)


@inlined
def _first_place(place: int, rules: Rules, branch: Record) -> int:
    """Random splits of every column start at a random one, and go round.

    That spreads the ties as a shuffle would, and lets the four lanes read neighbouring cells.
    """
    goes_round = rules.extras.is_random and not rules.shuffle
    return draw_below(branch.key, 0, rules.tree_columns) if goes_round else place


@inlined
def find_split(data: TrainingData, rules: Rules, work: Work, branch: Record) -> int:
    """Leave the best split in `work.best`. Returns its column, or -1 if no column can split."""
    best, queue, columns = work.best[0], work.queue, work.columns
    best.gain, best.choice, best.keys = -np.inf, NO_CHOICE, -1
    wanted, drawn, queued, tried, ceiling = rules.node_columns, 0, 0, 0, np.inf
    first = either(rules.extras, _first_place, skip)(0, rules, branch)
    while True:
        while (drawn < wanted) & (queued < tried + LANES):
            if rules.shuffle:
                work.swaps[drawn] = draw_column(columns, branch.key, drawn, rules.tree_columns)
            place = first + drawn
            queue[queued], queue[queued + 1] = pack_candidate(place, 0), pack_candidate(place, 1)
            queued += _count_candidates(data, branch, columns[place])
            drawn += 1
        if tried < queued:
            used = lesser(queued - tried, LANES)
            candidates = _take_from_queue(queue, tried, queued - 1)
            try_some = either(rules.extras, _try_or_draw, _try_candidates)
            try_some(data, rules, work, branch, candidates, used)
            if tried == 0 and (drawn < wanted) | (used < queued):
                ceiling = gain_ceiling(data, rules, work, work.node[0])
            if best.gain >= ceiling:
                break  # the other columns can only tie, and ties go to the earlier one
            tried += used
        elif (best.choice == NO_CHOICE) & (drawn < rules.tree_columns):
            wanted += 1  # none of them could split, so draw another
        else:
            break

    column = -1
    if best.choice != NO_CHOICE:
        column = columns[candidate_place(choice_candidate(best.choice))]
    # Put the columns back in order, so that no node's draws depend on the nodes grown before it.
    for undone in range(drawn * rules.shuffle):
        place, other = drawn - 1 - undone, work.swaps[drawn - 1 - undone]
        columns[place], columns[other] = columns[other], columns[place]
    return column
