"""Smaller trees from grown ones: by depth, by cost and complexity, or by a budget of leaves.

A monotonic tree's new leaves are clipped, as those of a grown one are.
"""

import heapq
from dataclasses import replace

import numpy as np

from trees.arrays import Flags, Floats
from trees.errors import TreesError
from trees.kernels.analyze.weakest_links import find_alphas

from .forest import Forest
from .nodes import Leaves
from .packing import pack_leaves


def cut(forest: Forest, depth: int | None) -> Forest:
    """The forest that `max_depth=depth` would have grown."""
    return forest if depth is None else _collapse(forest, forest.nodes.questions_above >= depth)


def collapse_alphas(forest: Forest) -> Floats:
    """Per node, the alpha from which it is no longer split: 0 at leaves, at most its parent's."""
    if forest.algorithm != "cart":
        cause = f"Cost-complexity pruning is for cart, and tree.algorithm is {forest.algorithm}."
        raise TreesError(cause, "Use cart, or sweep C4.5's own: --vary tree.confidence=0.05,0.25.")
    nodes = forest.nodes
    alphas, heaps = np.zeros(len(nodes)), np.full(3 * len(nodes) + 1, -1)
    find_alphas(nodes.left, nodes.decrease.copy(), np.ones(len(nodes)), heaps, alphas)
    return alphas


def prune(forest: Forest, alpha: float) -> Forest:
    """Minimal cost-complexity pruning. As in scikit-learn, an alpha of 0 prunes nothing."""
    return _collapse(forest, collapse_alphas(forest) <= alpha) if alpha > 0 else forest


def keep_best_leaves(forest: Forest, max_leaves: int) -> Forest:
    """The trees that come from always splitting the leaf that gains most, up to `max_leaves`."""
    nodes = forest.nodes
    closed = np.ones(len(nodes), bool)
    for root in forest.roots[:-1]:
        frontier = [(0.0, root)] if nodes.left[root] >= 0 else []
        for _ in range(max_leaves - 1):
            if not frontier:
                break
            node = heapq.heappop(frontier)[1]
            closed[node] = False
            for child in nodes.left[node], nodes.right[node]:
                if nodes.left[child] >= 0:
                    heapq.heappush(frontier, (-nodes.decrease[child], child))
    return _collapse(forest, closed)


def _collapse(forest: Forest, closed: Flags) -> Forest:
    """Make leaves of the `closed` nodes. Whatever is below a closed node must be closed too."""
    nodes = forest.nodes
    is_kept = (nodes.parent < 0) | ~closed[nodes.parent]
    kept, numbers = np.flatnonzero(is_kept), np.concatenate([[0], is_kept.cumsum()])
    packed, is_leaf = forest.packed[kept], (closed | nodes.is_leaf)[kept]
    packed["child"] = np.where(is_leaf, 0, numbers[nodes.left[kept]] - numbers[kept])
    ends = kept[is_leaf]
    pool = pack_leaves(packed, forest.pool, nodes.mean[ends], forest.n_classes)
    leaves = Leaves(
        rows=nodes.rows[ends].astype(np.uint32),
        weight=nodes.weight[ends].astype(np.promote_types(forest.leaves.weight.dtype, np.uint32)),
        variance=np.empty(0) if forest.n_classes else nodes.impurity[ends],
    )
    roots = numbers[forest.roots]
    smaller = replace(forest, packed=packed, roots=roots, pool=pool, leaves=leaves, directions=())
    return clip(smaller, forest.directions)


def clip(forest: Forest, directions: tuple[int, ...]) -> Forest:
    """Make monotonic the trees that were grown under these directions. Leaves keep their means."""
    if not any(directions):
        return forest
    ends, packed = np.flatnonzero(forest.nodes.is_leaf), forest.packed.copy()
    leaves = forest.leaves._replace(unclipped=forest.nodes.mean[ends, -1])
    forest = replace(forest, leaves=leaves, directions=directions)
    pool = pack_leaves(packed, forest.pool, forest.nodes.value[ends], forest.n_classes)
    return replace(forest, packed=packed, pool=pool)
