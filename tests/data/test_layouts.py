"""Files as people save them: the clean file's table, or a message whose advice gives it."""

import csv
import gzip
import io
import re

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trees.config.dataset import ReadSettings
from trees.data.encode import read_rows
from trees.data.readers import delimited


def joined(lines, end="\n"):
    return end.join(lines) + end


def each(change):
    return lambda lines: joined(list(map(change, lines)))


def inserted(position, *extra):
    return lambda lines: joined([*lines[:position], *extra, *lines[position:]])


SAME_TABLE = {
    "semicolons": each(lambda line: line.replace(",", ";")),
    "tabs": each(lambda line: line.replace(",", "\t")),
    "pipes": each(lambda line: line.replace(",", "|")),
    "decimal commas": each(lambda line: line.replace(",", ";").replace(".", ",")),
    "quoted decimal commas": each(lambda line: re.sub(r"(\d+)\.5", r'"\1,5"', line)),
    "aligned with spaces": each(
        lambda x: " " + x.replace("New York", '"New York"').replace(",", "  ")
    ),
    "byte order mark": lambda lines: "\ufeff" + joined(lines),
    "Windows line ends": lambda lines: joined(lines, "\r\n"),
    "old Mac line ends": lambda lines: joined(lines, "\r"),
    "doubled line ends": lambda lines: joined(lines, "\r\r\n"),
    "a late Mac line end": lambda lines: joined(lines[:-2]) + joined(lines[-2:], "\r"),
    "no last line end": "\n".join,
    "blank lines": inserted(-3, "", "  ", ""),
    "blank last lines": lambda lines: joined([*lines, "", ""]),
    "rows of separators": lambda lines: joined([*lines, ",,,", ",,,"]),
    "blank lines and rows of separators": inserted(-3, "", ",,,"),
    "spaces around cells": each(lambda line: line.replace(",", " , ")),
    "spaces around quotes": each(lambda line: '"' + line.replace(",", '" , "') + '"'),
    "double quotes": each(lambda line: '"' + line.replace(",", '","') + '"'),
    "single quotes": each(lambda line: "'" + line.replace(",", "','") + "'"),
    "trailing separators": each(lambda line: line + ","),
    "trailing separators below the header": lambda x: joined([x[0], *(r + "," for r in x[1:])]),
    "a title": inserted(0, "Flats, spring", ""),
    "a padded title": inserted(0, "Flats,,,", ",,,"),
    "a title on two lines": inserted(0, '"Flats', 'in spring",,,'),
    "export details": inserted(0, "Exported,2024-01-31", "Rows,30", ""),
    "group names": inserted(0, "Flat,,,Sale"),
    "a separator hint": inserted(0, "sep=,"),
    "12.0 for 12": each(lambda line: re.sub(r",(\d),", r",\1.0,", line)),
    "accents stored apart": each(lambda line: line.replace("è", "e\u0300")),
}


@pytest.mark.parametrize("quirk", SAME_TABLE)
@pytest.mark.parametrize("target", ["y", "last"])
def test_a_quirk_gives_the_clean_table(load, flats, quirk, target):
    clean, quirky = load(joined(flats)), load(SAME_TABLE[quirk](flats), target=target)
    assert quirky.sha256 == clean.sha256
    assert quirky.reading.model_dump() == clean.reading.model_dump()
    assert clean.X.shape == (len(flats) - 1, 3)


NEEDS_ADVICE = {
    "short row": (inserted(-1, "50.5,Bern"), "has 2 cells"),
    "long row": (inserted(-1, "50.5,Bern,2,yes,more"), "has 5 cells"),
    "footnote": (lambda lines: joined([*lines, "Source: land registry"]), "has 1 cell"),
    "units row": (inserted(1, "m2,,count,"), "row 2 looks like a row of units"),
    "repeated header": (inserted(-1, "area,town,rooms,y"), "'area' is not a number"),
    "totals row": (lambda lines: joined([*lines, "999.5,Total,80,"]), "totals row"),
    "Windows code page": (lambda lines: joined(lines).encode("cp1252"), "dataset.encoding"),
    "UTF-16": (lambda lines: joined(lines).encode("utf-16"), "dataset.encoding"),
    "unit": (each(lambda line: line.replace(".5", ".5 m²")), "row 2, column 'area'"),
    "currency": (lambda x: joined([x[0], *("$" + line for line in x[1:])]), "'$30.5' has a unit"),
}


@pytest.mark.parametrize("quirk", NEEDS_ADVICE)
def test_following_the_advice_gives_the_clean_table(load, refusal, flats, quirk):
    change, cause = NEEDS_ADVICE[quirk]
    message, advice = refusal(change(flats))
    assert cause in message
    chosen = advice[-1] if quirk == "UTF-16" else advice[0]
    assert load(change(flats), chosen).sha256 == load(joined(flats)).sha256


def test_a_ragged_row_is_named_by_its_number(refusal, flats):
    message, advice = refusal(joined([*flats, "", "50.5,Bern,2"]))
    assert f"row {len(flats) + 2} " in message
    assert advice == [f"dataset.skip_rows={len(flats) + 2}"]


def test_an_unlabelled_row_of_sums_is_refused(refusal, flats):
    cells = [line.split(",") for line in flats[1:]]
    area, rooms = (sum(float(row[column]) for row in cells) for column in (0, 2))
    assert "sums of those above" in refusal(joined([*flats, f"{area},,{rooms},yes"]))[0]


def test_total_as_an_ordinary_level_is_no_totals_row(load):
    assert len(load("sex,x,y\nMen,1,a\nTotal,2,b\nMen,3,a\nTotal,4,b\n").y) == 4


def test_without_a_header_the_first_row_is_data(load, flats):
    data = load(joined(flats[1:]), target="4")
    assert data.schema.names == ["column_1", "column_2", "column_3"]
    assert (load(joined(flats)).X == data.X).all()


@pytest.mark.parametrize("first", [",,,5,a", ",,,,a", "?,?,?,?,a"])
def test_a_first_row_full_of_gaps_is_neither_title_nor_header(load, first):
    assert len(load(f"{first}\n1,2,3,4,b\n2,3,4,5,a\n", target="last").y) == 3


def test_row_numbers_as_r_writes_them(load):
    data = load('"x" "y"\n"1" 1.5 "a"\n"2" 2.5 "b"\n"3" 0.5 "a"\n')
    assert data.X.tolist() == [[1.5], [2.5], [0.5]]


def test_a_table_of_text_is_read_with_or_without_a_header(load):
    rows = "red,big,a\nblue,small,b\nred,small,a\nblue,big,b\n"
    assert len(load(rows, target="last").y) == 4
    assert load("colour,size,y\n" + rows, target="last").schema.names == ["colour", "size"]


def test_years_can_be_column_names(load, refusal):
    text = "size,2022,2023\n1.5,3.5,4.5\n2.5,1.5,2.5\n3.5,7.5,9.5\n"
    assert load(text, target="2023").schema.names == ["size", "2022"]
    _, advice = refusal(text, target="last")
    assert load(text, advice[0], target="last").schema.target == "2023"


@pytest.mark.parametrize("stray", ['"', '"Bern'])
def test_stray_quotes_never_swallow_rows(load, refusal, flats, stray):
    for row in (-2, -5):
        flats[row] = f"50.5,{stray},2,yes"
    _, advice = refusal(joined(flats))
    assert len(load(joined(flats), advice[0]).y) == len(flats) - 1


def test_inch_marks_are_text(load, flats):
    flats[-5], flats[-2] = '50.5,5" pipe,2,yes', '50.5,6" pipe,2,no'
    data = load(joined(flats))
    assert len(data.y) == len(flats) - 1
    assert '5" pipe' in data.schema.features[1].levels


def test_a_name_that_starts_like_a_compressed_file(load, flats):
    assert load("x^2" + joined(flats)[4:]).schema.names[0] == "x^2"


def test_a_path_is_never_a_pattern(load, flats):
    load("x,y\n1,a\n2,b\n", name="d1.csv")
    assert len(load(joined(flats), name="d[1].csv").y) == len(flats) - 1


def test_gzip_is_read_whole_or_refused(load, refusal, flats):
    packed = gzip.compress(joined(flats).encode())
    assert load(packed, name="t.CSV.gz").sha256 == load(joined(flats)).sha256
    assert "Cannot read" in refusal(packed[:-20], name="t.csv.gz")[0]


@pytest.mark.parametrize(
    ("content", "cause"), [("", "is empty"), ("\n,,\n", "is empty"), ("x,y\n", "no rows of data")]
)
def test_a_file_without_rows_is_refused(refusal, content, cause):
    assert cause in refusal(content)[0]


def test_what_is_not_a_file_is_refused(refusal, tmp_path):
    assert "does not exist" in refusal(tmp_path / "absent.csv")[0]
    assert "a folder" in refusal(tmp_path)[0]


CELLS = st.text(alphabet='ab1.,;" \né', max_size=5).map(str.strip)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.booleans())
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, monkeypatch, rows, in_bulk):
    monkeypatch.setattr(delimited, "SAMPLE_CHARACTERS", 1 if in_bulk else 10**6)
    rows = [("p", "q", "r")] * 50 + [("k", *row) for row in rows]
    text = io.StringIO()
    csv.writer(text).writerows([("a", "b", "c"), *rows])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    table = read_rows(tmp_path / "t.csv", (), ReadSettings(header=1, quote="double"))
    assert pl.DataFrame(table.columns).fill_null("").rows() == rows
