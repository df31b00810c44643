"""The weekday, month and hour of a date: which are added, and how new rows get them."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trees as library
from trees.config.dataset import DATE_PARTS
from trees.data.date_parts import part_feature
from trees.data.encode import encode_like
from trees.data.schema import Feature
from trees.errors import TreesError, TreesWarning


def table(periods=800, freq="D", name="day", tz=None):
    """Passengers, of whom there are fewer at weekends."""
    days = pd.date_range("2021-01-01", periods=periods, freq=freq, tz=tz)
    x, noise = np.random.RandomState(0).standard_normal((2, periods))
    return pd.DataFrame({name: days, "x": x, "y": 100 - 30 * (days.day_of_week > 4) + noise})


def csv(*arguments, **options):
    return table(*arguments, **options).to_csv(index=False)


@settings(max_examples=30, deadline=None)
@given(st.lists(st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1)), min_size=1, max_size=9))
def test_parts_are_those_of_the_calendar(moments):
    hours = [it.replace(minute=0, second=0, microsecond=0) for it in moments]
    moments = [*hours, *(it - timedelta(milliseconds=1) for it in hours)]
    weekday, month, _ = features = [part_feature(it, Feature("d", "date")) for it in DATE_PARTS]
    for cells in moments, list(map(str, moments)):
        X, _ = encode_like(features, pd.DataFrame({"d": cells}))
        found = [f"{weekday.levels[int(w)]} {month.levels[int(m)]} {h:02.0f}" for w, m, h in X]
        assert found == [it.strftime("%a %b %H") for it in moments]


def test_months_are_right_with_many_rows_for_each_day():
    moments, month = (
        pd.date_range("1969-11-30", "1970-03-01", freq="5h"),
        part_feature("month", Feature("d", "date")),
    )
    X, _ = encode_like([month], pd.DataFrame({"d": moments}))
    assert [month.levels[int(code)] for code in X[:, 0]] == list(moments.strftime("%b"))


@pytest.mark.parametrize(
    ("periods", "freq", "setting", "expected"),
    [
        (800, "D", "auto", "weekday month"),
        (400, "D", "auto", "weekday"),
        (9, "D", "auto", ""),
        (100, "h", "auto", "hour"),
        (100, "W", "auto", "month"),
        (40, "MS", "auto", "month"),
        (40, "YS", "auto", ""),
        (800, "D", "none", ""),
        (400, "D", "month", "month"),
        (400, "D", "hour,month,weekday", "weekday month"),
    ],
)
def test_which_parts_are_added(load, periods, freq, setting, expected):
    data = load(csv(periods, freq), f"dataset.date_parts={setting}")
    assert data.schema.names == ["day", "x", *(f"{part} of day" for part in expected.split())]
    assert list(data.reading.kinds) == data.schema.names


@pytest.mark.parametrize(
    ("assignments", "expected"),
    [
        (["split.time=day"], "x,weekday of day,month of day"),
        (["split.time=day", "dataset.drop=x"], "weekday of day,month of day"),
        (["split.time=day", "dataset.drop=day"], "x"),
        (["split.time=day", "dataset.features=x"], "x"),
        (["dataset.drop=day"], "x"),
        (["dataset.drop=month of day"], "day,x,weekday of day"),
        (["dataset.features=day"], "day,weekday of day,month of day"),
        (["dataset.features=x,weekday of Day", "dataset.date_parts=none"], "x,weekday of day"),
        (["dataset.categorical=day", "split.time=day", "dataset.features=day"], "day"),
    ],
)
def test_settings_choose_parts_as_they_do_columns(load, assignments, expected):
    assert load(csv(), *assignments).schema.names == expected.split(",")


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("dataset.date_parts=week", "some of weekday, month, hour"),
        ("dataset.features=hour of x", "not read as dates"),
        ("dataset.features=hour of y", "is the target"),
        ("dataset.drop=day,x", "no column to learn from"),
    ],
)
def test_refusals(refusal, assignment, words):
    assert words in refusal(csv(), assignment)[0]


def test_a_birthday_has_no_parts_and_a_column_keeps_its_name(load):
    assert load(csv(name="birth_date")).schema.names == ["birth_date", "x"]
    data = load(csv().replace("day,x", "day,Month of day"))
    assert data.schema.names == ["day", "Month of day", "weekday of day"]


def test_a_zone_gives_parts_in_utc_and_says_so(load, tmp_path):
    frame = table(100, "h", tz="America/New_York")
    frame.to_parquet(tmp_path / "zoned.parquet")
    for source in frame.to_csv(index=False), tmp_path / "zoned.parquet":
        data = load(source)
        assert data.X[0, -1] == 5 and "hour of day (in UTC)" in data.reading.lines()[1]
    assert "(in UTC)" in str(library.sweep(data=frame, target="y", depths=[1]))
    assert "UTC" not in load(csv(100, "h")).reading.lines()[1]


def test_parts_do_not_make_rows_look_like_copies(load):
    rows = table(200).sample(300, replace=True, random_state=0).drop(columns="x")
    assert load(rows.to_csv(index=False)).group is None


@pytest.mark.parametrize(
    "setting", ["split.time=auto", "split.time=day", "dataset.features=hour of day"]
)
def test_a_test_file_gets_the_parts_of_training_and_chooses_none(load, tmp_path, setting):
    (tmp_path / "later.csv").write_text(csv(800).replace("day", "Day"))
    data = load(csv(400), f"split.test_source={tmp_path / 'later.csv'}", setting)
    assert "month of day" not in data.schema.names
    assert np.array_equal(data.X[:400], data.X[400:800])


@pytest.mark.parametrize("time", ["none", "day"])
def test_a_stored_model_needs_only_the_date(trees, time):
    table().to_csv("train.csv", index=False, date_format="%d/%m/%Y")
    options = ["--target", "y", "--max-depth", "1", "--set", f"split.time={time}"]
    assert trees("fit", "--data", "train.csv", *options, "-o", "m.npz").status == 0
    assert "weekday of day in {Sat, Sun}" in trees("show", "m.npz").out
    Path("new.csv").write_text("x,day\n0,05/01/2030\n0,07/01/2030\n")
    printed = trees("predict", "m.npz", "new.csv").out.split()[1:]
    assert [round(float(it)) for it in printed] == [70, 100]
    model = library.load("m.npz")
    assert model.predict({"day": [datetime(2030, 1, 5)], "x": [0]}).round() == [70]
    with pytest.warns(TreesWarning, match="Missing cells"):
        assert np.isnan(model.encode({"day": [None], "x": [0]})[0, -2:]).all()
    with pytest.raises(TreesError, match="lacks 1 column: 'day'"):
        model.predict({"x": [0]})


@pytest.mark.parametrize("time", ["auto", "day"])
def test_a_starter_config_gives_the_same_table(trees, load, time):
    Path("t.csv").write_text(csv())
    assert trees("init", "t.csv", "--target", "y", "--set", f"split.time={time}").status == 0
    assert (
        library.sweep("t.yaml", depths=[1]).data.sha256 == load(csv(), f"split.time={time}").sha256
    )


def test_an_estimator_has_one_feature_for_each_column():
    frame = table()
    tree = library.DecisionTreeRegressor(max_depth=1).fit(frame[["day", "x"]], frame["y"])
    assert tree.n_features_in_ == len(tree.feature_importances_) == 2
