"""How a fitted tree lies in memory. The grower writes it, and the walk reads it."""

from typing import NamedTuple

import numpy as np

from trees.kernels.runtime.spans import Span

# `child` is the distance to the left child, whose sibling follows it; 0 makes a leaf.
# `question` is (column + 1) << COLUMN_SHIFT, or 0 at a leaf, plus the flags below. `value` is:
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
COLUMN_SHIFT = 3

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
