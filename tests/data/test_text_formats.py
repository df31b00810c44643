"""Comments, mixed spacing, ARFF, and the formats that only look like a table."""

import gzip
import io

import numpy as np
import pytest

ARFF = r"""% A comment, with a 'stray quote
@RELATION weather

@attribute 'sky state' {sunny, 'light rain', '?', NA}
@attribute code {1,2,10}
@ATTRIBUTE heat REAL
@attribute note string
@attribute day date "dd/MM/yyyy HH:mm"
@attribute y numeric

@data
sunny,10,1.5,'it\'s, fine',"03/02/2024 00:00",3
% between rows
'light rain', 2, ?, "007", ?, 4 % after a row
'?'	1	2	NA	'04/02/2024 12:00'	5
"""


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("rows", [3, 5000])
@pytest.mark.parametrize("note", ["", 'A note, "with a quote\n'])
def test_the_header_that_savetxt_writes_is_read(load, separator, rows, note):
    table, text = np.random.RandomState(0).rand(rows, 3), io.StringIO()
    np.savetxt(text, table, delimiter=separator, header=note + separator.join("xzy"), footer="end")
    for target in ("y", "last"):
        data = load(text.getvalue(), target=target)
        assert data.schema.names == ["x", "z"] and (table[:, :2] == data.X).all()


@pytest.mark.parametrize("comment", ["# a note", "#note", "# a, b, c, d", "## y", "#"])
def test_comments_above_the_header_are_skipped(load, flats, comment):
    data = load("\n".join([comment, "# more", *flats[:5], "# between", *flats[5:]]))
    assert data.sha256 == load("\n".join(flats)).sha256
    assert "Skipped 3 comment lines." in data.reading.notes


def test_comments_above_a_table_with_no_header_are_not_its_names(load):
    text = "# decimal   monthly\n#    date   average  of days\n"
    text += "1958.2  315.7  1.5\n1958.3  317.4  2.5\n1958.4 318 3.5\n"
    assert load(text, target="2").schema.names == ["column_1", "column_3"]


@pytest.mark.parametrize("first", ["#id", "# of rooms", "#"])
def test_a_name_or_a_cell_may_start_with_a_hash(load, first):
    data = load(f"{first},y\n#FF0000,a\n#1 seed,b\n#FF0000,b\n", "dataset.features=1")
    assert (data.schema.names, len(data.y)) == ([first], 3)
    assert len(load("#FF0000,1.5,a\n#00FF00,2.5,b\nnone,1.5,a\n", target="last").y) == 3


@pytest.mark.parametrize("header", ["y   cylinders   weight   name\n", ""])
def test_spaces_and_a_tab_may_part_the_same_row(load, header):
    rows = [f'{18.5 + k}   {4 + k % 3}   35{k:02}.\t"car {k % 2}"\n' for k in range(12)]
    data = load(header + "".join(rows), target="1")
    assert (data.schema.task, data.X[1].tolist()) == ("regression", [5, 3501, 1])


def test_spaces_in_the_cells_of_a_tab_separated_file_stay(load):
    data = load("1 234\tNew York\ta\n2 500\tSan Jose\tb\n", target="last")
    assert data.X.tolist() == [[1234, 0], [2500, 1]]


@pytest.mark.parametrize("name", ["t.arff", "t.dat"])
def test_arff_is_read_as_it_is_declared(load, name):
    data = load(ARFF, name=name)
    assert [(it.name, it.levels) for it in data.schema.features] == [
        ("sky state", ("?", "light rain", "sunny")),
        ("code", ("1", "10", "2")),
        ("heat", ()),
        ("note", ("007", "NA", "it's, fine")),
        ("day", ()),
    ]
    np.testing.assert_array_equal(data.X[:, [2, 4]].T, [[1.5, np.nan, 2], [19756, np.nan, 19757.5]])
    assert (data.schema.task, data.y.tolist()) == ("regression", [3, 4, 5])
    assert load(ARFF, name=name, target="code").schema.classes == ("1", "10", "2")


def test_a_sparse_row_leaves_out_zeros_and_first_levels(load):
    header = "@relation r\n@attribute x numeric\n@attribute y {no, 'oh yes'}\n@data\n"
    data = load(header + "{0 2.5, 1 'oh yes'}\n{}\n{0 ?}\n", name="t.arff")
    np.testing.assert_array_equal([data.X[:, 0], data.y], [[2.5, 0, np.nan], [1, 0, 0]])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sunny,10", "foggy,10", "row 12, column 'sky state': 'foggy'"),
        ("1.5", "hot", "'hot' does not fit"),
        ('00:00",3', '00:00",3,{2}', "line 12 does not fit"),
        ("note string", "note relational", "relational attributes"),
        ("@data", "", "line 12 is no ARFF header"),
    ],
)
def test_arff_that_breaks_its_declarations_is_refused(refusal, old, new, cause):
    assert cause in refusal(ARFF.replace(old, new), name="t.arff")[0]


def test_orange_and_libsvm_are_named(load, refusal):
    orange = "y\tsex\nno yes\tf m\nclass\t\nno\tf\nyes\tm\n"
    message, (skip,) = refusal(orange)
    assert "Orange" in message and load(orange, skip).schema.classes == ("no", "yes")
    assert "libsvm" in refusal("+1 1:0.7 2:1 13:-1 \n-1 1:0.5 3:0.3\n", target="1")[0]
    assert load("1 10:30\n0 11:45\n", target="1").schema.features[0].clock


@pytest.mark.parametrize("saved", ["utf-8", "utf-16", "gz"])
@pytest.mark.parametrize("town", ["Bern", '"Bern, BE"'])
def test_a_late_short_row_is_told_from_an_empty_last_cell(load, refusal, saved, town):
    def arguments(last_row):
        text = "y,town,x\n" + "a,Genève,1\nb,Basel,\n" * 5000 + f"a,{town},2\n\n{last_row}\n"
        if saved == "gz":
            return gzip.compress(text.encode()), "dataset.encoding=utf-8"
        return text.encode(saved), f"dataset.encoding={saved}"

    name = "t.csv.gz" if saved == "gz" else "t.csv"
    assert len(load(*arguments("b,Chur,"), name=name).y) == 10_002
    assert "row 10004 has 2 cells" in refusal(*arguments("b,Chur"), name=name)[0]
