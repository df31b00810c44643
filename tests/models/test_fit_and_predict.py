"""`trees fit` and `trees predict`, and a loaded model in Python."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from model_helpers import FEATURES, mixed_table

from trees import load

ANIMALS = "id,animal,legs,label\n" + "".join(
    f"{k:03},{animal},{legs},{label}\n"
    for k, (animal, legs, label) in enumerate(
        [("ant", 6, "small"), ("bee", 6, "flies"), ("cow", 4, "big"), ("cow", 4, "big")] * 3
    )
)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def rows_of(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.reader(io.StringIO(outcome.out)))


@pytest.fixture
def fit(trees):
    def fit(text, *options, target="label"):
        data = write("train.csv", text)
        outcome = trees("fit", "--data", data, "--target", target, "-o", "model.npz", *options)
        assert outcome.status == 0, outcome.err
        return outcome

    return fit


@pytest.fixture
def predict(trees):
    return lambda text, *options: trees("predict", "model.npz", write("new.csv", text), *options)


def test_fit_uses_all_rows_and_makes_a_tree_unless_asked_for_a_forest(trees):
    assert "a tree of 3 leaves on 150 rows" in trees("fit", "iris", "--max-depth", 2, "-o", "m").out
    assert load("m").forest.nodes.rows[0] == 150
    for options, size in (
        (["--n-trees", 7], 7),
        (["--forest"], 200),
        (["--set=forest.n_trees=3"], 3),
    ):
        assert trees("fit", "iris", "-o", "m", *options).status == 0
        assert load("m").forest.n_trees == size


def test_the_file_has_the_same_bytes_on_any_number_of_threads(trees):
    for jobs in 1, 2:
        trees("fit", "boston", "--n-trees", 40, "--quantiles", "0.5", "--jobs", jobs, "-o", jobs)
    assert Path("1").read_bytes() == Path("2").read_bytes()


def test_a_configs_noise_reaches_a_users_file_only_when_asked_for(trees):
    mixed_table().write_csv("table.csv")
    write("noisy.yaml", "dataset: {source: table.csv, target: passed}\nnoise: 0.25\n")
    truth = mixed_table()["passed"].to_numpy()
    assert "without the config's noise" in trees("fit", "noisy.yaml", "-o", "m").err
    assert (load("m").predict("table.csv") == truth).all()
    trees("fit", "noisy.yaml", "--noise", 0.25, "-o", "m")
    assert (load("m").predict("table.csv") != truth).sum() == 100


def test_a_separate_test_file_is_not_trained_on(fit):
    outcome = fit(ANIMALS, "--set", f"split.test_source={write('test.csv', ANIMALS)}")
    assert "on 12 rows" in outcome.out


def test_columns_are_matched_by_name_and_levels_by_text(fit, predict):
    fit(ANIMALS)
    assert rows_of(predict("other,legs,animal\nx,4,cow\n")) == [["prediction"], ["big"]]
    outcome = predict("id,legs\n1,4\n")
    assert outcome.status == 2 and "lacks 1 column: 'animal'" in outcome.err


def test_each_row_gets_a_row_even_an_empty_one_or_a_new_level(fit, predict):
    fit(ANIMALS)
    outcome = predict("id,animal,legs\n007,bee,6\n,,\n1.10,yak,4\n9,ant,\n", "--keep", "id")
    rows = rows_of(outcome)
    assert [row[0] for row in rows] == ["id", "007", "", "1.10", "9"]
    assert rows[1][1] == "flies" and all(row[1] for row in rows)
    assert "never saw: animal (1 row)" in outcome.err
    assert rows_of(predict("animal,legs\n", "--proba", "--explain"))[1:] == []


def test_a_totals_row_is_pointed_out_and_keeps_its_place(fit, predict):
    fit(ANIMALS)
    outcome = predict("animal,legs\nant,6\ncow,4\nTotal,10\n")
    assert len(rows_of(outcome)) == 4 and "row 4 looks like a totals row" in outcome.err


def test_a_column_is_read_as_the_kind_that_it_had(fit, predict):
    fit("code,label\n" + "007,a\n7,b\nx7,c\nyy,c\n" * 3)
    assert rows_of(predict("code\n007\n7\n"))[1:] == [["a"], ["b"]]
    fit(ANIMALS)
    outcome = predict("animal,legs\nant,6\nbee,six\n")
    assert outcome.status == 2 and "row 3, column 'legs'" in outcome.err


def test_the_model_remembers_what_cells_mean_but_not_which_rows_were_skipped(fit, predict):
    settings = ["decimal=comma", "missing=[-999]", "skip_rows=[2]"]
    table = "x;label\nkg;-\n" + "1,100;low\n900,5;high\n-999;none\n" * 2
    fit(table, *(f"--set=dataset.{setting}" for setting in settings))
    new = "x;other\n1,234;a\n-999;b\n"
    assert rows_of(predict(new))[1:] == [["low"], ["none"]]
    assert rows_of(predict(new, "--set", "dataset.decimal=point"))[1:] == [["high"], ["none"]]
    assert "only the keys that say how" in predict(new, "--set", "tree.max_depth=2").err


def test_probabilities_match_python_to_the_bit(fit, predict):
    table = mixed_table().select(*FEATURES, "grade")
    fit(table.write_csv(), "--n-trees", 7, "--min-samples-leaf", 3, target="grade")
    header, *rows = rows_of(predict(table.write_csv(), "--proba", "--keep", "grade"))
    assert header == ["grade", "prediction", *(f"probability_{label}" for label in "ABCDE")]
    model = load("model.npz")
    assert [row[1] for row in rows] == model.predict(table.to_pandas()).tolist()
    assert (np.array(rows)[:, 2:].astype(float) == model.predict_proba(table)).all()


@pytest.mark.parametrize(
    "labels", [[3, 7, 42], [0.5, 1.0, 2.5], [False, True], ["007", "7", "x", "y", "z"]]
)
def test_classes_come_back_in_python_as_they_were_written(fit, labels):
    table = "x,label\n" + "".join(f"{k / 2},{label}\n" for k, label in enumerate(labels))
    fit(table, "--task", "classification")
    assert load("model.npz").predict([[k / 2] for k in range(len(labels))]).tolist() == labels


def test_python_warns_of_new_levels(fit):
    fit(ANIMALS)
    with pytest.warns(UserWarning, match=r"animal \(1 row\)"):
        assert len(load("model.npz").predict({"animal": ["yak", "cow"], "legs": [4, 4]})) == 2


def test_explain_gives_reasons_that_hold_for_the_row(trees, predict):
    trees("fit", "iris", "--max-depth", 2, "-o", "model.npz")
    rows = rows_of(predict("petal width,petal length\n0.2,1\n1.5,4\n", "--explain"))
    assert rows[1:] == [
        ["setosa", "petal width <= 0.8"],
        ["versicolor", "0.8 < petal width <= 1.75"],
    ]
    rows = rows_of(predict("petal width,petal length\n,4\n", "--explain"))
    assert "or missing" in rows[1][1]


def test_explain_never_rounds_a_threshold_past_a_row(fit, predict):
    fit("x,label\n0.1234567890123,low\n0.9,high\n")  # the threshold is 0.51172...
    assert rows_of(predict("x\n0.2\n", "--explain"))[1] == ["low", "x <= 0.5117"]
    assert rows_of(predict("x\n0.51171\n", "--explain"))[1] == ["low", "x <= 0.51173"]


def test_explain_gives_the_hour_where_a_row_needs_it(fit, predict):
    fit("day,label\n2024-03-01,early\n2024-03-02,late\n")
    rows = rows_of(predict("day\n2024-03-01 06:00\n", "--explain"))
    assert rows[1] == ["early", "day <= 2024-03-01 12:00"]


def test_explain_gives_a_forests_leading_reasons_for_the_predicted_class(fit, predict):
    options = "--n-trees", 2, "--max-features", "all", "--set", "forest.bootstrap=false"
    fit("pet,legs,label\n" + "cat,4,purrs\ndog,4,barks\ndog,4,barks\n,4,barks\n" * 3, *options)
    assert rows_of(predict("pet,legs\ncat,4\n,4\n", "--explain"))[1:] == [
        ["purrs", "pet = cat (+75.0 points)"],
        ["barks", "pet is missing (+25.0 points)"],
    ]
    assert rows_of(predict("pet,legs\n", "--explain")) == [["prediction", "explanation"]]


def test_a_rows_reasons_do_not_depend_on_its_place_in_a_long_file(trees, predict):
    trees("fit", "iris", "--n-trees", 3, "-o", "model.npz")
    rows = rows_of(
        predict("petal width,petal length\n" + "0.2,1\n1.5,4\n2,6\n" * 1500, "--explain")
    )
    assert rows[1:] == rows[1:4] * 1500 and rows[1][1].count("petal") == 2


def test_text_that_a_spreadsheet_would_run_stays_text(fit, predict):
    fit("=x,label\n" + "1,=1+1\n2,-\n3,@a\n" * 2)
    cells = ["+A1", "-5", " =2", "-2+3", "a=b"]
    table = "@id,=x\n" + "".join(f'"{cell}",{1 + k % 3}\n' for k, cell in enumerate(cells))
    header, *rows = rows_of(predict(table, "--keep", "@id", "--explain"))
    assert header[0] == "'@id"
    assert [row[0] for row in rows] == ["'+A1", "-5", "' =2", "'-2+3", "a=b"]
    assert [row[1] for row in rows[:3]] == ["'=1+1", "-", "'@a"]
    assert not any(row[2].startswith("=") for row in rows)


def test_a_terminal_is_shown_control_characters_spelled_out(fit, predict, monkeypatch):
    fit(ANIMALS)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert rows_of(predict("id,animal,legs\n\x1b[2J,cow,4\n", "--keep", "id"))[1][0] == r"\x1b[2J"


def test_a_kept_column_never_takes_the_predictions_name(fit, predict):
    fit(ANIMALS)
    rows = rows_of(predict("prediction,animal,legs\nold,cow,4\n", "--keep", "prediction"))
    assert rows == [["input_prediction", "prediction"], ["old", "big"]]


def test_intervals_are_tried_on_held_out_rows_and_then_given(trees, predict):
    outcome = trees("fit", "boston", "--quantiles", "0.95,0.05", "-o", "model.npz")
    assert "without 102 test rows" in outcome.out and "aims at 90%" in outcome.out
    assert 85 < float(outcome.out.splitlines()[-1].split("%")[0]) <= 100
    table = ",".join(load("model.npz").schema.names) + "\n" + ",".join(["6"] * 13)
    header, row = rows_of(predict(table))
    assert header == ["prediction", "quantile_0.05", "quantile_0.95"]
    assert float(row[1]) < float(row[0]) < float(row[2])
    assert rows_of(predict(table, "--quantiles", "0.5"))[0] == ["prediction", "quantile_0.5"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit iris --quantiles 0.5 -o m", "need a regression"),
        ("fit boston --quantiles 5,95 -o m", "from 0 to 1"),
        ("fit boston --noise 0.1,0.2 -o m", "one noise rate"),
        ("fit iris -o m.onnx", "trees export"),
        ("fit --data train.csv --target label -o train.csv", "would overwrite"),
        ("predict model.npz train.csv -o train.csv", "would overwrite"),
        ("predict model.npz train.csv -o model.npz", "would overwrite"),
        ("predict model.npz train.csv -o out.xlsx", "writes CSV"),
        ("predict model.npz train.csv --quantiles 0.5", "not fitted for quantiles"),
        ("predict model.npz train.csv --keep idd", "Did you mean 'id'"),
        ("predict train.csv model.npz", "not a model file"),
    ],
)
def test_what_cannot_be_done_is_refused_and_harms_no_file(trees, fit, command, message):
    fit(ANIMALS, "--n-trees", 2)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = trees(*command.split())
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_prediction_leaves_the_old_output(fit, predict):
    fit(ANIMALS)
    assert predict("animal,legs\ncow,4\n", "-o", "out.csv").out == ""
    assert predict("animal,legs\ncow,four\n", "-o", "out.csv").status == 2
    assert Path("out.csv").read_text() == "prediction\nbig\n"
