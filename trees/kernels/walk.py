"""Send rows down trees, and add up what their leaves say.

A walk is one row in one tree. Walks advance together, a level at a time, so that their reads of
memory overlap. Those still going on are noted as bits, which costs no unpredictable branch.
"""

from typing import NamedTuple

from .crown import EXITS
from .jit import helper, inlined, kernel
from .lanes import lesser, lowest_bit
from .layout import COLUMN_SHIFT, Rows, Trees
from .spans import Span, prefetch, spans
from .state import LOW_HALF
from .steps import copy_rows, goes_right, vote

WALKS = 256  # at a time
_STEPS = 3  # between two sweeps for finished walks


class Walks(NamedTuple):
    """Scratch space. `nodes` and `places` list just the walks that have yet to reach a leaf."""

    cells: Span
    row_cells: int
    ends: Span  # per walk: the node that it has come to
    nodes: Span
    places: Span  # walk << 32 | where its row starts in `cells`


class Exits(NamedTuple):
    """Where rows come out of the crowns. If it is empty, walks start at the roots."""

    nodes: Span  # as in `Crowns.exits`
    codes: Span  # tree by tree, a byte for each row


@inlined
def _start_at_roots(
    trees: Trees, walks: Walks, tree: int, n_trees: int, row: int, n_rows: int
) -> int:
    walk = 0
    for root in range(tree, tree + n_trees):
        for at in range(row, row + n_rows):
            walks.nodes[walk], walks.places[walk] = (
                trees.roots[root],
                walk << 32 | at * walks.row_cells,
            )
            walk += 1
    return walk


@helper
def _start_at_exits(
    trees: Trees, walks: Walks, exits: Exits, tree: int, row: int, n_rows: int
) -> int:
    first_code, count = tree * (len(exits.codes) // (len(trees.roots) - 1)) + row, 0
    for first in range(0, n_rows, 64):
        going_on = 0
        for walk in range(lesser(first + 64, n_rows) - 1, first - 1, -1):
            start = exits.nodes[tree * EXITS + exits.codes[first_code + walk]]
            walks.ends[walk], going_on = start >> 1, 2 * going_on + (start & 1)
        while going_on:
            walk, going_on = first + lowest_bit(going_on), going_on & (going_on - 1)
            walks.nodes[count] = walks.ends[walk]
            walks.places[count] = walk << 32 | (row + walk) * walks.row_cells
            prefetch(trees.nodes, walks.ends[walk])
            count += 1
    return count


@helper
def descend(trees: Trees, shift: int, walks: Walks, unfinished: int) -> None:
    nodes, at, places = trees.nodes, walks.nodes, walks.places
    while unfinished:
        count, unfinished = unfinished, 0
        for _ in range(_STEPS):
            for k in range(count):
                node = nodes[at[k]]
                cell = walks.cells[(places[k] & LOW_HALF) + (node.question >> shift)]
                at[k] = following = at[k] + node.child + goes_right(trees, node, cell)
                prefetch(nodes, following)
        for first in range(0, count, 64):
            going_on = 0
            for k in range(lesser(first + 64, count) - 1, first - 1, -1):
                walks.ends[places[k] >> 32] = at[k]
                going_on = 2 * going_on + (nodes[at[k]].child != 0)
            while going_on:
                k, going_on = first + lowest_bit(going_on), going_on & (going_on - 1)
                at[unfinished], places[unfinished] = at[k], places[k]
                unfinished += 1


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
    starts: Exits,
    scratch: Walks,
    majority: bool,
    sums: Span,
    leaves: Span,
) -> None:
    """Add a block's votes to `sums`, tree by tree; or, if that is empty, note its `leaves`."""
    trees, rows, exits, walks = spans(forest), spans(block), spans(starts), spans(scratch)
    totals, reached, n_trees = spans(sums), spans(leaves), len(forest.roots) - 1
    copy_rows(trees, rows, walks.cells)
    together = 1 if len(exits.codes) else WALKS // lesser(rows.number, WALKS)  # trees at once
    for tree in range(0, n_trees, together):
        group = lesser(together, n_trees - tree)
        for row in range(0, rows.number, WALKS):
            count = lesser(WALKS, rows.number - row)
            if len(exits.codes):
                unfinished = _start_at_exits(trees, walks, exits, tree, row, count)
            else:
                unfinished = _start_at_roots(trees, walks, tree, group, row, count)
            descend(trees, COLUMN_SHIFT - rows.has_missing, walks, unfinished)
            for k in range(group):
                if len(totals):
                    _add_votes(
                        trees, walks.ends, k * count, count, majority, totals, rows.first + row
                    )
                else:
                    first = (tree + k) * (len(reached) // n_trees) + rows.first + row
                    for at in range(count):
                        reached[first + at] = walks.ends[k * count + at]


@kernel
def vote_leaves(
    forest: Trees, leaves: Span, counted: Span, n_rows: int, majority: bool, sums: Span
) -> None:
    """Add the votes of leaves already found, tree by tree. An empty `counted` counts them all."""
    trees, reached, wanted, totals = spans(forest), spans(leaves), spans(counted), spans(sums)
    for first in range(0, len(reached), n_rows):
        for start in range(0, n_rows, 64):
            rows = 0
            for row in range(lesser(start + 64, n_rows) - 1, start - 1, -1):
                rows = 2 * rows + (len(wanted) == 0 or wanted[first + row])
            while rows:
                row, rows = start + lowest_bit(rows), rows & (rows - 1)
                vote(trees, trees.nodes[reached[first + row]], majority, totals, row)
