"""One step of a row down a tree, and the vote at its end.

Rows are first copied into a block of cells, in a form that makes every step the same few
instructions. A leaf reads a cell that always goes left, and its left child is itself.
"""

import numpy as np

from .jit import helper, inlined
from .lanes import as_bits, as_float, where
from .layout import IS_SET, MASK_LEVELS, POOLED, Rows, Trees
from .spans import Span
from .state import Record


@inlined
def level_rank(code: float, levels: int) -> int:
    """A level's number in sets: 0 for missing, and -1 for a new level, which no set holds."""
    known = (code >= 0) & (code < levels)
    whole = int(where(known, code, 0.0))
    return where(code != code, 0, where(known & (whole == code), whole + 1, -1))


@inlined
def _level_cell(code: float, levels: int) -> float:
    """A level as its bit, or as that bit's number."""
    rank = level_rank(code, levels)
    return as_float(where(rank < 0, 0, 1 << (rank & 63))) if levels <= MASK_LEVELS else float(rank)


@inlined
def copy_row(trees: Trees, rows: Rows, row: int, cells: Span, at: int) -> None:
    """If values may be missing, each cell has a twin in which NaN goes left."""
    twins = int(rows.has_missing)
    cells[at] = -np.inf
    for column in range(len(trees.levels)):
        value = rows.values[(rows.first + row) * rows.row_step + column * rows.column_step]
        cell = at + (column + 1 << twins)
        if trees.most_levels and trees.levels[column]:
            cells[cell] = _level_cell(value, trees.levels[column])
        else:
            cells[cell + twins] = where(value != value, -np.inf, value)
            cells[cell] = value


@helper
def copy_rows(trees: Trees, rows: Rows, cells: Span) -> None:
    for row in range(rows.number):
        copy_row(trees, rows, row, cells, row * (len(trees.levels) + 1) << rows.has_missing)


@inlined
def _is_listed(pool: Span, at: int, rank: float) -> bool:
    first, count = at + 1, int(pool[at])
    while count > 1:
        half = count >> 1
        first += half * (pool[first + half] <= rank)
        count -= half
    return pool[first] == rank


@inlined
def goes_right(trees: Trees, node: Record, cell: float) -> bool:
    if trees.most_levels == 0:
        return not cell <= node.value
    if trees.most_levels > MASK_LEVELS and node.question & (IS_SET | POOLED) == IS_SET | POOLED:
        return not _is_listed(trees.pool, int(node.value), cell)
    outside = as_bits(cell) & as_bits(node.value) == 0
    return where(node.question & IS_SET != 0, outside, not cell <= node.value) != 0


@inlined
def vote(trees: Trees, leaf: Record, majority: bool, totals: Span, row: int) -> None:
    first = row * trees.n_classes
    if trees.n_classes == 0:
        totals[row] += leaf.value
    elif not leaf.question & POOLED:
        totals[first + int(leaf.value)] += 1.0
    else:
        at, winner, top = int(leaf.value), 0, 0.0
        for pair in range(int(trees.pool[at])):
            label, share = int(trees.pool[at + 1 + 2 * pair]), trees.pool[at + 2 + 2 * pair]
            if not majority:
                totals[first + label] += share
            elif share > top or (share == top and label < winner):
                winner, top = label, share
        totals[first + winner] += majority
