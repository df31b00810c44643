"""A table's columns as ranks, made once and shared by every tree, fold and repeat."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.kernels.grow.ranking import FACTS, pack_ranks, rank_columns
from trees.threads import for_each

# Smaller tables are ranked sooner than threads start.
_CELLS_FOR_THREADS = 50_000
_CELLS_PER_TASK = 30_000
_ranking = threading.Lock()  # so that tasks which share a table rank it once


class Ranks(NamedTuple):
    """In `rank_bytes` bytes each, as `kernels/grow/ranking.py` shows."""

    packed: Array
    rank_bytes: int
    spacing: Floats  # per column: the least difference between two of its values
    has_gaps: Flags  # per column: whether it has missing values


@dataclass(eq=False)
class RankedTable:
    """A table that is ranked when a grower first needs that. Boosting on bins never does."""

    X: Floats
    level_counts: Ints  # 0 for a column of numbers
    jobs: int | None = None
    _ranks: Ranks | None = None

    @property
    def ranks(self) -> Ranks:
        if self._ranks is None:
            with _ranking:
                self._ranks = self._ranks or _rank_columns(self.X, self.level_counts, self.jobs)
        return self._ranks

    def with_levels(self, level_counts: Ints) -> RankedTable:
        """The same, but with only some of its text columns split into sets."""
        return replace(self, level_counts=level_counts, _ranks=self.ranks)


def flatten(X: Floats) -> tuple[Floats, int, int]:
    """A table's cells as kernels take them, with the steps to the next row and the next column."""
    X = np.asarray(X, np.float64)
    by_column = X.flags.f_contiguous
    cells = X.ravel("F" if by_column else "C")
    cells.flags.writeable = False  # one type, and so one compile, whoever owns the table
    return (cells, 1, X.shape[0]) if by_column else (cells, X.shape[1], 1)


def as_ordered_integers(numbers: Floats) -> Ints:
    """Integers in the order of the floats. They sort faster, whether or not there is a NaN."""
    bits = numbers.view(np.int64)
    ordered = bits >> 63
    ordered &= 2**63 - 1
    ordered ^= bits
    return ordered


def rank_table(X: Floats, level_counts: Sequence[int], jobs: int | None = None) -> RankedTable:
    return RankedTable(X, np.array(level_counts, np.int64), jobs)


def _rank_columns(X: Floats, levels: Ints, jobs: int | None) -> Ranks:
    n_rows, n_columns = X.shape
    ranks = np.empty((n_columns, n_rows), np.uint32)
    facts, numeric = np.empty(n_columns, FACTS), np.flatnonzero(levels == 0)
    step = max(1, _CELLS_PER_TASK // n_rows)

    def rank_some(first: int) -> None:
        columns = numeric[first : first + step]
        ranks[columns], facts[columns] = _rank_numbers(
            np.ascontiguousarray(X.T[columns], np.float64)
        )

    threads = jobs if X.size >= _CELLS_FOR_THREADS else 1
    for_each(rank_some, range(0, len(numeric), step), threads)
    for column in np.flatnonzero(levels):
        ranks[column] = np.fmax(X[:, column] + 1, 0)
        facts[column] = levels[column], 1, not ranks[column].all()
    width = max(1, (int(facts["highest_rank"].max()).bit_length() + 7) // 8)
    packed = np.zeros(2 * X.size * width + 3, np.uint8)  # ranks are read four bytes at a time
    pack_ranks(ranks.reshape(-1), n_rows, width, packed)
    return Ranks(packed, width, facts["spacing"].copy(), facts["has_gaps"].copy())


def _rank_numbers(columns: Floats) -> tuple[Ints, Array]:
    """The ranks and the FACTS of some columns, each of which is a row of the array `columns`.

    Sorting is several times faster than argsort. So the last bits of each value are replaced by its
    row number before a plain sort, and the kernel mends the few values that this puts out of order.
    """
    n_rows = columns.shape[1]
    row_mask = (1 << n_rows.bit_length()) - 1
    order = as_ordered_integers(columns)
    order |= row_mask
    order ^= np.arange(row_mask, row_mask - n_rows, -1)
    order.sort()
    ranks, facts = np.empty(columns.shape, np.uint32), np.empty(len(columns), FACTS)
    if not rank_columns(columns.ravel(), order.ravel(), row_mask, ranks.ravel(), facts):
        rank_columns(columns.ravel(), np.argsort(columns).ravel(), row_mask, ranks.ravel(), facts)
    return ranks, facts
