"""Send rows down trees, and add up what their leaves say."""

from typing import NamedTuple

from .crown import EXITS
from .jit import helper, kernel
from .lanes import lesser
from .layout import COLUMN_SHIFT, Rows, Trees
from .spans import Span, prefetch, spans
from .state import LOW_HALF
from .steps import copy_rows, goes_right, vote

# Walks that advance together: enough for their reads to overlap, few enough to stay in cache.
WALKS = 256
_STEPS = 2  # between two sweeps for finished walks


class Walks(NamedTuple):
    """Scratch space. The last two list just the walks that have yet to reach a leaf."""

    cells: Span
    ends: Span  # per walk: the node that it has come to
    first_cells: Span  # per walk: where its row starts in `cells`
    nodes: Span
    places: Span  # walk << 32 | first cell


@helper
def _descend(trees: Trees, cells: Span, shift: int, walks: Walks, count: int) -> None:
    """Move the first `count` of `walks.ends` down to their leaves, a level at a time."""
    nodes, at, places = trees.nodes, walks.nodes, walks.places
    unfinished = 0
    for walk in range(count):
        at[unfinished], places[unfinished] = walks.ends[walk], walk << 32 | walks.first_cells[walk]
        unfinished += nodes[walks.ends[walk]].child != 0
    for walk in range(unfinished):
        prefetch(cells, (places[walk] & LOW_HALF) + (nodes[at[walk]].question >> shift))
    while unfinished:
        count, unfinished = unfinished, 0
        for _ in range(_STEPS):
            for walk in range(count):
                node = nodes[at[walk]]
                cell = cells[(places[walk] & LOW_HALF) + (node.question >> shift)]
                following = at[walk] + node.child + goes_right(trees, node, cell)
                at[walk] = following
                prefetch(nodes, following)
        for walk in range(count):
            node, place = at[walk], places[walk]
            walks.ends[place >> 32] = at[unfinished] = node
            places[unfinished] = place
            unfinished += nodes[node].child != 0


@helper
def _add_votes(
    trees: Trees, ends: Span, first: int, count: int, majority: bool, totals: Span, row: int
) -> None:
    """Add the votes of `count` leaves to as many rows of `totals`."""
    for k in range(count):
        vote(trees, trees.nodes[ends[first + k]], majority, totals, row + k)


@kernel
def walk_rows(
    forest: Trees,
    block: Rows,
    crown_exits: Span,
    crown_codes: Span,
    scratch: Walks,
    majority: bool,
    sums: Span,
    leaves: Span,
) -> None:
    """Add a block's votes to `sums`, tree by tree; or, if that is empty, note its `leaves`.

    Walks start at the roots, or at the exits of the crowns if `crown_codes` says which.
    """
    trees, rows, walks = spans(forest), spans(block), spans(scratch)
    exits, codes, totals, reached = (
        spans(crown_exits),
        spans(crown_codes),
        spans(sums),
        spans(leaves),
    )
    copy_rows(trees, rows, walks.cells)
    row_cells, n_trees = len(trees.levels) + 1 << rows.has_missing, len(trees.roots) - 1
    codes_per_tree, table_rows = len(codes) // n_trees, len(reached) // n_trees

    together = WALKS // lesser(rows.number, WALKS)  # with few rows, several trees go at once
    for first_tree in range(0, n_trees, together):
        group = lesser(together, n_trees - first_tree)
        for first in range(0, rows.number, WALKS):
            count = lesser(WALKS, rows.number - first)
            for k in range(group):
                tree = first_tree + k
                for row in range(count):
                    walks.first_cells[k * count + row] = (first + row) * row_cells
                    if len(codes):
                        start = exits[tree * EXITS + codes[tree * codes_per_tree + first + row]]
                    else:
                        start = trees.roots[tree]
                    walks.ends[k * count + row] = start
            _descend(trees, walks.cells, COLUMN_SHIFT - rows.has_missing, walks, group * count)
            for k in range(group):
                if len(totals):
                    _add_votes(
                        trees, walks.ends, k * count, count, majority, totals, rows.first + first
                    )
                else:
                    start = (first_tree + k) * table_rows + rows.first + first
                    for row in range(count):
                        reached[start + row] = walks.ends[k * count + row]


@kernel
def vote_leaves(
    forest: Trees, leaves: Span, counted: Span, n_rows: int, majority: bool, sums: Span
) -> None:
    """Add the votes of leaves already found, tree by tree. An empty `counted` counts them all."""
    trees, reached, wanted, totals = spans(forest), spans(leaves), spans(counted), spans(sums)
    for first in range(0, len(reached), n_rows):
        for row in range(n_rows):
            if len(wanted) == 0 or wanted[first + row]:
                vote(trees, trees.nodes[reached[first + row]], majority, totals, row)
