"""Prediction intervals, against Meinshausen's definition and on held-out rows."""

from dataclasses import replace

import numpy as np
import pytest
from model_helpers import fit_on, mixed_table

import trees
from trees.errors import TreesError

LEVELS = (0.0, 0.05, 0.25, 0.5, 0.7, 0.95, 1.0)


def uncalibrated(model):
    return replace(model, leaf_targets=replace(model.leaf_targets, calibrated=np.empty(0)))


def covered(model, rows, level):
    low, high = model.predict_quantiles(rows, [(1 - level) / 2, (1 + level) / 2]).T
    return np.mean((low <= rows["y"]) & (rows["y"] <= high))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tree", [{}, {"min_samples_leaf": 8}, {"min_samples_leaf": 999}])
def test_quantiles_are_those_of_the_weighted_neighbours(tree, weighted):
    table = mixed_table()
    weight = table["weight"].to_numpy() * (np.arange(400) % 9 > 0) if weighted else np.ones(400)
    y = table["amount"].to_numpy().round()
    table = table.with_columns(weight=weight, amount=y)
    dataset = {"weight": "weight"} if weighted else {}
    model = fit_on(
        table, "amount", quantiles=LEVELS, dataset=dataset, tree=tree, forest={"n_trees": 20}
    )
    model = uncalibrated(model)
    new = mixed_table(60, seed=1).with_columns(town=table["town"][:60])

    trained, reached = (model.forest.apply(model.encode(rows)) for rows in (table, new))
    actual = new["amount"].to_numpy().round()
    positions = model.leaf_targets.find_positions(model.forest, model.encode(new), actual, 1)
    for row, found in enumerate(model.predict_quantiles(new)):
        shared = (trained == reached[:, [row]]) * weight
        shares = (shared / shared.sum(axis=1, keepdims=True)).mean(axis=0)
        values = np.unique(y[shares > 0])
        reach = np.array([shares[y <= value].sum() for value in values])
        assert found.tolist() == [values[np.argmax(reach >= level - 1e-9)] for level in LEVELS]
        beyond = (actual[row] - np.clip(actual[row], values[0], values[-1])) / np.ptp(y[weight > 0])
        expected = [shares[y < actual[row]].sum() + beyond, shares[y <= actual[row]].sum() + beyond]
        assert positions[:, row] == pytest.approx(expected)


def test_a_90_percent_interval_covers_about_90_percent_and_follows_the_spread():
    random = np.random.RandomState(0)
    X = random.random_sample((6000, 3))
    y = 5 * X[:, 0] + (0.2 + 2 * X[:, 1]) * random.standard_normal(6000)
    frame = dict(zip("abcy", [*X[:4000].T, y[:4000]], strict=True))
    settings = {"forest": {"n_trees": 50}, "tree": {"min_samples_leaf": 10}}
    model = fit_on(frame, "y", list("abc"), quantiles=(0.05, 0.95), **settings)
    low, high = model.predict_quantiles(X[4000:]).T
    assert 0.87 < np.mean((low <= y[4000:]) & (y[4000:] <= high)) < 0.93
    assert np.corrcoef(high - low, X[4000:, 1])[0, 1] > 0.8
    assert (model.predict_quantiles(X[4000:], [0.95])[:, 0] == high).all()


@pytest.mark.parametrize("kind", ["too wide", "too narrow", "counts"])
def test_calibrated_intervals_keep_their_level_where_plain_ones_do_not(kind, tmp_path):
    def draw(rows, seed):
        random = np.random.RandomState(seed)
        X = random.random_sample((8, rows))
        y = 10 * X.sum(axis=0) + random.standard_normal(rows)
        y = random.poisson(6 * X[0] + 2) * 1.0 if kind == "counts" else y
        return dict(zip("abcdefgh", X, strict=True)) | {"y": y}

    settings = {"n_trees": 6 if kind == "too narrow" else 30, "task": "regression"}
    model = trees.fit(data=draw(2000, 0), target="y", quantiles="0.1,0.9", **settings)
    model.save(tmp_path / "model.npz")
    loaded, new, levels = trees.load(tmp_path / "model.npz"), draw(3000, 1), [0.5, 0.8, 0.9, 0.95]
    assert [covered(loaded, new, it) for it in levels] == pytest.approx(levels, abs=0.03)
    assert max(abs(covered(uncalibrated(loaded), new, it) - it) for it in levels) > 0.06
    assert (np.diff(loaded.predict_quantiles(new, np.linspace(0, 1, 41))) >= 0).all()
    assert loaded.coverage == model.coverage and model.coverage.rows == 500
    assert model.coverage.inside == pytest.approx(0.8, abs=0.06)


def test_with_a_split_by_time_intervals_allow_for_a_trend():
    random = np.random.RandomState(0)
    day, x = np.arange(1400.0), random.random_sample(1400)
    table = {"day": day, "x": x, "y": day / 50 + 3 * x + random.standard_normal(1400)}
    past = {name: it[:1200] for name, it in table.items()}
    later = {name: it[1200:] for name, it in table.items()}
    settings = {"target": "y", "quantiles": "0.05,0.95", "n_trees": 20}
    settings["dataset"] = {"features": ["day", "x"]}
    by_time, at_random = (
        covered(trees.fit(data=past, split={"time": time}, **settings), later, 0.9)
        for time in ("day", "none")
    )
    assert by_time > 0.85 and at_random < 0.6


def test_only_a_model_fitted_for_quantiles_gives_them():
    model = fit_on(mixed_table(), "amount", forest={"n_trees": 2})
    assert model.leaf_targets is None
    with pytest.raises(TreesError, match="not fitted for quantiles"):
        model.predict_quantiles(mixed_table(), [0.5])
