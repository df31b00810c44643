"""In a forest, each tree puts a text column's levels in order once, and splits it as a number."""

import numpy as np
import polars as pl
import pytest
from engine_helpers import assert_same_trees, fit_forest, goes_left, messy_table, training_set

from trees.config.model import ForestSettings, TreeSettings
from trees.data.schema import Feature, Schema
from trees.estimators.tree import DecisionTreeRegressor
from trees.models.flat import Damage, check_lists
from trees.models.grow import count_in_bag, grow_forest
from trees.models.packing import unpack_forest
from trees.models.pruning import cut


def long_column(count, effect, rows=3000):
    """Two columns of numbers and one of `count` levels, which add `effect` times their own draw."""
    random = np.random.RandomState(0)
    X, codes = random.randn(rows, 3), random.randint(0, count, rows)
    X[:, 2] = codes
    return X, X[:, 0] + X[:, 1] + effect * random.randn(count)[codes] + random.randn(rows)


def assert_same_lists(first, second):
    for own, other in zip(unpack_forest(first), unpack_forest(second), strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_a_tree_is_the_one_grown_on_its_places_as_numbers(n_classes):
    X, y, levels = messy_table(0, 600, n_classes, text=True, gaps=True)
    X, levels = X[:, [1, 3, -1]], [0, 0, levels[-1]]
    tree = fit_forest(X, y, n_classes, levels=levels, n_trees=1)
    numbered = X.copy()
    numbered[:, 2] = unpack_forest(tree).order_places[np.nan_to_num(X[:, 2] + 1).astype(int)]
    expected = fit_forest(numbered, y, n_classes, n_trees=1)
    assert tree.nodes.is_cut.sum() > 10
    np.testing.assert_array_equal(tree.predict(X), expected.predict(numbered))


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_the_listed_levels_are_those_that_the_walk_sends_left(splitter):
    X, y, levels = messy_table(1, 400, 0, text=True, gaps=True)
    drawing = {"n_trees": 1, "bootstrap": False}
    tree = fit_forest(X, y, 0, levels=levels, tree={"splitter": splitter}, **drawing)
    nodes, reached = tree.nodes, np.zeros(len(X), int)
    for node in np.flatnonzero(~nodes.is_leaf):
        rows = np.flatnonzero(reached == node)
        assert len(rows) == nodes.rows[node]
        reached[rows] = nodes.right[node] - goes_left(nodes, node, X[rows, nodes.feature[node]])
    assert nodes.is_cut.any() and (tree.apply(X)[0] == reached).all()


@pytest.mark.parametrize("count", [20, 200])
def test_what_training_never_saw_follows_the_heavier_child(count):
    X, y = long_column(count, effect=1)
    stumps = fit_forest(X[:, 2], y, 0, levels=[count + 1], tree={"max_depth": 1}, n_trees=20)
    reached = stumps.apply(np.array([[count], [2.75], [np.nan]]))
    assert (2 * stumps.nodes.weight[reached] >= len(y)).all()


def test_a_single_tree_has_no_order_even_if_it_draws_its_columns():
    X, y = long_column(100, effect=1)
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2].astype(str)})
    nodes = DecisionTreeRegressor(max_features=2, random_state=0).fit(frame, y).model_.forest.nodes
    assert nodes.is_set.any() and not nodes.is_cut.any()


def test_rows_out_of_bag_have_no_say():
    (X, y), drawing = long_column(200, effect=1), ForestSettings(n_trees=1)
    training = training_set(X, y, 0, levels=[0, 0, 200])
    in_bag = count_in_bag(training, TreeSettings(), drawing, 0, range(1))[0] > 0
    spoilt = training_set(X, np.where(in_bag, y, -50 * y), 0, levels=[0, 0, 200])
    assert_same_lists(*(grow_forest(it, TreeSettings(), drawing, 0) for it in (training, spoilt)))


def test_levels_that_only_other_rows_have_change_nothing():
    X, y = long_column(200, effect=1)
    spaced = X * [1, 1, 2]
    own = fit_forest(X, y, 0, levels=[0, 0, 200], n_trees=3)
    other = fit_forest(spaced, y, 0, levels=[0, 0, 400], n_trees=3)
    assert_same_trees(own, other)
    np.testing.assert_array_equal(own.predict(X), other.predict(spaced))


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_neither_a_depth_limit_nor_threads_change_an_order(splitter):
    X, y, levels = messy_table(2, 3000, 0, text=True, gaps=True)
    deep, shallow = (
        fit_forest(X, y, 0, 0, jobs, levels, {"splitter": splitter, "max_depth": depth}, n_trees=8)
        for depth, jobs in ((None, 1), (3, 3))
    )
    assert shallow.nodes.is_cut.any()
    assert_same_lists(cut(deep, 3), shallow)


@pytest.mark.parametrize("count", [50, 300])
@pytest.mark.parametrize(("effect", "least_gain"), [(1, 0.03), (0, -0.01)])
def test_it_scores_no_worse_than_sorted_text_and_better_if_levels_matter(count, effect, least_gain):
    (X, y), errors = long_column(count, effect), {}
    for rule in "auto", "ordered":
        tree = {"text_splits": rule}
        forest = fit_forest(X[:2000], y[:2000], 0, levels=[0, 0, count], tree=tree, n_trees=50)
        errors[rule] = np.mean((forest.predict(X[2000:])[:, 0] - y[2000:]) ** 2) / y.var()
    assert errors["ordered"] - errors["auto"] > least_gain


@pytest.mark.parametrize("count", [50, 2000])
def test_a_useless_column_gains_least(count):
    nodes = fit_forest(*long_column(count, effect=0), 0, levels=[0, 0, count], n_trees=10).nodes
    assert np.bincount(nodes.feature[~nodes.is_leaf], nodes.decrease[~nodes.is_leaf]).argmin() == 2


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("order_counts", lambda it: it[1:]),
        ("order_columns", lambda it: it - 1),
        ("order_columns", lambda it: it + 1),
        ("order_places", lambda it: it[1:]),
        ("order_places", lambda it: it + 2),
        ("cut", lambda it: it * 0),
        ("cut", lambda it: it * 0 + 101),
        ("high_left", lambda it: it[1:]),
    ],
)
def test_damaged_orders_are_refused(name, spoil):
    forest = fit_forest(*long_column(100, effect=1), 0, levels=[0, 0, 100], n_trees=2)
    text = Feature("c", "category", tuple(f"{level:02}" for level in range(100)))
    facts = Schema((Feature("a"), Feature("b"), text), "y", ()), forest.set_levels > 0, 0
    lists = unpack_forest(forest)
    check_lists(lists, *facts)
    with pytest.raises(Damage, match="orders of levels"):
        check_lists(lists._replace(**{name: spoil(getattr(lists, name))}), *facts)
