"""Drive the kernels that send rows down trees: in blocks, on threads, by the quickest way.

Every way gives the same bits. Crowns and twigs take time to build, so a forest gets them once it
has been sent about as many rows, in one call or several, as they need to pay for themselves.
"""

import numpy as np

from trees.arrays import Floats, Ints
from trees.kernels.nodes import Rows, Trees
from trees.kernels.predict.crown import EXITS, Crowns, vote_at_exits
from trees.kernels.predict.twigs import Twigs
from trees.kernels.predict.walk import Exits, walk_rows
from trees.threads import count_threads, for_each

from .crowns import build_crowns, find_exit_codes
from .memory import count_row_cells, make_walks
from .ranks import flatten
from .twigs import build_twigs, vote_block

# Rows go in blocks. Each tree takes a whole block while its nodes are in cache, and a block is
# small enough to stay in cache from one tree to the next.
_BYTES_PER_BLOCK = 1 << 22
_WALKS_PER_BLOCK = 1 << 22
_WALKS_PER_THREAD = 8_000  # at least
_SMALL_WALKS_PER_THREAD = 100_000
_CELLS_PER_WALK = 4  # copying so many takes as long as a walk down a small tree

_WALKS_TO_BUILD_CROWNS, _WALKS_PER_QUESTION = 20_000, 10  # and one more for each split
_WALKS_TO_BUILD_TWIGS = 1_000_000  # and one more for each node
_ROWS_TO_TRY_TWIGS = 512
_FEWEST_ROWS_FOR_CROWNS = 64
_MANY_CELLS = 100_000
_COLUMNS_PER_TREE = 3  # crowns cost a little for each cell, and save a little for each tree

_NO_EXITS = Exits(np.empty(0, np.uint32), np.empty(0, np.uint8))


class Walker:
    """Predicts for one forest. It keeps crowns by `has_missing`, and twigs by `majority`."""

    def __init__(self, trees: Trees, leaf_rows: Ints) -> None:
        self.trees, self._leaf_rows = trees, leaf_rows
        self._n_trees, self._rows_seen = len(trees.roots) - 1, 0
        self._questions = min(len(trees.nodes) // 2, EXITS * self._n_trees)  # in crowns, at most
        # Such trees may need no walk at all, nor the copy of every cell that it makes.
        self._are_small = not trees.n_classes and self._questions < EXITS * self._n_trees
        self._walks_per_row = self._n_trees + self._are_small * len(trees.levels) // _CELLS_PER_WALK
        self._crowns: dict[bool, Crowns] = {}
        self._fits_in_crowns = False  # they are regression trees, and every exit is a leaf
        self._twigs: dict[bool, Twigs | None] = {}

    def walk(self, X: Floats, jobs: int | None, majority: bool, sums: Floats, leaves: Ints) -> None:
        """Add the trees' votes to `sums`; or, if that is empty, write the `leaves` reached."""
        n_rows, n_columns = len(X), len(self.trees.levels)
        if X.shape != (n_rows, n_columns):
            raise ValueError(f"expected {n_columns} columns, got an array of shape {X.shape}")
        cells = flatten(X)
        # For a few rows, or for small trees on many cells, allowing for missing values costs less
        # than looking for them.
        is_allowed_for = n_rows < 8 or (self._are_small and X.size > _MANY_CELLS)
        has_missing = is_allowed_for or bool(np.isnan(cells[0].min()))
        least = _SMALL_WALKS_PER_THREAD if self._are_small else _WALKS_PER_THREAD
        threads = min(count_threads(jobs), max(1, n_rows * self._walks_per_row // least))
        self._rows_seen += n_rows
        crowns = self._find_crowns(n_rows, has_missing, threads)
        twigs, width = None, self.trees.width
        votes_at_exits = bool(crowns and len(sums) and self._fits_in_crowns)
        if crowns and len(sums) and width == 1 and not votes_at_exits:
            sample = Rows(*cells, 0, min(n_rows, _ROWS_TO_TRY_TWIGS), has_missing)
            twigs = self._find_twigs(crowns, majority, sample, threads)

        def walk_block(first: int) -> None:
            rows = Rows(*cells, first, min(size, n_rows - first), has_missing)
            exits = Exits(crowns.exits, find_exit_codes(crowns, rows)) if crowns else _NO_EXITS
            if votes_at_exits:
                own = sums[first * width : (first + size) * width]
                vote_at_exits(self.trees, exits.nodes, exits.codes, np.empty(EXITS), own)
            elif twigs:
                vote_block(self.trees, twigs, rows, exits.codes, sums)
            else:
                walks = make_walks(self.trees, rows.number, has_missing)
                walk_rows(self.trees, rows, exits, walks, majority, sums, leaves)

        plain_bytes = 8 * count_row_cells(self.trees, has_missing)
        row_bytes = 2 * twigs.grading.n_cells if twigs else plain_bytes
        most = max(1, min(_BYTES_PER_BLOCK // row_bytes, _WALKS_PER_BLOCK // self._n_trees))
        blocks = threads * max(1, -(-n_rows // (most * threads)))
        size = max(1, -(-n_rows // blocks))
        for_each(walk_block, range(0, n_rows, size), threads)

    def _find_crowns(self, n_rows: int, has_missing: bool, threads: int) -> Crowns | None:
        walks = _WALKS_TO_BUILD_CROWNS + _WALKS_PER_QUESTION * self._questions
        if (
            n_rows < _FEWEST_ROWS_FOR_CROWNS
            or self._rows_seen * self._walks_per_row < walks + len(self.trees.nodes) // 2
            or (len(self.trees.levels) > _COLUMNS_PER_TREE * self._n_trees and not self._are_small)
        ):
            return None
        if has_missing not in self._crowns:
            crowns = build_crowns(self.trees, self._leaf_rows, has_missing, threads)
            is_whole = 2 * crowns.sizes.sum() + self._n_trees == len(self.trees.nodes)
            self._fits_in_crowns = is_whole and not self.trees.n_classes
            self._crowns[has_missing] = crowns
        return self._crowns[has_missing]

    def _find_twigs(
        self, crowns: Crowns, majority: bool, sample: Rows, threads: int
    ) -> Twigs | None:
        if self._rows_seen * self._n_trees < _WALKS_TO_BUILD_TWIGS + len(self.trees.nodes):
            return None
        if majority not in self._twigs:
            self._twigs[majority] = build_twigs(self.trees, crowns, majority, sample, threads)
        return self._twigs[majority]
