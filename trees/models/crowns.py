"""Build a forest's crowns (see `kernels/predict/crown.py`), and send rows through them."""

import numpy as np

from trees.arrays import Array, Ints
from trees.kernels.nodes import Rows, Trees
from trees.kernels.predict.crown import (
    BLOCK,
    EXITS,
    FIRST_CUT_SLOT,
    HALVES,
    ORDER,
    QUESTION,
    TERM,
    Crowns,
    Sets,
    cross_crowns,
)
from trees.kernels.predict.crown_building import (
    DRAFTED,
    LONGEST_SET,
    SIZES,
    Draft,
    choose_crowns,
    list_cuts,
)
from trees.kernels.runtime.lanes import LANES
from trees.threads import share_out

from .memory import empty_lanes

_NODES_PER_THREAD = 50_000  # at least


def build_crowns(trees: Trees, leaf_rows: Ints, has_missing: bool, threads: int) -> Crowns:
    """Choose each tree's busiest splits by `leaf_rows`, and list the cuts that they need."""
    sizes, n_columns = trees.roots[1:] - trees.roots[:-1], len(trees.levels)
    n_trees, starts = len(sizes), np.zeros(len(sizes) + 1, np.int64)
    most = int(np.minimum(sizes >> 1, EXITS - 1).cumsum(out=starts[1:])[-1])
    crowns = Crowns(
        starts=starts,
        sizes=np.empty(n_trees, np.int64),
        questions=np.empty(most, QUESTION),
        partings=np.empty(most, np.uint16),
        exits=np.zeros(n_trees * EXITS, np.uint32),
        cuts=np.empty(most + 2 * n_columns + 2 * int(trees.levels.sum())),
        column_starts=np.zeros(n_columns + 1, np.int64),
        levels=trees.levels,
        terms=np.empty(most * (2 + min(trees.most_levels, LONGEST_SET)), TERM),
        term_starts=np.zeros(n_trees + 1, np.int64),
        orders=np.empty(most, ORDER),
        order_starts=np.zeros(n_trees + 1, np.int64),
        bands=np.empty(len(trees.pool), np.uint16),
    )
    draft, room = Draft(np.zeros(most, DRAFTED), np.zeros(most)), 2 * int(sizes.max()) + SIZES
    leaf_rows = leaf_rows.astype(np.uint32, copy=False)  # one type, and so one compile

    def choose_some(first: int, last: int) -> None:
        choose_crowns(trees, leaf_rows, np.zeros(room, np.int64), crowns, draft, first, last)

    share_out(choose_some, n_trees, min(threads, 1 + len(trees.nodes) // _NODES_PER_THREAD))
    counts = np.empty(max(n_columns, EXITS, trees.most_levels + 2), np.int64)
    list_cuts(trees, draft, draft.thresholds.argsort(), has_missing, counts, crowns)
    return crowns._replace(
        cuts=crowns.cuts[: crowns.column_starts[-1]],
        terms=crowns.terms[: crowns.term_starts[-1]],
        orders=crowns.orders[: crowns.order_starts[-1]],
    )


def find_exit_codes(crowns: Crowns, rows: Rows) -> Array:
    """A byte for each tree and row, which `crowns.exits` turns into a node."""
    n_cuts, n_columns = len(crowns.cuts), len(crowns.levels)
    slots = FIRST_CUT_SLOT + n_columns + min(n_cuts, BLOCK * n_columns)
    sets = Sets(
        values=empty_lanes(BLOCK // LANES, np.float64),
        first_cuts=empty_lanes(BLOCK // LANES, np.int64),
        slot_of_cut=np.empty(n_cuts + FIRST_CUT_SLOT, np.uint32),
        passing=empty_lanes(HALVES * slots, np.int64),
        ranks=np.empty(BLOCK * n_columns if len(crowns.orders) else 0, np.uint32),
        beyond=empty_lanes(HALVES * (EXITS + 1), np.int64),
        bits=empty_lanes(HALVES * 8, np.int64),
    )
    sets.slot_of_cut[n_cuts:] = np.arange(FIRST_CUT_SLOT)
    codes = empty_lanes(len(crowns.sizes) * -(-rows.number // BLOCK) * HALVES * 8, np.int64)
    cross_crowns(crowns, rows, sets, codes)
    return codes.view(np.uint8).reshape(-1)
