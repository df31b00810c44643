"""A table's columns as ranks, made once and shared by every tree, fold and repeat."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Ints
from ..kernels.ranking import pack_ranks, rank_sorted
from ..threads import ordered_map

# Smaller tables are ranked sooner than threads start.
_CELLS_FOR_THREADS = 50_000
_CELLS_PER_TASK = 500_000


@dataclass(frozen=True)
class RankedTable:
    """`packed` and `rank_bytes` are as `kernels.state.Table` describes them."""

    X: Floats
    level_counts: Ints
    packed: Array
    rank_bytes: int


def flatten(X: Floats) -> tuple[Floats, int, int]:
    """A table's cells as kernels take them, with the steps to the next row and the next column."""
    X = np.asarray(X, np.float64)
    by_column = X.flags.f_contiguous
    cells = X.ravel("F" if by_column else "C")
    cells.flags.writeable = False  # one type, and so one compile, whoever owns the table
    return (cells, 1, X.shape[0]) if by_column else (cells, X.shape[1], 1)


def rank_table(X: Floats, level_counts: Sequence[int], jobs: int | None = None) -> RankedTable:
    """Rank each column. `level_counts` is 0 for a column of numbers."""
    n_rows, n_columns = X.shape
    jobs = jobs if X.size >= _CELLS_FOR_THREADS else 1
    ranks = np.empty((n_columns, n_rows), np.uint32)

    def rank_column(column: int) -> int:
        values = np.array(X[:, column], np.float64)
        if level_counts[column]:
            ranks[column] = np.fmax(values + 1, 0)
            return level_counts[column]
        return rank_sorted(values, np.argsort(values), ranks[column])

    width = max(1, (max(ordered_map(rank_column, range(n_columns), jobs)).bit_length() + 7) // 8)
    packed = np.zeros(2 * X.size * width + 3, np.uint8)  # ranks are read four bytes at a time
    step = max(1, _CELLS_PER_TASK // n_columns)

    def pack_rows(first: int) -> None:
        pack_ranks(ranks.reshape(-1), n_rows, width, first, min(first + step, n_rows), packed)

    list(ordered_map(pack_rows, range(0, n_rows, step), jobs))
    return RankedTable(X, np.array(level_counts, np.int64), packed, width)
