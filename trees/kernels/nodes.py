"""How a fitted forest lies in memory. The grower writes this form, and prediction reads it.

A node is 16 bytes. `child` is the distance to its left child, or 0 at a leaf; the right child comes
just after the left. `question` holds the column that it splits on and three flags. The tree fitted
to x = 1, 2, 3, 4 and y = 10, 20, 50, 50, which other modules use as their example too, is:

    node   value   question   child   meaning
    0      2.5     8          1       column 0 <= 2.5 ? node 1 : node 2
    1      1.5     8          2       column 0 <= 1.5 ? node 3 : node 4
    2      50      0          0       a leaf
    3      10      0          0       a leaf
    4      20      0          0       a leaf

What does not fit in `value` goes in the *pool*, one array of floats for the whole forest:

    node                   value
    a threshold            the threshold: x <= value goes left
    IS_SET                 a bit for each level that goes left, after bit 0 for "missing":
                           levels 0 and 2 are 0b1010
    IS_SET and POOLED      where the pool lists those bits' numbers, after their count:
                           levels 0 and 99 are 2, 1, 100
    IS_CUT                 see `pack_cut`. The pool has a tree's order of a column's levels once:
                           after their count, the place of each bit number, or 0 if it has none
    a leaf                 its mean target, or its only class
    a POOLED leaf          where the pool lists its classes and shares, after their count:
                           a quarter class 0 and the rest class 3 is 2, 0, 0.25, 3, 0.75
"""

from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.kernels.runtime.bits import high_half, low_half
from trees.kernels.runtime.jit import inlined
from trees.kernels.runtime.lanes import Lanes, as_float, where
from trees.kernels.runtime.spans import Span, pick_halves

NODE = np.dtype([("value", "f8"), ("question", "u4"), ("child", "u4")], align=True)

# The flags of a question. Above them is its column + 1, which is 0 at a leaf.
POOLED = 1
IS_SET = 2
MISSING_LEFT = 4
IS_CUT = IS_SET | POOLED | MISSING_LEFT  # a set that is one end of an order of the levels
_COLUMN_SHIFT = 3

# The most levels whose bits fit in `value`, beside the bit for "missing".
MASK_LEVELS = 63
# The most levels for which `pack_cut` is exact as a float.
CUT_LEVELS = 2**20 - 2


class Trees(NamedTuple):
    """A forest, as kernels take it."""

    nodes: Span
    roots: Span  # where each tree starts in `nodes`, and where the last one ends
    pool: Span
    levels: Span  # per column: how many levels it has if it splits into sets, else 0
    n_classes: int  # 0 for regression
    most_levels: int  # the largest of `levels`
    width: int  # tree t votes on sum t % width of a row; 1 unless they are a booster's


class Rows(NamedTuple):
    """`number` rows of a table, from row `first`. The steps allow C or Fortran order."""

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
def read_nodes(nodes: Span, at: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The `value`, `question` and `child` of four nodes, with one read for each node."""
    values, rest = pick_halves(nodes, at)
    return as_float(values), low_half(rest), high_half(rest)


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


@inlined
def level_rank(code: float, levels: int) -> int:
    """A level's bit number in a set: 0 for missing, else code + 1, or -1 for an unknown level."""
    known = (code >= 0) & (code < levels)
    whole = int(where(known, code, 0.0))
    return where(code != code, 0, where(known & (whole == code), whole + 1, -1))


@inlined
def is_cut(question: int) -> bool:
    return question & IS_CUT == IS_CUT


@inlined
def pack_cut(address: int, cut: int, high_left: bool) -> int:
    """To the left go the places from 1 to `cut`, or if `high_left`, those above it.

    The order's address is in the low bits, so that it moves with the pool as any address does.
    """
    return (2 * cut + high_left) << 32 | address


@inlined
def unpack_cut(packed: int) -> tuple[int, int, bool]:
    return packed & 0xFFFFFFFF, packed >> 33, packed >> 32 & 1 == 1


def pack_cuts(addresses: Ints, cuts: Ints, high_left: Flags) -> Ints:
    """`pack_cut` for NumPy arrays."""
    return (2 * cuts.astype(np.int64) + high_left) << 32 | addresses


def unpack_cuts(values: Floats) -> tuple[Ints, Ints, Flags]:
    """`unpack_cut` for a NumPy array of nodes' values."""
    packed = values.astype(np.int64)
    return packed & 0xFFFFFFFF, packed >> 33, packed >> 32 & 1 == 1


def pack_questions(columns: Ints, flags: Array) -> Array:
    """`pack_question` for NumPy arrays."""
    return (columns.astype(np.uint32) + 1) << _COLUMN_SHIFT | flags


def question_columns(questions: Array) -> Ints:
    """`question_column` for a NumPy array."""
    return (questions >> _COLUMN_SHIFT).astype(np.int64) - 1
