"""However a frame stores its cells, and however long it is, they get the same codes."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from trees.data.encode import encode_features, encode_like
from trees.data.schema import Feature
from trees.errors import TreesError

FEATURES = (Feature("x"), Feature("animal", "category", ("12", "ant", "cow", "émeu")))
CODES = {"cow": 2, " ant ": 1, "COW": 2, "12.0": 0, "e\u0301meu": 3, "bee": 1.75}
CODES |= {"NA": np.nan, "": np.nan, None: np.nan}

STORAGES = {
    "objects": lambda columns: pd.DataFrame(columns, dtype=object).astype({"x": float}),
    "inferred": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).astype(
        {"x": "Int64", "animal": "string[python]"}
    ),
    "arrow": lambda columns: pd.DataFrame(columns).astype(
        {"x": "int64[pyarrow]", "animal": "string[pyarrow]"}
    ),
    "category": lambda columns: pd.DataFrame(columns).astype({"animal": "category"}),
    "polars": pl.DataFrame,
    "polars category": lambda columns: pl.DataFrame(columns).cast({"animal": pl.Categorical}),
}


@pytest.mark.parametrize("copies", [1, 600])
@pytest.mark.parametrize("storage", STORAGES)
def test_every_storage_gives_the_same_codes(storage, copies, monkeypatch):
    monkeypatch.delattr("trees.data.encode.read_rows")  # no column needs parsing
    x = [None, *range(len(CODES) - 1)] * copies
    frame = STORAGES[storage]({"animal": list(CODES) * copies, "extra": x, "x": x})
    X, new = encode_like(FEATURES, frame)
    np.testing.assert_array_equal(X.T, [np.array(x, float), list(CODES.values()) * copies])
    assert new == {"animal": copies}


@pytest.mark.parametrize("library", [pd, pl])
def test_many_text_columns_keep_their_own_levels(library):
    levels = [(f"own {k}", "shared", "yes" if k % 2 else "no") for k in range(60)]
    codes = np.random.RandomState(0).randint(4, size=(60, 100))
    frame = library.DataFrame(
        {f"c{k}": [[*sorted(own), None][code] for code in codes[k]] for k, own in enumerate(levels)}
    )
    features, X = encode_features(frame)
    assert [feature.levels for feature in features] == [tuple(sorted(own)) for own in levels]
    np.testing.assert_array_equal(X.T, np.where(codes == 3, np.nan, codes))
    np.testing.assert_array_equal(encode_like(features, frame)[0], X)


@pytest.mark.parametrize("copies", [1, 2000])
@pytest.mark.parametrize(
    ("ordered", "levels", "codes"),
    [(False, ("NA", "low"), [1, np.nan, 0]), (True, ("low", "", "NA"), [0, np.nan, 2])],
)
def test_a_categorical_keeps_unused_levels_only_if_ordered(copies, ordered, levels, codes):
    cells = pd.Categorical(["low", None, "NA"] * copies, ["low", "", "NA"], ordered)
    (feature,), X = encode_features(pd.DataFrame({"c": cells}))
    assert (feature.levels, feature.ordered) == (levels, ordered)
    np.testing.assert_array_equal(X[:, 0], codes * copies)
    later = pd.DataFrame({"c": ["low", float("nan"), "NA"]}, dtype=object)
    np.testing.assert_array_equal(encode_like([feature], later)[0][:, 0], codes)


def test_a_pandas_frame_of_numbers_and_text_does_not_load_polars():
    script = (
        "import sys, pandas as pd; from trees.data.encode import encode_features, encode_like\n"
        "frame = pd.DataFrame({'x': [1, 2], 'c': ['b', 'a']})\n"
        "encode_like(encode_features(frame)[0], frame); print('polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("gap", [None, float("nan")])
def test_a_single_row_of_gaps(library, gap):
    X, new = encode_like(FEATURES, library.DataFrame({"x": [gap], "animal": [gap]}))
    assert np.isnan(X).all() and X.shape == (1, 2) and not new


@pytest.mark.parametrize("rows", [1, 5000])
def test_columns_of_another_kind_are_read_as_a_file_would_be(rows):
    X, _ = encode_like(FEATURES, pd.DataFrame({"x": ["1.5"] * rows, "animal": [12] * rows}))
    assert X.tolist() == [[1.5, 0]] * rows


def test_columns_that_need_parsing_keep_their_places_among_the_others():
    features = (Feature("day", "date"), *FEATURES, Feature("code", "category", ("1", "2")))
    columns = {"code": [2, 3], "animal": ["bee", "cow"], "day": ["1970-01-03", None], "x": [5, 6]}
    X, new = encode_like(features, pd.DataFrame(columns))
    np.testing.assert_array_equal(X, [[2, 5, 1.75, 1], [np.nan, 6, 2, 1.75]])
    assert list(new.items()) == [("animal", 1), ("code", 1)]


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_date_is_not_taken_for_a_number(unit):
    frame = pd.DataFrame({"x": np.array(["2020-01-02"], f"M8[{unit}]"), "animal": ["cow"]})
    with pytest.raises(TreesError, match="not a number"):
        encode_like(FEATURES, frame)


def test_a_large_frame_of_floats_is_not_copied_unless_its_order_differs():
    frame = pd.DataFrame(np.arange(2000.0).reshape(-1, 2), columns=["a", "b"])
    assert np.shares_memory(encode_like([Feature("a"), Feature("b")], frame)[0], frame.to_numpy())
    assert encode_like([Feature("b"), Feature("a")], frame)[0][0].tolist() == [1, 0]


def test_gaps_stay_gaps_after_pickling():
    frame = pd.DataFrame({"x": [1, 2], "animal": ["cow", np.nan]})
    expected, _ = encode_like(FEATURES, frame)
    features, rows = pickle.loads(pickle.dumps((FEATURES, frame)))
    np.testing.assert_array_equal(encode_like(features, frame)[0], expected)
    np.testing.assert_array_equal(encode_like(FEATURES, rows)[0], expected)


def test_a_frame_backed_by_arrow_is_read_as_a_plain_one():
    days = pd.date_range("2020-01-30", periods=3)
    columns = {"day": days.date, "time": days.tz_localize("Asia/Tokyo"), "ok": [True, None, False]}
    arrow = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)
    features, X = encode_features(arrow)
    assert [feature.kind for feature in features] == ["date", "date", "number"]
    expected = [[18291, 18292, 18293], [18290.625, 18291.625, 18292.625], [1, np.nan, 0]]
    np.testing.assert_array_equal(X.T, expected)
    np.testing.assert_array_equal(encode_like(features, arrow)[0], X)


@pytest.mark.parametrize("storage", STORAGES)
def test_one_row_alone_is_encoded_as_among_others(storage):
    frame = STORAGES[storage]({"animal": list(CODES), "x": [None, *range(len(CODES) - 1)]})
    rows = [encode_like(FEATURES, frame[k : k + 1])[0] for k in range(len(frame))]
    np.testing.assert_array_equal(np.concatenate(rows), encode_like(FEATURES, frame)[0])


def test_one_row_that_pandas_cannot_give_one_type():
    frame = pd.DataFrame({"x": [3], "animal": pd.Categorical([None], categories=[12])})
    np.testing.assert_array_equal(encode_like(FEATURES, frame)[0], [[3, np.nan]])
