"""Boosters against a plain twin, scikit-learn and brute force, and on tables that strain them."""

import itertools
import threading

import numpy as np
import pytest
from boost_helpers import PLAIN, boost, mixed_table, targets_for, twin
from engine_helpers import training_set
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble

from trees.config.boost import BoostSettings
from trees.config.model import TreeSettings
from trees.errors import TreesError
from trees.kernels.runtime.arithmetic import exp
from trees.models.boosting import bins, boosters
from trees.models.boosting.fit import Boosting
from trees.models.boosting.losses import quantiles_of_runs

NEWTON = ["squared_error", "poisson", "two", "three"]
LOSSES = [*NEWTON, "absolute_error"]
QUICK = settings(max_examples=60, deadline=None, derandomize=True)


@pytest.mark.parametrize("loss", NEWTON)
@pytest.mark.parametrize(
    ("l2", "max_depth", "max_bins"), [(3, None, 255), (0, 2, 255), (0, 3, None)]
)
def test_a_plain_twin_agrees(loss, l2, max_depth, max_bins):
    X, signal = mixed_table(157)
    X, weight = X[:, :4], np.random.RandomState(1).uniform(0.5, 4, len(X))
    y, n_classes, loss = targets_for(loss, signal)
    own = {"l2_regularization": l2, "max_depth": max_depth, "max_bins": max_bins}
    _, predict = boost(X, y, n_classes, weight, loss=loss, **own)
    expected = twin(X, y, n_classes, weight, loss, l2, max_depth)
    np.testing.assert_allclose(predict(X), expected, rtol=1e-8)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("max_bins", [255, None])
@pytest.mark.parametrize("n_sparse", [0, 30])
def test_scikit_learn_agrees_where_every_value_has_a_bin(monkeypatch, loss, max_bins, n_sparse):
    monkeypatch.setattr(bins, "_MOST_SPARE_BYTES", 0)
    X, signal = mixed_table(3001, n_sparse=n_sparse)
    y, n_classes, loss = targets_for(loss, signal)
    kind = getattr(ensemble, "HistGradientBoosting" + ("Classifier" if n_classes else "Regressor"))
    # With gradients of ±1, gains tie in small leaves, and either library may take either split.
    shared = {"learning_rate": 0.3, "max_leaf_nodes": 4, "min_samples_leaf": 20, "loss": loss}
    theirs = kind(max_iter=PLAIN["n_trees"], **shared).fit(X, y)
    expected = theirs.predict_proba(X) if n_classes else theirs.predict(X)[:, None]
    _, predict = boost(X, y, n_classes, max_bins=max_bins, **shared)
    np.testing.assert_allclose(predict(X), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("is_tall", [False, True])
@pytest.mark.parametrize("n_sparse", [0, 30])
def test_threads_and_calls_change_no_byte(monkeypatch, loss, is_tall, n_sparse):
    monkeypatch.setattr(bins, "_CELLS_PER_BIN_IF_TALL", 0 if is_tall else 10**9)
    monkeypatch.setattr(bins, "_MOST_SPARE_BYTES", 0)
    X, signal = mixed_table(20_003, n_sparse=n_sparse)
    X[:, 8] = np.arange(len(X)) % 300
    y, n_classes, loss = targets_for(loss, signal + X[:, 8] % 7)
    own = {
        "loss": loss,
        "subsample": 0.7,
        "max_features": 0.5,
        "levels": [0] * 8 + [300] + [0] * n_sparse,
    }

    def fitted(jobs):
        forest, _ = boost(X, y, n_classes, jobs=jobs, **own)
        return [array.tobytes() for array in (forest.packed, forest.pool, *forest.leaves)]

    alone = fitted(1)
    assert alone[1] and fitted(2) == alone
    monkeypatch.setattr(boosters, "_CELLS_PER_CALL", 1)
    assert fitted(2) == fitted(5) == alone


@pytest.mark.parametrize("loss", ["squared_error", "three"])
def test_the_leader_needs_no_helper(monkeypatch, loss):
    """As when every other core is busy."""
    X, signal = mixed_table(30_000)
    y, n_classes, _ = targets_for(loss, signal)
    expected = boost(X, y, n_classes, jobs=2)[0].packed.tobytes()
    monkeypatch.setattr(boosters, "helped_by", lambda *_: threading.Lock())
    assert boost(X, y, n_classes, jobs=2)[0].packed.tobytes() == expected


@pytest.mark.parametrize("max_bins", [255, None])
@pytest.mark.parametrize("loss", ["three", "absolute_error"])
def test_rows_outside_the_sample_get_their_steps_too(loss, max_bins):
    X, signal = mixed_table(501)
    y, n_classes, loss = targets_for(loss, signal)
    own = BoostSettings(**PLAIN | {"subsample": 0.5, "max_bins": max_bins, "loss": loss})
    booster = Boosting(training_set(X, y, n_classes), TreeSettings(), own, 0).start(
        np.arange(400), 1
    )
    booster.grow_to(4)
    forest = booster.finish()
    votes = np.zeros((len(X), forest.width))
    forest.vote(X, votes)
    np.testing.assert_allclose(booster.objective.raw.reshape(forest.width, -1)[:, :501].T, votes)
    assert (abs(forest.nodes.rows[forest.roots[:-1]] - 200) < 40).all()


def test_a_leaf_tries_only_the_columns_that_it_draws():
    X, y = mixed_table(500)
    forest, _ = boost(
        X, 100 * np.nan_to_num(X[:, 0]) + y, n_trees=90, learning_rate=0.001, max_features=3
    )
    assert 15 < np.count_nonzero(forest.nodes.feature[forest.roots[:-1]] == 0) < 45


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_levels", [6, 200])
def test_a_set_of_equally_common_levels_is_the_best_of_all(seed, n_levels):
    random = np.random.RandomState(seed)
    used = np.append(random.choice(n_levels, 6, replace=False), np.nan)
    x, y = np.repeat(used, 20), np.repeat(random.randn(7), 20) + random.randn(140)
    own = {"n_trees": 1, "learning_rate": 1, "max_leaf_nodes": 2, "levels": [n_levels]}
    forest, predict = boost(x, y, **own)
    sides = (np.repeat(side, 20) for side in itertools.product([False, True], repeat=7))
    least = min(y[s].var() * s.sum() + y[~s].var() * (~s).sum() for s in sides if 0 < s.mean() < 1)
    assert np.square(predict(x[:, None])[:, 0] - y).sum() == pytest.approx(least)
    assert forest.nodes.rows[forest.apply(np.array([[0.75]]))[0, 0]] > 70  # a level never seen


def test_levels_beyond_the_bins_share_one():
    x = np.append(np.repeat(np.arange(400, 410), 200), np.arange(400))
    y = np.append(np.repeat(np.arange(10.0), 200), np.full(400, 50))
    own = {"n_trees": 60, "max_leaf_nodes": 12, "max_bins": 11, "tree": {"text_splits": "sets"}}
    np.testing.assert_allclose(boost(x, y, levels=[410], **own)[1](x[:, None])[:, 0], y, atol=1e-4)


CELLS = st.one_of(st.floats(), st.integers(0, 3).map(float), st.just(0.0))


@QUICK
@given(st.lists(CELLS, min_size=1, max_size=80), st.integers(2, 12))
def test_a_bin_holds_just_the_values_between_its_edges(values, max_bins):
    x, none = np.array(values), np.zeros(1, np.int64)
    table = bins.bin_table(
        x[:, None], np.arange(len(x), dtype=np.int32), none, none, max_bins, 1, 1
    )
    cells, edges, known = table.bins.cells[: len(x)], table.bins.edges[1:], ~np.isnan(x)
    np.testing.assert_array_equal(cells, np.where(known, 1 + edges.searchsorted(x), 0))
    n_values, n_bins = len(set(x[known])), len(set(cells[known]))
    assert n_bins == n_values if n_values <= max_bins else n_bins <= max_bins
    assert table.has_gaps[0] != known.all() and cells.max() < table.bins.places["bins"][0]


@QUICK
@given(
    st.lists(st.tuples(st.integers(-4, 4), st.integers(1, 3)), min_size=1, max_size=30),
    st.sampled_from([0.125, 0.5, 0.75]),
)
def test_a_weighted_quantile_is_that_of_repeated_rows(rows, quantile):
    values, weight = np.array(rows, float).T.copy()
    expected = np.quantile(
        values.repeat(weight.astype(int)), quantile, method="averaged_inverted_cdf"
    )
    assert quantiles_of_runs(values, weight, np.array([len(rows)]), quantile)[0] == expected


def test_the_quantile_loss_leaves_its_share_of_training_rows_below():
    X, y = mixed_table(3000)
    _, predict = boost(X, y, loss="quantile", quantile=0.9, n_trees=30, min_samples_leaf=100)
    assert np.mean(y <= predict(X)[:, 0]) == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "two", "absolute_error"])
@pytest.mark.parametrize("max_bins", [255, None])
@settings(QUICK, max_examples=8)
@given(seed=st.integers(0, 999), direction=st.sampled_from([-1, 1]))
def test_predictions_never_go_the_wrong_way(loss, max_bins, seed, direction):
    X, signal = mixed_table(300, seed)
    y, n_classes, loss = targets_for(loss, signal + 6 * np.sin(np.nan_to_num(X[:, 0])))
    tree = {"monotonic": {"x0": direction, "x1": 1}}
    own = {"loss": loss, "max_bins": max_bins, "max_leaf_nodes": 20, "l2_regularization": 1}
    forest, predict = boost(X, y, n_classes, tree=tree, **own)
    assert {0, 1} & set(forest.nodes.feature)
    for column, sign in (0, direction), (1, 1):
        rows = X[:40].repeat(50, axis=0)
        rows[:, column] = np.tile(np.linspace(-1, 15, 50), 40)
        assert (sign * np.diff(predict(rows)[:, -1].reshape(40, 50)) >= -1e-15).all()


@pytest.mark.parametrize("max_bins", [255, None])
@pytest.mark.parametrize("loss", ["squared_error", "poisson", "absolute_error"])
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_units_of_targets_and_weights_do_not_matter(loss, scale, max_bins):
    X, signal = mixed_table(300)
    y, weight = abs(signal), np.random.RandomState(0).uniform(1, 3, 300)
    own = {"loss": loss, "max_bins": max_bins, "l2_regularization": "auto", "max_leaf_nodes": 3}
    expected = boost(X, y, 0, weight, **own)[1](X)
    np.testing.assert_allclose(
        boost(X, y * scale, 0, weight / scale, **own)[1](X) / scale, expected, rtol=1e-6
    )


@pytest.mark.parametrize("max_bins", [255, None])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("strain", ["target", "weight", "separable", "lone", "constant", "tiny"])
def test_hard_tables_give_finite_outputs(strain, loss, max_bins):
    X, signal = mixed_table(3 if strain == "tiny" else 200)
    y, n_classes, loss = targets_for(loss, X[:, 4] if strain == "separable" else signal)
    weight = np.ones(len(y))
    if strain == "target" and not n_classes:
        y[0] = 1e140
    elif strain == "weight":
        weight[:2] = 1e140, 1e-300
    elif strain in ("lone", "constant"):
        y[:], y[0] = 1, strain == "constant"
    own = {"n_trees": 150 if max_bins else 15, "learning_rate": 1, "min_samples_leaf": 1}
    forest, predict = boost(
        X, y, n_classes, weight, loss=loss, max_bins=max_bins, subsample=0.4, **own
    )
    assert np.isfinite(predict(X)).all() and np.isfinite(forest.nodes.decrease).all()
    if n_classes:
        np.testing.assert_allclose(predict(X).sum(axis=1), 1)


def test_a_separable_table_is_learnt():
    X, _ = mixed_table(400)
    y = np.digitize(X[:, 4], [0.3, 7])
    assert (boost(X, y, 3, n_trees=300, learning_rate=1)[1](X)[np.arange(400), y] > 0.99).all()


@pytest.mark.parametrize(
    ("y", "n_classes", "own", "message"),
    [
        ([1, -1], 0, {"loss": "poisson"}, "a target is -1"),
        ([0, 0], 0, {"loss": "poisson"}, "every training target is 0"),
        ([0, 1], 0, {"loss": "log_loss"}, "does not suit regression"),
        ([0, 1], 2, {"loss": "quantile"}, "does not suit classification"),
        ([0, 1], 0, {"quantile": 0.9}, "is for the loss quantile"),
    ],
)
def test_a_loss_must_suit_the_targets(y, n_classes, own, message):
    with pytest.raises(TreesError, match=message):
        boost([0, 1], y, n_classes, **own)


def test_too_many_leaves_are_refused(monkeypatch):
    monkeypatch.setattr(boosters, "MAX_HISTOGRAM_BYTES", 10**6)
    with pytest.raises(TreesError, match="max_leaf_nodes"):
        boost(*mixed_table(2000), max_leaf_nodes=None)


def test_exp_is_numpys_to_the_last_digit():
    x = np.random.RandomState(0).uniform(-330, 330, 10_000)
    np.testing.assert_allclose(exp(x), np.exp(x), rtol=5e-16)
