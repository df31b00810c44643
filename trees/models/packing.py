"""Convert between the plain lists of `flat.py` and the packed nodes of `kernels/nodes.py`."""

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.config.model import Criterion
from trees.kernels.nodes import (
    IS_CUT,
    IS_SET,
    MASK_LEVELS,
    MISSING_LEFT,
    NODE,
    POOLED,
    pack_cuts,
    pack_questions,
    unpack_cuts,
)

from .flat import ForestLists, find_orders, starts_of
from .forest import Forest
from .memory import narrowed
from .nodes import Leaves, find_in_pool, read_sets, read_shares


def pack_forest(
    lists: ForestLists,
    set_levels: Ints,
    n_classes: int,
    criterion: Criterion,
    spacing: Floats,
    has_gaps: Flags,
) -> Forest:
    """The forest that the lists describe. Any from outside must pass `check_lists` first."""
    packed = np.zeros(len(lists.is_leaf), NODE)
    inner, leaves = np.flatnonzero(~lists.is_leaf), np.flatnonzero(lists.is_leaf)
    is_set = (set_levels > 0)[lists.column]
    flags = np.where(is_set, np.uint32(IS_SET), lists.missing_left * np.uint32(MISSING_LEFT))
    packed["child"][inner] = lists.child
    packed["question"][inner] = pack_questions(lists.column, flags)
    packed["value"][inner[~is_set]] = lists.threshold
    orders = find_orders(lists)
    is_cut = orders >= 0
    is_set &= ~is_cut
    is_long = set_levels[lists.column[is_set]] > MASK_LEVELS
    pool = _pack_sets(packed, inner[is_set], lists, lists.missing_left[is_set], is_long)
    pool = _pack_cuts(packed, pool, inner[is_cut], orders[is_cut], lists, set_levels)
    if n_classes:
        shares = lists.class_counts, lists.class_members, lists.class_shares
        pool = _pack_classes(packed, pool, leaves, *shares)
    else:
        packed["value"][leaves] = lists.mean
    weight = lists.weight if lists.weight.dtype.kind == "f" else lists.weight.astype(np.uint32)
    return Forest(
        packed=packed,
        roots=np.append(starts_of(lists.tree_sizes), len(packed)),
        pool=pool,
        leaves=Leaves(lists.rows.astype(np.uint32), weight, lists.variance, lists.unclipped),
        set_levels=set_levels,
        n_classes=n_classes,
        criterion=criterion,
        spacing=spacing,
        has_gaps=has_gaps,
    )


def pack_leaves(packed: Array, pool: Floats, outcomes: Floats, n_classes: int) -> Floats:
    """Give the leaves of `packed` their class shares or means. Returns the pool, extended."""
    leaves = np.flatnonzero(packed["child"] == 0)
    packed["question"][leaves] = 0
    if not n_classes:
        packed["value"][leaves] = outcomes[:, 0]
        return pool
    owners, labels = np.nonzero(outcomes)
    counts = np.bincount(owners, minlength=len(leaves))
    return _pack_classes(packed, pool, leaves, counts, labels, outcomes[owners, labels])


def _pack_classes(
    packed: Array, pool: Floats, leaves: Ints, counts: Ints, labels: Ints, shares: Floats
) -> Floats:
    packed["value"][leaves] = labels[starts_of(counts)]
    mixed = counts > 1
    listed = np.repeat(mixed, counts)
    pairs = np.stack([labels[listed], shares[listed]], axis=1, dtype=np.float64).ravel()
    return _add_to_pool(packed, pool, leaves[mixed], counts[mixed], pairs, width=2)


def _pack_sets(
    packed: Array, nodes: Ints, lists: ForestLists, missing_left: Flags, is_long: Flags
) -> Floats:
    starts = starts_of(lists.set_sizes)
    ranks = np.insert(lists.set_members.astype(np.uint64) + 1, starts[missing_left], 0)
    counts = lists.set_sizes.astype(np.int64) + missing_left
    masks = np.bitwise_or.reduceat(np.uint64(1) << (ranks & MASK_LEVELS), starts_of(counts))
    packed["value"][nodes] = masks.view(np.float64)
    listed = ranks[np.repeat(is_long, counts)].astype(np.float64)
    return _add_to_pool(packed, np.empty(0), nodes[is_long], counts[is_long], listed, width=1)


def _pack_cuts(
    packed: Array, pool: Floats, nodes: Ints, orders: Ints, lists: ForestLists, set_levels: Ints
) -> Floats:
    counts = set_levels[lists.order_columns] + 1
    addresses = len(pool) + starts_of(counts + 1)
    packed["question"][nodes] |= IS_CUT
    packed["value"][nodes] = pack_cuts(addresses[orders], lists.cut, lists.high_left)
    return np.append(pool, np.insert(lists.order_places.astype(float), starts_of(counts), counts))


def _add_to_pool(
    packed: Array, pool: Floats, nodes: Ints, counts: Ints, items: Floats, width: int
) -> Floats:
    """Point each node at its count, which is followed by that many items of `width` numbers."""
    starts = width * starts_of(counts)
    packed["question"][nodes] |= POOLED
    packed["value"][nodes] = len(pool) + starts + np.arange(len(starts))
    return np.concatenate([pool, np.insert(items, starts, counts)])


def unpack_forest(forest: Forest) -> ForestLists:
    """The inverse of `pack_forest`, with whole numbers as narrow as they can be."""
    parts = map(_unpack_trees, forest.in_small_parts())
    return ForestLists(*map(np.concatenate, zip(*parts, strict=True)))


def _unpack_trees(forest: Forest) -> ForestLists:
    nodes = forest.nodes
    inner, leaves = np.flatnonzero(~nodes.is_leaf), np.flatnonzero(nodes.is_leaf)
    is_set, is_cut = nodes.is_set[inner], nodes.is_cut[inner]
    set_sizes, set_members = _unpack_sets(forest.packed.take(inner[is_set & ~is_cut]), forest.pool)
    classed = forest.packed.take(leaves if forest.n_classes else leaves[:0])
    class_counts, class_members, class_shares = _unpack_classes(classed, forest.pool)
    lists = ForestLists(
        tree_sizes=np.diff(forest.roots),
        is_leaf=nodes.is_leaf,
        column=nodes.feature[inner],
        child=nodes.left[inner] - inner,
        missing_left=nodes.missing_left[inner],
        threshold=nodes.threshold[inner[~is_set]],
        set_sizes=set_sizes,
        set_members=set_members,
        rows=forest.leaves.rows,
        weight=forest.leaves.weight,
        mean=np.empty(0) if forest.n_classes else forest.leaf_predictions[leaves],
        variance=forest.leaves.variance,
        class_counts=class_counts,
        class_members=class_members,
        class_shares=class_shares,
        unclipped=forest.leaves.unclipped,
        **_unpack_cuts(forest, inner[is_cut]),
    )
    return ForestLists(*map(narrowed, lists))


def _unpack_sets(questions: Array, pool: Floats) -> tuple[Ints, Ints]:
    owners, ranks = read_sets(questions, pool)
    owners, levels = owners[ranks > 0], ranks[ranks > 0] - 1
    return np.bincount(owners, minlength=len(questions)), levels[owners.argsort(kind="stable")]


def _unpack_cuts(forest: Forest, nodes: Ints) -> dict[str, Array]:
    """Only the orders that these nodes cut: pruning may have left others in the pool."""
    trees, columns = forest.roots.searchsorted(nodes, "right") - 1, forest.nodes.feature[nodes]
    addresses, cuts, high_left = unpack_cuts(forest.packed["value"][nodes])
    _, firsts = np.unique(trees * forest.n_features + columns, return_index=True)
    _, places = find_in_pool(forest.pool, addresses[firsts], width=1)
    return {
        "order_counts": np.bincount(trees[firsts], minlength=forest.n_trees),
        "order_columns": columns[firsts],
        "order_places": forest.pool[places].astype(np.intp),
        "cut": cuts,
        "high_left": high_left,
    }


def _unpack_classes(leaves: Array, pool: Floats) -> tuple[Ints, Ints, Floats]:
    owners, labels, shares = read_shares(leaves, pool)
    order = np.argsort(owners * (labels.max(initial=0) + 1) + labels, kind="stable")
    return np.bincount(owners, minlength=len(leaves)), labels[order], shares[order]


def find_leaves(forest: Forest) -> Flags:
    """Which nodes are leaves, without the memory that a whole node table takes."""
    return np.asarray(forest.packed["child"] == 0)
