"""Workbooks, Parquet, JSON Lines and frames go through the same typing as CSV."""

import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from trees.errors import TreesError

COLUMNS = {
    "tiny": [1.2345678901234e-12, None, 3.0, 4.5],
    "count": [1, 2, 2, None],
    "town": ["Bern", None, "Genève", "Bern"],
    "day": [datetime.date(2024, 1, day) for day in (1, 2, 31, 4)],
    "flag": [True, False, True, True],
    "y": ["a", "b", "a", "b"],
}
FRAME = pl.DataFrame(COLUMNS)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.parquet", FRAME.write_parquet),
        ("t.jsonl", FRAME.write_ndjson),
        ("t.json", FRAME.write_json),
        ("t.xlsx", FRAME.write_excel),
    ],
)
def test_every_format_gives_the_same_table(load, tmp_path, name, write):
    write(tmp_path / name)
    assert load(tmp_path / name).sha256 == load(FRAME.write_csv()).sha256


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.lazy(),
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"town": "category", "day": "datetime64[ns]"}),
        pd.DataFrame(COLUMNS).astype(object),
    ],
)
def test_every_frame_gives_the_same_table(load_frame, load, frame):
    assert load_frame(frame).sha256 == load(FRAME.write_csv()).sha256


def test_an_array_has_its_target_by_position(load_frame):
    data = load_frame(np.array([[0.5, 0], [1.5, 1]]), target="last")
    assert (data.schema.names, data.y.tolist()) == (["column_1"], [0, 1])


def test_pandas_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import pandas as pd\n"
        "from trees.data.encode import encode_features\n"
        "print(encode_features(pd.DataFrame({'c': ['b', None, 'a']}))[1].ravel().tolist())"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert output.stdout == "[1.0, nan, 0.0]\n"


def test_columns_of_unequal_length_are_refused(load_frame):
    with pytest.raises(TreesError, match="different lengths"):
        load_frame({"x": [1, 2], "y": [1]})


def test_a_workbook_with_notes_a_title_and_an_error(load, refusal, tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = workbook.add_worksheet("Data")
        sheet.write(1, 1, "Flats")
        for row, cells in enumerate([["z", "x", "y"], [1, 1.5, "a"], [1, 2, "b"], [2, 3, "a"]], 3):
            sheet.write_row(row, 1, cells)
        sheet.write_formula(5, 2, "=1/0", None, "#DIV/0!")
    message, advice = refusal(path)
    assert "row 6, column 'x': '#DIV/0!'" in message
    np.testing.assert_array_equal(load(path, advice[0]).X[:, 1], [1.5, np.nan, 3])
    assert "'Notes', 'Data'" in refusal(path, "dataset.sheet=Other")[0]


def test_json_lines_as_python_writes_them(load):
    text = '{"x": NaN, "tags": [1], "y": "a"}\r\n\r\n{"x": 2.5, "tags": [], "y": "b"}'
    data = load(text, name="t.jsonl")
    np.testing.assert_array_equal(data.X, [[np.nan], [2.5]])
    assert data.reading.left_out == {"tags": "lists or objects"}


def test_a_broken_json_line_is_named(refusal):
    assert "line 2 " in refusal('{"x": 1, "y": "a"}\n{"x": 2, "y"\n', name="t.jsonl")[0]


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.xls", "t.csv.gz"])
def test_a_file_that_is_not_what_its_name_says_is_refused(refusal, name):
    assert name in refusal("x,y\n1,a\n2,b\n", name=name)[0]
