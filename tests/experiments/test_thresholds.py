"""A threshold, from its choice on the training rows to the saved model that applies it."""

import io
import json

import numpy as np
import onnxruntime
import polars as pl
import pytest
from sklearn import metrics

import trees as library
from trees.errors import TreesError
from trees.export.onnx import to_onnx

FEW = {"forest": {"n_trees": 12}, "boost": {"n_trees": 30}}
RUNS = {
    "sweep": ("sweep", {"depths": "2,4,6"}),
    "swept forest": ("sweep", {"depths": "2,4", "n_trees": 12}),
    "grid": ("sweep", {"vary": {"forest.n_trees": [3, 12], "tree.ccp_alpha": [0, 0.002]}}),
    "swept booster": ("sweep", {"vary": {"boost.n_trees": [10, 30]}}),
    "prune": ("prune", {}),
    "forest": ("forest", {"n_trees": 12}),
    "forest by time": ("forest", {"n_trees": 12, "split": {"time": "day"}}),
    "forest of groups": ("forest", {"n_trees": 12, "split": {"group": "branch"}}),
    "boost": ("boost", {}),
    "compare": ("compare", FEW),
}


def loans(rows=900, seed=0):
    """About one in ten is bad, which sorts first."""
    random = np.random.RandomState(seed)
    debt, income = random.random_sample((2, rows))
    is_bad = random.random_sample(rows) < 0.5 * debt**3 * (1.3 - income)
    roles = {"day": np.arange(rows), "branch": random.randint(0, 60, rows)}
    return pl.DataFrame(
        {"debt": debt, "income": income, "y": np.where(is_bad, "bad", "ok")} | roles
    )


def run(name, table, **options):
    command, own = RUNS[name]
    dataset = {"target": "y", "features": ["debt", "income"]}
    return getattr(library, command)(data=table, dataset=dataset, **own | options)


def fit(table, **options):
    return library.fit(data=table, dataset={"target": "y", "drop": ["day", "branch"]}, **options)


@pytest.mark.parametrize("threshold", [None, 0.15])
@pytest.mark.parametrize("name", RUNS)
def test_scores_classes_and_predictions_follow_the_recorded_threshold(name, threshold):
    result = run(name, loans(), metric="f1", threshold=threshold)
    predictions = result.predictions(loans())
    for row in [it for it in result.rows if it.model] or [result.summary]:
        own = predictions.filter(model=row.model) if row.model else predictions
        flagged, is_bad = own["probability_bad"] >= row.threshold, own["target"] == "bad"
        assert flagged.to_list() == (own["prediction"] == "bad").to_list()
        assert row.test == pytest.approx(metrics.f1_score(is_bad, flagged), abs=1e-6)
        assert row.threshold == (0.5 if row.model == "baseline" else threshold or row.threshold)
        if row == result.summary:
            bad = result.by_class[0]
            expected = (
                metrics.precision_score(is_bad, flagged),
                metrics.recall_score(is_bad, flagged),
            )
            assert (bad.precision, bad.recall) == pytest.approx(expected, abs=1e-6)
            assert bad.rows == is_bad.sum() and row.threshold < 0.5
    if result.forest:
        assert result.forest.confusion == metrics.confusion_matrix(~is_bad, ~flagged).tolist()


@pytest.mark.parametrize("name", RUNS)
def test_the_test_rows_have_no_say(name):
    table = loans()
    result = run(name, table, metric="balanced_accuracy")
    is_test = pl.int_range(1, len(table) + 1).is_in(result.predictions(table)["row"].to_list())
    changed = table.with_columns(y=pl.when(is_test).then(pl.col("y").shift(1)).otherwise("y"))
    again = run(name, changed.fill_null("ok"), metric="balanced_accuracy", jobs=1)
    assert [row.threshold for row in again.rows] == [row.threshold for row in result.rows]
    assert [row.test for row in again.rows] != [row.test for row in result.rows]


@pytest.mark.parametrize(
    ("vary", "more"),
    [
        ({"forest.n_trees": [30, 3, 50, 55], "tree.max_depth": [None, 3]}, {}),
        ({"forest.n_trees": [7, 3], "tree.ccp_alpha": [0, 0.002]}, {"split": {"time": "day"}}),
        ({"boost.n_trees": [30, 10]}, {}),
    ],
)
def test_each_cell_of_a_grid_has_the_threshold_that_it_has_alone(vary, more):
    for row in run("grid", loans(), metric="f1", vary=vary, **more).rows:
        cell = {key: [value] for key, value in row.settings.items()}
        (alone,) = run("grid", loans(), metric="f1", vary=cell, **more).rows
        assert (row.threshold, row.test) == (alone.threshold, alone.test)


@pytest.mark.parametrize("name", ["sweep", "prune", "forest"])
def test_each_repeat_and_fold_chooses_its_own(name):
    result = run(name, loans(), metric="f1", repeats=2, folds=3)
    alone = run(name, loans(), metric="f1", folds=3, seed=result.repeats[1].seed)
    assert alone.summary.threshold in [row.threshold for row in result.repeats[1].rows]
    plain = run(name, loans(), metric="f1", repeats=2, folds=3, threshold=0.5)
    assert result.summary.cv > plain.summary.cv and not plain.summary.has("threshold")


@pytest.mark.parametrize("kind", [{"max_depth": 5}, {"n_trees": 40}, {"boost": True}])
def test_costs_choose_about_the_threshold_of_decision_theory(kind):
    costs = {"false_positive": 2, "false_negative": 8}
    model = fit(loans(8000), costs=costs, min_samples_leaf=60, **kind)
    assert model.threshold == pytest.approx(2 / (2 + 8), abs=0.06)


@pytest.mark.parametrize("positive", ["bad", "ok"])
@pytest.mark.parametrize("kind", [{"max_depth": 4}, {"n_trees": 10}, {"boost": True}])
def test_a_saved_model_applies_its_threshold_everywhere(kind, positive, tmp_path):
    threshold, new = 0.2 if positive == "bad" else 0.8, loans(300, seed=1)
    fit(loans(), threshold=threshold, positive=positive, **kind).save(tmp_path / "model.npz")
    model, other = library.load(tmp_path / "model.npz"), {"bad": "ok", "ok": "bad"}[positive]
    chances = model.predict_proba(new)[:, ["bad", "ok"].index(positive)]
    expected = np.where(chances >= threshold, positive, other).tolist()
    assert model.predict(new).tolist() == expected
    session = onnxruntime.InferenceSession(to_onnx(model))
    assert session.run(None, {"X": model.encode(new)})[0].tolist() == expected
    for counted in (positive, other):
        found = library.evaluate(model, new, positive=counted)
        assert found.confusion == metrics.confusion_matrix(new["y"], expected).tolist()
        assert found.threshold == pytest.approx(threshold if counted == positive else 1 - threshold)
    row = int(np.flatnonzero(model.predict(new, threshold=0.5) != expected)[0])
    assert library.explain(model, new, row=row + 1).reasons[0].prediction == expected[row]


def test_from_the_shell_the_best_keeps_its_threshold_until_told_otherwise(trees):
    loans().drop("day", "branch").write_csv("loans.csv")
    data = "--data", "loans.csv", "--target", "y", "--n-trees", 12, "--min-samples-leaf", 5
    assert "Use --metric f1" in " ".join(trees("forest", *data).out.split())
    printed = trees("forest", *data, "--metric", "f1", "-o", "r.json", "--json").out
    chosen = json.loads(printed)["summary"]["threshold"]
    assert f"probability of {chosen:g} up" in trees("fit", "--best", "r.json", "-o", "m.npz").out
    for options, threshold in ((), chosen), (("--threshold", 0.4), 0.4):
        table = pl.read_csv(
            io.StringIO(trees("predict", "m.npz", "loans.csv", "--proba", *options).out)
        )
        assert ((table["probability_bad"] >= threshold) == (table["prediction"] == "bad")).all()
    trees("fit", "--best", "r.json", "-o", "m.npz", "--set", "costs.false_negative=50")
    assert library.load("m.npz").threshold < chosen
    assert trees("check", "r.json").status == 0


def test_a_shown_tree_answers_as_it_predicts(trees):
    fit(loans(), max_depth=1, threshold=0.2).save("m.npz")
    shown = trees("show", "m.npz").out
    assert "■ bad" in shown and "from a probability of 0.2 up" in shown


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ("iris", {"threshold": "auto"}, "'species' has 3"),
        ("boston", {"threshold": 0.5}, "holds numbers"),
        ("iris", {"costs": {"false_negative": 3}}, "has 3"),
        ("apartments", {"threshold": 30}, "at most 1"),
        ("apartments", {"costs": {"false_negative": 0}}, "above 0"),
    ],
)
def test_what_cannot_have_a_threshold_is_refused(config, settings, message):
    for command in library.sweep, library.fit:
        with pytest.raises(TreesError, match=message):
            command(config, **settings)


def test_many_classes_get_no_threshold_but_each_its_precision_and_recall():
    result = library.sweep("iris", metric="f1", depths="1,2")
    rows = result.predictions()
    expected = metrics.precision_recall_fscore_support(
        rows["target"], rows["prediction"], average=None
    )
    found = [
        [getattr(it, name) for it in result.by_class] for name in ("precision", "recall", "rows")
    ]
    assert np.array(found) == pytest.approx(np.array(expected)[[0, 1, 3]], abs=1e-6)
    assert not result.summary.has("threshold") and "Precision and recall" in str(result)


def test_too_few_rows_to_hold_any_out_leave_the_even_threshold():
    table = {"x": [1, 2, 3, 4], "y": list("aabb"), "shop": list("ssss")}
    assert (
        library.fit(data=table, target="y", metric="f1", split={"group": "shop"}).threshold == 0.5
    )
