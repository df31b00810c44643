"""Drive the kernels that send rows down trees: in blocks, on threads, by way of the crowns."""

import numpy as np

from ..arrays import Floats, Ints
from ..kernels.crown import Crowns
from ..kernels.layout import Rows, Trees
from ..kernels.walk import WALKS, Exits, Walks, walk_rows
from ..threads import count_threads, for_each
from .crowns import build_crowns, find_exit_codes
from .ranks import flatten

# Each tree takes a whole block of rows while its nodes are in cache.
_CELLS_PER_BLOCK = 1 << 19
_WALKS_PER_BLOCK = 1 << 22
_WALKS_FOR_THREADS = 25_000

# Crowns cost a little for each cell, and save a little for each tree.
_COLUMNS_PER_TREE = 2
# Building them costs about what they save on this many rows, in one call or several.
_ROWS_TO_BUILD_CROWNS = 1_000
_FEWEST_ROWS_FOR_CROWNS = 64

_NO_EXITS = Exits(np.empty(0, np.uint32), np.empty(0, np.uint8))


class Walker:
    def __init__(self, trees: Trees, leaf_rows: Ints) -> None:
        self.trees, self._leaf_rows = trees, leaf_rows
        self._rows_seen = 0
        self._crowns: dict[bool, Crowns] = {}

    def walk(self, X: Floats, jobs: int | None, majority: bool, sums: Floats, leaves: Ints) -> None:
        """Add the trees' votes to `sums`; or, if that is empty, write the `leaves` reached."""
        n_rows, n_columns, n_trees = len(X), len(self.trees.levels), len(self.trees.roots) - 1
        if X.shape != (n_rows, n_columns):
            raise ValueError(f"expected {n_columns} columns, got an array of shape {X.shape}")
        cells = flatten(X)
        has_missing = n_rows < 8 or bool(np.isnan(cells[0].min()))
        row_cells = (n_columns + 1) << has_missing
        self._rows_seen += n_rows
        use_crowns = self._rows_seen >= _ROWS_TO_BUILD_CROWNS and n_rows >= _FEWEST_ROWS_FOR_CROWNS
        use_crowns &= n_columns <= _COLUMNS_PER_TREE * n_trees
        crowns = self._find_crowns(has_missing) if use_crowns else None

        def walk_block(first: int) -> None:
            rows = Rows(*cells, first, min(size, n_rows - first), has_missing)
            exits = Exits(crowns.exits, find_exit_codes(crowns, rows)) if crowns else _NO_EXITS
            walks = Walks(
                cells=np.empty(rows.number * row_cells),
                row_cells=row_cells,
                ends=np.empty(WALKS, np.uint32),
                nodes=np.empty(WALKS, np.int64),
                places=np.empty(WALKS, np.int64),
            )
            walk_rows(self.trees, rows, exits, walks, majority, sums, leaves)

        threads = count_threads(jobs) if n_rows * n_trees >= _WALKS_FOR_THREADS else 1
        most = max(1, min(_CELLS_PER_BLOCK // row_cells, _WALKS_PER_BLOCK // n_trees))
        blocks = threads * max(1, -(-n_rows // (most * threads)))
        size = max(1, -(-n_rows // blocks))
        for_each(walk_block, range(0, n_rows, size), threads)

    def _find_crowns(self, has_missing: bool) -> Crowns:
        if has_missing not in self._crowns:
            self._crowns[has_missing] = build_crowns(self.trees, self._leaf_rows, has_missing)
        return self._crowns[has_missing]
