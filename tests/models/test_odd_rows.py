"""Rows and cells that are easily lost or misread on the way to a prediction."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from trees import DecisionTreeClassifier
from trees.data.encode import encode_like, read_rows
from trees.data.schema import Feature


@pytest.mark.parametrize("kind", ["parquet", "ndjson"])
def test_a_last_record_of_only_gaps_is_a_row(tmp_path, kind):
    path = tmp_path / f"new.{kind}"
    getattr(pl.DataFrame({"x": [None, 1.0, 4, None]}), f"write_{kind}")(path)
    X, _ = encode_like([Feature("x")], path)
    np.testing.assert_array_equal(X[:, 0], [np.nan, 1, 4, np.nan])


def test_a_sheets_padding_is_counted(tmp_path):
    (tmp_path / "new.csv").write_text("x,z\n1,2\n,\n3,4\n,\n,\n")
    table = read_rows(tmp_path / "new.csv", [Feature("x"), Feature("z")])
    assert (len(table.rows), table.notes) == (3, ["Left out 2 empty rows at the end."])


def test_booleans_are_understood_in_an_array_of_objects():
    frame = pd.DataFrame({"flag": [True, False] * 5, "word": list("aabbaabbaa")})
    tree = DecisionTreeClassifier().fit(frame, frame["flag"])
    assert tree.predict(frame.to_numpy()).tolist() == frame["flag"].tolist()


def test_nan_among_numbered_levels_is_missing():
    X, new = encode_like([Feature("code", "category", ("1", "2"))], np.array([[2.0], [np.nan]]))
    np.testing.assert_array_equal(X[:, 0], [1, np.nan])
    assert not new
