"""Send rows down trees, and add up what their leaves say.

Rows are first copied into a block of cells, in a form that makes every step the same few
instructions. A leaf reads a cell that always goes left, and its left child is itself.
"""

from typing import NamedTuple

import numpy as np

from .jit import inlined, kernel
from .lanes import as_bits, as_float, lesser, where
from .layout import COLUMN_SHIFT, IS_SET, MASK_LEVELS, POOLED
from .spans import Span, spans
from .state import LOW_HALF, Record

# Walks that advance together: enough for their reads to overlap, few enough to stay in cache.
WALKS = 256
_STEPS = 3


class Trees(NamedTuple):
    nodes: Span
    roots: Span
    pool: Span
    levels: Span  # per column: how many levels it has if it splits into sets, else 0
    n_classes: int
    has_sets: bool


class Rows(NamedTuple):
    values: Span
    row_step: int
    column_step: int
    first: int
    number: int


@inlined
def _level_cell(code: float, levels: int) -> float:
    """A level as its bit, or as that bit's number. A new level matches no set."""
    known = (code >= 0) & (code < levels)
    whole = int(where(known, code, 0.0))
    rank = where(code != code, 0, where(known & (whole == code), whole + 1, -1))
    return as_float(where(rank < 0, 0, 1 << (rank & 63))) if levels <= MASK_LEVELS else float(rank)


@inlined
def _copy_rows(trees: Trees, rows: Rows, cells: Span, twins: int) -> bool:
    """Fill the block; with `twins`, each cell is followed by one in which NaN goes left.

    Returns whether a missing number needs them.
    """
    n_columns, missing = len(trees.levels), False
    for row in range(rows.number):
        at = row * (n_columns + 1) << twins
        cells[at] = -np.inf
        for column in range(n_columns):
            value = rows.values[(rows.first + row) * rows.row_step + column * rows.column_step]
            cell = at + (column + 1 << twins)
            if trees.has_sets and trees.levels[column]:
                cells[cell] = _level_cell(value, trees.levels[column])
            else:
                missing |= value != value
                cells[cell + twins] = where(value != value, -np.inf, value)
                cells[cell] = value
    return missing


@inlined
def _is_listed(pool: Span, at: int, rank: float) -> bool:
    first, count = at + 1, int(pool[at])
    while count > 1:
        half = count >> 1
        first += half * (pool[first + half] <= rank)
        count -= half
    return pool[first] == rank


@inlined
def _goes_right(trees: Trees, node: Record, cell: float) -> bool:
    if node.question & (IS_SET | POOLED) == IS_SET | POOLED:
        return not _is_listed(trees.pool, int(node.value), cell)
    outside = as_bits(cell) & as_bits(node.value) == 0
    return where(node.question & IS_SET != 0, outside, not cell <= node.value) != 0


@inlined
def _descend(trees: Trees, cells: Span, shift: int, walks: Span, count: int, ends: Span) -> None:
    """Take each walk to its leaf. A walk is two numbers: its node, and its slot << 32 | first cell."""
    nodes = trees.nodes
    while count:
        for _ in range(_STEPS):
            if trees.has_sets:
                for walk in range(count):
                    node = nodes[walks[walk]]
                    cell = cells[(walks[WALKS + walk] & LOW_HALF) + (node.question >> shift)]
                    walks[walk] += node.child + _goes_right(trees, node, cell)
            else:
                for walk in range(count):
                    node = nodes[walks[walk]]
                    cell = cells[(walks[WALKS + walk] & LOW_HALF) + (node.question >> shift)]
                    walks[walk] += node.child + (not cell <= node.value)
        unfinished = 0
        for walk in range(count):
            at, place = walks[walk], walks[WALKS + walk]
            ends[place >> 32] = walks[unfinished] = at
            walks[WALKS + unfinished] = place
            unfinished += nodes[at].child != 0
        count = unfinished


@inlined
def _vote(trees: Trees, leaf: Record, majority: bool, totals: Span, row: int) -> None:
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


@kernel
def walk_rows(
    forest: Trees, block: Rows, room: Span, scratch: Span, majority: bool, sums: Span, leaves: Span
) -> None:
    """Add a block's votes to `sums`, tree by tree; or, if that is empty, note its `leaves`."""
    trees, rows, cells, walks = spans(forest), spans(block), spans(room), spans(scratch[WALKS:])
    totals, reached, ends = spans(sums), spans(leaves), spans(scratch)
    twins = 0
    while _copy_rows(trees, rows, cells, twins) and not twins:
        twins = 1
    row_cells, n_trees = len(trees.levels) + 1 << twins, len(trees.roots) - 1
    table_rows = len(reached) // n_trees

    # With few rows, several trees are walked at once.
    together = WALKS // lesser(rows.number, WALKS)
    for first_tree in range(0, n_trees, together):
        last_tree = lesser(first_tree + together, n_trees)
        for first_row in range(0, rows.number, WALKS):
            last_row, count = lesser(first_row + WALKS, rows.number), 0
            for tree in range(first_tree, last_tree):
                root = trees.roots[tree]
                for row in range(first_row, last_row):
                    walks[count], walks[WALKS + count] = root, count << 32 | row * row_cells
                    count += 1
            _descend(trees, cells, COLUMN_SHIFT - twins, walks, count, ends)
            count = 0
            for tree in range(first_tree, last_tree):
                for row in range(rows.first + first_row, rows.first + last_row):
                    if len(totals):
                        _vote(trees, trees.nodes[ends[count]], majority, totals, row)
                    else:
                        reached[tree * table_rows + row] = ends[count]
                    count += 1


@kernel
def vote_leaves(
    forest: Trees, leaves: Span, counted: Span, n_rows: int, majority: bool, sums: Span
) -> None:
    """Add the votes of leaves already found, tree by tree. An empty `counted` counts them all."""
    trees, reached, wanted, totals = spans(forest), spans(leaves), spans(counted), spans(sums)
    for first in range(0, len(reached), n_rows):
        for row in range(n_rows):
            if len(wanted) == 0 or wanted[first + row]:
                _vote(trees, trees.nodes[reached[first + row]], majority, totals, row)
