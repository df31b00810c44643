"""Send 512 rows at once through the *crown* of each tree: up to 255 of its busiest splits.

Most steps of most walks are near the root. A set of rows is 512 bits here, so applying a split to
them all takes a few instructions. Each row leaves the crown at an *exit*: a leaf, or a node from
which `walk.py` or `twigs.py` carries on. The code calls a crown's splits *questions*.

Number the exits from left to right. Between each two neighbours lies one question, their *parting*.
Its *beyond* set is the rows that come out anywhere to the right of it. That follows from the sets
of the nearest ancestors on its left and on its right (all rows, and no rows, if there is none):

    beyond = beyond(right ancestor) | beyond(left ancestor) & ~(rows that the split sends left)

Bit b of the Gray code of an exit flips at the partings numbered 2**b times an odd number, so the
XOR of their sets is that bit for every row. For the tree of `nodes.py` and x = 1, 2, 3, 4:

    row                                1   2   3   4
    beyond parting 1, x <= 1.5         0   1   1   1     bit 0 of the code
    beyond parting 2, x <= 2.5         0   0   1   1     bit 1
    Gray code                          0   1   3   3
    node at that exit                  3   4   2   2
"""

from typing import NamedTuple

import numpy as np

from trees.kernels.nodes import MASK_LEVELS, Rows, Trees, level_rank, read_cell
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import LANES, lane_bits, lanes_of, lesser, spread, where
from trees.kernels.runtime.spans import Span, flat, record, spans
from trees.kernels.runtime.wide import WIDE, read_wide

BLOCK = 512  # rows at a time
HALVES = 2  # a set of rows is two items of 256 bits; the set in *slot* s starts at item 2 * s
_WORDS = HALVES * LANES
EXITS = 256  # per tree, at most
_FEW_CUTS = 40  # up to here, trying every cut on every row is quicker than a binary search

# `own` is the slot of a question's beyond set, and `left` and `right` those of its ancestors'. Slot
# 0 holds all rows, and slot 1 none. Questions are listed by depth, so that consecutive ones seldom
# depend on each other and the processor can overlap them.
QUESTION = np.dtype([("cut", "u4"), ("own", "u2"), ("left", "u2"), ("right", "u2")], align=True)

# A split such as "x <= 3 or missing" or "red or blue" is the union of several cuts, its *terms*.
# The union is built in the slot of `Sets.passing` that has the question's number.
TERM = np.dtype([("cut", "u4"), ("question", "u1"), ("continues", "u1")], align=True)
_NO_ROWS = EXITS  # the slot after those unions, always empty

# The questions that cut a tree's order of levels part it into `n_bands` *bands*, numbered from 1;
# band 0 has the levels with no place. From `slot` on, band b has two slots: 2b for the rows of
# bands 1 to b, and 2b + 1 for those of later bands. `address` is the order's, in the pool.
ORDER = record("column address slot n_bands")
FIRST_BAND_SLOT = _NO_ROWS + 1
FIRST_CUT_SLOT = FIRST_BAND_SLOT + 6 * EXITS  # a question adds at most three bands


class Crowns(NamedTuple):
    """The crowns of a forest.

    A *cut* is a threshold, listed once for all the trees that use it. The rows that go left at a
    question are those that pass its cut, or any of its terms' cuts. In a column of numbers, a row
    passes every cut with x <= cut. In a column that splits into sets, it passes only the first such
    cut, so that a cut stands for one level. Only missing values pass a column's last cut.
    """

    starts: Span  # per tree: where its questions and its partings start
    sizes: Span  # per tree: how many questions it has
    questions: Span
    partings: Span  # the slot of the question that parts exit k from exit k + 1
    exits: Span  # EXITS per tree: for each Gray code, see `pack_exit`
    cuts: Span  # column by column, ascending
    column_starts: Span
    levels: Span  # per column: above 0 if it splits into sets
    terms: Span
    term_starts: Span  # per tree
    orders: Span
    order_starts: Span  # per tree
    bands: Span  # laid out as the pool: a level's band lies where its place does


class Sets(NamedTuple):
    """Scratch space."""

    values: Span  # per row of one column, lanes
    first_cuts: Span  # per row, lanes: the first cut that it passes
    slot_of_cut: Span  # per cut: its slot in `passing`. Then the slots of unions and bands.
    passing: Span  # per slot: the rows that pass a cut. Many cuts share a slot.
    ranks: Span  # per column that may have orders, and row: `level_rank` + 1
    beyond: Span
    bits: Span  # per bit of the Gray code


@inlined
def gray_code(number: int) -> int:
    return number ^ number >> 1


@inlined
def pack_exit(node: int, has_children: bool) -> int:
    return node << 1 | has_children


@inlined
def exit_node(packed: int) -> int:
    return packed >> 1


@inlined
def exit_has_children(packed: int) -> int:
    return packed & 1


@inlined
def _bit_of_row(row: int) -> int:
    """Byte k of a half holds its rows k, k + 32 and so on, as `_transpose` needs."""
    return row & 256 | (row & 31) << 3 | row >> 5 & 7


@helper
def _try_each_cut(crowns: Crowns, sets: Sets, column: int, slot: int) -> int:
    """As `_find_passing_rows`, from values that are in the order of their rows' bits."""
    first, last = crowns.column_starts[column], crowns.column_starts[column + 1]
    values, passing, is_set = flat(sets.values), flat(sets.passing), crowns.levels[column] > 0
    for word in range(_WORDS):
        earlier = 0
        for cut in range(first, last - 1):
            rows = 0
            for bit in range(0, 64, WIDE):
                rows |= lane_bits(read_wide(values, 64 * word + bit) <= crowns.cuts[cut]) << bit
            passing[_WORDS * (slot + cut - first) + word] = rows & ~earlier if is_set else rows
            earlier = rows
        passing[_WORDS * (slot + last - 1 - first) + word] = ~earlier
    for cut in range(first, last):
        sets.slot_of_cut[cut] = slot + cut - first
    return slot + last - first


@helper
def _find_passing_rows(crowns: Crowns, sets: Sets, column: int, count: int, slot: int) -> int:
    """Find the set of rows that pass each cut of one column. Returns the next free slot.

    A binary search gives each row its first cut. Each cut that is some row's first gets a new slot,
    and for numbers, each slot then takes in the rows of the slots before it.
    """
    first, last = crowns.column_starts[column], crowns.column_starts[column + 1]
    cuts, first_cuts, groups = crowns.cuts, flat(sets.first_cuts), (count + LANES - 1) // LANES
    for group in range(groups):
        sets.first_cuts[group] = spread(first)
    remaining = last - first
    while remaining > 1:  # all the binary searches advance together
        half = remaining >> 1
        for group in range(groups):
            at, probe = LANES * group, half - 1
            tried = lanes_of(
                cuts[first_cuts[at] + probe],
                cuts[first_cuts[at + 1] + probe],
                cuts[first_cuts[at + 2] + probe],
                cuts[first_cuts[at + 3] + probe],
            )
            sets.first_cuts[group] += where(sets.values[group] <= tried, 0, spread(half))
        remaining -= half

    for cut in range(first, last):
        sets.slot_of_cut[cut] = 0
    for row in range(count):
        sets.slot_of_cut[first_cuts[row]] = 1
    first_slot, last_cumulative = slot, first - 1 if crowns.levels[column] else last - 2
    for cut in range(first, last):
        is_first_cut = sets.slot_of_cut[cut]
        slot += is_first_cut
        sets.slot_of_cut[cut] = where(
            (is_first_cut != 0) | (cut <= last_cumulative), slot, _NO_ROWS
        )
    for at in range(HALVES * first_slot, HALVES * (slot + 1)):
        sets.passing[at] = spread(0)
    for row in range(count):
        at, bit = _WORDS * sets.slot_of_cut[first_cuts[row]], _bit_of_row(row)
        flat(sets.passing)[at + (bit >> 6)] |= 1 << (bit & 63)
    if last_cumulative >= first:
        low = high = spread(0)
        for at in range(first_slot, sets.slot_of_cut[last_cumulative] + 1):
            low, high = low | sets.passing[HALVES * at], high | sets.passing[HALVES * at + 1]
            sets.passing[HALVES * at], sets.passing[HALVES * at + 1] = low, high
    return slot + 1


@helper
def _fill_bands(crowns: Crowns, sets: Sets, tree: int, count: int) -> None:
    """Find the rows on each side of every cut that a tree makes in its orders of levels."""
    passing, words = sets.passing, flat(sets.passing)
    for k in range(crowns.order_starts[tree], crowns.order_starts[tree + 1]):
        order = crowns.orders[k]
        slot, address, ranks = order.slot, order.address, order.column * BLOCK
        first, last = HALVES * slot, HALVES * (slot + 2 * order.n_bands)
        for at in range(first, last + HALVES):
            passing[at] = spread(0)
        for row in range(count):
            own, bit = slot + 2 * crowns.bands[address + sets.ranks[ranks + row]], _bit_of_row(row)
            words[_WORDS * own + (bit >> 6)] |= 1 << (bit & 63)
        for half in range(HALVES):
            low = spread(0)
            for at in range(first + 2 * HALVES + half, last + HALVES, 2 * HALVES):
                passing[at] = low = low | passing[at]
            for at in range(first + 2 * HALVES + half, last, 2 * HALVES):
                passing[at + HALVES] = low ^ passing[at]


@inlined
def _transpose(bits: Span) -> None:
    """Turn eight sets of rows into a byte for each row, by transposing 8 × 8 blocks of bits."""
    for step, mask in (1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F):
        for low in range(8 * HALVES):
            if not low & step:
                differing = (bits[low] >> step ^ bits[low + step]) & mask
                bits[low] ^= differing << step
                bits[low + step] ^= differing


@helper
def _find_exits(crowns: Crowns, sets: Sets, tree: int) -> None:
    """Leave in `sets.bits` a byte for each row: the Gray code of its exit."""
    first, size, beyond = crowns.starts[tree], crowns.sizes[tree], sets.beyond
    passing = sets.passing
    low = high = spread(0)
    for k in range(crowns.term_starts[tree], crowns.term_starts[tree + 1]):
        term = crowns.terms[k]
        kept = -np.int64(term.continues)  # all ones, or zero at a question's first term
        at, own = HALVES * sets.slot_of_cut[term.cut], HALVES * term.question
        low, high = low & kept | passing[at], high & kept | passing[at + 1]
        passing[own], passing[own + 1] = low, high

    for half in range(HALVES):
        beyond[half], beyond[HALVES + half] = spread(-1), spread(0)
    for k in range(size):
        question = crowns.questions[first + k]
        at, own = HALVES * sets.slot_of_cut[question.cut], HALVES * question.own
        left, right = HALVES * question.left, HALVES * question.right
        for half in range(HALVES):
            beyond[own + half] = beyond[right + half] | beyond[left + half] & (
                passing[at + half] ^ -1
            )

    for bit in range(8):
        low, high, parting = spread(0), spread(0), (1 << bit) - 1
        while parting < size:
            at = HALVES * crowns.partings[first + parting]
            low, high, parting = low ^ beyond[at], high ^ beyond[at + 1], parting + (2 << bit)
        sets.bits[bit], sets.bits[8 + bit] = low, high
    _transpose(sets.bits)


@kernel
def cross_crowns(forest: Crowns, block: Rows, scratch: Sets, out: Span) -> None:
    """Write the Gray code of each row's exit, tree by tree, in whole blocks of rows."""
    crowns, rows, sets, codes = spans(forest), spans(block), spans(scratch), spans(out)
    n_trees = len(crowns.sizes)
    per_tree = len(codes) // n_trees
    sets.passing[HALVES * _NO_ROWS] = sets.passing[HALVES * _NO_ROWS + 1] = spread(0)
    for first in range(0, rows.number, BLOCK):
        count, slot = lesser(rows.number - first, BLOCK), FIRST_CUT_SLOT
        for column in range(len(crowns.column_starts) - 1):
            if len(crowns.orders) and crowns.levels[column] > MASK_LEVELS:
                for row in range(count):
                    rank = level_rank(read_cell(rows, first + row, column), crowns.levels[column])
                    sets.ranks[column * BLOCK + row] = rank + 1
            n_cuts = crowns.column_starts[column + 1] - crowns.column_starts[column]
            if n_cuts * BLOCK > _FEW_CUTS * count:
                for row in range(count):
                    flat(sets.values)[row] = read_cell(rows, first + row, column)
                slot = _find_passing_rows(crowns, sets, column, count, slot)
            elif n_cuts:
                for row in range(count):
                    flat(sets.values)[_bit_of_row(row)] = read_cell(rows, first + row, column)
                slot = _try_each_cut(crowns, sets, column, slot)
        for tree in range(n_trees):
            _fill_bands(crowns, sets, tree, count)
            _find_exits(crowns, sets, tree)
            for k in range(8 * HALVES):
                codes[tree * per_tree + (first >> 5) + k] = sets.bits[k]


@kernel
def vote_at_exits(forest: Trees, exits: Span, exit_codes: Span, room: Span, sums: Span) -> None:
    """Add up the votes of regression trees that lie wholly in their crowns.

    `sums` is for just these rows. `room` holds one tree's vote for each Gray code.
    """
    trees, codes, votes, totals = spans(forest), spans(exit_codes), spans(room), spans(sums)
    n_trees, width = len(trees.roots) - 1, trees.width
    n_rows, per_tree = len(totals) // width, len(codes) // n_trees
    for first in range(0, n_rows, 2 * BLOCK):
        for output in range(width):
            for tree in range(output, n_trees, width):
                for number in range((trees.roots[tree + 1] - trees.roots[tree] + 1) // 2):
                    leaf = exit_node(spans(exits)[tree * EXITS + gray_code(number)])
                    votes[gray_code(number)] = trees.nodes[leaf].value
                for row in range(first, lesser(first + 2 * BLOCK, n_rows)):
                    totals[row * width + output] += votes[codes[tree * per_tree + row]]
