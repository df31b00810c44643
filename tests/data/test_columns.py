"""What each column is taken to be."""

import numpy as np
import pytest


def table(cells, name="x"):
    """A column beside a two-class target, with a separator that says nothing about decimals."""
    rows = [f"{cell}\t{'ab'[row % 2]}" for row, cell in enumerate(cells)]
    return "\n".join([f"{name}\ty", *rows, ""])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "?", "n/a", "", "-", "None", "2e3"], [1, *[np.nan] * 6, 2000]),
        (["1,234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["−1.5", "(2.5)", "3.5-", "+4"], [-1.5, -2.5, -3.5, 4]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["inf", "-inf", "1e-9"], [np.inf, -np.inf, 1e-9]),
        (["20240315", "123456789012345678901234"], [20240315, 1.23456789012345678901234e23]),
        (["1"] * 30_000 + ["1.7"], [1] * 30_000 + [1.7]),
        (["1"] * 30_000 + [" n/a "], [1] * 30_000 + [np.nan]),
    ],
)
def test_numbers_are_read_however_they_are_written(load, cells, values):
    data = load(table(cells))
    assert data.schema.features[0].kind == "number"
    np.testing.assert_array_equal(data.X[:, 0], values)


@pytest.mark.parametrize("rows", [3, 30_000])
@pytest.mark.parametrize("stray", ["#DIV/0!", "about 5", "n.d."])
def test_a_stray_word_among_numbers_gets_a_message_with_three_ways_out(load, refusal, rows, stray):
    text = table([*(f"{row % 40}.5" for row in range(rows)), stray, "1.5"])
    message, (as_missing, skipped, as_text) = refusal(text)
    assert f"row {rows + 2}, column 'x': {stray!r} is not a number" in message
    assert np.isnan(load(text, as_missing).X[rows, 0])
    assert len(load(text, skipped).y) == rows + 1
    assert stray in load(text, as_text).schema.features[0].levels


def test_advice_keeps_what_was_already_set(load, refusal):
    text = "a,b,y\n1,2,p\nlost,3,q\n2,gone,p\n3,4,q\n"
    assert refusal(text, "dataset.missing=lost")[1][0] == "dataset.missing=lost,gone"
    assert load(text, "dataset.missing=lost,gone").reading.missing_cells == 2


def test_an_ambiguous_thousands_mark_gets_a_message(load, refusal):
    for text in (table(["1,234", "5"]), "x;y\n1.234;a\n5;b\n"):
        message, advice = refusal(text)
        assert "row 2, column 'x'" in message
        assert {load(text, choice).X[0, 0] for choice in advice} == {1.234, 1234}


def test_other_columns_settle_a_thousands_mark(load):
    assert load("x;z;y\n1.234;0,5;a\n5;1;b\n").X[0].tolist() == [1234, 0.5]
    assert load('x,z,y\n"1,234",0.5,a\n5,1,b\n').X[0].tolist() == [1234, 0.5]


def test_a_code_for_missing_can_be_a_number(load):
    assert np.isnan(load(table(["-999.0", "1"]), "dataset.missing=-999").X[0, 0])


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "Severe"],
        ["1st", "2nd", "3rd", "4th"],
        ["0", "1", "2", "3+"] * 4,
        ["12A", "12B", "14C"],
        ["40-49", "50-59"],
        ["EU", "NA", "AS"],
        ["Aa", "aa", "AA"],
        ["1.2.3", "1.2.10"],
        ["113803", "373450", "330877", "17463", "349909", "PC 1", "A/5 2", "PP 9", "C.A. 3"],
    ],
)
def test_text_stays_text(load, cells):
    assert load(table(cells)).schema.features[0].levels == tuple(sorted(set(cells)))


def test_markers_in_text_are_missing_unless_told_otherwise(load):
    text = table(["low", "NA", "?", "high"])
    assert load(text).schema.features[0].levels == ("high", "low")
    assert "NA" in load(text, "dataset.not_missing=NA").schema.features[0].levels


def test_slips_of_case_in_a_feature_are_one_level(load):
    text = table(["male", "Male", "male", "female", "female."])
    assert load(text).schema.features[0].levels == ("female", "male")
    assert len(load(text, "dataset.similar_text=keep").schema.features[0].levels) == 4


def test_categorical_numbers_keep_their_spelling(load):
    data = load(table(["007", "7", "12.0"] * 8000), "dataset.categorical=x")
    assert data.schema.features[0].levels == ("007", "12", "7")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "1.2.2024"],
        ["31 Jan 2024", "1-Feb-24"],
        ["January 31, 2024", "Feb 1, 2024"],
        ["2024-01-31T00:00:00Z", "2024-01-31 18:30-05:30"],
        ["1/31/2024 12:00 AM", "2/1/2024"],
    ],
)
def test_dates_are_days_since_1970(load, cells):
    data = load(table(cells))
    assert (data.schema.features[0].kind, data.X[:, 0].tolist()) == ("date", [19753, 19754])


def test_an_ambiguous_date_gets_a_message(load, refusal):
    text = table(["01/02/2024", "03/04/2024"])
    message, advice = refusal(text)
    assert "row 2, column 'x': the date '01/02/2024'" in message
    assert [load(text, choice).X[0, 0] for choice in advice] == [19754, 19724]


def test_a_short_year_may_come_first(load, refusal):
    text = table(["24-01-31", "24-02-01"])
    assert load(text, refusal(text)[1][-1]).X[:, 0].tolist() == [19753, 19754]


@pytest.mark.parametrize(
    "cell", ["2024-02-30", "2024-02-01 25:00", "2024-02-01 9:", "2024-02-01 9"]
)
def test_an_impossible_date_is_named(refusal, cell):
    assert f"{cell!r} is not a date" in refusal(table(["2024-01-01", "2024-01-02 9:30", cell]))[0]


def test_any_date_layout_can_be_given(load):
    text = table(["day 031 of 2024", "day 032 of 2024"])
    assert load(text, "dataset.date_format=day %j of %Y").X[:, 0].tolist() == [19753, 19754]


def beside_a_feature(name, cells):
    rows = [f"{cell},{row % 7}.5,{'ab'[2 * row // len(cells)]}" for row, cell in enumerate(cells)]
    return "\n".join([f"{name},x,y", *rows])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Id", [3, 9, 27, 81]),
        ("", range(4)),
        ("Unnamed: 0", range(4)),
        ("PassengerId", [5, 3, 90, 1]),
        ("customer_id", [row // 4 * 13 for row in range(120)]),
        ("shuffled", [row * 7 % 40 for row in range(40)]),
        ("Sample Number", [*range(30), *range(30)]),
        ("name", [f"person {row}" for row in range(12)]),
    ],
)
def test_identifiers_are_left_out_unless_asked_for(load, name, cells):
    text = beside_a_feature(name, cells)
    data = load(text)
    assert data.schema.names == ["x"]
    assert f"Left out {name or 'column_1'} (" in data.reading.lines()[1]
    assert len(load(text, "dataset.features=1,2").schema.names) == 2


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", range(1980, 2020)),
        ("hour", [*range(24)] * 3),
        ("store_id", [1, 2, 3] * 10),
        ("glycemic index", [row * 37 % 101 for row in range(30)]),
        ("paid", [row * 371 % 1009 for row in range(30)]),
    ],
)
def test_measurements_are_not_taken_for_identifiers(load, name, cells):
    assert load(beside_a_feature(name, cells)).schema.names == [name, "x"]


def test_the_only_feature_may_count_upwards(load):
    assert load(table(range(50))).schema.names == ["x"]


def test_columns_are_found_by_name_loose_spelling_or_position(load, refusal):
    text = "Unit,UNIT,Sale Price,z,z\na,b,1.5,1,2\nb,a,2.5,3,4\nb,b,3.5,5,6\n"
    data = load(text, "dataset.drop=UNIT,5", target="sale_price")
    assert (data.schema.target, data.schema.names) == ("Sale Price", ["Unit", "z (column 4)"])
    assert "several columns" in refusal(text, target="z")[0]
    assert "Did you mean 'Sale Price'?" in refusal(text, target="Sale Prize")[0]
    assert "is the target" in refusal(text, "dataset.features=1,3", target="3")[0]
