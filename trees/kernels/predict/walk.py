"""Send rows down trees a node at a time, and add up the votes of their leaves.

A *walk* is one row in one tree. Many walks advance together, a level at a time, so that their reads
of memory overlap. No branch depends on the data, because rows are first copied to *cells* in a form
that makes every step the same:

    row          cells
    0.5, 7       −inf, 0.5, 7
    0.5, NaN     −inf, unused, 0.5, 0.5, NaN, −inf

A leaf reads cell 0, which always goes left, and its left child is itself, so a finished walk stays
put. If values may be missing, each column gets two cells: NaN goes right in the first, and left in
the second. A node's MISSING_LEFT flag picks between them.
"""

from typing import NamedTuple

import numpy as np

from trees.kernels.nodes import (
    IS_CUT,
    IS_SET,
    MASK_LEVELS,
    POOLED,
    Rows,
    Trees,
    is_cut,
    level_rank,
    question_cell,
    read_cell,
    read_nodes,
    unpack_cut,
)
from trees.kernels.runtime.arithmetic import to_floats
from trees.kernels.runtime.bits import high_half, low_half, pack_pair, pop_bit
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    as_bits,
    as_float,
    as_whole,
    lane_bits,
    lanes_of,
    lesser,
    spread,
    where,
    widen,
)
from trees.kernels.runtime.spans import Record, Span, flat, pick, prefetch, spans

from .crown import EXITS, exit_has_children, exit_node

WALKS = 256  # at a time

# Where trees fit in cache, and a block's rows visit much of each, the next tree is fetched whole
# during the walks of this one. Otherwise each step fetches its own next node, which costs more.
_NODES_IN_CACHE, _NODES_PER_ROW = 32_000, 10
NO_FETCH = -1

# A place is a pair: the number of a walk, and where its row starts in `Walks.cells`.
pack_place, _place_walk, _place_first_cell = pack_pair, high_half, low_half


class Walks(NamedTuple):
    """Scratch space. `nodes` and `places` list just the walks that have yet to reach a leaf."""

    cells: Span
    row_cells: int
    ends: Span  # per walk: the node that it has come to
    nodes: Span  # lanes
    places: Span  # per unfinished walk: see `pack_place`


class Exits(NamedTuple):
    """Where rows came out of the crowns (see `crown.py`). If empty, walks start at the roots."""

    nodes: Span  # as in `Crowns.exits`
    codes: Span  # tree by tree, a byte for each row


@inlined
def _level_cell(code: float, levels: int) -> float:
    """The cell of a category: a mask with the level's bit, or that bit's number + 1 if pooled."""
    rank = level_rank(code, levels)
    return as_float(where(rank < 0, 0, 1 << (rank & 63)) if levels <= MASK_LEVELS else rank + 1)


@inlined
def copy_row(trees: Trees, rows: Rows, row: int, cells: Span, at: int) -> None:
    """Write a row's cells, from `cells[at]` on."""
    twins = int(rows.has_missing)
    cells[at] = -np.inf
    for column in range(len(trees.levels)):
        value = read_cell(rows, row, column)
        cell = at + (column + 1 << twins)
        if trees.most_levels and trees.levels[column]:
            cells[cell] = cells[cell + twins] = _level_cell(value, trees.levels[column])
        else:
            cells[cell + twins] = where(value != value, -np.inf, value)
            cells[cell] = value


@helper
def copy_rows(trees: Trees, rows: Rows, cells: Span) -> None:
    for row in range(rows.number):
        copy_row(trees, rows, row, cells, row * (len(trees.levels) + 1) << rows.has_missing)


@inlined
def _is_listed(pool: Span, at: Lanes, rank: Lanes) -> Lanes:
    """Binary search of the sets at `pool[at]`."""
    first, count = at + 1, as_whole(pick(pool, at))
    while lane_bits(count > 1):
        half = count >> 1
        first = where(pick(pool, first + half) <= rank, first + half, first)
        count -= half
    return pick(pool, first) == rank


@inlined
def _goes_left(trees: Trees, value: Lanes, question: Lanes, cell: Lanes) -> Lanes:
    """1 or 0: apply splits to cells, in lanes or as plain numbers.

    A forest with no sets, or no long ones, skips those tests.
    """
    left = widen(cell <= value)
    if trees.most_levels == 0:
        return left
    left = where(question & IS_SET == 0, left, widen(as_bits(cell) & as_bits(value) == 0) ^ 1)
    if trees.most_levels <= MASK_LEVELS or not len(trees.pool):
        return left

    # Every node looks up a place, since a branch here would often be mispredicted.
    cuts = is_cut(question)
    address, cut, high_left = unpack_cut(as_whole(where(cuts, value, 0.0)))
    step = where(cuts, as_bits(cell), 0)
    place = as_whole(pick(trees.pool, address + step))
    left = where(cuts, widen((step > 0) & (place > 0) & ((place > cut) == high_left)), left)

    lists = question & IS_CUT == IS_SET | POOLED
    if lane_bits(lists):
        at = as_whole(where(lists, value, 0.0))  # the other lanes search the pool's first list
        left = where(lists, widen(_is_listed(trees.pool, at, to_floats(as_bits(cell) - 1))), left)
    return left


@inlined
def next_node(trees: Trees, at: int, cells: Span, first_cell: int, has_missing: bool) -> int:
    """One step down from node `at`, for the row at `first_cell`. A leaf steps to itself."""
    node = trees.nodes[at]
    cell = cells[first_cell + question_cell(node.question, has_missing)]
    return at + node.child + 1 - _goes_left(trees, node.value, np.int64(node.question), cell)


@inlined
def vote(trees: Trees, leaf: Record, majority: bool, totals: Span, row: int) -> None:
    """Add a leaf's mean or class shares to a row of `totals`; or 1 to its `majority` class."""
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


@inlined
def voted_row(trees: Trees, tree: int, row: int) -> int:
    """The `row` to give `vote`. Where trees take turns, each of a row's sums counts as a row."""
    return row * trees.width + tree % trees.width


@inlined
def _start_at_roots(
    trees: Trees, walks: Walks, tree: int, n_trees: int, row: int, n_rows: int
) -> int:
    """Start a walk for each of some rows in each of some trees. Returns how many."""
    walk = 0
    for root in range(tree, tree + n_trees):
        for at in range(row, row + n_rows):
            flat(walks.nodes)[walk] = trees.roots[root]
            walks.places[walk] = pack_place(walk, at * walks.row_cells)
            walk += 1
    return walk


@helper
def _start_at_exits(
    trees: Trees, walks: Walks, exits: Exits, tree: int, row: int, n_rows: int
) -> int:
    """Start some rows where they left one tree's crown. Returns how many are not yet at a leaf."""
    first_code, count = tree * (len(exits.codes) // (len(trees.roots) - 1)) + row, 0
    for first in range(0, n_rows, 64):
        going_on = 0
        for walk in range(lesser(first + 64, n_rows) - 1, first - 1, -1):
            start = exits.nodes[tree * EXITS + exits.codes[first_code + walk]]
            walks.ends[walk], going_on = exit_node(start), 2 * going_on + exit_has_children(start)
        while going_on:
            bit, going_on = pop_bit(going_on)
            walk = first + bit
            flat(walks.nodes)[count] = walks.ends[walk]
            walks.places[count] = pack_place(walk, (row + walk) * walks.row_cells)
            prefetch(trees.nodes, walks.ends[walk])
            count += 1
    return count


@inlined
def _asked_cell(trees: Trees, walks: Walks, has_missing: bool, k: int) -> float:
    question = trees.nodes[flat(walks.nodes)[k]].question
    return walks.cells[_place_first_cell(walks.places[k]) + question_cell(question, has_missing)]


@inlined
def _step(trees: Trees, walks: Walks, has_missing: bool, count: int, ahead: int, last: int) -> int:
    """Take `count` walks a level down, four at a time. Returns how many were not yet at a leaf."""
    at, moved = flat(walks.nodes), spread(0)
    for four in range((count + LANES - 1) >> 2):
        k = LANES * four
        value, question, child = read_nodes(
            trees.nodes, lanes_of(at[k], at[k + 1], at[k + 2], at[k + 3])
        )
        cell = lanes_of(
            _asked_cell(trees, walks, has_missing, k),
            _asked_cell(trees, walks, has_missing, k + 1),
            _asked_cell(trees, walks, has_missing, k + 2),
            _asked_cell(trees, walks, has_missing, k + 3),
        )
        following = walks.nodes[four] + child + 1 - _goes_left(trees, value, question, cell)
        walks.nodes[four] = following
        moved += lesser(child, 1)
        if ahead != NO_FETCH:
            prefetch(trees.nodes, lesser(ahead + k, last))  # four nodes fill a cache line
        else:
            for lane in range(LANES):
                prefetch(trees.nodes, following[lane])
    return moved[0] + moved[1] + moved[2] + moved[3]


@helper
def descend(
    trees: Trees, has_missing: bool, walks: Walks, unfinished: int, ahead: int, last: int
) -> int:
    """Take the first `unfinished` walks to their leaves, and note those in `walks.ends`.

    Once a third have finished, they are dropped from the list. The others are first collected as
    the bits of a word, which avoids an unpredictable branch for each walk.

    Meanwhile the nodes from `ahead` up to `last` are fetched. Returns the next `ahead`.
    """
    nodes, at, places = trees.nodes, flat(walks.nodes), walks.places
    while unfinished:
        count, unfinished = unfinished, 0
        for spare in range(count, count + LANES - 1):  # fill the last lanes with copies
            at[spare], places[spare] = at[0], places[0]
        moved = count
        while 3 * moved > 2 * count:
            moved = _step(trees, walks, has_missing, count, ahead, last)
            ahead += count * (ahead != NO_FETCH)
        for first in range(0, count, 64):
            going_on = 0
            for k in range(lesser(first + 64, count) - 1, first - 1, -1):
                walks.ends[_place_walk(places[k])] = at[k]
                going_on = 2 * going_on + (nodes[at[k]].child != 0)
            while going_on:
                bit, going_on = pop_bit(going_on)
                k = first + bit
                at[unfinished], places[unfinished] = at[k], places[k]
                unfinished += 1
    return ahead


@helper
def _add_votes(
    trees: Trees, ends: Span, first: int, count: int, majority: bool, totals: Span, row: int
) -> None:
    """Add the votes of `count` leaves to as many rows of `totals`, from a `voted_row` on."""
    for k in range(count):
        vote(trees, trees.nodes[ends[first + k]], majority, totals, row + k * trees.width)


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
        ahead, last = trees.roots[tree + group], trees.roots[lesser(tree + 2 * group, n_trees)]
        most_nodes = lesser(_NODES_PER_ROW * rows.number * group, _NODES_IN_CACHE)
        ahead = NO_FETCH if ahead - trees.roots[tree] > most_nodes else ahead
        for row in range(0, rows.number, WALKS):
            count = lesser(WALKS, rows.number - row)
            if len(exits.codes):
                unfinished = _start_at_exits(trees, walks, exits, tree, row, count)
            else:
                unfinished = _start_at_roots(trees, walks, tree, group, row, count)
            ahead = descend(trees, rows.has_missing, walks, unfinished, ahead, last)
            for k in range(group):
                if len(totals):
                    voted = voted_row(trees, tree + k, rows.first + row)
                    _add_votes(trees, walks.ends, k * count, count, majority, totals, voted)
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
        first_row = voted_row(trees, first // n_rows, 0)
        for start in range(0, n_rows, 64):
            rows = 0
            for row in range(lesser(start + 64, n_rows) - 1, start - 1, -1):
                rows = 2 * rows + (len(wanted) == 0 or wanted[first + row])
            while rows:
                bit, rows = pop_bit(rows)
                leaf = trees.nodes[reached[first + start + bit]]
                vote(trees, leaf, majority, totals, first_row + (start + bit) * trees.width)
