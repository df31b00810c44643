"""New rows are encoded as the training rows were."""

import numpy as np
import pandas as pd
import pytest

from trees.data.encode import encode_features, encode_like, read_rows
from trees.data.schema import Feature
from trees.errors import TreesError

FEATURES = (Feature("x"), Feature("animal", "category", ("007", "ant", "cow")))


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "new.csv").write_text(text)
        return tmp_path / "new.csv"

    return write


def test_an_array_of_floats_is_not_copied():
    X = np.ones((3, 2))
    features, encoded = encode_features(X)
    assert encoded is X
    assert encode_like(features, X)[0] is X


def test_estimators_keep_every_column():
    frame = pd.DataFrame({"Id": [1, 2, 3], "c": ["b", "a", None], "f": [True, False, True]})
    features, X = encode_features(frame)
    assert features == (Feature("Id"), Feature("c", "category", ("a", "b")), Feature("f"))
    np.testing.assert_array_equal(X, [[1, 1, 1], [2, 0, 0], [3, np.nan, 1]])
    np.testing.assert_array_equal(encode_like(features, frame[["f", "c", "Id"]])[0], X)


def test_columns_are_matched_by_name_and_new_levels_counted(file):
    X, new = encode_like(FEATURES, file("note,Animal,x\nhi,cow,1\nho,bee,NA\nhu,,3\nhe,COW,4\n"))
    np.testing.assert_array_equal(X, [[1, 2], [np.nan, 1.75], [3, np.nan], [4, 2]])
    assert new == {"animal": 1}


@pytest.mark.parametrize(
    ("levels", "cell", "code"),
    [
        (("01067", "1067000"), "1067", 0),
        (("-1.50", "1.5"), "-01.5", 0),
        (("0", "1"), "TRUE", 1),
        (("false", "true"), "-0.0", 0),
        (("Bern", "Straße"), "STRASSE.", 1),
        (("01", "1.00"), "1", 0.75),
        (("10", "100"), "1", -0.25),
        (("A1", "B2"), "a1", 1.75),
    ],
)
def test_a_cell_takes_the_one_level_that_is_another_spelling_of_it(levels, cell, code):
    X, _ = encode_like([Feature("c", "category", levels)], pd.DataFrame({"c": [cell]}))
    assert X.item() == code


def test_text_that_looks_like_numbers_stays_text(file):
    assert set(encode_like(FEATURES, file("x,animal\n" + "1,007\n" * 20_000))[0][:, 1]) == {0}


def test_without_names_columns_go_by_position(file):
    assert encode_like(FEATURES, file("1,ant\n2,cow\n"))[0].tolist() == [[1, 1], [2, 2]]
    assert encode_like(FEATURES, [[1, "ant"]])[0].tolist() == [[1, 1]]


def test_a_row_of_gaps_keeps_its_place(file):
    assert len(encode_like(FEATURES, file("x,animal\n1,ant\n,\n\n2,cow\n,\n"))[0]) == 3
    assert len(encode_like(FEATURES[:1], file("x\n1\n\n2\n\n"))[0]) == 3


def test_a_kept_column_is_as_typed(file):
    table = read_rows(file("id,x,animal\n" + "0042,1,ant\n" * 9000), FEATURES, keep=["id"])
    assert table.columns["id"][-1] == "0042"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,other\n1,2\n", "lacks 1 column: 'animal'"),
        ("x,animal\nten,ant\n", "row 2, column 'x': 'ten' is not a number"),
    ],
)
def test_rows_that_do_not_fit_are_refused(file, text, cause):
    with pytest.raises(TreesError, match=cause):
        encode_like(FEATURES, file(text))
