"""Cut what lies below a tree's crown into twigs, laid out as `twigs.py` describes."""

from typing import NamedTuple

import numpy as np

from trees.kernels.nodes import (
    IS_SET,
    MISSING_LEFT,
    POOLED,
    Trees,
    is_cut,
    question_column,
    unpack_cut,
)
from trees.kernels.runtime.bits import high_half, low_half, pack_pair
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import as_bits, lesser, where
from trees.kernels.runtime.shorts import SHORTS, as_choice, read_shorts, write_shorts
from trees.kernels.runtime.spans import Record, Span, spans, write_float, write_int16, write_int32

from .crown import EXITS, Crowns, exit_node, gray_code
from .grades import Grading, grade, grade_place
from .twigs import (
    MISSING_PASSES,
    MOST_QUESTIONS,
    ZEROS,
    Twigs,
    cells_start,
    class_target,
    needs_start,
    node_target,
    targets_start,
    twig_bytes,
    twig_target,
)
from .walk import vote

MOST_OUTPUTS = 8  # class shares that twigs will store for each leaf
_ROOM_FOR_A_TWIG = (10 + 8 * MOST_OUTPUTS) * SHORTS  # bytes, with its leaves' outputs
LEAST_BYTES = ZEROS + 8 * MOST_OUTPUTS + _ROOM_FOR_A_TWIG  # per tree, before those of any node

# While a twig is drafted, a stack holds the failing side of each split, to be visited later: its
# node, the questions passed on the way there, and how many questions the twig may have once that
# side is done. On reaching node 3 of the example in `twigs.py`, the stack holds node 2, which needs
# 0b00, and then node 4, which needs 0b01.
BRANCH = np.dtype([("node", "i8"), ("needs", "i8"), ("limit", "i8")])


class Draft(NamedTuple):
    """Scratch space for the twig being built. The first four are bytes, as in the twig itself."""

    asked: Span
    needs: Span
    cells: Span
    flags: Span  # per question: MISSING_PASSES or 0
    exits: Span  # nodes, then -1
    outputs: Span  # of one leaf
    branches: Span
    leaves: Span  # per node of the tree: how many are below it
    waiting: Span  # pairs of (node, the byte that is to hold its target)


@inlined
def _add_questions(trees: Trees, grading: Grading, node: Record, draft: Draft, n: int) -> int:
    """Add a node's split to a draft that has `n` questions. Returns the new count."""
    column = question_column(node.question)
    cell = grading.cells[column]
    if not node.question & IS_SET:
        write_int16(
            draft.asked, 2 * n, grade(node.value, grading.scales[column], grading.centres[column])
        )
        write_int16(draft.cells, 2 * n, as_choice(cell))
        write_int16(draft.flags, 2 * n, where(node.question & MISSING_LEFT != 0, MISSING_PASSES, 0))
        return n + 1
    if is_cut(node.question):
        _, cut, high_left = unpack_cut(int(node.value))
        write_int16(draft.asked, 2 * n, grade_place(cut))
        write_int16(draft.cells, 2 * n, as_choice(cell))
        write_int16(draft.flags, 2 * n, where(high_left, MISSING_PASSES, 0))
        return n + 1
    if grading.order_numbers[column] >= 0:  # a set, on a column whose cell holds places
        return n
    at = int(node.value) + 1 if node.question & POOLED else 0
    end = at + int(trees.pool[at - 1]) if at else 0
    for part in range(trees.levels[column] // 16 + 1):
        bits = 0 if end else as_bits(node.value) >> 16 * part & 0xFFFF
        while at < end and trees.pool[at] < 16 * (part + 1):
            bits, at = bits | 1 << (int(trees.pool[at]) & 15), at + 1
        write_int16(draft.asked, 2 * n, bits)
        write_int16(draft.cells, 2 * n, as_choice(cell + part))
        n += bits != 0
    return n


@inlined
def _passing_side(node: Record) -> int:
    """0 if the rows that pass a split go left, or 1 if right."""
    if is_cut(node.question):
        _, _, high_left = unpack_cut(int(node.value))
        return int(high_left)
    return int(node.question & IS_SET != 0)


@helper
def _draft_twig(trees: Trees, grading: Grading, draft: Draft, root: int, at: int) -> int:
    """Draft the twig that starts at node `at` of a tree. Returns its number of questions.

    Nodes are taken depth first, the passing side first. The two sides of a split share the
    questions still allowed in proportion to their numbers of leaves.
    """
    n, n_exits, top, needs, limit = 0, 0, 0, 0, MOST_QUESTIONS
    while True:
        node = trees.nodes[root + at]
        more = _add_questions(trees, grading, node, draft, n) if node.child and n < limit else n
        if n < more <= MOST_QUESTIONS:
            side = _passing_side(node)
            passing, other = at + node.child + side, at + node.child + 1 - side
            branch, top = draft.branches[top], top + 1
            branch.node, branch.needs, branch.limit = other, needs, limit
            share = (limit - more + 2) * draft.leaves[passing] / draft.leaves[at] - 0.5
            limit = lesser(more + int(share), limit)
            at, needs, n = passing, needs | (1 << more) - (1 << n), more
            continue
        draft.exits[n_exits] = at
        write_int16(draft.needs, 2 * n_exits, needs)
        n_exits += 1
        if not top:
            draft.exits[n_exits] = -1
            return n
        top -= 1
        branch = draft.branches[top]
        at, needs, limit = branch.node, branch.needs, branch.limit


@inlined
def _move_outputs(twigs: Twigs, draft: Draft, start: int, free: int) -> int:
    """Store the draft's outputs at byte `free`, and zero them. Returns the next free byte."""
    for output in range(twigs.n_outputs):
        write_float(twigs.data, start + free + 8 * output, draft.outputs[output])
        draft.outputs[output] = 0.0
    return free + 8 * twigs.n_outputs


@inlined
def _link(
    trees: Trees,
    twigs: Twigs,
    draft: Draft,
    tree: int,
    at: int,
    holder: int,
    free: int,
    waiting: int,
) -> tuple[int, int]:
    """Write the target for node `at` to byte `holder`. Returns the new `free` and `waiting`.

    An inner node gets a `node_target` for now, and joins `draft.waiting` to be given its own twig.
    """
    node, start = trees.nodes[trees.roots[tree] + at], twigs.starts[tree]
    if not twigs.n_outputs:
        is_one_class = node.question == 0
        label = int(where(is_one_class, node.value, 0.0))
        target = where(is_one_class, class_target(label), node_target(at))
    elif node.child:
        target = node_target(at)
    else:
        vote(trees, node, twigs.majority, draft.outputs, 0)
        target, free = free, _move_outputs(twigs, draft, start, free)
    write_int32(twigs.data, start + holder, target)
    draft.waiting[waiting] = pack_pair(at, holder)
    return free, waiting + (node.child != 0)


@helper
def _cut_tree(trees: Trees, crowns: Crowns, twigs: Twigs, draft: Draft, tree: int) -> None:
    """Link the crown's exits, then make a twig of each waiting node while there is room."""
    data, root, start = twigs.data, trees.roots[tree], twigs.starts[tree]
    for at in range(trees.roots[tree + 1] - root - 1, -1, -1):
        node = trees.nodes[root + at]
        if twigs.grading.n_orders and is_cut(node.question):
            address, _, _ = unpack_cut(int(node.value))
            number = twigs.grading.order_numbers[question_column(node.question)]
            twigs.addresses[tree * twigs.grading.n_orders + number] = address
        child = node.child
        draft.leaves[at] = where(
            child == 0, 1, draft.leaves[at + child] + draft.leaves[at + child + 1]
        )

    free, waiting = _move_outputs(twigs, draft, start, ZEROS), 0
    for number in range(crowns.sizes[tree] + 1):
        code = gray_code(number)
        at = exit_node(crowns.exits[tree * EXITS + code]) - root
        free, waiting = _link(trees, twigs, draft, tree, at, 4 * code, free, waiting)
    while waiting and start + free + _ROOM_FOR_A_TWIG <= twigs.starts[tree + 1]:
        waiting -= 1
        at, holder = high_half(draft.waiting[waiting]), low_half(draft.waiting[waiting])
        n = _draft_twig(trees, twigs.grading, draft, root, at)
        if n:  # or else its set is too long for a twig
            write_int32(data, start + holder, twig_target(free, n))
            # Each write is 16 shorts long, and the next one covers what it wrote too many.
            needs = read_shorts(draft.needs, 0) | read_shorts(draft.flags, 0)
            write_shorts(data, start + free, read_shorts(draft.asked, 0))
            write_shorts(data, cells_start(start + free, n), read_shorts(draft.cells, 0))
            write_shorts(data, needs_start(start + free, n), needs)
            holder, free, k = targets_start(free, n), free + twig_bytes(n), 0
            while draft.exits[k] >= 0:
                at = draft.exits[k]
                free, waiting = _link(trees, twigs, draft, tree, at, holder + 4 * k, free, waiting)
                k += 1


@kernel
def cut_twigs(
    forest: Trees, above: Crowns, out: Twigs, scratch: Draft, first: int, last: int
) -> None:
    """Fill in some trees' part of `out`. What finds no room there is left to the plain walk."""
    for tree in range(first, last):
        _cut_tree(spans(forest), spans(above), spans(out), spans(scratch), tree)
