"""`log_target`, against the same models fitted on a column of logarithms."""

import numpy as np
import onnxruntime
import polars as pl
import pytest

import trees as library
from trees.errors import TreesError
from trees.export.onnx import to_onnx
from trees.kernels.runtime.arithmetic import log

RUNS = [
    ("sweep", {"depths": "1,3"}),
    ("sweep", {"depths": "1,3", "n_trees": 5}),
    ("prune", {}),
    ("forest", {"n_trees": 1}),
    ("boost", {"n_trees": 20}),
    ("compare", {"forest": {"n_trees": 5}, "boost": {"n_trees": 20}}),
]


def prices(rows=400):
    random = np.random.RandomState(0)
    area, age = random.random_sample((2, rows))
    y = 1000 * np.exp(3 * area - age + 0.3 * random.standard_normal(rows))
    return pl.DataFrame({"area": area, "age": age, "y": y})


@pytest.mark.parametrize("metric", ["mae", "poisson_deviance"])
@pytest.mark.parametrize(("command", "options"), RUNS)
def test_experiments_score_in_the_targets_own_unit(command, options, metric):
    result = getattr(library, command)(
        data=prices(), target="y", log_target=True, metric=metric, **options
    )
    rows, row = result.predictions(prices()), result.summary
    rows = rows.filter(model=row.model) if row.model else rows
    y, predicted = rows["target"].to_numpy(), rows["prediction"].to_numpy()
    errors = (
        np.abs(y - predicted)
        if metric == "mae"
        else 2 * (y * np.log(y / predicted) - y + predicted)
    )
    assert row.test == pytest.approx(errors.mean()) and row.test < result.baseline
    assert (row.mean_tree_test or row.test) == pytest.approx(row.test)
    assert "fitted on logarithms" in str(result)


@pytest.mark.parametrize("kind", [{"max_depth": 3}, {"n_trees": 5}, {"boost": True}])
def test_a_saved_model_is_that_of_the_logarithms_taken_back(kind, tmp_path):
    table = prices()
    library.fit(data=table, target="y", log_target=True, **kind).save(tmp_path / "model.npz")
    model = library.load(tmp_path / "model.npz")
    twin = library.fit(data=table.with_columns(y=log(table["y"].to_numpy())), target="y", **kind)
    expected = np.exp(twin.predict(table))
    assert model.predict(table) == pytest.approx(expected, rel=1e-12)
    session = onnxruntime.InferenceSession(to_onnx(model))
    assert session.run(None, {"X": model.encode(table)})[0] == pytest.approx(expected, rel=1e-12)
    (reasons,) = library.explain(model, table, row=1).reasons
    added = reasons.base + sum(it.shap for it in reasons.reasons)
    assert np.exp(added) == pytest.approx(expected[0]) == reasons.prediction


def test_quantiles_are_in_the_targets_own_unit():
    model = library.fit(data=prices(), target="y", log_target=True, n_trees=20, quantiles="0.1,0.9")
    assert model.coverage.inside == pytest.approx(0.8, abs=0.1)
    assert set(model.predict_quantiles(prices(), [0.5])[:, 0]) <= set(prices()["y"])


def test_a_drawn_tree_has_geometric_means(trees):
    mean = np.exp(np.log(prices()["y"].to_numpy()).mean())
    library.fit(data=prices(), target="y", log_target=True, max_depth=1).save("model.npz")
    shown = trees("show", "model.npz").out
    assert f"{int(mean):,}" in shown and "geometric" in shown
    result = library.prune(data=prices(), target="y", log_target=True)
    assert result.tree.nodes[0].prediction == pytest.approx(mean, rel=0.1)


@pytest.mark.parametrize(
    ("first", "options", "message"),
    [
        (0.0, {}, "0 or less in 1 row"),
        (-2.0, {}, "the lowest is -2"),
        (1.0, {"criterion": "poisson"}, "cannot be used together"),
        (1.0, {"boost": {"loss": "poisson"}}, "cannot be used together"),
        ("a", {}, "holds classes"),
    ],
)
def test_what_has_no_logarithm_is_refused(first, options, message):
    y = list("ab" * 10) if first == "a" else [first, *np.linspace(1.5, 9, 19)]
    for command in library.compare, library.fit:
        with pytest.raises(TreesError, match=message):
            command(data={"x": np.sin(range(20)), "y": y}, target="y", log_target=True, **options)
