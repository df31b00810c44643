"""Fit a tree or a forest."""

import threading

import numpy as np

from ..arrays import Array
from ..config.model import ForestSettings, TreeSettings
from ..kernels.draws import draw_bootstraps
from ..kernels.state import Rules
from ..threads import count_threads, ordered_map
from .forest import Forest
from .grower import Grower
from .pruning import keep_best_leaves, prune
from .training import TrainingSet, count_features, resolve_criterion

_UNLIMITED = 2**62

# A batch of trees is worth a call from Python at about this many rows in all.
_ROWS_PER_BATCH = 60_000
_ROWS_FOR_THREADS = 10_000


def grow_tree(training: TrainingSet, tree: TreeSettings, jobs: int | None = 1) -> Forest:
    """One tree on all the rows. It tries every column, in order, so it needs no seed."""
    return _grow(training, tree, None, _rules(training, tree), range(1), jobs)


def grow_forest(
    training: TrainingSet,
    tree: TreeSettings,
    forest: ForestSettings,
    seed: int,
    trees: range | None = None,
    jobs: int | None = 1,
) -> Forest:
    """A forest, or just the given trees of it. Tree k is the same in any batch or thread."""
    n_features = training.ranked.X.shape[1]
    columns = count_features(forest.max_features, n_features, training.n_classes)
    rules = _rules(training, tree)._replace(
        seed=int(seed),
        bootstrap=forest.bootstrap,
        shuffle=True,
        tree_columns=columns if forest.feature_sampling == "tree" else n_features,
        node_columns=columns,
    )
    trees = range(forest.n_trees) if trees is None else trees
    return _grow(training, tree, forest, rules, trees, jobs)


def count_in_bag(
    training: TrainingSet, tree: TreeSettings, forest: ForestSettings, seed: int, trees: range
) -> Array:
    """How often each tree's bootstrap drew each row of the table."""
    draws = np.zeros((len(trees), len(training.rows)), np.uint32)
    urn, _ = training.sampling(tree, forest)
    draw_bootstraps(int(seed), trees.start, urn, len(training.rows), draws.reshape(-1))
    counts = np.zeros((len(trees), len(training.targets)), np.uint32)
    counts[:, training.rows] = draws
    return counts


def _rules(training: TrainingSet, tree: TreeSettings) -> Rules:
    n_features = training.ranked.X.shape[1]
    # A tree of k leaves is under k questions deep.
    depth = min(tree.max_depth or _UNLIMITED, (tree.max_leaf_nodes or _UNLIMITED) - 1)
    return Rules(
        entropy=tree.criterion == "entropy",
        max_depth=depth,
        min_leaf=tree.min_samples_leaf,
        min_leaf_share=float(tree.min_weight_fraction_leaf),
        min_split=max(tree.min_samples_split, 2 * tree.min_samples_leaf),
        min_decrease=float(tree.min_impurity_decrease),
        seed=0,
        bootstrap=False,
        shuffle=False,
        tree_columns=n_features,
        node_columns=n_features,
    )


def _grow(
    training: TrainingSet,
    tree: TreeSettings,
    forest: ForestSettings | None,
    rules: Rules,
    trees: range,
    jobs: int | None,
) -> Forest:
    criterion = resolve_criterion(tree.criterion, training.n_classes)
    table = training.as_table(tree, forest)
    growers: dict[int, Grower] = {}

    def grow_batch(batch: range) -> Forest:
        thread = threading.get_ident()
        if thread not in growers:
            growers[thread] = Grower(training.ranked, table, rules, criterion)
        grown = growers[thread].grow(batch)
        if tree.max_leaf_nodes:
            grown = keep_best_leaves(grown, tree.max_leaf_nodes)
        return prune(grown, tree.ccp_alpha)

    rows = len(training.rows)
    threads = min(count_threads(jobs), len(trees)) if rows * len(trees) >= _ROWS_FOR_THREADS else 1
    size = min(max(1, _ROWS_PER_BATCH // rows), -(-len(trees) // threads))
    batches = (trees[first : first + size] for first in range(0, len(trees), size))
    return Forest.concatenate(ordered_map(grow_batch, batches, threads), len(trees))
