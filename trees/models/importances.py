"""How much each column lowered impurity."""

import math

import numpy as np

from ..arrays import Floats
from .forest import Forest


def impurity_importances(forest: Forest) -> Floats:
    """The mean over trees of each column's share of the drop: it sums to 1, or is all 0."""
    return as_shares(sum_importances(forest))


def as_shares(sums: Floats) -> Floats:
    return sums / (math.fsum(sums) or 1)


def sum_importances(forest: Forest) -> Floats:
    """The sum over trees of each column's share of that tree's drop in impurity."""
    total = np.zeros(forest.n_features)
    for some_trees in forest.in_small_parts():
        nodes = some_trees.nodes
        drops = np.bincount(nodes.tree, nodes.decrease)
        shares = nodes.decrease / np.where(drops > 0, drops, 1)[nodes.tree]
        total += np.bincount(nodes.feature + 1, shares, forest.n_features + 1)[1:]
    return total
