"""A forest as plain lists, as a model file holds it, and the checks that those must pass.

The lists do not depend on how kernels pack nodes. For the tree of `kernels/nodes.py` they include:

    tree_sizes   5
    is_leaf      no, no, yes, yes, yes
    column       0, 0
    child        1, 2
    threshold    2.5, 1.5
    rows         2, 1, 1
    mean         50, 10, 20

Lists of lists are stored as *runs*: the sets {0, 2} and {1} have sizes 2, 1 and members 0, 2, 1.
"""

from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.data.schema import Feature, Schema
from trees.kernels.nodes import CUT_LEVELS, MASK_LEVELS

# Room for rounding in the shares of a leaf's classes.
_SHARE_TOLERANCE = 1e-9
_MOST_DAYS = 100_000_000  # from 1970: about as far as a count of microseconds goes
LARGEST_NUMBER = 1e150
_NONE = np.empty(0, np.uint8)


class ForestLists(NamedTuple):
    """Every list is in node order, tree after tree."""

    tree_sizes: Ints
    is_leaf: Flags
    # For each split:
    column: Ints
    child: Ints  # how far on its left child is. The right child is next to it.
    missing_left: Flags
    # For each split that has a threshold:
    threshold: Floats
    # For each split that has a set: how many levels go left, and then which, ascending.
    set_sizes: Ints
    set_members: Ints
    # For each leaf:
    rows: Ints
    weight: Array  # whole numbers, unless the rows were weighted
    # For each leaf of a regression:
    mean: Floats
    variance: Floats
    # For each leaf of a classification: how many classes it has, and then which, ascending.
    class_counts: Ints
    class_members: Ints
    class_shares: Floats
    # For each tree, if any: for how many columns it has an order of levels, and which, ascending.
    order_counts: Ints = _NONE
    order_columns: Ints = _NONE
    # For each order: the place of "missing" and then of each level, from 1. 0 is no place.
    order_places: Ints = _NONE
    # A split on such a column has no set. It sends left the places from 1 to `cut`, or those above.
    cut: Ints = _NONE
    high_left: Flags = _NONE.astype(bool)
    # For each leaf of monotonic trees: its mean, or its second class's share, before clipping.
    unclipped: Floats = _NONE.astype(float)


class Damage(Exception):
    """Lists that are no valid forest. Kernels check no index, so they must never be given these."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Damage(what)


def starts_of(sizes: Ints) -> Ints:
    """Where each of some consecutive runs starts: sizes 2, 3 give 0, 2."""
    return np.asarray(sizes.cumsum(dtype=np.int64) - sizes)


def places_in_runs(sizes: Ints) -> Ints:
    """Each item's place within its run: sizes 2, 3 give 0, 1, 0, 1, 2."""
    return np.arange(sizes.sum(dtype=np.int64)) - np.repeat(starts_of(sizes), sizes)


def find_orders(lists: ForestLists) -> Ints:
    """For each split, the number of the order of levels that it cuts, or -1."""
    if not len(lists.order_columns):
        return np.full(len(lists.column), -1)
    trees = np.arange(len(lists.tree_sizes), dtype=np.int64) << 32
    orders = np.repeat(trees, lists.order_counts) + lists.order_columns
    splits = np.repeat(trees, lists.tree_sizes // 2) + lists.column
    found = np.searchsorted(orders[:-1], splits)
    return np.where(orders[found] == splits, found, -1)


def check_lists(lists: ForestLists, schema: Schema, uses_sets: Flags, n_classes: int) -> None:
    """Raise `Damage` unless the lists are whole trees over the schema's columns.

    The caller must already have made sure that no whole number is negative.
    """
    _check_shape(lists)
    _check_questions(lists, schema, uses_sets)
    _check_leaves(lists, n_classes)


def _check_shape(lists: ForestLists) -> None:
    sizes, n_nodes = lists.tree_sizes, len(lists.is_leaf)
    require(len(sizes) and sizes.all() and sizes.sum() == n_nodes, "the sizes of the trees")
    inner = np.flatnonzero(~lists.is_leaf)
    questions = sizes // 2
    require(len(lists.child) == len(inner) == questions.sum(), "the number of questions")
    require(2 * len(inner) + len(sizes) == n_nodes and lists.child.all(), "the branches")
    # Every node but a root is the child of exactly one earlier node of its own tree.
    left, roots = inner + lists.child, starts_of(sizes)
    require((inner >= np.repeat(roots, questions)).all(), "the branches")
    require((left + 1 < np.repeat(roots + sizes, questions)).all(), "the branches")
    reached = np.zeros(n_nodes, bool)
    reached[roots] = reached[left] = reached[left + 1] = True
    require(reached.all(), "the branches")


def _check_questions(lists: ForestLists, schema: Schema, uses_sets: Flags) -> None:
    column, threshold, level_counts = lists.column, lists.threshold, np.array(schema.level_counts)
    require(len(column) == len(lists.missing_left) == len(lists.child), "the questions")
    require(len(uses_sets) == len(level_counts) > column.max(initial=0), "the columns")
    require(level_counts[uses_sets].all(), "the columns")
    is_set = uses_sets[column]
    lowest, limit = np.array([_find_range(feature) for feature in schema.features]).T
    asked = column[~is_set]
    require(len(threshold) == len(asked), "the thresholds")
    in_range = (lowest[asked] <= threshold) & (threshold < limit[asked])
    require((in_range | (threshold == np.inf)).all(), "the thresholds")
    is_set &= ~_check_orders(lists, level_counts * uses_sets)
    _check_runs(lists.set_sizes, lists.set_members, level_counts[column[is_set]], "the sets")
    require(((lists.set_sizes > 0) | lists.missing_left[is_set]).all(), "the sets")


def _check_orders(lists: ForestLists, set_levels: Ints) -> Flags:
    """Returns which splits are cuts."""
    what, counts = "the orders of levels", lists.order_counts
    limits = np.full(len(lists.tree_sizes) if len(counts) else 0, len(set_levels))
    _check_runs(counts, lists.order_columns, limits, what)
    levels = set_levels[lists.order_columns]
    require(((levels > MASK_LEVELS) & (levels <= CUT_LEVELS)).all(), what)
    require(len(lists.order_places) == (levels + 1).sum(), what)
    require((lists.order_places <= np.repeat(levels + 1, levels + 1)).all(), what)
    orders = find_orders(lists)
    is_cut: Flags = orders >= 0
    require(len(lists.cut) == len(lists.high_left) == is_cut.sum(), what)
    require(((lists.cut > 0) & (lists.cut <= levels[orders[is_cut]])).all(), what)
    return is_cut


def _find_range(feature: Feature) -> tuple[float, float]:
    if feature.kind == "category":
        return 0, len(feature.levels)
    return (-_MOST_DAYS, _MOST_DAYS) if feature.kind == "date" else (-np.inf, np.inf)


def _check_leaves(lists: ForestLists, n_classes: int) -> None:
    n_leaves, weight = len(lists.is_leaf) - len(lists.child), lists.weight
    require(len(lists.rows) == len(weight) == n_leaves, "the number of leaves")
    require(lists.rows.all(), "the leaves' rows")
    require(weight.min() > 0 and float(weight.max()) <= LARGEST_NUMBER, "the leaves' weights")

    mean, variance = lists.mean, lists.variance
    require(len(mean) == len(variance) == (0 if n_classes else n_leaves), "the leaves' means")
    require((np.abs(mean) <= LARGEST_NUMBER).all(), "the leaves' means")
    require(((variance >= 0) & (variance < np.inf)).all(), "the leaves' variances")

    lowest, highest = (0, 1 + _SHARE_TOLERANCE) if n_classes else (-LARGEST_NUMBER, LARGEST_NUMBER)
    require(((lowest <= lists.unclipped) & (lists.unclipped <= highest)).all(), "the leaves' means")

    counts, shares = lists.class_counts, lists.class_shares
    limits = np.full(n_leaves if n_classes else 0, n_classes)
    _check_runs(counts, lists.class_members, limits, "the leaves' classes")
    require(counts.all() and len(shares) == len(lists.class_members), "the leaves' classes")
    require(((shares >= 0) & (shares <= 1 + _SHARE_TOLERANCE)).all(), "the leaves' shares")
    totals = np.add.reduceat(shares, starts_of(counts))
    require((np.abs(totals - 1) <= _SHARE_TOLERANCE).all(), "the leaves' shares")


def _check_runs(sizes: Ints, members: Ints, limits: Ints, what: str) -> None:
    """Require one run for each limit, with members that rise and stay below that limit."""
    require(len(sizes) == len(limits) and sizes.sum() == len(members), what)
    require((members < np.repeat(limits, sizes)).all(), what)
    require(rises_within_runs(members, sizes), what)


def rises_within_runs(members: Ints, sizes: Ints) -> bool:
    rises = np.ones(len(members) + 1, bool)
    rises[1:-1] = members[1:] > members[:-1]
    rises[starts_of(sizes)] = True
    return bool(rises.all())
