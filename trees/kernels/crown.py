"""Send 256 rows at once through the crown of each tree: its 255 busiest questions.

A set of rows is 256 bits, so asking a question of them all is a few instructions. The crown holds
most of the steps of most walks. `walk.py` takes each row on from the exit at which it comes out.

Number a crown's exits from left to right. Each question parts two neighbouring exits, and has a
"beyond" set: the rows that come out right of that parting. For the ancestors whose partings are
nearest on its left and on its right,

    beyond = beyond(right ancestor) | beyond(left ancestor) & ~(rows that answer "left")

Bit b of the Gray code of a row's exit flips at the partings numbered 2**b times an odd number, so
it is the exclusive or of those partings' sets.
"""

from typing import NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import lesser, spread, where
from .layout import IS_SET, POOLED, Rows, Trees
from .spans import Span, flat, spans

BLOCK = 256  # rows at a time
EXITS = 256
SIZES = 512  # node sizes told apart: the last stands for a sixteenth of the rows or more

# A question is `node`, and the slots of its two ancestors' sets. Slot 0 holds all rows, slot 1
# none, and slot k + 2 question k's. Item k also says which slot parts exit k from exit k + 1.
QUESTION = np.dtype(
    [("left", "u2"), ("right", "u2"), ("parting", "u2"), ("node", "u4")], align=True
)


class Crowns(NamedTuple):
    """The rows that answer a question "left" are the exclusive or of its terms, each `x <= cut`."""

    questions: Span  # EXITS per tree
    sizes: Span  # per tree: how many questions it has
    exits: Span  # EXITS per tree: the node for each Gray code
    cuts: Span  # column by column, ascending, each ending in a cut that every row passes
    column_starts: Span
    term_cuts: Span
    term_questions: Span
    term_starts: Span  # per tree


class Sets(NamedTuple):
    """Scratch space."""

    values: Span  # per row, in one column
    first_cuts: Span  # per row: the first cut that it passes
    slot_of_cut: Span
    passing: Span  # per slot: the rows that pass a cut. Many cuts share a slot.
    lefts: Span  # per question; empty between trees
    beyond: Span
    bits: Span  # per bit of the Gray code


@inlined
def _least_size(
    nodes: Span, leaf_rows: Span, first: int, last: int, leaves: int, room: Span
) -> float:
    """Count each node's rows into `room`. Returns about the fewest rows with which 255 are left."""
    for at in range(last - first - 1, -1, -1):
        child = nodes[first + at].child
        leaves -= child == 0
        room[at] = where(
            child == 0,
            leaf_rows[lesser(leaves, len(leaf_rows) - 1)],
            room[at + child] + room[at + child + 1],
        )
    counts, scale = last - first, 16 * SIZES / room[0]
    for size in range(SIZES):
        room[counts + size] = 0
    for at in range(last - first):
        room[counts + lesser(int(room[at] * scale), SIZES - 1)] += nodes[first + at].child != 0
    size, taken = SIZES - 1, room[counts + SIZES - 1]
    while size > 0 and taken + room[counts + size - 1] < EXITS:
        size -= 1
        taken += room[counts + size]
    return size / scale


@kernel
def choose_crowns(
    forest: Trees, rows: Span, scratch: Span, chosen: Span, counts: Span, ends: Span
) -> None:
    """Fill in the questions, sizes and exits of `Crowns`. A set of many levels stays outside."""
    nodes, roots, leaf_rows, room = (
        spans(forest.nodes),
        spans(forest.roots),
        spans(rows),
        spans(scratch),
    )
    questions, sizes, exit_nodes = spans(chosen), spans(counts), spans(ends)
    for tree in range(len(roots) - 1):
        root, end, first = roots[tree], roots[tree + 1], tree * EXITS
        least = _least_size(nodes, leaf_rows, root, end, (end + tree + 1) // 2, room)
        stack = top = end - root
        node, left, right, size, exits = root, 0, 1, 0, 0
        while True:
            asks = (nodes[node].child != 0) & (
                nodes[node].question & (IS_SET | POOLED) != IS_SET | POOLED
            )
            if asks & (room[node - root] >= least) & (size < EXITS - 1):
                question = questions[first + size]
                question.node, question.left, question.right = node, left, right
                room[top], top = size, top + 1
                node, right, size = node + nodes[node].child, size + 2, size + 1
                continue
            exit_nodes[first + (exits ^ exits >> 1)] = node
            if top == stack:
                break
            top -= 1
            question = questions[first + room[top]]
            node, left, right = (
                question.node + nodes[question.node].child + 1,
                room[top] + 2,
                question.right,
            )
            questions[first + exits].parting = left
            exits += 1
        sizes[tree] = size


@helper
def _find_passing_rows(crowns: Crowns, sets: Sets, column: int, count: int, slot: int) -> int:
    """Give each cut of a column the slot of the rows that pass it. Returns the next free slot."""
    first, last = crowns.column_starts[column], crowns.column_starts[column + 1]
    for row in range(count):
        sets.first_cuts[row] = first
    remaining = last - first
    while remaining > 1:  # all the binary searches advance together
        half = remaining >> 1
        for row in range(count):
            cut = sets.first_cuts[row]
            sets.first_cuts[row] = where(
                sets.values[row] <= crowns.cuts[cut + half - 1], cut, cut + half
            )
        remaining -= half

    for cut in range(first, last):
        sets.slot_of_cut[cut] = 0
    for row in range(count):
        sets.slot_of_cut[sets.first_cuts[row]] = 1
    first_slot = slot
    for cut in range(first, last):
        slot += sets.slot_of_cut[cut]
        sets.slot_of_cut[cut] = slot
    for at in range(first_slot, slot + 1):
        sets.passing[at] = spread(0)
    for row in range(count):
        # Byte k of the bits holds rows k, k + 32 and so on, as `_transpose` needs.
        at = 4 * sets.slot_of_cut[sets.first_cuts[row]] + (row >> 3 & 3)
        flat(sets.passing)[at] |= 1 << ((row & 7) << 3 | row >> 5)
    passing = spread(0)
    for at in range(first_slot, slot + 1):
        passing |= sets.passing[at]
        sets.passing[at] = passing
    return slot + 1


@inlined
def _transpose(bits: Span) -> None:
    """Swap each byte's bit number with its item's number: eight sets become a byte for each row."""
    for step, mask in (1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F):
        for low in range(8):
            if not low & step:
                differing = (bits[low] >> step ^ bits[low + step]) & mask
                bits[low], bits[low + step] = (
                    bits[low] ^ differing << step,
                    bits[low + step] ^ differing,
                )


@helper
def _find_exits(crowns: Crowns, sets: Sets, tree: int) -> None:
    """Leave in `sets.bits` a byte for each row: the Gray code of its exit."""
    first, size, beyond = tree * EXITS, crowns.sizes[tree], sets.beyond
    for term in range(crowns.term_starts[tree], crowns.term_starts[tree + 1]):
        sets.lefts[crowns.term_questions[term]] ^= sets.passing[
            sets.slot_of_cut[crowns.term_cuts[term]]
        ]
    beyond[0], beyond[1] = spread(-1), spread(0)
    for k in range(size):
        question = crowns.questions[first + k]
        beyond[k + 2] = beyond[question.right] | beyond[question.left] & (sets.lefts[k] ^ -1)
        sets.lefts[k] = spread(0)
    for bit in range(8):
        flips, parting = spread(0), (1 << bit) - 1
        while parting < size:
            flips ^= beyond[crowns.questions[first + parting].parting]
            parting += 2 << bit
        sets.bits[bit] = flips
    _transpose(sets.bits)


@kernel
def cross_crowns(forest: Crowns, block: Rows, scratch: Sets, out: Span) -> None:
    """Write the Gray code of each row's exit, tree by tree, in whole blocks of rows."""
    crowns, rows, sets, codes = spans(forest), spans(block), spans(scratch), spans(out)
    n_trees = len(crowns.sizes)
    per_tree = len(codes) // n_trees
    for first in range(0, rows.number, BLOCK):
        count, slot = lesser(rows.number - first, BLOCK), 0
        for column in range(len(crowns.column_starts) - 1):
            if crowns.column_starts[column] < crowns.column_starts[column + 1]:
                start = (rows.first + first) * rows.row_step + column * rows.column_step
                for row in range(count):
                    sets.values[row] = rows.values[start + row * rows.row_step]
                slot = _find_passing_rows(crowns, sets, column, count, slot)
        for tree in range(n_trees):
            _find_exits(crowns, sets, tree)
            for k in range(8):
                codes[tree * per_tree + (first >> 5) + k] = sets.bits[k]
