"""`trees explain` and `trees.explain`."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from model_helpers import FEATURES, KINDS, fit_kind, fit_on, mixed_table

from trees import RandomForestClassifier, TreesError, TreesWarning, explain
from trees.models.combiners import Boosted

# price = 100, + 50 for a garden, + 10 for each room above the first
HOMES = "rooms,outside,door,price\n" + "".join(
    f"{rooms},{outside},{door},{90 + 10 * rooms + 50 * (outside == 'garden')}\n"
    for rooms in (1, 2, 3)
    for outside in ("garden", "none")
    for door in ("red", "blue")
)
COMMAND = "explain", "model.npz", "homes.csv"


@pytest.fixture
def homes(trees):
    Path("homes.csv").write_text(HOMES)
    options = "--target", "price", "--task", "regression", "-o", "model.npz"
    assert trees("fit", "--data", "homes.csv", *options).status == 0


def test_an_additive_model_is_explained_by_its_terms(trees, homes, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    found = json.loads(trees(*COMMAND, "--json", "--row", 2).out)
    ranked = [tuple(one.values()) for one in found["importances"]]
    assert ranked == [
        ("outside", pytest.approx(25), None, ["garden", "garden"], ["none", "none"]),
        ("rooms", pytest.approx(20 / 3), None, [3, 3], [1, 1]),
        ("door", 0, None, None, None),
    ]
    assert [one["column"] for one in found["dependence"]] == ["outside", "rooms"]
    rooms = [
        (it["value"], it["mean"], it["p10"], it["p90"]) for it in found["dependence"][1]["points"]
    ]
    assert rooms == [(1, 125, -10, -10), (2, 135, 0, 0), (3, 145, 10, 10)]
    (row,) = found["reasons"]
    assert (row["row"], row["prediction"], row["base"]) == (2, 150, pytest.approx(135))
    assert [tuple(one.values()) for one in row["reasons"]] == [
        ("outside", "garden", pytest.approx(25)),
        ("rooms", 1, pytest.approx(-10)),
        ("door", "red", 0),
    ]


def test_the_terminal_and_python_say_the_same(trees, homes):
    status, out, _ = trees(*COMMAND)
    assert status == 0 and "Row 10: predicted price = 170.00" in out
    assert "Row 4: predicted price = 100.00" in out and "outside = garden  +25.00" in out
    found = explain("model.npz", "homes.csv")
    assert str(found) + "\n" == out and found.to_json() == trees(*COMMAND, "--json").out


def test_a_file_is_read_as_set_says_and_its_rows_keep_their_numbers(trees, homes):
    Path("homes.csv").write_text("rooms,outside,door\nn,-,-\n-9,none,red\n")
    settings = {"dataset.missing": [-9], "dataset.skip_rows": [2]}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    status, out, err = trees(*COMMAND, *options)
    assert status == 0 and "Row 3:" in out and "rooms (1 row)" in err
    assert str(explain("model.npz", "homes.csv", set=settings)) + "\n" == out


def test_the_spread_shows_rows_that_move_against_each_other():
    frame = pl.DataFrame({"a": [0, 0, 1, 1] * 5, "b": [0, 1, 0, 1] * 5, "y": [0, 1, 1, 0] * 5})
    found = explain(fit_on(frame, "y", ["a", "b"]), frame, column="a", label=1)
    assert [(it.mean, it.p10, it.p90) for it in found.dependence[0].points] == [
        (0.5, -0.5, 0.5)
    ] * 2


def test_partial_dependence_is_the_mean_prediction_with_the_cell_replaced():
    table = mixed_table()
    model = fit_on(table, "grade", dataset={"date_parts": "none"}, forest={"n_trees": 3})
    found = explain(model, table, column=["day", "Town", "size"], label="B")
    assert [len(one.points) for one in found.dependence] == [21, 13, 21]
    assert found.dependence[1].rarer_levels == table["town"].drop_nulls().n_unique() - 12
    for one in found.dependence:
        for point in one.points[::4]:
            changed = table.with_columns(pl.lit(point.value).alias(one.column))
            assert point.mean == pytest.approx(model.predict_proba(changed)[:, 1].mean())


@pytest.mark.parametrize("kind", KINDS)
def test_a_rows_reasons_add_up_and_name_its_own_cells(kind):
    model, table = fit_kind(kind), mixed_table()
    found = explain(model, table, row=range(1, 30), top=1)
    for row, predicted in zip(found.reasons, model.predict(table[:29]), strict=True):
        assert row.base + sum(it.shap for it in row.reasons) == pytest.approx(row.output)
        assert str(row.prediction) == str(predicted)
        cells = table.with_columns(pl.col("day").cast(str)).row(row.row - 1, named=True)
        named = {reason.column: reason.value for reason in row.reasons}
        assert all(named[column] == cells[column] for column in FEATURES)
    assert "Row 29" in str(found)


@pytest.mark.parametrize(
    ("classes", "link", "words"), [("ab", "logistic", "log-odds"), ("", "exp", "log units")]
)
def test_a_boosters_scale_is_named(classes, link, words, tmp_path):
    table = mixed_table().with_columns(pl.col("amount") / 50)
    model = fit_on(table, "amount", tree={"max_depth": 2}, forest={"n_trees": 2})
    schema = replace(model.schema, classes=tuple(classes))
    found = explain(replace(model, schema=schema, combiner=Boosted(link)), table)
    row = found.reasons[0]
    odds = np.exp(row.base + sum(it.shap for it in row.reasons))
    assert row.output == pytest.approx(odds / (1 + odds) if classes else odds)
    found.plot(tmp_path / "plot.svg")
    assert f"in {words}" in str(found) and words in (tmp_path / "plot.svg").read_text("utf-8")


def test_a_sample_follows_its_seed_and_is_announced(trees, homes):
    first, again, other = (
        trees(*COMMAND, "--json", "--sample", 5, *options)
        for options in (["--jobs", 1], ["--jobs", 2], ["--seed", 2])
    )
    assert first == again and "5 of the 12 rows, drawn with seed 0" in first.err
    assert json.loads(first.out)["importances"] != json.loads(other.out)["importances"]
    assert "sample" not in trees(*COMMAND, "--sample", 12).err
    with pytest.warns(TreesWarning, match="5 of the 12 rows"):
        assert len(explain("model.npz", "homes.csv", sample=5, row=range(2, 14)).reasons) == 12


def test_an_estimator_of_many_classes_explains_each_rows_own_class():
    X, y = mixed_table().select("size", "count"), mixed_table()["grade"]
    forest = RandomForestClassifier(3, random_state=0).fit(X, y)
    found = explain(forest, X, row=[1, 2, 3])
    assert found.label is None and "class most moved" in str(found)
    assert [row.label for row in found.reasons] == forest.predict(X[:3]).tolist()


@pytest.mark.parametrize("rows", ["1,,\n", "2,moat,red\n1,moat,red\n"])
def test_rows_of_gaps_and_new_levels_can_be_drawn(trees, homes, rows):
    Path("homes.csv").write_text("rooms,outside,door\n" + rows)
    status, out, _ = trees(*COMMAND, "--plot", "plot.svg", "--column", "outside")
    assert status == 0 and ("outside = (new)" if "moat" in rows else "outside is missing") in out


def test_names_stay_text_in_the_figure_whose_bytes_repeat(trees, awkward_table):
    trees("fit", *awkward_table, "--n-trees", 3, "-o", "model.npz")
    for name in "a.svg", "b.svg":
        assert "mass [kg]" in trees("explain", "model.npz", awkward_table[1], "--plot", name).out
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()
    assert ">R&amp;D&lt;2<" in Path("a.svg").read_text("utf-8")
    assert "R&amp;D&lt;2" in explain("model.npz", awkward_table[1])._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--row 1", "from 2 to 13"),
        ("--column room", "Did you mean 'rooms'"),
        ("--label yes", "leave out --label"),
        ("--sample 0", "from 1 to"),
        ("--top -1", "from 0 to"),
        ("--seed -1", "from 0 to"),
        ("--plot homes.csv", "End its name"),
        ("--plot mine.png", "--force"),
        ("--set tree.max_depth=1", "how a file is read"),
    ],
)
def test_bad_options_are_refused(trees, homes, options, message):
    Path("mine.png").write_text("mine")
    status, out, err = trees(*COMMAND, *options.split())
    assert (status, out) == (2, "") and message in err


def test_a_table_without_rows_and_an_unknown_class_are_refused():
    model = fit_kind("tree of two classes")
    with pytest.raises(TreesError, match="no rows"):
        explain(model, mixed_table()[:0])
    with pytest.raises(TreesError, match="Its classes are '0', '1'"):
        explain(model, mixed_table(), label=2)
