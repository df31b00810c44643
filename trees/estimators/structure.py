"""A tree's nodes as scikit-learn numbers and names them."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from trees.arrays import Floats, Ints
from trees.data.schema import Schema
from trees.models.forest import Forest
from trees.models.questions import ask

_UNDEFINED = -2


class Tree:
    """An estimator's `tree_`. Nodes are numbered depth first, left before right.

    Where a question asks for a set of levels, `threshold` is NaN and `left_levels` gives the set.
    """

    def __init__(self, forest: Forest, schema: Schema) -> None:
        self._forest, self._schema = forest, schema
        nodes = forest.nodes
        numbers = number_depth_first(forest)
        self._order = order = np.argsort(numbers)
        is_leaf = nodes.is_leaf[order]
        self.children_left = np.where(is_leaf, -1, numbers[nodes.left[order]])
        self.children_right = np.where(is_leaf, -1, numbers[nodes.right[order]])
        self.feature = np.where(is_leaf, _UNDEFINED, nodes.feature[order])
        self.threshold = np.where(is_leaf, _UNDEFINED, nodes.threshold[order])
        self.missing_go_to_left = nodes.missing_left[order].astype(np.uint8)
        self.impurity = nodes.impurity[order]
        self.n_node_samples = nodes.rows[order]
        self.weighted_n_node_samples = nodes.weight[order]
        self.value = nodes.value[order, np.newaxis]
        self.node_count = self.capacity = len(nodes)
        self.n_leaves, self.max_depth = int(forest.n_leaves[0]), int(nodes.depth.max())
        self.n_features, self.n_outputs = forest.n_features, 1
        self.max_n_classes = max(1, forest.n_classes)
        self.n_classes = np.array([self.max_n_classes])

    def left_levels(self, node: int) -> tuple[str, ...]:
        """The levels that go left. Every other goes right."""
        if not np.isnan(self.threshold[node]):
            return ()
        return ask(self._forest, self._order[node], self._schema).levels


def number_depth_first(forest: Forest) -> Ints:
    """Each node's number in its own tree, counted depth first."""
    nodes = forest.nodes
    sizes, inner = nodes.sum_over_subtree(np.ones(len(nodes))), ~nodes.is_leaf
    steps = np.zeros(len(nodes))
    steps[nodes.left[inner]], steps[nodes.right[inner]] = 1, 1 + sizes[nodes.left[inner]]
    return nodes.sum_over_path(steps)


def reach_leaves(forest: Forest, X: Floats, jobs: int) -> Ints:
    """The leaf that each row reaches in each tree: shape (rows, trees)."""
    # A selection's node table is let go afterwards. The forest's own would stay cached.
    trees = (forest.select(range(index, index + 1)) for index in range(forest.n_trees))
    numbers = np.concatenate([number_depth_first(tree) for tree in trees])
    return numbers[forest.apply(X, jobs)].T


def trace_paths(forest: Forest, X: Floats, jobs: int) -> Any:
    """A sparse matrix with a 1 for each node, of any tree, through which each row passes."""
    forest = forest.select(range(forest.n_trees))
    nodes = forest.nodes
    numbers = number_depth_first(forest) + forest.roots[nodes.tree]
    at = forest.apply(X, jobs).ravel()
    rows = np.tile(np.arange(len(X)), forest.n_trees)
    steps = [(rows, numbers[at])]
    while len(at):
        parents = nodes.parent[at]
        rows, at = rows[parents >= 0], parents[parents >= 0]
        steps.append((rows, numbers[at]))
    places = tuple(map(np.concatenate, zip(*steps, strict=True)))
    return csr_matrix((np.ones(len(places[0]), np.int64), places), shape=(len(X), len(nodes)))
