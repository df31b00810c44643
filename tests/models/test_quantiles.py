"""Prediction intervals, against Meinshausen's definition and on held-out rows."""

import numpy as np
import pytest
from model_helpers import fit_on, mixed_table

from trees.errors import TreesError

LEVELS = (0.0, 0.05, 0.25, 0.5, 0.7, 0.95, 1.0)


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
    new = mixed_table(60, seed=1).with_columns(town=table["town"][:60])

    trained, reached = (model.forest.apply(model.encode(rows)) for rows in (table, new))
    for row, found in enumerate(model.predict_quantiles(new)):
        shared = (trained == reached[:, [row]]) * weight
        shares = (shared / shared.sum(axis=1, keepdims=True)).mean(axis=0)
        values = np.unique(y[shares > 0])
        reach = np.array([shares[y <= value].sum() for value in values])
        assert found.tolist() == [values[np.argmax(reach >= level - 1e-9)] for level in LEVELS]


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


def test_only_a_model_fitted_for_quantiles_gives_them():
    model = fit_on(mixed_table(), "amount", forest={"n_trees": 2})
    assert model.leaf_targets is None
    with pytest.raises(TreesError, match="not fitted for quantiles"):
        model.predict_quantiles(mixed_table(), [0.5])
