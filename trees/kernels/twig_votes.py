"""Add up a forest's votes by way of its twigs, and walk the few rows that they leave over."""

from .grades import grade_rows
from .jit import helper, kernel
from .lanes import lesser
from .layout import COLUMN_SHIFT, Rows, Trees
from .spans import Span, read_float, read_int32, spans
from .state import LOW_HALF
from .steps import copy_row, vote
from .twigs import NODE, Steps, Twigs, follow_twigs
from .walk import WALKS, Walks, descend


@helper
def _vote_targets(
    trees: Trees,
    twigs: Twigs,
    steps: Steps,
    tree: int,
    first: int,
    count: int,
    majority: bool,
    totals: Span,
    n_left: int,
) -> int:
    """Add the votes of `steps.reached`, or list rows as left over. Returns how many now are."""
    root, start = trees.roots[tree], twigs.starts[tree]
    for k in range(count):
        target, row = read_int32(steps.reached, 4 * k), first + k
        if target & NODE:
            node = root + (target >> 2)
            if trees.nodes[node].child:
                steps.left_over[n_left], n_left = row << 32 | node, n_left + 1
            else:
                vote(trees, trees.nodes[node], majority, totals, row)
        elif trees.n_classes:
            totals[row * trees.n_classes + (target >> 2)] += 1.0
        else:
            totals[row] += read_float(twigs.data, start + target)
    return n_left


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
    majority: bool,
    sums: Span,
) -> None:
    """Add a block's votes to `sums`, tree by tree, from where its rows came out of the crowns."""
    trees, twigs, rows, codes = spans(forest), spans(prepared), spans(block), spans(exit_codes)
    steps, walks, totals = spans(scratch), spans(plain), spans(sums)
    grade_rows(trees, rows, twigs.grading, steps.grades)
    for tree in range(len(trees.roots) - 1):
        n_left = 0
        for row in range(0, rows.number, WALKS):
            count = lesser(WALKS, rows.number - row)
            follow_twigs(twigs, steps, rows, codes, tree, row, count)
            n_left = _vote_targets(
                trees, twigs, steps, tree, rows.first + row, count, majority, totals, n_left
            )
        _walk_left_over(trees, rows, walks, steps.left_over, n_left, majority, totals)
