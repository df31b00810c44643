"""Replace values by their ranks, and store those in as few bytes as they need.

Ranks count distinct values from 1, and a missing value is 0. They are stored twice: by column,
which suits large nodes, and then by row, which touches fewer cache lines in small ones.

    column 0   2.5  NaN  0.5  2.5     ranks   2 0 1 2
    column 1   7    8    9    7               1 2 3 1

    bytes      2 0 1 2  1 2 3 1    2 1  0 2  1 3  2 1
"""

import numpy as np

from trees.kernels.runtime.jit import inlined, kernel
from trees.kernels.runtime.lanes import lesser, where
from trees.kernels.runtime.spans import Span, read_int32, spans, write_int32

from .state import TrainingData

# What ranking finds out about a column. `spacing` is the least difference between two values.
FACTS = np.dtype([("highest_rank", "i8"), ("spacing", "f8"), ("has_gaps", "?")], align=True)


@kernel
def rank_columns(cells: Span, rough_orders: Span, row_mask: int, out: Span, found: Span) -> bool:
    """Rank some columns, given each one's rows in nearly sorted order.

    `row_mask` picks the row number out of an item of `rough_orders`. An insertion sort finishes the
    order. If that would take too long, this gives up and returns False.
    """
    values, order, ranks, facts = spans(cells), spans(rough_orders), spans(out), spans(found)
    n_rows, patience = len(values) // len(facts), 4 * len(values)
    for first in range(0, len(values), n_rows):
        for place in range(first, first + n_rows):
            cell = first + (order[place] & row_mask)
            while place > first and values[order[place - 1]] > values[cell]:
                order[place] = order[place - 1]
                place, patience = place - 1, patience - 1
            order[place] = cell
            if patience < 0:
                return False

        rank, previous, spacing, has_gaps = 0, np.nan, np.inf, False
        for place in range(first, first + n_rows):
            value = values[order[place]]
            if value == value:
                rank += value != previous
                spacing = lesser(where(value > previous, value - previous, np.inf), spacing)
                ranks[order[place]], previous = rank, value
            else:
                ranks[order[place]], has_gaps = 0, True
        column = facts[first // n_rows]
        column.highest_rank, column.has_gaps = rank, has_gaps
        # Below infinity, a threshold is a value itself and not a midpoint, so promise no spacing.
        column.spacing = 0.0 if previous == np.inf else spacing
    return True


@kernel
def pack_ranks(by_column: Span, n_rows: int, width: int, out: Span) -> None:
    """Write each rank in `width` bytes: column by column, then row by row."""
    ranks, packed = spans(by_column), spans(out)
    for cell in range(len(ranks)):
        write_int32(packed, cell * width, ranks[cell])
    at, n_columns = len(ranks) * width, len(ranks) // n_rows
    for row in range(n_rows):
        for column in range(n_columns):
            write_int32(packed, at, ranks[column * n_rows + row])
            at += width


@inlined
def rank_mask(width: int) -> int:
    """Ranks are read four bytes at a time. This mask keeps the `width` bytes of the first."""
    return (1 << 8 * width) - 1


@inlined
def read_rank(data: TrainingData, column: int, row: int) -> int:
    width = data.rank_bytes
    return read_int32(data.ranks, (column * data.n_rows + row) * width) & rank_mask(width)
