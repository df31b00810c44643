"""Exact path-dependent SHAP values, for 64 rows at once, one in each lane.

Suppose that each column is known with probability t. A row follows a question about a known column,
and is otherwise split between the children as the training rows were. A column's SHAP value is the
slope of the expected vote in that column's own t, integrated from t = 0 to 1 (Owen's formula). The
slope is a polynomial in t, so a few Gauss-Legendre points give the integral exactly.

At a node whose left child has the share r of its cover, a row goes left with probability

    r + known × pull

`pull` is 1 − r if the row's answer is left and −r if it is right. It is 0 if the row has failed an
earlier question about the column, since then it is here only if the column is unknown. `known` is
the chance that the column is known, given that the row is here: t / (t + z (1 − t)), where z is
the share of the cover that those earlier questions let through.

So a node adds  reach × (left vote − right vote) × pull × the slope of `known`  to its column. The
way down a tree gives `reach`, the chance of coming to the node, and the way up the expected votes.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from trees.kernels.nodes import Rows, Trees, question_cell, question_column
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import Lanes, LanesType, define_conversion, where
from trees.kernels.runtime.spans import Span, define_byte_access, record, spans

from .walk import copy_row, next_node

ROWS = 64  # a bit for each fits in a word
_BLOCK_BYTES = 8 * ROWS  # a block is a float for each row

_read_bytes, _write_bytes = define_byte_access(LanesType(types.float64, ROWS))
_as_flags = define_conversion("bitcast", LanesType(types.boolean, ROWS))
_as_floats = define_conversion("uitofp", LanesType(types.float64, ROWS))

# A node on the way down. `right` has a bit for each row that answers so. `passed` and `share` are
# its column's, from before its own question.
STEP = record("node next_side right passed", floats="share")


class Game(NamedTuple):
    """One output of a forest. A tree that does not vote on it has votes of 0."""

    votes: Span  # per node: see `merge_equal_votes`
    left_shares: Span  # per node: the share of its cover that goes left
    n_points: Span  # per tree: how many points its integral needs
    points: Span  # the rule of n points starts at n (n − 1) / 2
    weights: Span


class Scratch(NamedTuple):
    row: Span  # one row's cells
    cells: Span  # a block for each of those
    path: Span  # per depth: a STEP
    passed: Span  # per column: the rows that passed all its questions on the path, as bits
    shares: Span  # per column: z
    reach: Span  # bytes: per depth and point, a block
    expected: Span  # bytes: per slot and point, a block. Depth d's children are 2d + 1 and 2d + 2


@kernel
def merge_equal_votes(forest: Trees, per_node: Span) -> None:
    """Give a split the vote that all its leaves share, or NaN. Only those of NaN need a visit."""
    nodes, votes = spans(forest).nodes, spans(per_node)
    for node in range(len(nodes) - 1, -1, -1):
        left = node + nodes[node].child
        if left != node:
            votes[node] = where(votes[left] == votes[left + 1], votes[left], np.nan)


@kernel
def count_path_columns(forest: Trees, asked_above: Span, per_node: Span) -> None:
    """For each node, a bound on how many columns its ancestors ask about. Both arrays start at 0.

    Only the first 64 columns have a bit in `asked_above`, so later ones count each time.
    """
    nodes, asked, counts = spans(forest).nodes, spans(asked_above), spans(per_node)
    for node in range(len(nodes)):
        if nodes[node].child:
            column, left = question_column(nodes[node].question), node + nodes[node].child
            bit = where(column < 64, 1 << (column & 63), 0)
            asked[left] = asked[left + 1] = asked[node] | bit
            counts[left] = counts[left + 1] = counts[node] + (asked[node] & bit == 0)


@inlined
def _read(blocks: Span, index: int) -> Lanes:
    return _read_bytes(blocks, index * _BLOCK_BYTES)


@inlined
def _write(blocks: Span, index: int, block: Lanes) -> None:
    _write_bytes(blocks, index * _BLOCK_BYTES, block)


@inlined
def _for_all_rows(number: float) -> Lanes:
    return _as_floats(_as_flags(-1)) * number


@inlined
def _rows_going_right(trees: Trees, at: int, cells: Span, has_missing: bool) -> int:
    """As bits. The rows' cells lie side by side, so that the compiler can ask many at once."""
    cell, left = question_cell(trees.nodes[at].question, has_missing), at + trees.nodes[at].child
    right, first = 0, cell * ROWS - cell  # `next_node` adds `cell` again
    for row in range(ROWS):
        right |= (next_node(trees, at, cells, first + row, has_missing) - left) << row
    return right


@inlined
def _pull(passed: int, taken: int, share: float) -> Lanes:
    """Towards a child that has `share` of the cover, and that the rows in `taken` go to."""
    towards = where(_as_flags(taken), _for_all_rows(1.0 - share), -share)
    return where(_as_flags(passed), towards, 0.0)


@inlined
def _go_down(game: Game, work: Scratch, depth: int, column: int, side: int, count: int) -> None:
    """Work out the reach of one child of the node at `depth`."""
    step, first = work.path[depth], count * (count - 1) >> 1
    share = where(side == 0, game.left_shares[step.node], 1.0 - game.left_shares[step.node])
    taken, z = where(side == 0, ~step.right, step.right), step.share
    work.passed[column], work.shares[column] = step.passed & taken, z * share
    pull = _pull(step.passed, taken, share)
    for k in range(count):
        t, at = game.points[first + k], depth * count + k
        known = t / (t + z * (1.0 - t))
        _write(work.reach, at + count, _read(work.reach, at) * (pull * known + share))


@inlined
def _expected_votes(work: Scratch, vote: float, at: int) -> Lanes:
    return _for_all_rows(vote) if vote == vote else _read(work.expected, at)


@inlined
def _go_up(game: Game, work: Scratch, depth: int, left: int, slot: int, count: int) -> Lanes:
    """What the node at `depth` adds to its column. Its own expected votes go to `slot`."""
    step, first = work.path[depth], count * (count - 1) >> 1
    share, z = game.left_shares[step.node], step.share
    left_vote, right_vote = game.votes[left], game.votes[left + 1]
    pull, integral = _pull(step.passed, ~step.right, share), _for_all_rows(0.0)
    for k in range(count):
        t, at = game.points[first + k], (2 * depth + 1) * count + k
        scale = 1.0 / (t + z * (1.0 - t))
        on_right = _expected_votes(work, right_vote, at + count)
        gap = _expected_votes(work, left_vote, at) - on_right
        _write(work.expected, slot * count + k, on_right + gap * (pull * (t * scale) + share))
        slope = game.weights[first + k] * z * scale * scale
        integral = integral + _read(work.reach, depth * count + k) * gap * slope
    return integral * pull


@helper
def _add_tree(
    trees: Trees, has_missing: bool, game: Game, work: Scratch, root: int, count: int, out: Span
) -> None:
    """Visit each split before and after its children, with `count` points."""
    for k in range(count):
        _write(work.reach, k, _for_all_rows(1.0))
    depth, work.path[0].node, work.path[0].next_side = 0, root, 0
    while depth >= 0:
        step = work.path[depth]
        node, side = trees.nodes[step.node], step.next_side
        column, left = question_column(node.question), step.node + node.child
        if side == 0:
            step.right = _rows_going_right(trees, step.node, work.cells, has_missing)
            step.passed, step.share = work.passed[column], work.shares[column]
        # A child whose vote is not NaN is as good as a leaf, and is passed over.
        side += (side == 0) & (game.votes[left] == game.votes[left])
        side += (side == 1) & (game.votes[left + 1] == game.votes[left + 1])
        if side < 2:
            _go_down(game, work, depth, column, side, count)
            step.next_side, depth = side + 1, depth + 1
            work.path[depth].node, work.path[depth].next_side = left + side, 0
        else:
            slot = 2 * depth - 2 + work.path[depth - 1].next_side if depth else 0
            _write(out, column, _read(out, column) + _go_up(game, work, depth, left, slot, count))
            work.passed[column], work.shares[column] = step.passed, step.share
            depth -= 1


@kernel
def add_shap_values(forest: Trees, block: Rows, output: Game, scratch: Scratch, sums: Span) -> None:
    """Add to `sums`, which is the bytes of a block for each column. The last row fills any rest."""
    trees, rows, game, work = spans(forest), spans(block), spans(output), spans(scratch)
    for row in range(ROWS):
        if row < rows.number:
            copy_row(trees, rows, row, work.row, 0)
        for cell in range(len(work.row)):
            work.cells[cell * ROWS + row] = work.row[cell]
    for tree in range(len(game.n_points)):
        root = trees.roots[tree]
        if game.votes[root] != game.votes[root]:
            _add_tree(trees, rows.has_missing, game, work, root, game.n_points[tree], spans(sums))
