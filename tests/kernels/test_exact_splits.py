"""Every split against a brute-force search."""

from typing import get_args

import numpy as np
import pytest
from engine_helpers import (
    PURITIES,
    assert_every_split_is_best,
    fit_tree,
    messy_table,
    suited,
    training_set,
)
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trees.config.model import Criterion, ForestSettings, TreeSettings
from trees.kernels.grow.criteria import CRITERIA
from trees.models.grow import count_in_bag, grow_forest

TASKS = [
    (n_classes, name)
    for name, criterion in CRITERIA.items()
    for n_classes in ((2, 4, 7) if criterion.is_for_classes else (0,))
]


def test_every_criterion_has_a_name_a_definition_and_a_plain_formula():
    assert set(get_args(Criterion)) == set(CRITERIA) == set(PURITIES)


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize("min_leaf", [1, 6])
@pytest.mark.parametrize(("seed", "extras"), [*enumerate(["", "gaps", "text", "text gaps"])])
def test_every_split_is_the_first_best(n_classes, criterion, min_leaf, seed, extras):
    X, y, levels = messy_table(seed, 400, n_classes, "text" in extras, "gaps" in extras)
    y = suited(y, criterion)
    weight = np.random.RandomState(seed).randint(0, 4, len(y)).astype(float) if seed % 2 else None
    tree = fit_tree(
        X,
        y,
        n_classes,
        weight,
        levels,
        criterion=criterion,
        min_samples_leaf=min_leaf,
        text_splits="sets",
    )
    weight = np.ones(len(y)) if weight is None else weight
    assert_every_split_is_best(tree, X, y, weight, levels, min_leaf)


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_fractional_weights_of_very_different_sizes(n_classes, criterion):
    X, y, levels = messy_table(5, 300, n_classes, gaps=True)
    y = suited(y, criterion)
    weight = np.exp(np.random.RandomState(0).randn(len(y)) * 2) * 1e-7
    tree = fit_tree(X, y, n_classes, weight, levels, criterion=criterion)
    assert_every_split_is_best(tree, X, y, weight, levels, ties_in_order=False)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_a_forests_tree_is_exact_on_its_bootstrap(n_classes, criterion, is_weighted):
    X, y, levels = messy_table(8, 1200, n_classes, gaps=True)
    y = suited(y, criterion)
    weight = np.where(np.arange(1200) == 7, 900.0, 1 + np.arange(1200) % 3)
    training = training_set(X, y, n_classes, weight if is_weighted else None)
    forest = ForestSettings(max_features="all")
    tree = grow_forest(training, TreeSettings(criterion=criterion), forest, 3, range(5, 6))
    drawn = count_in_bag(training, TreeSettings(), forest, 3, range(5, 6))[0].astype(float)
    assert drawn.sum() == len(y)
    assert_every_split_is_best(tree, X, y, drawn, levels, ties_in_order=False)


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
def test_large_nodes_of_pure_noise_where_many_bins_are_live(n_classes, criterion):
    random = np.random.RandomState(0)
    X = random.randn(3000, 3)
    y = random.randint(0, n_classes, 3000) if n_classes else random.standard_t(2, 3000)
    y = suited(y, criterion)
    tree = fit_tree(X, y, n_classes, criterion=criterion, max_depth=2)
    assert_every_split_is_best(tree, X, y, np.ones(3000), [0] * 3, max_depth=2)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.data(), st.integers(2, 90), st.sampled_from(TASKS), st.integers(1, 3))
def test_small_tables_full_of_ties(data, rows, task, min_leaf):
    n_classes, criterion = task
    cells = st.one_of(st.integers(0, 3), st.integers(0, 1000), st.just(np.nan)).map(float)
    X = data.draw(arrays(float, (rows, 5), elements=cells))
    y = data.draw(arrays(int, rows, elements=st.integers(0, (n_classes or 9) - 1)))
    assume(criterion != "poisson" or y.any())
    tree = fit_tree(X, y, n_classes, criterion=criterion, min_samples_leaf=min_leaf)
    assert_every_split_is_best(tree, X, y, np.ones(rows), [0] * 5, min_leaf)
