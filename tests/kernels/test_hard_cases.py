"""Inputs that tree libraries tend to get wrong."""

import numpy as np
import pytest
from engine_helpers import assert_same_trees, fit_forest, fit_tree, messy_table, training_set
from hypothesis import given, settings
from hypothesis import strategies as st

from trees.config.model import ForestSettings, TreeSettings
from trees.data.schema import Feature, Schema
from trees.errors import TreesError
from trees.models.grow import count_in_bag
from trees.models.importances import impurity_importances
from trees.models.questions import ask

NAN = np.nan


def labels(forest, X):
    return forest.predict(np.array(X, float).reshape(-1, forest.n_features)).argmax(axis=1).tolist()


def root_question(tree, feature):
    return ask(tree, 0, Schema((feature,), "y", ("a", "b"))).text


def test_large_neighbouring_numbers_keep_their_threshold():
    tree = fit_tree([20240315, 20240316], [0, 1])
    assert root_question(tree, Feature("x")) == "x <= 20240315.5"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.floats(allow_nan=False), st.floats(allow_nan=False), st.booleans())
def test_any_two_doubles_are_told_apart(a, b, adjacent):
    with np.errstate(over="ignore"):
        a, b = sorted([a, np.nextafter(a, np.inf) if adjacent else b])
    tree = fit_tree([a, b], [0, 1])
    if a == b:
        assert len(tree.nodes) == 1
    else:
        threshold = tree.nodes.threshold[0]
        assert a <= threshold < b
        assert np.isfinite(threshold) or not np.isfinite([a, b]).all()
        assert labels(tree, [a, b]) == [0, 1]


@pytest.mark.parametrize("power", [-400, -30, 60, 400])
def test_scaling_by_a_power_of_two_changes_no_tree(power):
    X, y, _ = messy_table(0, 300, 0)
    plain, scaled = fit_tree(X, y, 0), fit_tree(X * 2.0**power, y * 2.0**power, 0)
    np.testing.assert_array_equal(plain.nodes.threshold * 2.0**power, scaled.nodes.threshold)


@pytest.mark.parametrize("y", [[0, 0, 1e-10, 1e-10], 1e9 + np.array([0, 0, 1, 1])])
def test_tiny_differences_in_the_target_are_seen(y):
    tree = fit_tree([1, 2, 3, 4], y, 0)
    assert (tree.nodes.threshold[0], len(tree.nodes)) == (2.5, 3)
    assert tree.nodes.impurity[0] == pytest.approx((y[3] - y[0]) ** 2 / 4, rel=1e-12, abs=0)


def test_a_constant_target_gives_one_node():
    tree = fit_tree(np.arange(100), np.full(100, 0.1), 0)
    assert (tree.nodes.value.tolist(), tree.nodes.impurity.tolist()) == ([[0.1]], [0])


@pytest.mark.parametrize("bad", [NAN, np.inf, 1e200])
def test_targets_that_cannot_be_squared_are_refused(bad):
    with pytest.raises(TreesError, match="target"):
        fit_tree([1, 2], [0, bad], 0)


def test_xor_is_learnt_unless_a_gain_is_required():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert (fit_tree(X, y).n_leaves[0], labels(fit_tree(X, y), X)) == (4, y)
    assert fit_tree(X, y, min_impurity_decrease=1e-9).n_leaves[0] == 1


@pytest.mark.parametrize("constant", [9, 200])
def test_columns_are_drawn_until_one_can_split(constant):
    y = np.arange(40) % 2
    forest = fit_forest(np.c_[np.zeros((40, constant)), y], y, n_trees=20, max_features=1)
    assert (forest.nodes.feature[forest.roots[:-1]] == constant).all()


def test_a_weight_of_zero_is_no_row():
    assert fit_tree([0, 1, 10], [0, 1, 1], weight=[1, 0, 1]).nodes.threshold[0] == 5


def test_a_rare_class_keeps_its_column_in_every_tree():
    forest = fit_forest(np.arange(21), [0] * 10 + [1] + [2] * 10, 3, n_trees=30)
    for k in range(30):
        shares = forest.select(range(k, k + 1)).predict(np.array([[-5.0], [50.0]]))
        assert shares.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_neighbouring_seeds_share_no_bootstrap():
    training = training_set(np.arange(100), np.arange(100) % 2, 2)
    bags = np.vstack(
        [
            count_in_bag(training, TreeSettings(), ForestSettings(), seed, range(50))
            for seed in range(3)
        ]
    )
    assert len(np.unique(bags, axis=0)) == 150
    assert (bags == 0).mean() == pytest.approx(0.99**100, abs=0.01)


def test_importances_are_zero_when_no_tree_splits():
    forest = fit_forest(np.zeros((10, 2)), np.arange(10) % 2, n_trees=3)
    assert impurity_importances(forest).tolist() == [0, 0]


def test_a_tree_as_deep_as_its_table():
    x = np.arange(5000)
    tree = fit_tree(x, x % 2)
    assert (tree.nodes.depth.max(), labels(tree, x)) == (4999, (x % 2).tolist())


def test_many_rows_of_three_valued_columns():
    random = np.random.RandomState(0)
    tree = fit_tree(random.randint(0, 3, (50_000, 4)), random.randint(0, 2, 50_000))
    assert tree.n_leaves[0] == 3**4


def test_being_missing_is_a_question():
    tree = fit_tree([7, 7, NAN, NAN], [0, 0, 1, 1])
    assert root_question(tree, Feature("x")) == "x is missing"
    assert labels(tree, [7, NAN, -1e9, 1e9, np.inf]) == [0, 1, 0, 0, 0]


def test_missing_values_go_where_they_fit():
    tree = fit_tree([NAN, NAN, 1, 2, 3, 4], [0, 0, 0, 1, 1, 1])
    assert (tree.nodes.threshold[0], tree.nodes.missing_left[0]) == (1.5, True)


@pytest.mark.parametrize("y", [[0, 1, 1], [1, 1, 0]])
def test_what_a_node_never_saw_follows_the_larger_child(y):
    assert labels(fit_tree([0, 1, 2], y), [NAN]) == [1]
    assert labels(fit_tree([0, 1, 2], y, levels=[4]), [NAN, 3, -0.25, 0.75, 3.75]) == [1] * 5


@pytest.mark.parametrize("count", [63, 64, 300])
def test_sets_of_any_number_of_levels(count):
    x = np.arange(count * 10) % count
    tree = fit_tree(x, x % 3 == 2, levels=[count])
    assert tree.nodes.left_levels(0) == list(range(2, count, 3))
    assert labels(tree, [*range(count), NAN, 1.75]) == [k % 3 == 2 for k in range(count)] + [0, 0]


def test_a_set_is_printed_with_its_levels():
    tree = fit_tree([0, 1, 2, 2, 2], [0, 0, 1, 1, 1], levels=[3])
    island = Feature("island", "category", ("Biscoe", "Dream", "Torgersen"))
    assert root_question(tree, island) == "island in {Biscoe, Dream}"


def test_many_rare_levels_split_in_text_order():
    x = np.arange(200) % 100
    assert_same_trees(fit_tree(x, x % 2, levels=[100]), fit_tree(x, x % 2))
    assert fit_tree(x, x % 2, levels=[100], text_splits="sets").n_leaves[0] == 2
    assert not fit_tree(x % 4, x % 2, levels=[4], text_splits="ordered").nodes.is_set.any()
