"""Give each row of a node a *key* for each of four candidates: its place in that one's order.

Numbers, missing values and categories all become keys, so the search needs only one kind of split:
the rows up to some key go left. A key starts as the row's rank. For a node of four rows:

    rank (0 is missing)           7   0   4   9
    key, with missing left        7   3   4   9
    key, with missing right       7  10   4   9
    that, after `renumber_keys`   1   3   0   2
"""

import numpy as np

from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    greater,
    greatest,
    lane_bits,
    lanes_of,
    least,
    lesser,
    narrow,
    spread,
    where,
)
from trees.kernels.runtime.spans import Record, flat, pick, prefetch, read_int32
from trees.kernels.runtime.wide import read_rows, repeat_row, write_rows

from .ranking import rank_mask
from .sort import pack_tagged, sort_key_of, sort_tagged, tag_of
from .state import TrainingData, Work
from .words import candidate_place, entry_row

_NO_KEY = np.int32(2**31 - 1)

# Once a node holds under this share of the rows, its ranks lie closer together row by row.
_SPARSE = 8
# In a large table those are not in cache, so a large node fetches them this many rows ahead.
ROWS_AHEAD, _BYTES_IN_CACHE, _ROWS_IN_CACHE = 24, 2_000_000, 256


@inlined
def spare_keys(work: Work) -> int:
    """Where the set of keys starts that the best split is not using."""
    return where(work.best[0].keys == 0, work.node[0].size, 0)


@inlined
def columns_of(work: Work, candidates: Lanes) -> Lanes:
    """Lane by lane, since an index is slow to come out of a vector, and the search waits for it."""
    return lanes_of(
        work.columns[candidate_place(candidates[0])],
        work.columns[candidate_place(candidates[1])],
        work.columns[candidate_place(candidates[2])],
        work.columns[candidate_place(candidates[3])],
    )


@inlined
def column_bits(columns: Lanes, holds: Lanes) -> int:
    """A set with bit c for each column c in whose lane `holds` is true. Only c < 63 is noted."""
    bits = where(holds & (columns < 63), 1 << (columns & 63), 0)
    return bits[0] | bits[1] | bits[2] | bits[3]


@helper
def gather_ranks(
    data: TrainingData, work: Work, branch: Record, columns: Lanes, keys: int
) -> tuple[Lanes, Lanes]:
    """Copy the node's ranks in four columns to `work.keys`, from index `keys` on.

    A level that the tree has put in order gets its place instead.
    Returns each lane's lowest and highest key.
    """
    start, size, width = branch.start, branch.size, data.rank_bytes
    by_row = size * _SPARSE < data.n_rows
    row_step, step, base = width, data.n_rows * width, 0
    if by_row:
        row_step, step = len(data.levels) * width, width
        base = data.n_rows * row_step
    a, b = base + columns[0] * step, base + columns[1] * step
    c, d = base + columns[2] * step, base + columns[3] * step
    ranks, mask = data.ranks, rank_mask(width)
    orders, places = narrow(pick(data.order_starts, columns)), work.orders.places
    has_orders = lane_bits(orders > 0)
    # Lanes with no order look up a place too, and drop it. The mask keeps that inside `places`.
    place_mask = mask & (len(places) >> 1) - 1
    fetches = by_row & (size > _ROWS_IN_CACHE) & (len(ranks) > _BYTES_IN_CACHE)
    first, last = base + least(columns) * step, base + greatest(columns) * step
    low, high = spread(_NO_KEY), spread(np.int32(0))
    for i in range(size):
        if fetches:
            at = entry_row(work.entries[start + i + ROWS_AHEAD]) * row_step
            prefetch(ranks, first + at)
            prefetch(ranks, last + at)
        at = entry_row(work.entries[start + i]) * row_step
        key = mask & lanes_of(
            read_int32(ranks, a + at),
            read_int32(ranks, b + at),
            read_int32(ranks, c + at),
            read_int32(ranks, d + at),
        )
        if has_orders:
            four = lanes_of(
                np.int32(places[orders[0] + (read_int32(ranks, a + at) & place_mask)]),
                places[orders[1] + (read_int32(ranks, b + at) & place_mask)],
                places[orders[2] + (read_int32(ranks, c + at) & place_mask)],
                places[orders[3] + (read_int32(ranks, d + at) & place_mask)],
            )
            key = where(orders > 0, four, key)
        work.keys[keys + i] = key
        low, high = lesser(low, key), greater(high, key)
    return low, high


@helper
def place_missing(
    work: Work, size: int, keys: int, low: Lanes, high: Lanes, go_left: Lanes
) -> tuple[Lanes, Lanes]:
    """Key missing values just below or just above the others. Returns the new range of keys."""
    lowest = high
    for i in range(keys, keys + size):
        lowest = lesser(lowest, where(work.keys[i] == 0, high, work.keys[i]))
    missing = where(low == 0, where(go_left, lowest - 1, high + 1), low)
    missing = where(high == 0, 0, missing)
    for i in range(keys, keys + size):
        work.keys[i] = where(work.keys[i] == 0, missing, work.keys[i])
    return lesser(lowest, missing), greater(high, missing)


@inlined
def renumber_keys(work: Work, size: int, keys: int) -> None:
    """Replace each key by the number of keys below it. Quadratic, so for small nodes only."""
    numbers, places = flat(work.keys), flat(work.places)
    for i in range(0, size, 8):  # two vectors of four rows, whose additions overlap
        first = read_rows(numbers, LANES * (keys + i))
        second = read_rows(numbers, LANES * (keys + i + 4))
        below_first = below_second = first ^ first
        for other in range(keys, keys + size):
            key = repeat_row(work.keys[other])
            below_first = where(key < first, below_first + 1, below_first)
            below_second = where(key < second, below_second + 1, below_second)
        write_rows(places, LANES * i, below_first)
        write_rows(places, LANES * (i + 4), below_second)
    for i in range(size):
        work.keys[keys + i] = work.places[i]


@helper
def renumber_lane(work: Work, size: int, first_key: int, key_bits: int) -> int:
    """Number one lane's distinct keys from 0, at any size of node. Returns the highest."""
    keys, numbers = flat(work.keys), flat(work.sorting)
    for i in range(size):
        numbers[i] = pack_tagged(keys[first_key + LANES * i], i)
    first = sort_tagged(work.sorting, size, key_bits)
    highest = previous = -1
    for at in range(first, first + size):
        highest += sort_key_of(numbers[at]) != previous
        keys[first_key + LANES * tag_of(numbers[at])] = highest
        previous = sort_key_of(numbers[at])
    return highest
