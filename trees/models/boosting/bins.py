"""The training rows as bins, laid out as `kernels/boost/state.py` describes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.kernels.boost.binning import FACTS, bin_numbers, copy_columns, list_cells, pack_words
from trees.kernels.boost.state import BINS, GROUP, PLACE, Bins
from trees.kernels.nodes import Rows
from trees.kernels.runtime.wide import WIDE
from trees.models.flat import starts_of
from trees.models.ranks import flatten
from trees.threads import count_threads, for_each

_CELLS_PER_THREAD = 10_000
_COLUMNS_PER_PART = 3
_CELLS_PER_BIN_IF_TALL = 1_500
# Searching a bin in each of a tree's leaves takes as long as adding up so many cells for the tree.
_CELLS_PER_BIN = 36
_CELLS_FOR_PARTS = 180_000  # with less, a split is done sooner than it is handed over
_CELLS_FOR_GROWERS = 3_000  # in a round
_CELLS_PER_TASK = 40_000
# A listed cell costs as much as three dense ones, and a row's list as much as sixteen.
_COST_OF_LISTED_CELL, _COST_OF_LIST = 3, 16


class BinnedTable(NamedTuple):
    bins: Bins
    spacing: Floats
    has_gaps: Flags
    threads: int  # the most that are worth using
    is_for_growers: bool  # each of those is to grow whole trees


def whole_lanes(n_rows: int) -> int:
    return -(-n_rows // WIDE) * WIDE


def bin_table(
    X: Floats,
    rows: Ints,
    levels: Ints,
    directions: Array,
    max_bins: int,
    width: int,
    jobs: int | None,
) -> BinnedTable:
    """`levels` is above 0 for the columns that split into sets. A round has `width` trees."""
    n_rows, n_columns = len(rows), len(levels)
    cells = np.zeros((n_columns, whole_lanes(n_rows)), np.uint8)
    edges, facts = np.empty((n_columns, BINS)), np.empty(n_columns, FACTS)
    table, step = Rows(*flatten(X), 0, len(X), True), max(1, _CELLS_PER_TASK // n_rows)

    def bin_some(first: int) -> None:
        some = slice(first, min(first + step, n_columns))
        values = np.empty((some.stop - first, n_rows))
        copy_columns(table, rows, first, values.reshape(-1))
        sets = (first + np.flatnonzero(levels[some])).tolist()
        by_level = {column: _bin_levels(values[column - first], max_bins) for column in sets}
        if len(sets) < len(values):
            values.sort()
            arrays = values, edges[some], cells[some], facts[some]
            bin_numbers(table, rows, first, max_bins, *(array.reshape(-1) for array in arrays))
        for column, binned in by_level.items():
            cells[column, :n_rows], edges[column], facts[column] = binned

    most, n_cells = count_threads(jobs), n_rows * n_columns
    threads = min(most, max(1, n_cells // _CELLS_PER_THREAD))
    for_each(bin_some, range(0, n_columns, step), threads)
    is_for_growers = width >= most and n_cells * width >= _CELLS_FOR_GROWERS
    threads = 1 if is_for_growers else threads
    bins, threads = _lay_out(cells, n_rows, edges, facts, levels, directions, threads, width)
    spacing, has_gaps = facts["spacing"].copy(), facts["has_gaps"] > 0
    return BinnedTable(bins, spacing, has_gaps, most if is_for_growers else threads, is_for_growers)


def _bin_levels(codes: Floats, max_bins: int) -> tuple[Array, Floats, tuple[Any, ...]]:
    """Each row's bin, and the column's edges and FACTS. The rarest levels may share a bin."""
    ranks = np.fmax(codes + 1, 0).astype(np.intp)
    counts = np.bincount(ranks)
    kept = 1 + np.flatnonzero(counts[1:])
    if len(kept) > max_bins:
        kept = np.sort(kept[np.argsort(-counts[kept], kind="stable")[: max_bins - 1]])
    edges = np.full(BINS, -1.0)
    edges[0], edges[1 : len(kept) + 1] = 0, kept
    bin_of = np.full(len(counts), min(len(kept) + 1, max_bins), np.uint8)
    bin_of[0], bin_of[kept] = 0, np.arange(1, len(kept) + 1)
    sizes = np.bincount(bin_of[counts > 0], counts[counts > 0])
    return bin_of[ranks], edges, (len(sizes), counts[0] > 0, sizes.argmax(), sizes.max(), 1.0)


def _lay_out(
    cells: Array,
    n_rows: int,
    edges: Floats,
    facts: Array,
    levels: Ints,
    directions: Array,
    threads: int,
    width: int,
) -> tuple[Bins, int]:
    """Put columns of like size in one group, since a group has as many bins as its largest."""
    n_listed = n_rows - facts["most_rows"]
    savings = np.maximum(n_rows - _COST_OF_LISTED_CELL * n_listed, 0)
    is_sparse = (savings > 0) & (savings.sum() > _COST_OF_LIST * n_rows)
    work = n_rows * len(levels) - savings[is_sparse].sum()
    n_bins = facts["bins"].sum()
    is_tall = width > 1 or work > _CELLS_PER_BIN_IF_TALL * n_bins
    if not is_tall and work + _CELLS_PER_BIN * n_bins < _CELLS_FOR_PARTS:
        threads = 1
    n_parts = 1 if is_tall else max(1, min(threads, len(levels) // _COLUMNS_PER_PART))

    by_size = np.argsort(-facts["bins"], kind="stable")
    dense, sparse = by_size[~is_sparse[by_size]], by_size[is_sparse[by_size]]
    runs = [some[part::n_parts] for part in range(n_parts) for some in (dense, sparse)]
    padded = [np.append(run, np.full(-len(run) % WIDE, -1)) for run in runs]
    columns: Ints = np.concatenate(padded).reshape(-1, WIDE)
    is_used, is_dense = columns >= 0, ~is_sparse[columns[:, 0]]
    groups, stride = np.empty(len(columns), GROUP), cells.shape[1]
    groups["bins"], groups["lanes"] = facts["bins"][columns[:, 0]], is_used.sum(axis=1)
    groups["start"] = starts_of(groups["bins"])
    groups["words"] = np.where(is_dense, starts_of(is_dense) * stride, -1)
    groups["has_gaps"] = (is_used & (facts["has_gaps"] > levels)[columns]).any(axis=1)
    places, columns = np.empty(columns.size, PLACE), columns.reshape(-1)
    places["column"], places["first"] = columns, columns * stride
    places["bins"], places["commonest"] = facts["bins"][columns], facts["commonest"][columns]
    bins = Bins(
        n_rows=n_rows,
        stride=stride,
        row_bits=n_rows.bit_length(),
        cells=cells.reshape(-1),
        cell_step=1,
        words=np.zeros(np.count_nonzero(is_dense) * stride, np.int64),
        listed=np.empty(n_listed[sparse].sum(), np.uint32),
        listed_starts=np.full(n_parts * n_rows + 1 if len(sparse) else 0, n_listed[sparse].sum()),
        row_cost=2 * int(work) // n_rows,
        part_starts=np.append(0, np.cumsum(list(map(len, padded)))[1::2] // WIDE),
        groups=groups,
        places=places,
        directions=directions[columns].astype(np.float64),
        levels=levels,
        edges=edges.reshape(-1),
    )
    for_each(partial(pack_words, bins), np.flatnonzero(is_dense).tolist(), threads)
    if len(sparse):
        firsts = starts_of(np.array([n_listed[run].sum() for run in runs[1::2]]))
        for_each(
            lambda part: list_cells(bins, part, firsts[part], np.zeros(n_rows, np.int64)),
            range(n_parts),
            threads,
        )
    elif is_tall:
        places["first"] = (WIDE * groups["words"][:, None] + np.arange(WIDE)).reshape(-1)
        bins = bins._replace(cells=bins.words.view(np.uint8), cell_step=WIDE)
    return bins, threads
