"""How a fitted tree lies in memory. The grower writes it, and the walk reads it."""

from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Ints
from trees.kernels.runtime.jit import inlined
from trees.kernels.runtime.spans import Span

# `child` is the distance to the left child, whose sibling follows it; 0 makes a leaf.
# `question` is (column + 1) << _COLUMN_SHIFT, or 0 at a leaf, plus the flags below. `value` is:
#
#   question            value
#   a threshold         the threshold: x <= value goes left
#   IS_SET              the bits of the levels that go left; bit 0 is "missing", bit 1 level 0
#   IS_SET | POOLED     where those bits' numbers are listed in the pool: count, then ascending
#   a leaf              its mean target, or its only class
#   a leaf, POOLED      where its classes are listed in the pool: count, then class, share pairs
NODE = np.dtype([("value", "f8"), ("question", "u4"), ("child", "u4")], align=True)

POOLED = 1
IS_SET = 2
MISSING_LEFT = 4
_COLUMN_SHIFT = 3

# The most levels whose bits fit in `value`, beside the bit for "missing".
MASK_LEVELS = 63


class Trees(NamedTuple):
    """A forest, as kernels take it."""

    nodes: Span
    roots: Span
    pool: Span
    levels: Span  # per column: how many levels it has if it splits into sets, else 0
    n_classes: int
    most_levels: int


class Rows(NamedTuple):
    """Some consecutive rows of a table, whichever way that lies in memory."""

    values: Span
    row_step: int
    column_step: int
    first: int
    number: int
    has_missing: bool  # may be true even if there is no NaN


@inlined
def read_cell(rows: Rows, row: int, column: int) -> float:
    """The value in a column of one of the rows, which count from 0."""
    return rows.values[(rows.first + row) * rows.row_step + column * rows.column_step]


@inlined
def pack_question(column: int, flags: int) -> int:
    return (column + 1) << _COLUMN_SHIFT | flags


@inlined
def question_column(question: int) -> int:
    """The column that a node splits on, or -1 at a leaf."""
    return (question >> _COLUMN_SHIFT) - 1


@inlined
def question_cell(question: int, has_missing: bool) -> int:
    """Which cell a node reads of a row that `walk.copy_row` has copied.

    That is column + 1, or 2 × (column + 1) + missing left if values may be missing. MISSING_LEFT is
    the highest flag, so either is a single shift.
    """
    return question >> _COLUMN_SHIFT - has_missing


def pack_questions(columns: Ints, flags: Array) -> Array:
    """`pack_question` for NumPy arrays."""
    return (columns.astype(np.uint32) + 1) << _COLUMN_SHIFT | flags


def question_columns(questions: Array) -> Ints:
    """`question_column` for a NumPy array."""
    return (questions >> _COLUMN_SHIFT).astype(np.int64) - 1
