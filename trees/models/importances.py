"""How much each column lowered impurity."""

import math

import numpy as np

from ..arrays import Floats
from .forest import Forest

# Trees are summarised a few at a time, as their node tables are much larger than they are.
_NODES_AT_ONCE = 50_000


def impurity_importances(forest: Forest) -> Floats:
    """The mean over trees of each column's share of the drop: it sums to 1, or is all 0."""
    total = sum_importances(forest)
    return total / (math.fsum(total) or 1)


def sum_importances(forest: Forest) -> Floats:
    """The sum over trees of each column's share of that tree's drop in impurity."""
    total = np.zeros(forest.n_features)
    step = max(1, _NODES_AT_ONCE * forest.n_trees // len(forest.packed))
    for first in range(0, forest.n_trees, step):
        nodes = forest.select(range(first, min(first + step, forest.n_trees))).nodes
        drops = np.bincount(nodes.tree, nodes.decrease)
        shares = nodes.decrease / np.where(drops > 0, drops, 1)[nodes.tree]
        total += np.bincount(nodes.feature + 1, shares, forest.n_features + 1)[1:]
    return total
