"""What one fit promises about others, and agreement with scikit-learn."""

import math
import pickle

import numpy as np
import pytest
from engine_helpers import (
    assert_same_trees,
    fit_forest,
    fit_tree,
    goes_left,
    messy_table,
    training_set,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from trees.config.model import ForestSettings, TreeSettings
from trees.kernels.runtime.arithmetic import log2
from trees.models.forest import Joiner
from trees.models.grow import grow_forest
from trees.models.importances import impurity_importances
from trees.models.pruning import collapse_alphas, cut, prune


@pytest.fixture(params=[0, 2, 5])
def table(request):
    X, y, levels = messy_table(3, 1500, request.param, text=True, gaps=True)
    return {"X": X, "y": y, "levels": levels, "n_classes": request.param}


@pytest.mark.parametrize("depth", [1, 4, 9])
def test_a_cut_forest_is_the_forest_grown_to_that_depth(table, depth):
    deep = fit_forest(**table, n_trees=4)
    shallow = fit_forest(**table, n_trees=4, tree={"max_depth": depth})
    assert_same_trees(cut(deep, depth), shallow)
    expected = shallow.predict(table["X"])
    np.testing.assert_allclose(cut(deep, depth).predict(table["X"]), expected, atol=1e-12)
    ancestors = deep.nodes.ancestors_at(depth)[deep.apply(table["X"])]
    np.testing.assert_allclose(deep.nodes.value[ancestors].mean(axis=0), expected, atol=1e-12)


def test_the_first_trees_are_the_smaller_forest(table):
    assert_same_trees(
        fit_forest(**table, n_trees=9).select(range(4)), fit_forest(**table, n_trees=4)
    )


def test_threads_and_pickling_change_no_bit(table):
    one, three = (fit_forest(**table, n_trees=50, jobs=jobs) for jobs in (1, 3))
    assert_same_trees(one, three)
    copy = pickle.loads(pickle.dumps(three))
    by_column = np.asfortranarray(table["X"])
    assert one.predict(table["X"]).tobytes() == copy.predict(by_column, jobs=3).tobytes()


@pytest.mark.parametrize("rows", [0, 1, 7, 300, 1100])
def test_predictions_match_a_plain_walk(table, rows):
    forest = fit_forest(**table, n_trees=6, tree={"min_samples_leaf": 2})
    X, nodes = table["X"][:rows], forest.nodes
    leaves = np.repeat(forest.roots[:-1, None], rows, axis=1)
    for node in np.flatnonzero(~nodes.is_leaf):
        left = goes_left(nodes, node, X[:, nodes.feature[node]])
        leaves = np.where(
            leaves == node, np.where(left, nodes.left[node], nodes.right[node]), leaves
        )
    np.testing.assert_array_equal(forest.apply(X), leaves)
    np.testing.assert_allclose(forest.predict(X), nodes.value[leaves].mean(axis=0))
    if forest.n_classes:
        winners = nodes.value[leaves].argmax(axis=2)
        np.testing.assert_array_equal(forest.leaf_predictions[leaves], winners)
        votes = np.eye(forest.n_classes)[winners].mean(axis=0)
        np.testing.assert_allclose(forest.predict(X, "majority"), votes)
    wanted, totals = leaves % 2 == 0, np.zeros_like(forest.predict(X))
    forest.add_votes(leaves, totals, where=wanted)
    np.testing.assert_allclose(totals, (nodes.value[leaves] * wanted[..., None]).sum(axis=0))


def test_rows_outside_the_training_set_leave_no_trace(table):
    rows = np.arange(0, 1500, 3)
    part = {**table, "X": table["X"][rows], "y": table["y"][rows]}
    forest = grow_forest(
        training_set(**table, rows=rows[::-1]), TreeSettings(), ForestSettings(n_trees=3), 0
    )
    assert_same_trees(forest, fit_forest(**part, n_trees=3))


def test_drawing_once_per_tree_limits_each_tree_to_its_columns():
    X = np.random.RandomState(0).rand(200, 6)
    for sampling, expected in ("tree", 2), ("split", 6):
        nodes = fit_forest(
            X, X.sum(axis=1), 0, n_trees=20, max_features=2, feature_sampling=sampling
        ).nodes
        used = [set(nodes.feature[nodes.tree == k]) - {-1} for k in range(20)]
        assert {len(columns) for columns in used} == {expected}
        assert set.union(*used) == set(range(6))


def untied_table(n_classes):
    """Random weights, and leaves of several rows, so that no two splits tie."""
    random = np.random.RandomState(1)
    X = random.randn(3000, 6).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + 2 * random.randn(3000)
    return X, np.digitize(y, [-1, 1][: n_classes - 1]) if n_classes else y, random.rand(3000) + 0.5


@pytest.mark.parametrize(
    ("n_classes", "criterion"), [(0, "squared_error"), (2, "gini"), (3, "gini"), (3, "entropy")]
)
@pytest.mark.parametrize(
    "setting",
    [
        {"max_depth": 4},
        {"min_samples_split": 300},
        {"min_impurity_decrease": 0.002},
        {"max_leaf_nodes": 12},
        {"min_weight_fraction_leaf": 0.03},
        {"ccp_alpha": 0.003},
    ],
)
def test_settings_mean_what_they_do_in_scikit_learn(n_classes, criterion, setting):
    X, y, weight = untied_table(n_classes)
    setting = {"criterion": criterion, "min_samples_leaf": 25, **setting}
    ours = fit_tree(X, y, n_classes, weight, **setting)
    theirs = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(**setting).fit(
        X, y, weight
    )
    expected = theirs.predict_proba(X) if n_classes else theirs.predict(X)[:, None]
    np.testing.assert_allclose(ours.predict(X), expected, atol=1e-9)
    np.testing.assert_allclose(
        np.sort(ours.nodes.impurity), np.sort(theirs.tree_.impurity), atol=1e-9
    )
    np.testing.assert_allclose(impurity_importances(ours), theirs.feature_importances_, atol=1e-9)


def test_balanced_classes_match_scikit_learn():
    X, y, _ = untied_table(3)
    setting = {"class_weight": "balanced", "max_depth": 3}
    expected = DecisionTreeClassifier(**setting).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(fit_tree(X, y, 3, **setting).predict(X), expected, atol=1e-9)


def test_the_pruning_path_matches_scikit_learn():
    X, y, _ = untied_table(0)
    tree = fit_tree(X, y, 0, min_samples_leaf=10)
    expected = DecisionTreeRegressor(min_samples_leaf=10).cost_complexity_pruning_path(X, y)
    alphas = np.unique(collapse_alphas(tree))
    np.testing.assert_allclose(alphas, expected.ccp_alphas, atol=1e-12)
    assert prune(tree, alphas[-1]).n_leaves[0] == 1


def test_our_logarithm_is_as_good_as_the_systems():
    numbers = np.r_[
        np.exp(np.random.RandomState(0).uniform(-200, 200, 2000)), 1 + np.arange(99) / 99
    ]
    np.testing.assert_allclose(log2(numbers), [math.log2(x) for x in numbers], rtol=1e-15)
    assert log2(np.array([0.25, 1, 8])).tolist() == [-2, 0, 3]


def test_counts_of_rows_survive_joining_and_pruning_at_every_width():
    def stump(n_rows):
        X = np.arange(n_rows) % 2
        return fit_forest(X, X, n_trees=1, bootstrap=False)

    sizes = [20, 500, 140_000, 400]
    parts, joiner = [stump(size) for size in sizes], Joiner(4)
    for number in 2, 0, 3, 1:
        joiner.add(number, parts[number])
    forest = joiner.finish()
    assert forest.leaves.rows.tolist() == [size // 2 for size in sizes for _ in range(2)]
    assert forest.leaves.weight.tolist() == forest.leaves.rows.tolist()
    assert cut(parts[1], 0).leaves.weight.tolist() == [500]
