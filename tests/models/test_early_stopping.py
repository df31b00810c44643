"""`n_trees: auto` stops where held-out training rows stop gaining."""

import numpy as np
import pytest
from boost_helpers import boost, mixed_table
from engine_helpers import training_set

from trees.config.boost import BoostSettings
from trees.config.model import TreeSettings
from trees.models.boosting.fit import Boosting


def count_rounds(training, jobs=1):
    return Boosting(training, TreeSettings(), BoostSettings(), 0, jobs).count_rounds()


@pytest.mark.parametrize("n_rows", [140, 2_000, 50_000])
def test_it_stops_near_the_best_size_for_new_rows(n_rows):
    X, y = mixed_table(n_rows + 5_000)
    forest, _ = boost(X[:n_rows], y[:n_rows], n_trees=400, learning_rate=0.1, min_samples_leaf=5)
    votes, errors = np.zeros((5_000, 1)), []
    for tree in range(forest.n_trees):
        forest.select(range(tree, tree + 1)).vote(X[n_rows:], votes)
        errors.append(np.square(votes[:, 0] - y[n_rows:]).mean())
    stopped, _ = boost(X[:n_rows], y[:n_rows], n_trees="auto", learning_rate=0.1, jobs=2)
    assert stopped.packed.tobytes() == forest.select(range(stopped.n_trees)).packed.tobytes()
    assert errors[stopped.n_trees - 1] < 1.05 * min(errors)


@pytest.mark.parametrize("role", ["group", "time"])
def test_copies_of_a_row_do_not_vouch_for_each_other(role):
    random = np.random.RandomState(0)
    X, y = random.rand(150, 3).repeat(8, axis=0), random.randn(150).repeat(8)
    training = training_set(X, y, 0)
    assert count_rounds(training) > 300
    setattr(training, role, np.arange(150).repeat(8))
    assert count_rounds(training) < 30


def test_other_rows_have_no_say():
    X, y = mixed_table(900)
    changed, other_y = X.copy(), y.copy()
    changed[600:], other_y[600:] = np.random.RandomState(0).rand(300, 9) * 9, 1e9
    fits = []
    for table, jobs in ((X, y), 1), ((changed, other_y), 3):
        boosting = Boosting(
            training_set(*table, 0, rows=np.arange(600)), TreeSettings(), BoostSettings(), 0, jobs
        )
        fits.append(boosting.fit(boosting.count_rounds()).packed.tobytes())
    assert fits[0] == fits[1]


@pytest.mark.parametrize("n_rows", [1, 2, 3])
def test_a_few_rows_are_enough(n_rows):
    assert 1 <= count_rounds(training_set(np.arange(n_rows), np.arange(n_rows) % 2, 2)) <= 20


def test_groups_that_span_all_time_do_not_stop_a_fit():
    training = training_set(*mixed_table(200), 0)
    training.group, training.time = np.zeros(200, int), np.arange(200.0)
    assert count_rounds(training) >= 1
