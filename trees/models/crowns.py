"""Prepare a forest's crowns for `kernels.crown`, and send blocks of rows through them."""

import numpy as np

from ..arrays import Array, Floats, Ints
from ..kernels.crown import BLOCK, EXITS, QUESTION, SIZES, Crowns, Sets, choose_crowns, cross_crowns
from ..kernels.layout import COLUMN_SHIFT, IS_SET, MISSING_LEFT, Rows, Trees
from .memory import empty_lanes


def build_crowns(trees: Trees, leaf_rows: Ints, has_missing: bool) -> Crowns:
    n_trees = len(trees.roots) - 1
    questions, sizes = np.zeros(n_trees * EXITS, QUESTION), np.empty(n_trees, np.int64)
    exits = np.zeros(n_trees * EXITS, np.uint32)
    room = np.zeros(np.diff(trees.roots).max() + SIZES, np.int64)
    choose_crowns(trees, leaf_rows, room, questions, sizes, exits)

    asked = np.flatnonzero(np.arange(EXITS) < sizes[:, None])
    nodes = trees.nodes.take(questions["node"][asked])
    owners, values = _list_terms(nodes, has_missing)
    columns = (nodes["question"][owners] >> COLUMN_SHIFT) - 1
    cuts, column_starts, term_cuts = _number_cuts(columns, values, len(trees.levels))
    terms = asked[owners]
    term_starts = np.searchsorted(terms, np.arange(n_trees + 1) * EXITS)
    return Crowns(
        questions, sizes, exits, cuts, column_starts, term_cuts, terms.astype(np.uint8), term_starts
    )


def _list_terms(nodes: Array, has_missing: bool) -> tuple[Ints, Floats]:
    """Each question as an exclusive or of `x <= cut`, where every row passes the cut NaN.

    Returns the terms' questions, in order, and their cuts.
    """
    is_set = nodes["question"] & IS_SET > 0
    thresholds, sets = np.flatnonzero(~is_set), np.flatnonzero(is_set)
    masks = nodes["value"][sets].view(np.uint8)
    owner, rank = np.divmod(np.flatnonzero(np.unpackbits(masks, bitorder="little").view(bool)), 64)
    with_level, level = sets[owner[rank > 0]], rank[rank > 0] - 1.0
    missing_left = np.r_[np.flatnonzero(nodes["question"] & MISSING_LEFT), sets[owner[rank == 0]]]
    if not has_missing:
        missing_left = missing_left[:0]
    owners = np.concatenate([thresholds, with_level, with_level, missing_left, missing_left])
    cuts = np.concatenate(
        [
            nodes["value"][thresholds],
            level,
            level - 0.125,  # a new level lies 0.25 below the next
            np.full(len(missing_left), np.inf),
            np.full(len(missing_left), np.nan),
        ]
    )
    order = np.argsort(owners, kind="stable")
    return owners[order], cuts[order]


def _number_cuts(columns: Ints, values: Floats, n_columns: int) -> tuple[Floats, Ints, Ints]:
    """Each column's distinct cuts, NaN last; where the columns start; and each value's place."""
    used = np.flatnonzero(np.bincount(columns))
    columns, values = np.r_[columns, used], np.r_[values, np.full(len(used), np.nan)]
    bits = values.view(np.int64)
    order = np.argsort(bits ^ (bits >> 63 & 2**63 - 1))
    order = order[np.argsort(columns[order].astype(np.min_scalar_type(n_columns)), kind="stable")]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(columns[order]) != 0) | (np.diff(bits[order]) != 0)
    places = np.empty(len(order), np.uint32)
    places[order] = is_new.cumsum() - 1
    kept = order[is_new]
    return values[kept], np.searchsorted(columns[kept], np.arange(n_columns + 1)), places


def find_exit_codes(crowns: Crowns, rows: Rows) -> Array:
    """A byte for each tree and row, which `crowns.exits` turns into a node."""
    sets = Sets(
        values=np.empty(BLOCK),
        first_cuts=np.empty(BLOCK, np.uint32),
        slot_of_cut=np.empty(len(crowns.cuts), np.uint32),
        passing=empty_lanes(
            min(len(crowns.cuts), BLOCK * len(crowns.column_starts)) + len(crowns.column_starts),
            np.int64,
        ),
        lefts=empty_lanes(EXITS, np.int64),
        beyond=empty_lanes(EXITS + 1, np.int64),
        bits=empty_lanes(8, np.int64),
    )
    sets.lefts[:] = 0
    codes = empty_lanes(len(crowns.sizes) * -(-rows.number // BLOCK) * 8, np.int64)
    cross_crowns(crowns, rows, sets, codes)
    return codes.view(np.uint8).reshape(-1)
