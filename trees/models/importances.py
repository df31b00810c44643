"""How much each column matters: by its drop in impurity, or by what shuffling it does to votes."""

import math

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.model import Voting
from trees.kernels.nodes import Rows
from trees.kernels.predict.shuffle import vote_shuffled

from .forest import Forest
from .memory import count_row_cells
from .ranks import flatten


def impurity_importances(forest: Forest) -> Floats:
    """The mean over trees of each column's share of the drop: it sums to 1, or is all 0."""
    return as_shares(sum_importances(forest))


def gain_importances(booster: Forest) -> Floats:
    """Each column's share of the loss that a booster's splits saved. Late trees save little."""
    total = np.zeros(booster.n_features)
    for some_trees in booster.in_small_parts():
        nodes = some_trees.nodes
        gains = nodes.decrease * nodes.weight[some_trees.roots[nodes.tree]]
        total += np.bincount(nodes.feature + 1, gains, booster.n_features + 1)[1:]
    return as_shares(total)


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


def shuffled_vote_changes(
    forest: Forest, X: Floats, donors: Ints, leaves: Ints, voting: Voting
) -> Floats:
    """How the sum of votes changes when, in one column, row i takes the value of row `donors[i]`.

    The result has shape (columns, rows, outputs). `leaves` is `forest.apply(X)`.
    """
    n_rows, n_columns = X.shape
    gained, lost = sums = np.zeros((2, n_columns, n_rows, forest.n_sums))
    vote_shuffled(
        forest.walker.trees,
        Rows(*flatten(X), 0, n_rows, has_missing=True),
        np.empty(n_rows * count_row_cells(forest.walker.trees, has_missing=True)),
        donors.astype(np.int64),
        leaves.flatten(),
        np.full(n_columns, -1),
        voting == "majority",
        sums.reshape(-1),
    )
    changes: Floats = gained - lost
    return changes
