"""Replace values by their ranks, and store those in as few bytes as they need."""

import numpy as np

from trees.kernels.runtime.jit import inlined, kernel
from trees.kernels.runtime.lanes import lesser, where
from trees.kernels.runtime.spans import Span, spans, write_int32

# What ranking finds out about a column. `spacing` is the least difference between two values.
FACTS = np.dtype([("highest_rank", "i8"), ("spacing", "f8"), ("has_gaps", "?")], align=True)


@kernel
def rank_columns(cells: Span, rough_orders: Span, row_mask: int, out: Span, found: Span) -> bool:
    """Rank some columns from 1, and NaN as 0, given nearly the order of each one's rows.

    Gives up, and returns False, if the orders are too far off to mend quickly.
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
        column.spacing = 0.0 if previous == np.inf else spacing  # a threshold can then be a value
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
