"""The findings of the three packaged experiments."""

import numpy as np
import pytest
from model_helpers import setup_of

import trees
from trees.config.load import load_config
from trees.models.grow import grow_tree
from trees.models.questions import ask


@pytest.fixture(scope="module")
def by_depth():
    return {row.depth: row for row in trees.sweep().rows}


def test_apartments_depth_2_tests_worse_than_depth_1(by_depth):
    assert by_depth[2].test < by_depth[1].test


def test_apartments_depth_3_tests_best(by_depth):
    assert all(by_depth[3].test > by_depth[depth].test for depth in (1, 2, None))


def test_apartments_unlimited_depth_memorises_every_flipped_label(by_depth):
    assert by_depth[None].train == 1
    assert by_depth[None].memorised == by_depth[None].flipped > 0


def test_apartments_forest_beats_its_average_tree():
    result = trees.forest()
    assert (result.rows[-1].n_trees, result.rows[-1].features_drawn) == (200, 1)
    assert result.rows[-1].test > result.rows[-1].mean_tree_test


def test_apartments_small_pruned_tree_beats_the_forest():
    test = {row.model: row.test for row in trees.compare().rows}
    assert test["pruned"] > test["forest"] > test["once_per_tree"]


def depth_2_tree(name):
    config = load_config(name, {"tree.max_depth": 2}).config
    (holdout,) = setup_of(config).holdouts(0)
    tree = grow_tree(holdout.training, config.tree)
    nodes = tree.nodes
    inner = [0, *(side[0] for side in (nodes.left, nodes.right) if not nodes.is_leaf[side[0]])]
    sides = [
        [nodes.left[n], nodes.right[n]] if n in inner else [n]
        for n in (nodes.left[0], nodes.right[0])
    ]
    questions = [ask(tree, node, holdout.data.schema).text for node in inner]
    return nodes, questions, [*sides[0], *sides[1]]


def test_iris_gives_the_published_tree():
    nodes, questions, leaves = depth_2_tree("iris")
    assert questions == ["petal width <= 0.8", "petal length <= 4.75"]
    counts = np.rint(nodes.value[leaves] * nodes.rows[leaves, None])
    assert counts.tolist() == [[40, 0, 0], [0, 36, 1], [0, 5, 38]]
    assert round(nodes.impurity[leaves[-1]], 3) == 0.206
    result = trees.sweep("iris", depths=[2])
    assert (result.root.question, result.rows[0].test) == (questions[0], round(29 / 30, 6))


def test_boston_gives_the_published_tree():
    nodes, questions, leaves = depth_2_tree("boston")
    assert questions == ["RM <= 6.941", "LSTAT <= 14.4", "RM <= 7.437"]
    assert nodes.value[leaves, 0].round(3).tolist() == [23.325, 14.829, 32.363, 44.650]
    result = trees.sweep("boston", depths=[2])
    assert (result.data.train_rows, round(result.root.impurity, 3)) == (404, 86.873)
    assert round(result.rows[0].test, 5) == 0.64555
