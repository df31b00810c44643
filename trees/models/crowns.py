"""Build a forest's crowns (see `kernels/predict/crown.py`), and send rows through them."""

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.kernels.nodes import IS_SET, MISSING_LEFT, Rows, Trees, question_columns
from trees.kernels.predict.crown import (
    BLOCK,
    EXITS,
    HALVES,
    QUESTION,
    SIZES,
    TERM,
    Crowns,
    Sets,
    choose_crowns,
    cross_crowns,
)
from trees.kernels.runtime.lanes import LANES
from trees.threads import share_out

from .memory import empty_lanes
from .nodes import read_sets
from .ranks import as_ordered_integers

_BYTES = f"V{QUESTION.itemsize}"  # NumPy would copy records field by field
_ENDS = np.array([np.inf, np.nan])  # a column's last cuts: one for any number, one for missing


def build_crowns(trees: Trees, leaf_rows: Ints, has_missing: bool, threads: int) -> Crowns:
    """Choose each tree's busiest splits by `leaf_rows`, and list the cuts that they need."""
    n_trees = len(trees.roots) - 1
    crowns = Crowns(
        questions=np.full(n_trees * EXITS * QUESTION.itemsize, 255, np.uint8).view(QUESTION),
        sizes=np.empty(n_trees, np.int64),
        partings=np.empty(n_trees * EXITS, np.uint16),
        exits=np.zeros(n_trees * EXITS, np.uint32),
        cuts=np.empty(0),
        column_starts=np.empty(0, np.int64),
        levels=trees.levels,
        terms=np.empty(0, TERM),
        term_starts=np.empty(0, np.int64),
    )
    chosen = np.empty(n_trees * EXITS, np.int64)

    def choose_some(first: int, last: int) -> None:
        room = np.zeros(np.diff(trees.roots).max() + SIZES, np.int64)
        choose_crowns(trees, leaf_rows, room, crowns, chosen, first, last)

    share_out(choose_some, n_trees, threads)
    asked = np.flatnonzero(np.arange(EXITS) < crowns.sizes[:, None])
    nodes = trees.nodes.take(chosen[asked])
    cuts, column_starts, owners, term_cuts = _list_terms(trees, nodes, has_missing)
    # A question of one term names its cut. One of several names its union, numbered after the cuts.
    is_union = np.bincount(owners)[owners] > 1
    questions = asked[owners]
    crowns.questions["cut"][questions] = np.where(
        is_union, len(cuts) + questions % EXITS, term_cuts
    )
    questions = questions[is_union]
    terms = np.zeros(len(questions), TERM)
    terms["cut"], terms["question"] = term_cuts[is_union], questions % EXITS
    terms["continues"][1:] = questions[1:] == questions[:-1]
    term_starts = np.searchsorted(questions, np.arange(n_trees + 1) * EXITS)
    in_use = crowns.questions.reshape(n_trees, EXITS)[:, : crowns.sizes.max()]
    by_depth = np.argsort(in_use["depth"], kind="stable") + EXITS * np.arange(n_trees)[:, None]
    np.copyto(in_use.view(_BYTES), crowns.questions.view(_BYTES).take(by_depth))
    return crowns._replace(
        cuts=cuts,
        column_starts=column_starts,
        terms=terms,
        term_starts=term_starts,
    )


def _list_terms(trees: Trees, nodes: Array, has_missing: bool) -> tuple[Floats, Ints, Ints, Ints]:
    """Express the splits of `nodes` as unions of cuts.

    Returns the cuts, where each column's cuts start, and for each term its node (ascending) and its
    cut.
    """
    flags = nodes["question"]
    columns = question_columns(flags)
    thresholds, sets = np.flatnonzero(flags & IS_SET == 0), np.flatnonzero(flags & IS_SET)

    # Level k gets two cuts, k − 0.125 and k. A level unseen in training is coded 0.25 below a known
    # one, so it stops at the first cut, which no set uses.
    used = np.flatnonzero(np.bincount(columns))
    extra = [
        np.append(np.arange(count)[:, None] - [0.125, 0], _ENDS) if count else _ENDS
        for count in trees.levels[used]
    ]
    cuts, starts, places = _number_cuts(
        np.concatenate([columns[thresholds], np.repeat(used, list(map(len, extra)))]),
        np.concatenate([nodes["value"][thresholds], *extra]),
        len(trees.levels),
    )
    members, ranks = read_sets(nodes.take(sets), trees.pool)
    members, missing_left = sets[members], np.flatnonzero(flags & MISSING_LEFT * has_missing)
    level_cuts = (
        np.where(ranks, starts[columns[members]] + 2 * ranks, starts[columns[members] + 1]) - 1
    )
    owners = np.concatenate([thresholds, members, missing_left])
    term_cuts = np.concatenate(
        [places[: len(thresholds)], level_cuts, starts[columns[missing_left] + 1] - 1]
    )
    order = np.argsort(owners, kind="stable")
    return cuts, starts, owners[order], term_cuts[order]


def _number_cuts(columns: Ints, values: Floats, n_columns: int) -> tuple[Floats, Ints, Ints]:
    """Each column's distinct cuts, NaN last; where the columns start; and each value's place."""
    keys = as_ordered_integers(values)
    order = np.argsort(keys)
    order = order[np.argsort(columns.astype(np.min_scalar_type(n_columns))[order], kind="stable")]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(columns[order]) != 0) | (np.diff(keys[order]) != 0)
    places = np.empty(len(order), np.int64)
    places[order] = is_new.cumsum() - 1
    kept = order[is_new]
    return values[kept], np.searchsorted(columns[kept], np.arange(n_columns + 1)), places


def list_exit_values(trees: Trees, crowns: Crowns) -> Floats | None:
    """The leaf's value at each exit, if these are regression trees and every exit is a leaf."""
    if trees.n_classes or (2 * crowns.sizes + 1 < np.diff(trees.roots)).any():
        return None
    values, codes = np.empty((len(crowns.sizes), EXITS)), 1 << int(crowns.sizes.max()).bit_length()
    values[:, :codes] = trees.nodes["value"].take(crowns.exits.reshape(-1, EXITS)[:, :codes] >> 1)
    return values.reshape(-1)


def find_exit_codes(crowns: Crowns, rows: Rows) -> Array:
    """A byte for each tree and row, which `crowns.exits` turns into a node."""
    n_cuts, n_columns = len(crowns.cuts), len(crowns.levels)
    slots = EXITS + 1 + n_columns + min(n_cuts, BLOCK * n_columns)
    sets = Sets(
        values=empty_lanes(BLOCK // LANES, np.float64),
        first_cuts=empty_lanes(BLOCK // LANES, np.int64),
        slot_of_cut=np.empty(n_cuts + EXITS, np.uint32),
        passing=empty_lanes(HALVES * slots, np.int64),
        beyond=empty_lanes(HALVES * (EXITS + 1), np.int64),
        bits=empty_lanes(HALVES * 8, np.int64),
    )
    sets.slot_of_cut[n_cuts:] = np.arange(EXITS)
    codes = empty_lanes(len(crowns.sizes) * -(-rows.number // BLOCK) * HALVES * 8, np.int64)
    cross_crowns(crowns, rows, sets, codes)
    return codes.view(np.uint8).reshape(-1)
