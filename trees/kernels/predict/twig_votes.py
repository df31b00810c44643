"""Add up a forest's votes by way of its twigs, and walk the few rows that they leave over."""

from trees.kernels.grow.state import LOW_HALF
from trees.kernels.nodes import COLUMN_SHIFT, Rows, Trees
from trees.kernels.runtime.jit import helper, kernel
from trees.kernels.runtime.lanes import lesser, lowest_bit
from trees.kernels.runtime.spans import Span, read_float, read_int32, spans, write_int32

from .grades import grade_rows
from .twigs import NODE, ZEROS, Steps, Twigs, find_targets, follow_twigs
from .walk import WALKS, Walks, copy_row, descend, vote

_NO_CLASS = -4  # a target that is neither a twig nor a node


@helper
def _vote_nodes(
    trees: Trees,
    twigs: Twigs,
    steps: Steps,
    tree: int,
    first: int,
    count: int,
    totals: Span,
    n_left: int,
) -> int:
    """Let leaves among the nodes vote, and list the rest. Returns how many are now listed."""
    for start in range(0, count, 64):
        at_nodes = find_targets(steps, NODE, start)
        while at_nodes:
            k, at_nodes = start + lowest_bit(at_nodes), at_nodes & (at_nodes - 1)
            node = trees.roots[tree] + (read_int32(steps.reached, 4 * k) >> 2)
            write_int32(steps.reached, 4 * k, ZEROS if twigs.n_outputs else _NO_CLASS)
            if trees.nodes[node].child:
                steps.left_over[n_left], n_left = first + k << 32 | node, n_left + 1
            else:
                vote(trees, trees.nodes[node], twigs.majority, totals, first + k)
    return n_left


@helper
def _vote_outputs(
    twigs: Twigs, steps: Steps, tree: int, first: int, count: int, totals: Span
) -> None:
    for output in range(twigs.n_outputs):
        start = twigs.starts[tree] + 8 * output
        for k in range(count):
            amount = read_float(twigs.data, start + read_int32(steps.reached, 4 * k))
            totals[(first + k) * twigs.n_outputs + output] += amount


@helper
def _vote_classes(steps: Steps, n_classes: int, first: int, count: int, totals: Span) -> None:
    for k in range(count):
        target = read_int32(steps.reached, 4 * k)
        if target != _NO_CLASS:
            totals[(first + k) * n_classes + (target >> 2)] += 1.0


@helper
def _walk_left_over(
    trees: Trees, rows: Rows, walks: Walks, listed: Span, n_left: int, majority: bool, totals: Span
) -> None:
    for first in range(0, n_left, WALKS):
        count = lesser(WALKS, n_left - first)
        for k in range(count):
            at = k * walks.row_cells
            copy_row(trees, rows, (listed[first + k] >> 32) - rows.first, walks.cells, at)
            walks.nodes[k], walks.places[k] = listed[first + k] & LOW_HALF, k << 32 | at
        descend(trees, COLUMN_SHIFT - rows.has_missing, walks, count)
        for k in range(count):
            vote(trees, trees.nodes[walks.ends[k]], majority, totals, listed[first + k] >> 32)


@kernel
def vote_by_twigs(
    forest: Trees,
    prepared: Twigs,
    block: Rows,
    exit_codes: Span,
    scratch: Steps,
    plain: Walks,
    sums: Span,
) -> int:
    """Add a block's votes to `sums`, tree by tree. Returns how many walks were left over."""
    trees, twigs, rows, codes = spans(forest), spans(prepared), spans(block), spans(exit_codes)
    steps, walks, totals, all_left = spans(scratch), spans(plain), spans(sums), 0
    grade_rows(trees, rows, twigs.grading, steps.grades)
    for tree in range(len(trees.roots) - 1):
        n_left = 0
        for row in range(0, rows.number, WALKS):
            first, count = rows.first + row, lesser(WALKS, rows.number - row)
            follow_twigs(twigs, steps, rows, codes, tree, row, count)
            n_left = _vote_nodes(trees, twigs, steps, tree, first, count, totals, n_left)
            if twigs.n_outputs:
                _vote_outputs(twigs, steps, tree, first, count, totals)
            else:
                _vote_classes(steps, trees.n_classes, first, count, totals)
        _walk_left_over(trees, rows, walks, steps.left_over, n_left, twigs.majority, totals)
        all_left += n_left
    return all_left
