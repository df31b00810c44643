"""`trees evaluate` against scikit-learn and plain counting, and on files as people save them."""

import datetime
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from model_helpers import fit_on, mixed_table
from sklearn import metrics as reference

import trees as library
from trees.metrics.registry import METRICS

ROOT = Path(__file__).parents[2]
NEW = mixed_table(seed=1)
FOREST = {"n_trees": 10}


@pytest.fixture(scope="module")
def models():
    kinds = {"passed": (), "grade": (), "amount": (0.1, 0.9)}
    return {it: fit_on(mixed_table(), it, quantiles=kinds[it], forest=FOREST) for it in kinds}


@pytest.fixture
def files(trees, models):
    NEW.write_csv("new.csv")
    for target, model in models.items():
        model.save(f"{target}.npz")


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize(
    ("target", "positive", "threshold"),
    [("passed", 1, None), ("passed", 1, 0.3), ("passed", 0, 0.75), ("grade", None, None)],
)
def test_classes_are_scored_as_in_scikit_learn(models, target, positive, threshold, weight):
    model, y = models[target], NEW[target].to_numpy()
    found = library.evaluate(model, NEW, weight=weight, positive=positive, threshold=threshold)
    chances, said = model.predict_proba(NEW), model.predict(NEW)
    if threshold:
        said = np.where(chances[:, positive] >= threshold, positive, 1 - positive)
    weighted = {"sample_weight": weight and NEW[weight].to_numpy()}
    is_macro = positive is None
    of = {"average": "macro"} if is_macro else {"pos_label": positive}
    ranked = (y, chances) if is_macro else (y == positive, chances[:, positive])
    precision, recall, _, _ = reference.precision_recall_fscore_support(
        y, said, average=None, **weighted
    )
    assert found.scores == pytest.approx(
        {
            "accuracy": reference.accuracy_score(y, said, **weighted),
            "balanced_accuracy": reference.balanced_accuracy_score(y, said, **weighted),
            "precision": reference.precision_score(y, said, **of, **weighted),
            "recall": reference.recall_score(y, said, **of, **weighted),
            "f1": reference.f1_score(y, said, **of, **weighted),
            "roc_auc": reference.roc_auc_score(*ranked, multi_class="ovr", **weighted),
            "average_precision": reference.average_precision_score(*ranked, **weighted),
            "log_loss": reference.log_loss(y, chances, **weighted),
            "brier": reference.brier_score_loss(y, chances, **weighted),
        },
        abs=1e-6,
    )
    assert all(low < found.scores[name] < high for name, (low, high) in found.intervals.items())
    assert found.confusion == reference.confusion_matrix(y, said).tolist()
    assert [it.precision for it in found.classes] == pytest.approx(precision, abs=1e-6)
    assert [it.recall for it in found.classes] == pytest.approx(recall, abs=1e-6)
    assert found.threshold == (None if is_macro else threshold or 0.5)
    assert bool(found.thresholds) != is_macro
    for row in found.thresholds[::4]:
        alone = library.evaluate(
            model, NEW, weight=weight, positive=positive, threshold=row.threshold
        ).scores
        assert (row.precision or 0, row.recall, row.f1) == tuple(
            alone[name] for name in ("precision", "recall", "f1")
        )


@pytest.mark.parametrize("weight", [None, "weight"])
def test_a_regression_has_its_scores_residuals_and_coverage(models, weight):
    model, y, w = models["amount"], NEW["amount"].to_numpy(), weight and NEW[weight].to_numpy()
    found, said = library.evaluate(model, NEW, weight=weight), model.predict(NEW)
    functions = {
        "r2": reference.r2_score,
        "rmse": reference.root_mean_squared_error,
        "mse": reference.mean_squared_error,
        "mae": reference.mean_absolute_error,
    }
    expected = {name: it(y, said, sample_weight=w) for name, it in functions.items()}
    assert y.min() < 0, "so Poisson deviance does not apply"
    assert found.scores == pytest.approx(expected, abs=1e-6)
    assert "poisson_deviance" in library.evaluate(model, NEW.filter((y > 0) & (said > 0))).scores
    assert found.residuals.mean == pytest.approx(np.average(y - said, weights=w), abs=1e-6)
    below = np.average(y - said <= found.residuals.quantiles["0.25"], weights=w)
    assert below == pytest.approx(0.25, abs=0.01)
    assert sum(band.rows for band in found.residuals.bands) == len(y)
    low, high = model.predict_quantiles(NEW).T
    shares = [np.average(it, weights=w) for it in ((low <= y) & (y <= high), y <= low, y <= high)]
    assert [it.covered for it in found.coverage] == pytest.approx(shares, abs=1e-6)
    assert [it.aim for it in found.coverage] == [0.8, 0.1, 0.9]


def coin_table(rows, seed, bias=0.0):
    random = np.random.RandomState(seed)
    x = random.randint(4, size=rows)
    return {"x": x, "y": (random.rand(rows) < 0.05 + 0.2 * x + bias).astype(int)}


def test_intervals_keep_their_level_and_only_wrong_probabilities_are_called_so():
    model = library.fit(data=coin_table(100_000, 0), target="y")
    endless = library.evaluate(model, coin_table(400_000, 1)).scores
    samples = [library.evaluate(model, coin_table(300, seed)) for seed in range(2, 102)]
    for name, score in endless.items():
        assert sum(it.intervals[name][0] <= score <= it.intervals[name][1] for it in samples) >= 89
    assert sum("not calibrated" in str(it) for it in samples) <= 5
    shifted = library.evaluate(model, coin_table(3000, 1, bias=0.15))
    assert shifted.calibration.error == pytest.approx(0.15, abs=0.02)
    assert "not calibrated" in str(shifted)


def test_a_perfect_recall_of_three_rows_has_a_wide_interval():
    y = (np.arange(1000) < 3).astype(int)
    found = library.evaluate(library.fit(data={"x": y, "y": y}, target="y"), {"x": y, "y": y})
    assert found.scores["recall"] == 1
    assert found.intervals["recall"][0] < 0.5
    assert "seem to be the rows that the model was fitted on" in found.notices[0]


@pytest.mark.parametrize("trained", [("0", "1"), ("0.0", "1.0"), ("False", "True")])
@pytest.mark.parametrize("saved", [("0", "1"), ("0.0", " 1.00"), ("FALSE", "true"), ("0,0", "1,0")])
def test_labels_are_matched_as_people_save_them(trees, trained, saved):
    def write(name, labels):
        lines = [f"{x};{labels[x % 2]}" for x in range(8)]
        Path(name).write_text("\n".join(["x;y", *lines, "8;", "9;NA", "9;NaN"]))

    write("old.csv", trained)
    write("new.csv", saved)
    library.fit(data="old.csv", target="y").save("m.npz")
    status, out, err = trees("evaluate", "m.npz", "new.csv", "--json", "--positive", saved[0])
    found = json.loads(out)
    assert (status, found["rows"], found["left_out"], found["positive"]) == (0, 8, 3, trained[0])
    assert found["confusion"] == [[4, 0], [0, 4]]
    assert "Left out 3 rows with no value in 'y'." in err


def test_every_kind_of_table_gives_the_same_bytes(trees, files, models):
    gapped = NEW.with_columns(NEW["passed"].scatter([0, 5], None))
    gapped.write_csv("gaps.csv")
    gapped.write_parquet("gaps.parquet")
    printed = trees("evaluate", "passed.npz", "gaps.csv", "--json", "--jobs", 1).out
    booleans = gapped.with_columns(pl.col("passed").cast(bool))
    tables = gapped, gapped.to_pandas(), booleans, gapped.to_dict(as_series=False), "gaps.parquet"
    assert {library.evaluate(models["passed"], it, jobs=3).to_json() for it in tables} == {printed}
    assert list(json.loads(printed))[:3] == ["rows", "threshold", "scores"]


def test_the_weights_of_training_are_used_again_and_a_weight_of_0_is_no_row():
    model = fit_on(mixed_table(), "passed", dataset={"weight": "weight"})
    table = NEW.with_columns(weight=(pl.int_range(pl.len()) % 3))
    copies = table[np.repeat(np.arange(len(table)), table["weight"])]
    found = library.evaluate(model, table)
    assert (found.weight, found.rows) == ("weight", 266)
    assert found.scores == library.evaluate(model, copies, weight="none").scores
    with pytest.warns(library.TreesWarning, match="so all rows count alike"):
        assert library.evaluate(model, table.drop("weight")).weight is None


def test_columns_that_have_moved_are_named(tmp_path):
    fit_on(mixed_table().drop_nulls("count"), "passed").save(tmp_path / "m.npz")
    assert not any(it.moved for it in library.evaluate(tmp_path / "m.npz", NEW.drop_nulls()).drift)
    later = NEW.with_columns(
        pl.col("day") + datetime.timedelta(1000), pl.col("size") - 11, colour=pl.lit("pink")
    )
    moved = {it.column: it for it in library.evaluate(tmp_path / "m.npz", later).drift if it.moved}
    assert set(moved) == {"day", "size", "colour", "count"}
    assert (moved["day"].above, moved["size"].below) == (NEW["day"].count(), NEW["size"].count())
    assert moved["day"].found == (str(later["day"].min()), str(later["day"].max()))
    assert (moved["colour"].new_levels, moved["count"].missing) == (400, NEW["count"].null_count())


def test_a_model_of_format_1_is_scored_without_ranges():
    folder = ROOT / "tests" / "stored" / "format_1"
    found = library.evaluate(folder / "prices.npz", folder / "prices.csv")
    assert found.scores["accuracy"] > found.baseline
    assert "does not record the ranges" in found.notices[-1]


def test_an_array_has_its_target_by_position():
    table = np.column_stack([np.arange(40) % 2] * 3)
    model = library.fit(data=table, target=1)
    assert library.evaluate(model, table).scores["accuracy"] == 1
    assert library.evaluate(model, table, target=1).scores["accuracy"] == 1
    with pytest.raises(library.TreesError, match="has no column 'column_1', the target"):
        library.evaluate(model, table[:, 1:])


def test_an_estimator_can_be_evaluated():
    table = pd.DataFrame(coin_table(200, 0))
    fitted = library.DecisionTreeClassifier().fit(table[["x"]], table["y"])
    found = library.evaluate(fitted, table, target="y")
    assert (found.scores["accuracy"], found.positive) == (fitted.score(table[["x"]], table.y), "1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("passed.npz bare.csv", "bare.csv has no column 'passed', the target"),
        ("grade.npz odd.csv", "odd.csv, row 4, column 'grade': the model never saw the label 'Z'"),
        ("amount.npz new.csv --threshold 0.3", "two classes, but 'amount' holds numbers"),
        ("grade.npz new.csv --threshold 0.3", "two classes, but 'grade' has 5"),
        ("passed.npz new.csv --threshold auto", "cannot choose a threshold"),
        ("passed.npz new.csv --positive yes", "no class 'yes'"),
        ("amount.npz new.csv --positive 1", "Leave out --positive"),
        ("amount.npz new.csv --target grade", "needs numbers or dates"),
        ("passed.npz new.csv --quantiles 0.1", "not fitted for quantiles"),
        ("passed.npz new.csv --weight amount", "is negative"),
        ("passed.npz odd.csv", "no row has a value to score"),
        ("amount.npz odd.csv", "no row has a value to score"),
        ("passed.npz new.csv --set seed=1", "evaluate takes only the keys"),
        ("passed.npz new.csv --plot new.csv", "Cannot tell what to write"),
    ],
)
def test_bad_input_gets_a_clear_message(trees, files, line, message):
    NEW.drop("passed").write_csv("bare.csv")
    NEW.with_columns(NEW["grade"].scatter(2, "Z"), passed=None, amount=None).write_csv("odd.csv")
    status, out, err = trees("evaluate", *line.split())
    assert (status, out) == (2, "")
    assert message in err


def test_unseen_labels_can_be_left_out(models):
    table = NEW.with_columns(NEW["grade"].scatter(0, "Z"))
    with pytest.warns(library.TreesWarning, match="never saw, in 1 row: 'Z'"):
        found = library.evaluate(models["grade"], table, skip_unseen=True)
    assert found.scores == library.evaluate(models["grade"], NEW[1:]).scores


@pytest.mark.parametrize("rows", [1, 400])
@pytest.mark.parametrize("target", ["passed", "grade", "amount"])
def test_it_shows_itself_in_a_terminal_a_notebook_and_a_figure(trees, files, models, target, rows):
    NEW.head(rows).write_csv("some.csv")
    status, out, _ = trees("evaluate", f"{target}.npz", "some.csv", "--plot", "figure.svg")
    found = library.evaluate(models[target], "some.csv")
    assert (status, out) == (0, f"{found}\n")
    assert max(map(len, out.splitlines())) <= 80
    assert all(METRICS[name].label in found._repr_html_() for name in found.scores)
    assert repr(found).startswith(f"<Evaluation: {target}, {rows} row")
    assert ("Residuals" if target == "amount" else "Calibration") in Path("figure.svg").read_text()


def test_every_class_has_a_row_and_labels_stay_text():
    table = {"x": np.arange(300) % 30, "y": [f"<i>\x1b{k % 30}" for k in range(300)]}
    found = library.evaluate(library.fit(data=table, target="y"), table)
    for shown in found, library.forest(data=table, target="y", n_trees=3):
        assert all(re.search(rf"<i>\\x1b{k} +[\d–]", str(shown)) for k in range(30))
        assert "<i>" not in shown._repr_html_()


def test_the_manuals_commands_run(trees):
    page = (ROOT / "docs" / "decisions.md").read_text("utf-8")
    lines = re.findall(r"^trees (.*)", page, re.M)
    Path("bank.yaml").write_text(re.findall(r"<<'END'\n(.*?)^END", page, re.M | re.S)[0])
    for name, seed in ("bank.csv", 0), ("later.csv", 1):
        table = coin_table(200, seed)
        answers = np.where(table["y"], "yes", "no")
        pl.DataFrame({"x": table["x"], "duration": table["x"], "y": answers}).write_csv(name)
    assert lines
    assert [trees(*shlex.split(line)).status for line in lines] == [0] * len(lines)
