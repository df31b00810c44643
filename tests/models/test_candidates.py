"""The tables of candidates, against brute force and against the grower's choice."""

import numpy as np
import pytest
from engine_helpers import drops, goes_left, messy_table, suited, threshold_sides, training_set

from trees.config.model import TreeSettings
from trees.export.showing import show
from trees.models.candidates import WEIGHT, Search
from trees.models.grow import grow_tree

TASKS = [(2, "gini"), (4, "gini"), (3, "entropy"), (0, "squared_error"), (0, "poisson")]


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_every_threshold_has_the_gain_of_brute_force(n_classes, criterion):
    X, y, levels = messy_table(3, 60, n_classes, gaps=True)
    y = y + 0.1 - y.min() if criterion == "poisson" else y
    weight = np.random.RandomState(0).rand(60) + 0.1
    search = Search(
        training_set(X, y, n_classes, weight, levels), TreeSettings(criterion=criterion)
    )
    for column, x in enumerate(X.T):
        sides = np.unique(threshold_sides(x), axis=0)
        sides = sides[~sides.all(axis=1)]
        table = search.candidates(search.root, column)
        assert len(table) == len(sides)
        if len(table):
            listed = (x <= table.thresholds[:, None]) | (np.isnan(x) & table.missing_left[:, None])
            assert np.array_equal(np.unique(listed, axis=0), sides)
            expected = drops(listed, y, weight, n_classes, criterion) / weight.sum()
            np.testing.assert_allclose(table.gains, expected, atol=1e-9)


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("seed", range(6))
def test_the_best_candidate_is_the_growers_question_at_every_node(n_classes, criterion, seed):
    X, y, levels = messy_table(seed, 80, n_classes, text=seed % 3 > 0, gaps=seed % 2 > 0)
    weight = np.random.RandomState(seed).randint(1, 4, 80) if seed > 3 else None
    training = training_set(X, suited(y, criterion), n_classes, weight, levels)
    tree = TreeSettings(criterion=criterion, min_samples_leaf=1 + seed // 2, text_splits="sets")
    nodes, search = grow_tree(training, tree).nodes, Search(training, tree)
    samples = {0: search.root}
    for node in np.flatnonzero(~nodes.is_leaf):
        sample, column = samples[node], nodes.feature[node]
        left = goes_left(nodes, node, X[sample.rows, column])
        samples[nodes.left[node]], samples[nodes.right[node]] = map(sample.where, (left, ~left))
        chosen = search.choose(search.tables(sample, range(X.shape[1])))
        assert chosen.column == column
        sides = nodes.weight[[nodes.left[node], nodes.right[node]]]
        assert sorted(chosen.sums[chosen.best, :, WEIGHT]) == sorted(sides)
        assert nodes.is_set[node] or chosen.thresholds[chosen.best] == nodes.threshold[node]


@pytest.mark.parametrize("levels", [["a", "b"], ["a", None], ["a", "b", None], [*"abcd"]])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_split_into_equal_halves_names_the_levels_that_the_tree_does(levels, task):
    for seed in range(8):
        y = np.random.RandomState(seed).randint(2 + seed % 2, size=12)
        table = {"x": levels * (12 // len(levels)), "y": y}
        options = {"data": table, "target": "y", "task": task, "dataset": {"features": ["x"]}}
        root = show(**options).subject.view(None).root
        best = show(splits=True, **options).to_dict()["candidates"][0]
        assert best["question"] == root.question.text
