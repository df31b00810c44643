"""Random splits: where thresholds fall, and which of them is taken."""

import numpy as np
import pytest
from engine_helpers import (
    assert_same_trees,
    drops,
    fit_forest,
    fit_tree,
    goes_left,
    messy_table,
    suited,
)
from scipy.stats import kstest

RANDOM = {"splitter": "random"}
TASKS = [(2, "gini"), (2, "entropy"), (5, "gini"), (0, "squared_error"), (0, "poisson")]


def stumps(X, y, n_classes, n_trees, criterion=None, **settings):
    tree = RANDOM | {"max_depth": 1, "criterion": criterion, "text_splits": "sets"}
    return fit_forest(X, y, n_classes, tree=tree, n_trees=n_trees, bootstrap=False, **settings)


def test_thresholds_are_uniform_between_the_lowest_and_highest_value():
    forest = stumps([2, 2.1, 2.2, 12, np.nan], [0, 1, 0, 1, 1], 2, 2000)
    assert kstest(forest.nodes.threshold[forest.roots[:-1]], "uniform", (2, 10)).pvalue > 0.01


def test_every_set_of_levels_is_drawn():
    forest = stumps([0, 1, 2, np.nan], [1, 2, 4, 8], 0, 200, levels=[3])
    nodes = forest.nodes
    sums = np.rint(nodes.value[:, 0] * nodes.weight)[nodes.is_leaf]
    assert set(sums) == set(range(1, 15))


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_the_best_of_the_columns_draws_is_taken(n_classes, criterion):
    """A column's threshold does not depend on the others, so each can be had with them blank."""
    X, y, levels = messy_table(3, 300, n_classes, text=True, gaps=True)
    y, gains = suited(y, criterion), []
    for column in range(X.shape[1]):
        alone = np.where(np.arange(X.shape[1]) == column, X, 0)
        forest = stumps(alone, y, n_classes, 20, criterion, levels=levels, max_features="all")
        gains.append(forest.nodes.decrease[forest.roots[:-1]])
    forest = stumps(X, y, n_classes, 20, criterion, levels=levels, max_features="all")
    nodes, roots = forest.nodes, forest.roots[:-1]
    sides = np.array([goes_left(nodes, root, X[:, nodes.feature[root]]) for root in roots])
    found = drops(sides, y, np.ones(len(y)), n_classes, criterion) / len(y)
    np.testing.assert_allclose(found, np.max(gains, axis=0))


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("extras", ["", "gaps", "text gaps"])
def test_a_whole_tree_fits_its_rows(n_classes, extras):
    X, y, levels = messy_table(3, 600, n_classes, "text" in extras, "gaps" in extras)
    X[::7, 6], X[::11, 6] = np.inf, -np.inf
    tree = fit_tree(X, y, n_classes, levels=levels, text_splits="sets", **RANDOM)
    assert (tree.leaf_predictions[tree.apply(X)[0]] == y).all()
    tree = fit_tree(X, y, n_classes, levels=levels, min_samples_leaf=9, **RANDOM)
    reached = np.bincount(tree.apply(X)[0], minlength=len(tree.nodes))[tree.nodes.is_leaf]
    assert reached.tolist() == tree.leaves.rows.tolist() and reached.min() >= 9


def test_threads_and_the_tables_layout_change_nothing():
    X, y, _ = messy_table(0, 2000, 3, gaps=True)
    assert_same_trees(
        fit_forest(X, y, 3, tree=RANDOM, n_trees=6),
        fit_forest(np.asfortranarray(X), y, 3, jobs=2, tree=RANDOM, n_trees=6),
    )


@pytest.mark.parametrize("max_features", [3, "all"])
def test_ties_are_spread_over_the_columns(max_features):
    forest = stumps(np.arange(2).repeat(6), [0, 1], 2, 1200, max_features=max_features)
    assert np.bincount(forest.nodes.feature[forest.roots[:-1]], minlength=6).min() > 160
