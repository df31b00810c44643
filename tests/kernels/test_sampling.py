"""`max_samples`, and the kinds of `class_weight`."""

import numpy as np
import pytest
from engine_helpers import assert_same_trees, fit_tree, messy_table, training_set
from sklearn.utils.class_weight import compute_sample_weight

from trees.config.model import ForestSettings, TreeSettings
from trees.errors import TreesError
from trees.models.grow import count_in_bag, grow_forest

X, _, _ = messy_table(0, 200, 0)
Y = np.digitize(X[:, 1] + X[:, 3], [0.5, 1.5])


@pytest.mark.parametrize(("max_samples", "draws"), [(0.25, 50), (1.0, 200), (1, 1), (70, 70)])
def test_a_tree_draws_max_samples_rows_from_the_whole_table(max_samples, draws):
    arguments = training_set(X, Y, 3), TreeSettings(), ForestSettings(max_samples=max_samples), 0
    counts = count_in_bag(*arguments, range(4000))
    assert (counts.sum(axis=1) == draws).all() and counts.any(axis=0).all()
    forest = grow_forest(*arguments, range(5))
    assert (forest.nodes.weight[forest.roots[:-1]] == draws).all()
    assert (forest.nodes.rows[forest.roots[:-1]] == np.count_nonzero(counts[:5], axis=1)).all()


def test_balanced_subsample_weighs_each_bootstrap_as_scikit_learn_does():
    tree = TreeSettings(class_weight="balanced_subsample", max_depth=3)
    arguments = training_set(X, Y, 3), tree, ForestSettings(), 0, range(4)
    forest = grow_forest(*arguments)
    for k, counts in enumerate(count_in_bag(*arguments)):
        weight = counts * compute_sample_weight(
            "balanced", Y, indices=np.arange(200).repeat(counts)
        )
        one = forest.select(range(k, k + 1))
        expected = np.zeros_like(one.nodes.value)
        np.add.at(expected, (one.apply(X)[0], Y), weight)
        found = one.nodes.value * (one.nodes.weight * one.nodes.is_leaf)[:, None]
        np.testing.assert_allclose(found, expected)


def test_weights_by_class_multiply_the_rows_own():
    weight = 1.0 + np.arange(200) % 3
    assert_same_trees(
        fit_tree(X, Y, 3, weight, class_weight={2: 9, "0": 0.5}),
        fit_tree(X, Y, 3, weight * np.array([0.5, 1, 9])[Y]),
    )


@pytest.mark.parametrize(
    ("y", "n_classes", "settings", "message"),
    [
        ([0, 1], 2, {"class_weight": {"fraud": 9}}, "no class 'fraud'"),
        ([0, 1], 0, {"class_weight": {"1": 9}}, "needs classes"),
        ([0, 1], 0, {"class_weight": "balanced_subsample"}, "needs classes"),
        ([0, 1], 2, {"criterion": "poisson"}, "does not suit classification"),
        ([-2, 1], 0, {"criterion": "poisson"}, "one is -2"),
        ([0, 0], 0, {"criterion": "poisson"}, "all are 0"),
    ],
)
def test_settings_that_do_not_fit_the_task_are_refused(y, n_classes, settings, message):
    training = training_set([0, 1], y, n_classes)
    with pytest.raises(TreesError, match=message):
        grow_forest(training, TreeSettings(**settings), ForestSettings(), 0)
