"""Monotonic constraints: the best split that they allow, and no prediction the wrong way."""

from dataclasses import replace

import numpy as np
import pytest
from engine_helpers import (
    assert_every_split_is_best,
    assert_same_trees,
    fit_forest,
    fit_tree,
    messy_table,
    suited,
    training_set,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from trees.config.model import ForestSettings, TreeSettings
from trees.errors import TreesError
from trees.models.grow import grow_forest
from trees.models.pruning import collapse_alphas, cut, prune

TASKS = [(2, "gini"), (2, "entropy"), (0, "squared_error"), (0, "poisson")]
DIRECTIONS = {0: -1, 1: 1, 3: 1, 7: -1}
MONOTONIC = {f"x{column}": direction for column, direction in DIRECTIONS.items()}


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("seed", range(4))
def test_every_split_is_the_best_that_is_allowed(n_classes, criterion, seed):
    X, y, levels = messy_table(seed, 500, n_classes, text=seed == 3, gaps=seed > 0)
    y, min_leaf = suited(y, criterion), 5 if seed == 2 else 1
    weight = np.random.RandomState(0).random_sample(len(y)) + 0.1 if seed % 2 else None
    rules = {"criterion": criterion, "min_samples_leaf": min_leaf, "text_splits": "sets"}
    tree = fit_tree(X, y, n_classes, weight, levels, monotonic=MONOTONIC, **rules)
    weight = np.ones(len(y)) if weight is None else weight
    directions = [DIRECTIONS.get(column, 0) for column in range(X.shape[1])]
    assert tree.n_leaves[0] > 10
    assert_every_split_is_best(tree, X, y, weight, levels, min_leaf, directions=directions)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    seed=st.integers(0, 10**6),
    task=st.sampled_from(TASKS),
    rows=st.integers(20, 400),
    weight_spread=st.sampled_from([0, 1, 12]),
    splitter=st.sampled_from(["best", "random"]),
    max_leaf_nodes=st.none() | st.integers(2, 12),
    depth=st.integers(1, 6),
)
def test_predictions_never_go_the_wrong_way(
    seed, task, rows, weight_spread, splitter, max_leaf_nodes, depth
):
    (n_classes, criterion), random = task, np.random.RandomState(seed)
    X, y, levels = messy_table(seed, rows, n_classes, text=True, gaps=seed % 4 > 0)
    weight = np.exp(random.randn(rows) * weight_spread) if weight_spread else None
    training = training_set(X, suited(y, criterion), n_classes, weight, levels)
    tree = TreeSettings(
        criterion=criterion, splitter=splitter, max_leaf_nodes=max_leaf_nodes, monotonic=MONOTONIC
    )
    drawing = ForestSettings(n_trees=1 + seed % 3, max_features=4, row_sampling="even")
    forest = grow_forest(training, tree, drawing, seed)
    alpha = np.quantile(collapse_alphas(forest), 0.8)
    for column, direction in DIRECTIONS.items():
        cuts = forest.nodes.threshold[forest.nodes.feature == column]
        values = np.unique([-np.inf, *cuts, np.inf])
        grid = X[:20].repeat(len(values), axis=0)
        grid[:, column] = np.tile(values, 20)
        for model in forest, cut(forest, depth), prune(forest, alpha):
            predicted = model.predict(grid)[:, -1].reshape(20, -1)
            assert (direction * np.diff(predicted) >= 0).all()


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_a_cut_tree_is_the_tree_grown_to_that_depth(n_classes, criterion, splitter):
    X, y, _ = messy_table(1, 400, n_classes, gaps=True)
    rules = {"criterion": criterion, "splitter": splitter, "monotonic": MONOTONIC}
    deep, shallow = (
        fit_tree(X, suited(y, criterion), n_classes, max_depth=depth, **rules)
        for depth in (None, 3)
    )
    assert_same_trees(cut(deep, 3), shallow)


def test_a_forest_scores_as_scikit_learns_does():
    X, y = make_friedman1(3000, 6, noise=1, random_state=0)
    ours = fit_forest(X[:2000], y[:2000], 0, tree={"monotonic": {"x3": 1, "x4": 1}}, n_trees=20)
    theirs = RandomForestRegressor(20, monotonic_cst=[0, 0, 0, 1, 1, 0], random_state=0)
    expected = theirs.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])
    assert r2_score(y[2000:], ours.predict(X[2000:])) > expected - 0.015


@pytest.mark.parametrize("direction", [-1, 1])
def test_missing_values_may_lie_on_either_side_of_all_others(direction):
    X = np.array([[1], [2], [np.nan], [np.nan]])
    tree = fit_tree(X, [0, 0, 5, 5], 0, monotonic={"x0": direction})
    assert tree.nodes.threshold[0] == np.inf
    assert tree.predict(X)[:, 0].tolist() == [0, 0, 5, 5]


def test_a_direction_is_about_the_positive_class():
    training, tree = training_set(np.eye(2), [0, 1], 2), TreeSettings(monotonic={"x1": 1})
    assert training.directions(tree).tolist() == [0, 1]
    training.schema = replace(training.schema, positive="0")
    assert training.directions(tree).tolist() == [0, -1]


@pytest.mark.parametrize(
    ("n_classes", "column", "message"),
    [(0, "x9", "no feature 'x9'"), (0, "x1", "it is text"), (3, "x0", "two classes, not 3")],
)
def test_a_constraint_that_does_not_fit_is_refused(n_classes, column, message):
    with pytest.raises(TreesError, match=message):
        fit_tree(np.eye(3), [0, 1, 2], n_classes, levels=[0, 2, 0], monotonic={column: 1})
