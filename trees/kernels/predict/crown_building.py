"""Choose the questions of each tree's crown, and list the cuts that they need. See `crown.py`."""

from typing import NamedTuple

import numpy as np

from trees.kernels.nodes import (
    IS_CUT,
    IS_SET,
    MISSING_LEFT,
    POOLED,
    Trees,
    is_cut,
    question_column,
    unpack_cut,
)
from trees.kernels.runtime.bits import pop_bit
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import as_bits, greater, lesser, where
from trees.kernels.runtime.spans import Record, Span, spans

from .crown import EXITS, FIRST_BAND_SLOT, Crowns, gray_code, pack_exit

SIZES = 512  # buckets of node size; the last is for nodes with a sixteenth of the rows or more
LONGEST_SET = 256  # levels; a longer set costs more here than in the walk

# A question as it is first met. `rank` is its threshold's place among those of its column.
# For a cut in an order of levels, it is the slot of the rows that go left.
DRAFTED = np.dtype(
    [("node", "u4"), ("rank", "u4"), ("left", "u2"), ("right", "u2"), ("depth", "u4")]
)


class Draft(NamedTuple):
    """Both are laid out as `Crowns.questions`, but in the order met. What is unused stays 0."""

    questions: Span
    thresholds: Span


@inlined
def _least_size(
    nodes: Span, leaf_rows: Span, first: int, last: int, leaves: int, room: Span
) -> float:
    """The fewest training rows that a node needs to be in the crown, so that about 255 qualify.

    `room` gets each node's count of rows, then a histogram of the counts that may qualify, then a
    list of those.
    """
    n_nodes = last - first
    counts, listed = n_nodes, n_nodes + SIZES
    end, smallest = listed, n_nodes // (4 * EXITS)  # about 255 splits have this many leaves
    for at in range(n_nodes - 1, -1, -1):
        child = nodes[first + at].child
        leaves -= child == 0
        room[at] = room[end] = rows = where(
            child == 0,
            leaf_rows[lesser(leaves, len(leaf_rows) - 1)],
            room[at + child] + room[at + child + 1],
        )
        end += (child != 0) & (rows >= smallest)
    scale = 16 * SIZES / room[0]
    for size in range(SIZES):
        room[counts + size] = 0
    for at in range(listed, end):
        room[counts + lesser(int(room[at] * scale), SIZES - 1)] += 1
    size, taken = SIZES - 1, room[counts + SIZES - 1]
    while size > 0 and taken + room[counts + size - 1] < EXITS:
        size -= 1
        taken += room[counts + size]
    return greater(size / scale, smallest)


@kernel
def choose_crowns(
    forest: Trees,
    rows: Span,
    scratch: Span,
    out: Crowns,
    found: Draft,
    first_tree: int,
    last_tree: int,
) -> None:
    """Choose some trees' crowns, and list their questions in the draft.

    Each tree is visited depth first, left before right, so its exits come in order. The stack of
    questions whose right side is still to do lies in `scratch`, after the nodes' counts of rows.
    """
    trees, leaf_rows, room = spans(forest), spans(rows), spans(scratch)
    crowns, draft = spans(out), spans(found)
    nodes, questions = trees.nodes, draft.questions
    for tree in range(first_tree, last_tree):
        root, end, first = trees.roots[tree], trees.roots[tree + 1], crowns.starts[tree]
        least = _least_size(nodes, leaf_rows, root, end, (end + tree + 1) // 2, room)
        stack = top = end - root
        at, left, right, depth, size, exits = root, 0, 1, 0, 0, 0
        while True:
            node = nodes[at]
            is_long = (
                node.question & IS_CUT == IS_SET | POOLED
                and trees.pool[int(node.value)] > LONGEST_SET
            )
            if node.child and not is_long and room[at - root] >= least and size < EXITS - 1:
                question = questions[first + size]
                question.node, question.depth = at, depth
                draft.thresholds[first + size] = 0.0 if node.question & IS_SET else node.value
                question.left, question.right = left, right
                room[top], top = size, top + 1
                at, right, depth, size = at + node.child, size + 2, depth + 1, size + 1
                continue
            crowns.exits[tree * EXITS + gray_code(exits)] = pack_exit(at, node.child != 0)
            if top == stack:
                break
            top -= 1
            above = questions[first + room[top]]
            at = above.node + nodes[above.node].child + 1
            left, right, depth = room[top] + 2, above.right, above.depth + 1
            crowns.partings[first + exits] = left
            exits += 1
        crowns.sizes[tree] = size


@kernel
def list_cuts(
    forest: Trees, found: Draft, order: Span, has_missing: bool, scratch: Span, out: Crowns
) -> None:
    """Fill in the rest of the crowns. `order` lists the draft's questions by their thresholds."""
    trees, draft, crowns, room = spans(forest), spans(found), spans(out), spans(scratch)
    _number_cuts(trees, draft, spans(order), crowns, room)
    n_cuts, terms = crowns.column_starts[len(trees.levels)], 0
    for tree in range(len(crowns.sizes)):
        first, size = crowns.starts[tree], crowns.sizes[tree]
        _list_orders(trees, draft, crowns, tree, room)
        for depth in range(size + 1):  # a counting sort by depth
            room[depth] = 0
        for k in range(size):
            room[draft.questions[first + k].depth + 1] += 1
        for depth in range(size):
            room[depth + 1] += room[depth]
        for k in range(size):
            drafted = draft.questions[first + k]
            question = crowns.questions[first + room[drafted.depth]]
            room[drafted.depth] += 1
            question.own, question.left, question.right = k + 2, drafted.left, drafted.right
            end = _list_terms(trees, crowns, drafted, has_missing, terms)
            # A question of one term names its cut. A union is numbered after the cuts.
            question.cut = crowns.terms[terms].cut if end == terms + 1 else n_cuts + k
            for term in range(terms, end):
                crowns.terms[term].question, crowns.terms[term].continues = k, term > terms
            terms = terms if end == terms + 1 else end
        crowns.term_starts[tree + 1] = terms


@helper
def _number_cuts(trees: Trees, draft: Draft, order: Span, crowns: Crowns, counts: Span) -> None:
    """Give each column that is asked about its distinct thresholds, then infinity, then NaN.

    Level k gets two cuts, k − 0.125 and k. A level unseen in training is coded 0.25 below a known
    one, so it stops at the first cut, which no set uses.
    """
    cuts, starts, n_columns = crowns.cuts, crowns.column_starts, len(trees.levels)
    for column in range(n_columns):
        counts[column], cuts[column] = -1, np.nan  # for now, the last threshold met
    for k in range(len(order)):
        drafted, threshold = draft.questions[order[k]], draft.thresholds[order[k]]
        if drafted.right and not is_cut(trees.nodes[drafted.node].question):
            column = question_column(trees.nodes[drafted.node].question)
            counts[column] += threshold != cuts[column]
            drafted.rank, cuts[column] = counts[column], threshold
    for column in range(n_columns):
        finite = 2 * trees.levels[column] or counts[column] + (cuts[column] < np.inf)
        starts[column + 1] = starts[column] + (finite + 2 if counts[column] >= 0 else 0)
    for column in range(n_columns):
        if counts[column] >= 0:
            for k in range(2 * trees.levels[column]):
                cuts[starts[column] + k] = (k >> 1) - (0.0 if k & 1 else 0.125)
            cuts[starts[column + 1] - 2], cuts[starts[column + 1] - 1] = np.inf, np.nan
    for k in range(len(order)):
        drafted = draft.questions[k]
        node = trees.nodes[drafted.node]
        if drafted.right and not node.question & IS_SET:
            cuts[starts[question_column(node.question)] + drafted.rank] = node.value


@helper
def _list_orders(trees: Trees, draft: Draft, crowns: Crowns, tree: int, bands: Span) -> None:
    """List the orders that a crown cuts, with their bands. `bands` has room for every place."""
    first, last = crowns.starts[tree], crowns.starts[tree] + crowns.sizes[tree]
    listed, slot = crowns.order_starts[tree], FIRST_BAND_SLOT
    for k in range(first, last):
        node = trees.nodes[draft.questions[k].node]
        if not is_cut(node.question) or draft.questions[k].rank:
            continue
        address, _, _ = unpack_cut(int(node.value))
        count = int(trees.pool[address])
        for place in range(count + 1):
            bands[place] = place == 1
        for later in range(k, last):
            other = trees.nodes[draft.questions[later].node]
            if other.question == node.question:
                _, cut, _ = unpack_cut(int(other.value))
                bands[cut + 1] = 1
        for place in range(count):
            bands[place + 1] += bands[place]
        for later in range(k, last):
            other = trees.nodes[draft.questions[later].node]
            if other.question == node.question:
                _, cut, high_left = unpack_cut(int(other.value))
                draft.questions[later].rank = slot + 2 * bands[cut] + high_left
        crowns.bands[address] = 0  # for unknown levels
        for at in range(address + 1, address + 1 + count):
            crowns.bands[at] = bands[int(trees.pool[at])]
        order = crowns.orders[listed]
        order.column, order.address = question_column(node.question), address
        order.slot, order.n_bands = slot, bands[count]
        listed, slot = listed + 1, slot + 2 * (bands[count] + 1)
    crowns.order_starts[tree + 1] = listed


@inlined
def _list_terms(trees: Trees, crowns: Crowns, drafted: Record, has_missing: bool, at: int) -> int:
    """Write the cuts whose union is a question, from `crowns.terms[at]` on. Returns their end."""
    node, terms = trees.nodes[drafted.node], crowns.terms
    column = question_column(node.question)
    first, missing = crowns.column_starts[column], crowns.column_starts[column + 1] - 1
    if not node.question & IS_SET:
        terms[at].cut, terms[at + 1].cut = first + drafted.rank, missing
        return at + 1 + (has_missing and node.question & MISSING_LEFT != 0)
    if is_cut(node.question):
        terms[at].cut = crowns.column_starts[len(trees.levels)] + drafted.rank
        return at + 1
    if node.question & POOLED:
        start = int(node.value)
        for k in range(int(trees.pool[start])):
            member = int(trees.pool[start + 1 + k])
            terms[at + k].cut = first + 2 * member - 1 if member else missing
        return at + int(trees.pool[start])
    members = as_bits(node.value)
    while members:
        member, members = pop_bit(members)
        terms[at].cut, at = first + 2 * member - 1 if member else missing, at + 1
    return at
