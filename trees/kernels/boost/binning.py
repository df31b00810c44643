"""Replace each cell by the number of its bin. With edges 1.5, 4 and infinity:

value   NaN   1   1.5   2   9
bin     0     1   1     2   3
"""

import numpy as np

from trees.kernels.grow.split import halfway
from trees.kernels.nodes import Rows, read_cell
from trees.kernels.runtime.bisection import first_above
from trees.kernels.runtime.jit import helper, kernel
from trees.kernels.runtime.lanes import greater, lesser, where
from trees.kernels.runtime.spans import Span, record, spans
from trees.kernels.runtime.wide import WIDE

from .state import BINS, Bins

# What binning finds out about a column. `spacing` is the least difference between two values.
FACTS = record("bins has_gaps commonest most_rows", "spacing")
_ENOUGH_ROWS = 16  # a common value leaves spare bins, which are not used to make smaller ones
_TILE = 512  # rows that stay in cache while their columns are visited in turn


@kernel
def copy_columns(table: Rows, chosen_rows: Span, first_column: int, out: Span) -> None:
    """Copy some rows of consecutive columns, column by column."""
    cells, rows, copy = spans(table), spans(chosen_rows), spans(out)
    for tile in range(0, len(rows), _TILE):
        for k in range(len(copy) // len(rows)):
            for i in range(tile, lesser(tile + _TILE, len(rows))):
                copy[k * len(rows) + i] = read_cell(cells, rows[i], first_column + k)


@helper
def _choose_edges(ordered: Span, first: int, last: int, most: int, edges: Span, at: int) -> int:
    """Write the upper ends of up to `most` bins, from `edges[at]` on. Returns how many.

    If the values are few enough, each gets a bin. Otherwise each bin takes its share of the rows
    that remain, and the rest of its last value's.
    """
    start, distinct = first, 0
    while start < last and distinct <= most:
        start, distinct = first_above(ordered, start, last, ordered[start]), distinct + 1
    count, least = 0, lesser((last - first) // most, _ENOUGH_ROWS)
    while first < last:
        size = 1 if distinct <= most else greater((last - first) // (most - count), least)
        size = lesser(size, last - first)
        value = ordered[first + size - 1]
        end = first_above(ordered, first, last, value)
        if ordered[first] < value and end - first >= 2 * size:  # a common value gets its own bin
            end = first + size - 1
            while ordered[end - 1] == value:
                end -= 1
        edges[at + count] = halfway(ordered[end - 1], ordered[end]) if end < last else np.inf
        first, count = end, count + 1
    return count


@kernel
def bin_numbers(
    table: Rows,
    chosen_rows: Span,
    first_column: int,
    max_bins: int,
    in_order: Span,
    all_edges: Span,
    out: Span,
    found: Span,
) -> None:
    """Bin what `copy_columns` copied, given that copy with each column sorted, NaN last."""
    numbers, rows, ordered = spans(table), spans(chosen_rows), spans(in_order)
    edges, cells, facts = spans(all_edges), spans(out), spans(found)
    n_rows, stride = len(rows), len(cells) // len(facts)
    for column in range(len(facts)):
        first, at, own = column * n_rows, column * BINS, facts[column]
        last = first_above(ordered, first, first + n_rows, np.inf)
        count = _choose_edges(ordered, first, last, max_bins, edges, at + 1)
        for unused in range(count + 1, BINS):
            edges[at + unused] = np.inf
        own.bins, own.has_gaps = count + 1, last < first + n_rows

        own.commonest, own.most_rows, start = 0, first + n_rows - last, first
        for number in range(1, count + 1):
            end = first_above(ordered, start, last, edges[at + number])
            if end - start > own.most_rows:
                own.commonest, own.most_rows = number, end - start
            start = end
        spacing = np.inf
        for i in range(first + 1, last):
            gap = ordered[i] - ordered[i - 1]
            spacing = lesser(where(gap > 0, gap, np.inf), spacing)
        own.spacing = 0.0 if last > first and ordered[last - 1] == np.inf else spacing

        for i in range(n_rows):
            value, below = read_cell(numbers, rows[i], first_column + column), 0
            for power in range(8):
                step = 128 >> power
                below += where(edges[at + below + step] < value, step, 0)
            cells[column * stride + i] = below + (value == value)


@kernel
def pack_words(table: Bins, group: int) -> None:
    """Put a dense group's bins side by side, eight to a word."""
    bins = spans(table)
    words = bins.groups[group].words
    for tile in range(0, bins.n_rows, _TILE):
        for lane in range(bins.groups[group].lanes):
            first = bins.places[group * WIDE + lane].first
            for row in range(tile, lesser(tile + _TILE, bins.n_rows)):
                bins.words[words + row] |= bins.cells[first + row] << 8 * lane


@kernel
def list_cells(table: Bins, part: int, first_cell: int, room: Span) -> None:
    """List, row by row, the cells of a part's sparse columns that are not in their commonest bin.

    `room` holds a zero for each row. It counts the row's cells, and then says where its next goes.
    """
    bins, cursors, own = spans(table), spans(room), part * table.n_rows
    for is_listing in range(2):
        for index in range(bins.part_starts[part], bins.part_starts[part + 1]):
            group = bins.groups[index]
            for lane in range(group.lanes if group.words < 0 else 0):
                place = bins.places[index * WIDE + lane]
                first, commonest = place.first, place.commonest
                for row in range(bins.n_rows):
                    cell = bins.cells[first + row]
                    if not is_listing:
                        cursors[row] += cell != commonest
                    elif cell != commonest:
                        bins.listed[cursors[row]] = (group.start + cell) * WIDE + lane
                        cursors[row] += 1
        for row in range(0 if is_listing else bins.n_rows):
            count = cursors[row]
            bins.listed_starts[own + row] = cursors[row] = first_cell
            first_cell += count
