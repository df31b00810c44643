"""A model reads new rows exactly as it read its training rows."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import trees as library
from trees.config.load import load_config

PRICES = "price;y\n5.000;low\n5.100,25;low\n7.670,50;high\n7.100;high\n6,5;tiny\n"
DAYS = "d,y\n20/02/2024,early\n20/11/2024,late\n"


@pytest.fixture
def predict(trees):
    """Fits on one text, and gives the outcome of predicting another."""

    def predict(training, rows, *fit_options, options=(), target="y"):
        Path("train.csv").write_text(training)
        Path("new.csv").write_text(rows)
        fit = trees("fit", "--data", "train.csv", "--target", target, *fit_options, "-o", "m.npz")
        assert fit.status == 0, fit.err
        return trees("predict", "m.npz", "new.csv", *options)

    return predict


@pytest.mark.parametrize(
    ("training", "rows", "expected"),
    [
        (PRICES, "price\n5.000\n7.250\n", "low high"),
        (PRICES, "price\n" + "5.000\n" * 20_000, "low " * 20_000),
        (PRICES, "price\n7250.5\n6.5\n", "high tiny"),
        ('p,y\n"1,234.5",big\n2.5,small\n', 'p\n"1,234"\n', "big"),
        (DAYS, "d\n03/02/2024\n", "early"),
        (DAYS, "d\n02/11/2024\n2024-02-03\n", "late early"),
        ("d,y\n02/20/2024,early\n11/20/2024,late\n", "d\n02/11/2024\n", "early"),
        ("c,y\nTrue,a\nFalse,b\nFalse,b\n", "c\n1\n0\n1.0\nTRUE\n", "a b a a"),
        ("c,y\n1,a\n0,b\n0,b\n", "c\nTrue\nFALSE\n", "a b"),
        ("t,y\n08:00:00,am\n20:00:00,pm\n", "t\n9:30\n9:30 PM\n", "am pm"),
        ('"x" "y"\n"1" 1 "a"\n"2" 2 "b"\n"3" 3 "b"\n', '"x" "y"\n"1" 1 "a"\n', "a"),
        ('"x" "y"\n"1" 1 "a"\n"2" 2 "b"\n"3" 3 "b"\n', '"x"\n"3" 3\n"1" 1\n', "b a"),
    ],
    ids=range(12),
)
def test_a_cell_means_what_it_meant_in_training(predict, training, rows, expected):
    assert predict(training, rows).out.split() == ["prediction", *expected.split()]


def test_a_code_that_lost_its_zeros_is_the_same_level_unless_training_held_both(predict):
    codes = ["--set", "dataset.categorical=zip"]
    outcome = predict("zip,y\n01067,a\n80331,b\n80331,b\n", "zip\n1067\n1067.0\n", *codes)
    assert (outcome.out.split()[1:], outcome.err) == (["a", "a"], "")
    both = "zip,y\n01067,a\n1067,c\n80331,b\n80331,b\n"
    assert predict(both, "zip\n1067\n01067\n", *codes).out.split()[1:] == ["c", "a"]


@pytest.mark.parametrize(
    ("training", "rows", "setting", "expected"),
    [
        (PRICES, "price\n6.125\n7250.5\n", "decimal=point", "tiny high"),
        ("p,y\n5,small\n5000,big\n", 'p\n5.000\n"7.670,50"\n', "decimal=comma", "big big"),
        (DAYS, "d\n02/11/2024\n11/20/2024\n", "date_format=%m/%d/%Y", "early late"),
    ],
)
def test_a_file_that_contradicts_training_is_asked_about(
    predict, training, rows, setting, expected
):
    assert predict(training, rows).status == 2
    outcome = predict(training, rows, options=["--set", f"dataset.{setting}"])
    assert outcome.out.split()[1:] == expected.split()


def test_a_workbooks_numbers_have_no_decimal_mark(predict, trees):
    predict(PRICES, "price\n1\n")
    with xlsxwriter.Workbook("new.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["price", 7.125, 7125])
    assert trees("predict", "m.npz", "new.xlsx").out.split()[1:] == ["tiny", "high"]


def test_a_blank_last_column_does_not_shift_a_file_with_no_header(predict):
    training = "a,1.5,7\nb,2.5,7\nb,3.5,8\n"
    assert predict(training, "1.5,\n3.5,\n", target="1").out.split()[1:] == ["a", "b"]
    assert "no header" in predict(training, "1,1.5,\n2,3.5,\n", target="1").err


def test_new_gaps_are_counted_by_column(predict):
    outcome = predict("a,b,c,d,y\n1,1,p,,u\n2,2,q,1,v\n", "a,b,c,d\n,,,1\n,2,,\n")
    assert "training had none: a (2 rows), b (1 row), c (2 rows)." in outcome.err
    with pytest.warns(library.TreesWarning, match=r"a \(2 rows\)"):
        library.load("m.npz").predict("new.csv")


def test_estimators_match_columns_by_label_in_any_container():
    frame = pd.DataFrame({"a": [0.0, 1, 0, 1], "b": [5.0, 5, 4, 4]})
    tree = library.DecisionTreeClassifier().fit(frame, [0, 1, 0, 1])
    assert tree.predict(pa.table(frame[["b", "a"]])).tolist() == [0, 1, 0, 1]
    tree.fit(pa.table(frame), [0, 1, 0, 1])
    assert tree.predict(frame[["b", "a"]]).tolist() == [0, 1, 0, 1]
    numbered = frame.set_axis([0, 1], axis=1)
    assert tree.fit(numbered, [0, 1, 0, 1]).predict(numbered[[1, 0]]).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("gap", [None, np.nan])
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_column_that_was_empty_in_training_may_hold_anything(make, gap):
    tree = library.DecisionTreeClassifier().fit(make({"x": [1, 2], "note": [gap, gap]}), ["a", "b"])
    assert tree.predict(make({"x": [2], "note": ["late"]})).tolist() == ["b"]


def test_no_python_error_advises_an_option():
    tree = library.DecisionTreeClassifier().fit(pd.DataFrame({"x": [1, 2]}), ["a", "b"])
    calls = [
        lambda: tree.predict(pd.DataFrame({"x": ["late"]})),
        lambda: library.sweep(data={"x": [1.5, 2, 3], "y": [3, 4, 5]}, target="y"),
        lambda: library.sweep(data={"x": [1.5, 2, 3]}),
        lambda: library.sweep("iris", metric="r2"),
        lambda: library.sweep("boston", split={"stratify": True}),
    ]
    for call in calls:
        with pytest.raises(library.TreesError) as raised:
            call()
        assert "--" not in str(raised.value)


ROWS = 60


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A forest fitted on a German file, that file's lines, and the same rows as values."""
    random, folder = np.random.RandomState(0), tmp_path_factory.mktemp("rows")
    start = datetime.date(2024, 1, 1)
    values = {
        "price": [int(k) * 125 + 0.5 * (k % 7 == 0) for k in random.randint(8, 79, ROWS)],
        "day": [start + datetime.timedelta(int(k)) for k in random.randint(0, 300, ROWS)],
        "zip": random.choice(["01067", "04109", "80331"], ROWS).tolist(),
        "ok": (random.rand(ROWS) < 0.5).tolist(),
        "slot": [datetime.time(int(k), 30) for k in random.randint(0, 24, ROWS)],
        "town": random.choice(["Bern", "Genève", None], ROWS).tolist(),
    }
    text = {name: ["" if it is None else str(it) for it in cells] for name, cells in values.items()}
    swap = str.maketrans(",.", ".,")
    text["price"] = [f"{it:,.1f}".translate(swap).removesuffix(",0") for it in values["price"]]
    text["day"] = [f"{day:%d/%m/%Y}" for day in values["day"]]
    pl.DataFrame(text | {"y": random.rand(ROWS).round(2) + 0.005}).with_columns(
        pl.col("y").cast(str).str.replace(".", ",", literal=True)
    ).write_csv(folder / "train.csv", separator=";", quote_style="never")
    dataset = {"source": str(folder / "train.csv"), "target": "y", "categorical": ["zip"]}
    config = load_config({"dataset": dataset, "forest": {"n_trees": 10}}).config
    model = library.fit(config, forest=True)
    return model, model.predict(folder / "train.csv"), text, values, folder


@settings(max_examples=120)
@given(
    st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=8),
    st.permutations(["price", "day", "zip", "ok", "slot", "town"]),
    st.sampled_from(
        ["csv", "text", "dict", "pandas", "polars", "arrow", "parquet", "xlsx", "long"]
    ),
    st.sampled_from(",;\t"),
)
def test_a_prediction_depends_on_neither_batch_nor_order_nor_container(
    fitted, rows, order, container, separator
):
    model, expected, text, values, folder = fitted
    rows = rows * 900 if container == "long" else rows
    source = text if container in ("csv", "text", "long") else values
    table = {name: [source[name][row] for row in rows] for name in order}
    frame = pl.DataFrame(table)
    if container in ("csv", "long"):
        frame.write_csv(table := folder / "new.csv", separator=separator)
    elif container == "parquet":
        frame.write_parquet(table := folder / "new.parquet")
    elif container == "xlsx":
        frame.with_columns(pl.col("zip").cast(int)).write_excel(table := folder / "new.xlsx")
    elif container != "dict":
        table = {"polars": pl.DataFrame, "arrow": pa.table}.get(container, pd.DataFrame)(table)
    assert model.predict(table).tolist() == expected[rows].tolist()
