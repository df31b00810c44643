"""Nothing is rewritten, retyped or dropped on a guess that changes the answer."""

import datetime
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import trees as library
from trees.data.encode import encode_features, encode_like
from trees.errors import TreesError

GRADES = ["Fair", "Good", "Excellent"]


def csv(**columns):
    return pl.DataFrame({name: list(map(str, it)) for name, it in columns.items()}).write_csv()


def noise(rows, seed=0):
    return np.random.RandomState(seed).rand(rows).round(4)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["01", "02", "1.1", "1.10"], ("01", "1.1", "1.10", "02")),
        (["+1", "-1"], ("-1", "+1")),
        (["1.0", "0.0"], ("0.0", "1.0")),
        (["10", "1", "2.0", "2"], ("1", "2", "10")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
        (["NA", "EMEA", "APAC"], ("APAC", "EMEA", "NA")),
        (["1", "2", "3+"], ("1", "2", "3+")),
    ],
)
@pytest.mark.parametrize("copies", [2, 5000])
def test_a_class_stays_as_it_was_typed(load, labels, classes, copies):
    text = csv(x=noise(len(labels) * copies), y=labels * copies)
    assert load(text, "dataset.task=classification").schema.classes == classes


def test_na_is_a_level_among_regions_and_asked_about_among_other_codes(load, refusal):
    assert load(csv(x=["NA", "EU"], y="ab")).schema.features[0].levels == ("EU", "NA")
    text = csv(x=noise(3), y=["NA", "ABC", "XYZ"])
    assert [len(load(text, choice).y) for choice in refusal(text)[1]] == [3, 2]


@pytest.mark.parametrize("cells", [["NA", "?"], ["1.1", "1.10"], ["a", " a"], ["007", "7"]])
@pytest.mark.parametrize("dtype", ["category", object, "string[pyarrow]"])
def test_a_frames_text_is_believed(load_frame, cells, dtype):
    frame = pd.DataFrame({"x": pd.Series(cells * 2, dtype=dtype), "y": list("abab")})
    features, X = encode_features(frame[["x"]])
    assert features[0].levels == load_frame(frame).schema.features[0].levels == tuple(sorted(cells))
    assert encode_like(features, frame)[0].tolist() == X.tolist()
    assert (
        load_frame(frame.rename(columns={"x": "y", "y": "x"})).schema.classes == features[0].levels
    )


def test_amounts_that_pandas_left_as_strings_are_numbers_with_a_note(load_frame):
    frame = pd.DataFrame({"x": [*map(str, range(100, 190, 3)), "?"], "y": [*"ab" * 15, "a"]})
    data = load_frame(frame)
    assert data.schema.features[0].kind == "number" and "as numbers" in data.reading.notes[0]
    assert load_frame(frame[:-1], features=["x"]).schema.features[0].kind == "category"
    assert load_frame(frame[:-1], numeric=["x"]).X[0, 0] == 100


@pytest.mark.parametrize("container", ["pandas", "polars", "arrow", "parquet"])
def test_an_ordered_categorical_splits_in_its_own_order(load_frame, container, load, tmp_path):
    frame = pd.DataFrame({"x": pd.Categorical(GRADES[::-1], GRADES, True), "y": list("bba")})
    frame.to_parquet(tmp_path / "t.parquet")
    if container == "parquet":
        data = load(tmp_path / "t.parquet")
    else:
        enum = pl.DataFrame({"x": pl.Series(GRADES[::-1], dtype=pl.Enum(GRADES)), "y": list("bba")})
        data = load_frame({"pandas": frame, "polars": enum, "arrow": pa.table(frame)}[container])
    assert (data.schema.features[0].levels, data.X[:, 0].tolist()) == (tuple(GRADES), [2, 1, 0])


def test_an_ordered_feature_survives_saving_and_takes_a_new_level_for_a_gap(tmp_path):
    frame = pd.DataFrame({"x": pd.Categorical(GRADES * 2, GRADES, ordered=True)})
    tree = library.DecisionTreeClassifier(max_depth=1).fit(frame, list("abb") * 2)
    tree.model_.save(tmp_path / "m.npz")
    assert '<= "Fair"' in library.export_text(tree)
    with pytest.warns(library.TreesWarning, match="never saw"):
        found = library.load(tmp_path / "m.npz").predict({"x": ["Excellent", "Fair", "Awful"]})
    assert found.tolist() == ["b", "a", "b"]


def test_many_numbers_among_several_words_are_asked_about(load, refusal):
    words = ["unknown", "refused", "n.k.", "tbd"]
    text = csv(age=[words[k % 4] if k % 11 < 2 else 20 + k % 53 for k in range(200)], y="ab" * 100)
    assert load(text, refusal(text)[1][0]).schema.features[0].kind == "number"


@pytest.mark.parametrize(
    ("name", "values"),
    [("sqft", 500 + 13 * np.arange(150)), ("temperature", np.arange(10, 60))],
)
def test_a_measurement_that_looks_like_a_row_number_is_asked_about(load, refusal, name, values):
    text = csv(**{name: values}, x=noise(len(values)), y=values * 1.5 + noise(len(values), 1))
    drop, keep = refusal(text)[1]
    assert (load(text, drop).schema.names, load(text, keep).schema.names) == (["x"], [name, "x"])


@pytest.mark.parametrize("flaw", ["", "17", "18"])
def test_a_row_number_with_a_flaw_is_still_one(load, refusal, flaw):
    numbers = [*range(1, 18), flaw, *range(19, 401)]
    assert "row number" in refusal(csv(sample=numbers, x=noise(400), y="a" * 200 + "b" * 200))[0]
    shuffled = csv(sample=numbers, x=noise(400), y=noise(400, 1) < 0.5)
    assert load(shuffled).reading.left_out == {"sample": "row number"}


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["00:00:01", "23:59:59.5"], [1, 86399.5]),
        (["9:30", "12:05 am", "1:00 PM"], [34200, 300, 46800]),
        (["30:00:00", "-0:30:00"], [108000, -1800]),
        (["1 days 02:00:00", "-1 days +23:00:00", "2 days"], [93600, -3600, 172800]),
    ],
)
def test_times_and_durations_are_seconds(load, cells, seconds):
    data = load(csv(t=cells, y="aba"[: len(cells)]))
    assert (data.schema.features[0].kind, data.X[:, 0].tolist()) == ("number", seconds)


def test_times_with_two_parts_and_with_three_are_asked_about(refusal):
    assert "hours or minutes" in refusal(csv(t=["59:30", "1:02:10"], y="ab"))[0]


def test_times_of_day_that_decide_the_target_are_learnt(trees, tmp_path):
    seconds = np.random.RandomState(0).permutation(20_000)[:200] + np.repeat([0, 60_000], 100)
    times = [datetime.timedelta(seconds=int(second)) for second in seconds]
    (tmp_path / "t.csv").write_text(csv(x=noise(200), t=times, y=seconds > 40_000))
    result = library.sweep(data="t.csv", target="y", depths=[1])
    assert result.rows[0].test == 1 and result.root.question.startswith("t <= 11:")


def test_counts_are_asked_about_unless_their_name_says_classes(load, refusal):
    counts = [k % 9 for k in range(90)]
    for name in ("hospital_stays", "y"):
        assert "--task" in refusal(csv(x=noise(90), **{name: counts}), target=name)[0]
    for name in ("target", "class", "Label", "true_class"):
        assert len(load(csv(x=noise(90), **{name: counts}), target=name).schema.classes) == 9
    assert load(csv(x=noise(90), target=range(90)), target="target").schema.task == "regression"


def test_a_class_for_nearly_every_row_is_asked_about(load, refusal):
    text = csv(x=noise(40), y=[f"car {k % 33}" for k in range(40)])
    for settings in ([], ["dataset.task=classification"]):
        assert len(load(text, *refusal(text, *settings)[1]).schema.classes) == 33


def test_times_are_the_same_in_every_format(load_frame, load, tmp_path):
    slots = [datetime.time(5, 30), datetime.time(23, 0, 15)]
    spans = [datetime.timedelta(hours=30), datetime.timedelta(days=70, seconds=1)]
    months = pd.period_range("2024-01", periods=2, freq="M")
    frame = pd.DataFrame({"slot": slots, "span": spans, "month": months, "y": ["a", "b"]})
    expected = load(frame.to_csv(index=False))
    assert expected.X.tolist() == [[19800, 108000, 19723], [82815, 6048001, 19754]]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, frame.columns)
        sheet.write_column(1, 0, slots, workbook.add_format({"num_format": "hh:mm:ss"}))
        sheet.write_column(1, 1, spans, workbook.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_column(1, 2, map(str, months))
        sheet.write_column(1, 3, "ab")
    frame.to_parquet(tmp_path / "t.parquet")
    arrow = frame.astype({"span": "duration[s][pyarrow]"})
    for data in (
        *map(load, [tmp_path / "t.xlsx", tmp_path / "t.parquet"]),
        *map(load_frame, [frame, arrow, pa.table(frame)]),
    ):
        assert data.sha256 == expected.sha256


def test_merged_cells_hold_for_all_their_rows(load, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range(0, 1, 0, 3, "Title")
        sheet.write_row(1, 1, ["shop", "x", "y"])
        sheet.write_column(2, 2, noise(60))
        sheet.write_column(2, 3, "ab" * 30)
        for shop in range(6):
            sheet.merge_range(2 + 10 * shop, 1, 11 + 10 * shop, 1, f"shop {shop}")
    assert load(tmp_path / "t.xlsx").X[:, 0].tolist() == np.arange(6).repeat(10).tolist()


def test_parquets_rarer_types_are_read_or_left_out_by_name(load, refusal, tmp_path):
    frame = pd.DataFrame(
        {
            "quarter": pd.period_range("2024Q1", periods=2, freq="Q"),
            "band": pd.interval_range(0, 2),
            "at": pd.to_datetime(["2024-01-01 05:30+05:30", "2024-01-02 05:30+05:30"]),
            "y": ["a", "b"],
        }
    )
    pq.write_table(
        pa.table(frame).append_column("doc", pa.array(["1", "{}"], pa.json_())),
        tmp_path / "t.parquet",
    )
    data = load(tmp_path / "t.parquet")
    assert (data.schema.names, list(data.reading.left_out)) == (["at", "doc"], ["quarter", "band"])
    assert data.X[:, 0].tolist() == [19723, 19724]
    assert "PAR1" in refusal("not Parquet at all", name="t.parquet")[0]


def test_all_questions_come_in_one_message_with_one_fix(load):
    text = csv(
        length=[f"{k} mm" for k in range(100, 400, 7)][:30],
        mass=[*(f"{k}.5 kg" for k in range(28)), "2-3 kg", "1.5 kg"],
        day=["01/02/2024", "03/04/2024"] * 15,
        y=[3, 4, 5] * 10,
    )
    with pytest.raises(TreesError) as raised:
        load(text)
    assert all(f"'{name}'" in raised.value.cause for name in ("length", "mass", "day", "y"))
    words = shlex.split(
        raised.value.fix.partition(": ")[2].replace("--task ", "--set dataset.task=")
    )
    assert list(load(text, *words[1::2]).reading.kinds.values()) == ["number", "number", "date"]
    (everything,) = raised.value.choices
    assert f"set={everything.settings!r}" in str(raised.value)


def test_a_test_file_has_no_say_in_how_a_column_is_read(load, refusal, tmp_path):
    test = tmp_path / "test.csv"
    test.write_text("d,p,c,y\n03/02/2024,5.000,North,1\n04/02/2024,6.000,North,1.0\n")
    train = 'd,p,c,y\n20/02/2024,"1.234,5",north,01\n21/02/2024,7,south,02\n'
    data = load(train, f"split.test_source={test}")
    assert data.X[2].tolist() == [19756, 5000, 0] and data.y.tolist() == [0, 1, 0, 0]
    assert data.schema.features[2].levels == ("north", "south")
    test.write_text("d,y\n25/02/2024,a\n")
    assert (
        "more than one way"
        in refusal("d,y\n01/02/2024,a\n02/03/2024,b\n", f"split.test_source={test}")[0]
    )
