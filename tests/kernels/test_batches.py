"""Crowns and twigs give a batch the very bits that its rows get a few at a time."""

import math
from dataclasses import replace

import numpy as np
import pytest
from engine_helpers import fit_forest, messy_table

from trees.errors import TreesError
from trees.models import twigs, walker
from trees.models.forest import Forest

ROWS = 3000

# Ways to turn normal draws into a column. Each strains the 16-bit grades differently.
SPREADS = {
    "decimals": lambda z: z.round(1),
    "standardised counts": lambda z: (np.rint(4 * z) - 0.37) / 3.1,
    "heavy tails": lambda z: np.sinh(8 * z),
    "timestamps": lambda z: 1.7e18 + 4096 * np.rint(50 * z),
    "neighbouring floats": lambda z: 0.1 + np.rint(20 * z) * 2.0**-56,
    "tiny": lambda z: z * 1e-310,
    "huge": lambda z: np.tanh(z) * 1.7e308,
}


@pytest.fixture
def always_twigs(monkeypatch):
    monkeypatch.setattr(walker, "_WALKS_TO_BUILD_CROWNS", -math.inf)
    monkeypatch.setattr(walker, "_WALKS_TO_BUILD_TWIGS", -math.inf)
    monkeypatch.setattr(twigs, "_MOST_LEFT_OVER", 1)


def with_awkward_cells(forest, X, gaps):
    """Values on and beside the thresholds, extremes, and levels that training never saw."""
    X, nodes, random = X.copy(), forest.nodes, np.random.RandomState(0)
    for column, count in enumerate(forest.set_levels):
        on = nodes.threshold[(nodes.feature == column) & ~nodes.is_set]
        with np.errstate(over="ignore"):
            odd = [*on, *np.nextafter(on, np.inf), *np.nextafter(on, -np.inf)]
        odd = np.arange(count + 1) - 0.25 if count else odd or [0]
        X[:, column] = random.permutation(X[:, column])
        X[random.randint(0, len(X), len(X) // 5), column] = random.choice(odd, len(X) // 5)
        extremes = [-0.0, 5e-324, 1e308, -1e308, np.inf, -np.inf] + [np.nan] * gaps
        X[random.randint(0, len(X), 50), column] = random.choice(extremes, 50)
    return X


def assert_same_as_few_at_a_time(forest, X, has_twigs=True):
    plain, parts = replace(forest), np.array_split(X, len(X) // 40)
    np.testing.assert_array_equal(forest.apply(X), np.hstack([plain.apply(few) for few in parts]))
    for voting, layout, jobs in ("soft", "C", 1), ("majority", "F", 3):
        expected = np.vstack([plain.predict(few, voting) for few in parts])
        assert forest.predict(X.copy(layout), voting, jobs).tobytes() == expected.tobytes()
    assert not plain.walker._crowns and any(forest.walker._twigs.values()) == has_twigs


@pytest.mark.parametrize("n_classes", [0, 2, 8, 9])
@pytest.mark.parametrize(("training_gaps", "gaps"), [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize("min_leaf", [1, 3])
def test_every_kind_of_column(always_twigs, n_classes, training_gaps, gaps, min_leaf):
    X, y, levels = messy_table(3, ROWS, n_classes, text=True, gaps=training_gaps)
    tree = {"min_samples_leaf": min_leaf}
    forest = fit_forest(X, y, n_classes, levels=levels, tree=tree, n_trees=5, max_features=3)
    assert_same_as_few_at_a_time(forest, with_awkward_cells(forest, X, gaps))


@pytest.mark.parametrize("spread", SPREADS)
def test_numbers_of_every_size(always_twigs, spread):
    random = np.random.RandomState(1)
    X = SPREADS[spread](random.randn(ROWS, 4))
    forest = fit_forest(X, random.randn(ROWS), 0, n_trees=3)
    assert_same_as_few_at_a_time(forest, with_awkward_cells(forest, X, gaps=False))


@pytest.mark.parametrize("count", [15, 16, 63, 64, 900])
def test_sets_of_every_length(always_twigs, count):
    random = np.random.RandomState(2)
    X = np.column_stack([random.randint(0, count, ROWS), random.randn(ROWS)])
    X[random.rand(ROWS) < 0.05, 0] = np.nan
    sets = {"text_splits": "sets"}
    forest = fit_forest(X, random.randn(ROWS), 0, levels=[count, 0], tree=sets, n_trees=3)
    assert forest.nodes.is_set.any()
    assert_same_as_few_at_a_time(forest, with_awkward_cells(forest, X, gaps=True))


@pytest.mark.parametrize("count", [63, 64, 900, 40_000])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_orders_of_every_length(always_twigs, count, splitter):
    random = np.random.RandomState(2)
    X = np.column_stack([random.randint(0, count, ROWS), random.randint(0, 70, ROWS)]) * 1.0
    X[random.rand(ROWS) < 0.05, 0] = np.nan
    tree = {"splitter": splitter}
    forest = fit_forest(X, random.randn(ROWS), 0, levels=[count, 70], tree=tree, n_trees=3)
    awkward = with_awkward_cells(forest, X, gaps=True)
    assert_same_as_few_at_a_time(forest, awkward, has_twigs=count < 40_000)


def test_trees_with_sets_beside_trees_with_orders(always_twigs):
    X, y, levels = messy_table(3, ROWS, 2, text=True)
    rules = {"text_splits": "sets"}, {}
    parts = [fit_forest(X, y, levels=levels, tree=tree, n_trees=3) for tree in rules]
    forest = Forest.concatenate(parts, 6)
    assert_same_as_few_at_a_time(forest, with_awkward_cells(forest, X, gaps=False))


@pytest.mark.parametrize("columns", [1, 8, 9, 33, 64, 65])
def test_rows_of_every_width(always_twigs, columns):
    random = np.random.RandomState(3)
    X = random.randn(1200, columns)
    forest = fit_forest(X, random.randn(1200), 0, n_trees=22, max_features=1)
    assert_same_as_few_at_a_time(forest, random.randn(1201, columns), has_twigs=columns <= 64)


@pytest.mark.parametrize("depth", [1, 9])
def test_trees_that_hardly_outgrow_their_crowns(always_twigs, depth):
    X, y, _ = messy_table(4, ROWS, 3)
    forest = fit_forest(X, y, 3, tree={"max_depth": depth}, n_trees=4)
    assert_same_as_few_at_a_time(forest, X)


def test_a_tree_with_too_little_room_for_its_twigs(always_twigs, monkeypatch):
    monkeypatch.setattr(twigs, "MOST_BYTES", 8192)
    X, y, _ = messy_table(0, ROWS, 0)
    assert_same_as_few_at_a_time(fit_forest(X, y, 0, n_trees=4), X)


@pytest.mark.parametrize(("spread", "has_twigs"), [("decimals", True), ("heavy tails", False)])
def test_a_large_batch_gets_twigs_where_grades_decide_most_walks(spread, has_twigs):
    random = np.random.RandomState(4)
    X = SPREADS[spread](random.randn(30_000, 4))
    forest = fit_forest(X[:ROWS], random.randn(ROWS), 0, n_trees=50, max_features=1)
    small = forest.predict(X[:ROWS])
    assert not forest.walker._twigs
    assert forest.predict(X)[:ROWS].tobytes() == small.tobytes()
    assert bool(forest.walker._twigs[False]) == has_twigs


def test_any_number_of_threads_gives_the_same_bits_or_a_clear_error(always_twigs):
    X, y, _ = messy_table(0, ROWS, 0)
    forest = fit_forest(X, y, 0, n_trees=20)
    for jobs in None, -1, -1000, np.int64(3), 10**9:
        assert replace(forest).predict(X, jobs=jobs).tobytes() == forest.predict(X).tobytes()
    for jobs in 0, "2", 2.0:
        with pytest.raises(TreesError, match=f"jobs is {jobs!r}"):
            forest.predict(X[:1], jobs=jobs)
