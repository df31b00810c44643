"""Give each row of a node a key in each of four candidates: its place in that candidate's order.

Numbers, missing values and categories all end up as keys, so the search knows one kind of split:
the rows up to some key go left.
"""

import numpy as np

from .jit import inlined
from .lanes import LANES, Lanes, greater, lanes_of, lesser, spread, where
from .sort import sort_distinct
from .spans import flat, read_int32
from .state import LOW_HALF, Record, Table, Work

_NO_KEY = np.int32(2**31 - 1)
_LEVEL_BITS = 28
_MEAN_STEPS = 2.0**33

# Once a node holds under this share of the rows, its ranks lie closer together row by row.
_SPARSE = 16


@inlined
def gather_ranks(
    table: Table, work: Work, branch: Record, columns: Lanes, keys: int
) -> tuple[Lanes, Lanes]:
    """Copy four columns' ranks to `work.keys`, from index `keys`. Returns the lowest and highest."""
    start, size, width = branch.start, branch.size, table.rank_bytes
    row_step, starts = width, columns * (table.n_rows * width)
    if size * _SPARSE < table.n_rows:
        row_step = len(table.levels) * width
        starts = columns * width + table.n_rows * row_step
    a, b, c, d = starts[0], starts[1], starts[2], starts[3]
    ranks, mask = table.ranks, (1 << 8 * width) - 1
    low, high = spread(_NO_KEY), spread(np.int32(0))
    for i in range(size):
        at = (work.entries[start + i] & LOW_HALF) * row_step
        key = mask & lanes_of(
            read_int32(ranks, a + at),
            read_int32(ranks, b + at),
            read_int32(ranks, c + at),
            read_int32(ranks, d + at),
        )
        work.keys[keys + i] = key
        low, high = lesser(low, key), greater(high, key)
    return low, high


@inlined
def order_levels(table: Table, work: Work, node: Record, first_key: int) -> int:
    """Re-key one lane by its levels' mean target, or their share of the node's largest class.

    "Missing" is a level like any other. Keys then run from 1; returns the highest.
    """
    keys, sums, present = flat(work.keys), work.level_sums, flat(work.sorting)
    size, row_bits, regression = node.size, node.row_bits, table.n_classes == 0
    masses = work.masses if regression else work.amounts
    largest = 0
    if not regression and table.n_classes > 2:
        for channel in range(1, node.channels):
            if (work.totals[channel], work.class_of[largest]) > (
                work.totals[largest],
                work.class_of[channel],
            ):
                largest = channel
    count = 0
    for i in range(size):
        level, amount = keys[first_key + LANES * i], work.amounts[i]
        present[count] = level
        count += sums[2 * level] == 0
        sums[2 * level] += masses[i]
        sums[2 * level + 1] += where(regression | (work.channels[i] == largest), amount, 0)

    steps = _MEAN_STEPS / (node.steepest_up + node.steepest_down) if regression else _MEAN_STEPS
    for k in range(count):
        level = present[k]
        part = sums[2 * level + 1] >> (0 if regression else row_bits)
        present[k] = (int(part / (sums[2 * level] >> row_bits) * steps) << _LEVEL_BITS) + level
    ordered = sort_distinct(work.sorting, count)
    for k in range(count):
        level = present[ordered + k] & ((1 << _LEVEL_BITS) - 1)
        sums[2 * level], present[ordered + k] = k + 1, level
    for i in range(size):
        keys[first_key + LANES * i] = sums[2 * keys[first_key + LANES * i]]
    for k in range(count):
        sums[2 * present[ordered + k]] = sums[2 * present[ordered + k] + 1] = 0
    return count


@inlined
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
def close_gaps(work: Work, size: int, keys: int) -> None:
    """Replace each key by how many are below it: a small node then needs one bin a row."""
    for i in range(0, size, 2):
        first, second = work.keys[keys + i], work.keys[keys + i + 1]
        below_first = below_second = spread(np.int32(0))
        for other in range(keys, keys + size):
            below_first = where(work.keys[other] < first, below_first + 1, below_first)
            below_second = where(work.keys[other] < second, below_second + 1, below_second)
        work.places[i], work.places[i + 1] = below_first, below_second
    for i in range(size):
        work.keys[keys + i] = work.places[i]
