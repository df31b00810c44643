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

_CELLS_PER_THREAD, _CELLS_PER_TASK = 10_000, 40_000
# A listed cell costs as much as three dense ones, and a row's list as much as sixteen.
_COST_OF_LISTED_CELL, _COST_OF_LIST = 3, 16
_MOST_SPARE_BYTES = 10_000_000  # of cells beside their words, which are a little slower to read

# Searching a bin in each of a tree's leaves takes as long as adding up so many cells for the tree.
_CELLS_PER_BIN = 36
_CELLS_PER_BIN_IF_TALL = 1_500
_CELLS_FOR_PARTS = 180_000  # with less, a split is done sooner than it is handed over
_CELLS_FOR_GROWERS = 3_000  # in a round
_COLUMNS_PER_PART = 3  # at least


class Sharing(NamedTuple):
    """How threads share a fit: by whole trees, by parts of the columns, or else by rows."""

    threads: int
    by_trees: bool = False
    n_parts: int = 1


class BinnedTable(NamedTuple):
    bins: Bins
    spacing: Floats
    has_gaps: Flags
    sharing: Sharing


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

    threads = min(count_threads(jobs), max(1, n_rows * n_columns // _CELLS_PER_THREAD))
    for_each(bin_some, range(0, n_columns, step), threads)
    savings = np.maximum(n_rows - _COST_OF_LISTED_CELL * (n_rows - facts["most_rows"]), 0)
    savings *= savings.sum() > _COST_OF_LIST * n_rows
    work = n_rows * n_columns - int(savings.sum())
    sharing = _choose_sharing(work, facts["bins"], width, count_threads(jobs))
    runs = _deal_columns(facts["bins"], savings > 0, sharing.n_parts)
    groups, places = _lay_out(runs, facts, levels, cells.shape[1])
    bins = Bins(
        n_rows=n_rows,
        stride=cells.shape[1],
        row_bits=n_rows.bit_length(),
        cells=cells.reshape(-1),
        cell_step=1,
        words=np.zeros(np.count_nonzero(groups["words"] >= 0) * cells.shape[1], np.int64),
        listed=np.empty(0, np.uint32),
        listed_starts=np.empty(0, np.int64),
        row_cost=2 * work // n_rows,
        part_starts=np.append(0, np.cumsum([whole_lanes(len(run)) for run in runs])[1::2] // WIDE),
        groups=groups,
        places=places,
        directions=directions[places["column"]].astype(np.float64),
        levels=levels,
        edges=edges.reshape(-1),
    )
    for_each(partial(pack_words, bins), np.flatnonzero(groups["words"] >= 0).tolist(), threads)
    if savings.any():
        counts = [(n_rows - facts["most_rows"][run]).sum() for run in runs[1::2]]
        bins = _with_lists(bins, np.array(counts), threads)
    elif cells.nbytes > _MOST_SPARE_BYTES:
        places["first"] = (WIDE * groups["words"][:, None] + np.arange(WIDE)).reshape(-1)
        bins = bins._replace(cells=bins.words.view(np.uint8), cell_step=WIDE)
    return BinnedTable(bins, facts["spacing"].copy(), facts["has_gaps"] > 0, sharing)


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


def _choose_sharing(work: int, column_bins: Ints, width: int, threads: int) -> Sharing:
    """`work` is the cost of adding every row to a histogram, in dense cells."""
    n_bins = int(column_bins.sum())
    if width >= threads and work * width >= _CELLS_FOR_GROWERS:
        return Sharing(threads, by_trees=True)
    if width > 1 or work > _CELLS_PER_BIN_IF_TALL * n_bins:
        return Sharing(min(threads, max(1, work // _CELLS_PER_THREAD)))
    if work + _CELLS_PER_BIN * n_bins < _CELLS_FOR_PARTS:
        return Sharing(1)
    n_parts = max(1, min(threads, len(column_bins) // _COLUMNS_PER_PART))
    return Sharing(threads if n_parts == 1 else n_parts, n_parts=n_parts)


def _deal_columns(column_bins: Ints, is_sparse: Flags, n_parts: int) -> list[Ints]:
    """For each part, its dense and then its sparse columns.

    They go by size, since a group has as many bins as its largest column.
    """
    by_size = np.argsort(-column_bins, kind="stable")
    kinds = by_size[~is_sparse[by_size]], by_size[is_sparse[by_size]]
    return [columns[part::n_parts] for part in range(n_parts) for columns in kinds]


def _lay_out(runs: list[Ints], facts: Array, levels: Ints, stride: int) -> tuple[Array, Array]:
    """The GROUPs and the PLACEs. Each run of columns starts a new group."""
    padded = [np.append(run, np.full(-len(run) % WIDE, -1)) for run in runs]
    columns = np.concatenate(padded).reshape(-1, WIDE)
    is_used = columns >= 0
    is_dense = np.repeat(np.arange(len(runs)) % 2 == 0, [len(run) // WIDE for run in padded])
    groups, places = np.empty(len(columns), GROUP), np.empty(columns.shape, PLACE)
    groups["bins"], groups["lanes"] = facts["bins"][columns[:, 0]], is_used.sum(axis=1)
    groups["start"] = starts_of(groups["bins"])
    groups["words"] = np.where(is_dense, starts_of(is_dense) * stride, -1)
    groups["has_gaps"] = (is_used & (facts["has_gaps"] > levels)[columns]).any(axis=1)
    places["column"], places["first"] = columns, columns * stride
    places["bins"], places["commonest"] = facts["bins"][columns], facts["commonest"][columns]
    return groups, places.reshape(-1)


def _with_lists(bins: Bins, counts: Ints, threads: int) -> Bins:
    """The same, with its sparse cells listed. `counts` is how many each part has."""
    total, firsts = counts.sum(), starts_of(counts)
    starts = np.full(len(counts) * bins.n_rows + 1, total)
    bins = bins._replace(listed=np.empty(total, np.uint32), listed_starts=starts)

    def list_part(part: int) -> None:
        list_cells(bins, part, firsts[part], np.zeros(bins.n_rows, np.int64))

    for_each(list_part, range(len(counts)), threads)
    return bins
