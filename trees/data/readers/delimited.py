"""CSV and other delimited text.

The first lines decide the dialect and the header. A long file then goes to Polars, through `bulk`.
A short one, or one that Polars may have misread, is read row by row with the slower `csv` module,
which sees each row's true length.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile, zip_longest
from statistics import mode
from typing import TextIO

import numpy as np
import polars as pl

from trees.arrays import Ints
from trees.data.columns.cells import looks_like_value, usual_decimal_mark
from trees.data.columns.numbers import point_is_decimal
from trees.data.dataset import check_size
from trees.data.names import loosely
from trees.data.table import Request, Table
from trees.errors import Choice, TreesError, choice
from trees.text import counted, quoted

from .bulk import BulkReader
from .dialect import COMMENT, Dialect, find_dialect
from .header import Header, Row, find_header

SAMPLE_CHARACTERS = 64_000
_SAMPLE_LINES = 40
_BATCH_CELLS = 500_000
_LIBSVM_ROW = re.compile(r"[-+]?[\d.,]+(?:\s+(?:qid|\d+):[-+.\deE]+)*\s*(?:#.*\s*)?")
_CLOCK = re.compile(r"\s\d\d?:[0-5]\d\b(?!\.)")
_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time"}
_ORANGE_ROLES = {"class", "meta", "ignore", "weight"}


def read_delimited(request: Request) -> Table:
    origin, settings = request.origin, request.settings
    with request.open_text() as file:
        lines = _first_lines(file, request)
        _check_not_another_format(lines, request)
        dialect = find_dialect(lines, request)
        comments = _find_comments(lines, dialect)
        # Comments become blank lines, so that rows keep their numbers.
        uncommented = ("\n" if k in comments else line for k, line in enumerate(lines, start=1))
        rows = dialect.rows(chain(list(uncommented), file), origin.name)
        sample = list(islice(rows, len(lines) + 1))
        _name_row_labels(sample, lines, dialect)
        header = _find_header(sample, comments, dialect, request)
        body = list(_data_rows(sample, header, request))
        width = _count_columns(header, body)
        check_size(origin.name, 0, width)
        names, unnamed = header.names(width)

        table = Table(origin, {}, np.arange(0), settings, unnamed, notes=list(header.notes))
        table.decimal = usual_decimal_mark(cells for _, cells in body if len(cells) == width)
        table.may_group_with_points = dialect.separator == ";"
        read, is_long = None, len(sample) > len(lines)
        if is_long and body and width > 1 and dialect.separator != " ":
            above = lines[: _count_lines(sample[: body[0][0] - 1])]
            # Polars does not know the old Mac line end, a lone carriage return.
            if above != lines and all(line.endswith("\n") for line in lines):
                bulk = BulkReader(request, dialect, names, above, body)
                read = bulk.read(parse_numbers=point_is_decimal(table))
        if read is None:
            everything = chain(body, _data_rows(rows, header, request))
            kept = _without_comments(everything, width, dialect, comments)
            read = _read_row_by_row(kept, header, width, request)
    if skipped := len(comments) - (header.first_row - 1 in comments):
        table.notes.insert(0, f"Skipped {counted(skipped, 'comment line')}.")
    columns, table.rows = read
    table.columns = {name: column.alias(name) for name, column in zip(names, columns, strict=True)}
    may_have_quotes = is_long or any(str(dialect.quote) in it for it in lines)
    if settings.quote == "auto" and may_have_quotes:
        _check_no_rows_in_quotes(table, dialect)
    return table


def _first_lines(file: TextIO, request: Request) -> list[str]:
    lines = file.readlines(SAMPLE_CHARACTERS)
    named_row = request.settings.header if isinstance(request.settings.header, int) else 0
    lines += islice(file, max(0, named_row + _SAMPLE_LINES - len(lines)))
    if lines and "\0" in lines[0]:
        raise TreesError(
            f"{request.origin.name} is not {request.settings.encoding} text: it has zero bytes.",
            "If it is text, name its encoding.",
            choice("For UTF-16 with no byte order mark", encoding="utf-16-le"),
        )
    return lines


def _check_not_another_format(lines: list[str], request: Request) -> None:
    """Refuse libsvm and Orange files, which look like delimited text but would be misread."""
    name, top = request.origin.name, [line for line in lines[:_SAMPLE_LINES] if line[0] != "#"]
    if all(map(_LIBSVM_ROW.fullmatch, top)) and ":" in _CLOCK.sub("", "".join(top)):
        raise TreesError(
            f"{name} is in the libsvm (svmlight) format, which is not read.",
            "Save it as CSV. scikit-learn's load_svmlight_file reads it.",
        )
    if len(lines) > 3 and "\t" in lines[0] and not {2, 3} <= set(request.origin.skipped):
        types, roles = ({cell.strip() for cell in line.split("\t")} for line in lines[1:3])
        are_roles = roles <= {"", "c", "m", "i", "w", *_ORANGE_ROLES}
        if are_roles and (roles & _ORANGE_ROLES or ("" in roles and types <= _ORANGE_TYPES)):
            raise TreesError(
                f"{name} is in Orange's format, whose rows 2 and 3 hold types and roles.",
                "",
                request.origin.skip_choice([2, 3]),
            )


def _count_lines(rows: list[Row]) -> int:
    return sum(1 + "".join(cells).count("\n") for _, cells in rows)


def _data_rows(rows: Iterable[Row], header: Header, request: Request) -> Iterator[Row]:
    skipped = set(request.origin.skipped)
    keeps_blanks = len(header.cells) == 1  # in a single column, a blank line is an empty cell
    for number, cells in rows:
        if number >= header.first_row and number not in skipped and (cells or keeps_blanks):
            yield number, cells or [""]


def _find_comments(lines: list[str], dialect: Dialect) -> dict[int, str]:
    """The comments above the table, by their numbers.

    A line such as `#id,x,y` is no comment if it has as many cells as the rows below.
    """
    block = list(takewhile(lambda line: line.startswith("#") or not line.strip(), lines))
    if not "".join(block).strip():
        return {}
    below = list(filter(str.strip, lines[len(block) :]))[:_SAMPLE_LINES] or lines[-1:]
    width = mode(len(cells) for cells in dialect.split(below, strict=False))
    comments = {}
    for index, line in enumerate(block):
        is_row = len(next(dialect.split([line], strict=False))) == width
        if line.strip() and is_row and not COMMENT.match(line):
            break
        if line.strip():
            comments[index + 1] = line
    return comments


def _find_header(
    sample: list[Row], comments: dict[int, str], dialect: Dialect, request: Request
) -> Header:
    """The last comment holds the names if the table has none, as NumPy's savetxt writes them."""
    chosen, below = request.settings.header, [cells for _, cells in sample if cells][:5]
    number = chosen if isinstance(chosen, int) else max(comments, default=0)
    if number not in comments or chosen == "none" or number in request.origin.skipped:
        return find_header(sample, request)
    line = re.sub(r"^#+ *+(?!of )", "", comments[number])  # "# of rooms" is a name
    names = [cell.strip() for cell in next(dialect.split([line], strict=False), [])]
    in_comment = Header(names, number + 1, [])
    if chosen == number:
        return in_comment
    if len(names) not in map(len, below) or any(map(looks_like_value, names)):
        return find_header(sample, request)
    wanted = set(map(loosely, request.expected))
    if wanted & set(map(loosely, names)) - set(map(loosely, chain(*below))):
        return in_comment
    header = find_header(sample, request)
    return header if header.cells else in_comment


def _without_comments(
    rows: Iterable[Row], width: int, dialect: Dialect, comments: dict[int, str]
) -> Iterator[Row]:
    """Among the rows, a line that starts with # is a comment unless it could be a row."""
    for number, cells in rows:
        if cells[0].startswith("#") and (
            (len(cells) != width and (len(cells) == 1 or COMMENT.match(cells[0])))
            or (dialect.separator == " " and cells[0] == "#")
        ):
            comments[number] = cells[0]
        else:
            yield number, cells


def _name_row_labels(sample: list[Row], lines: list[str], dialect: Dialect) -> None:
    """R's write.table labels the rows, and gives that column no cell in the header."""
    rows = [cells for _, cells in sample if cells][:_SAMPLE_LINES]
    if len(rows) < 2 or not all(len(row) == len(rows[0]) + 1 and row[-1] for row in rows[1:]):
        return
    labels = [row[0] for row in rows[1:]]
    are_counting = labels[:5] == list("12345")[: len(labels)]
    are_quoted = all(line.startswith('"') for line in lines[: len(rows)] if line.strip())
    are_names = are_quoted and dialect.separator == " " and len({*labels}) == len(labels)
    if are_names or (are_counting and (are_quoted or len(labels) > 2)):
        rows[0].insert(0, "")


def _count_columns(header: Header, body: list[Row]) -> int:
    """As many as the header has cells or, without one, as most rows have."""
    return len(header.cells) or mode(len(cells) for _, cells in body)


def _read_row_by_row(
    rows: Iterator[Row], header: Header, width: int, request: Request
) -> tuple[list[pl.Series], Ints]:
    # A trailing separator adds an empty cell, which any row may have or lack.
    needed = max((k + 1 for k, name in enumerate(header.cells) if name), default=width)
    columns = [pl.Series(dtype=pl.String) for _ in range(width)]
    numbers: list[int] = []
    ragged: list[Row] = []
    while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
        ragged += [
            (number, cells)
            for number, cells in batch
            if len(cells) != width
            and "".join(cells if len(cells) < needed else cells[width:]).strip()
        ]
        if len(ragged) > 20:
            break
        numbers += [number for number, _ in batch]
        by_column = zip_longest([""] * width, *(cells for _, cells in batch), fillvalue="")
        for column, cells in zip(columns, by_column, strict=False):
            column.append(pl.Series(cells[1:], dtype=pl.String))
    if ragged:
        raise _ragged_error(ragged, width, header, request)
    return columns, np.array(numbers, dtype=np.int64)


def _ragged_error(ragged: list[Row], width: int, header: Header, request: Request) -> TreesError:
    number, cells = ragged[0]
    cause = (
        f"{request.origin.name}, row {number} has {counted(len(cells), 'cell')} where "
        f"{'the header has' if header.cells else 'other rows have'} {width}: "
        f"{quoted(', '.join(cells))}."
    )
    if len(ragged) <= 20:
        skip = request.origin.skip_choice(number for number, _ in ragged)
        return TreesError(cause, f"Correct {'the row' if len(ragged) == 1 else 'such rows'}.", skip)
    above = request.origin.skip_choice(range(1, header.first_row)).settings
    no_names = Choice("To do without the names", {"dataset.header": "none", **above})
    return TreesError(
        f"{cause} So do many more.",
        "Give every column a name, and quote cells that hold the separator. If the layout was "
        "misjudged, set dataset.separator (comma, semicolon, tab, pipe, space) or dataset.header.",
        *([no_names] if header.cells else []),
    )


def _check_no_rows_in_quotes(table: Table, dialect: Dialect) -> None:
    """Two unpaired quotes, such as ditto marks, make one cell of all the rows between them."""
    per_row = len(table.columns) - 1
    text = pl.DataFrame([it for it in table.columns.values() if per_row and it.dtype == pl.String])
    # Such a cell holds a whole row's separators, so it is at least that long.
    longest = text.select(pl.all().str.len_bytes().max().fill_null(0))
    text = text[[it.name for it in longest if it.item() > per_row]]
    breaks = text.select(pl.all().str.contains("\n", literal=True))
    for column, broken in zip(text, breaks, strict=True):
        if not broken.any():
            continue
        cells = column.filter(broken).str
        separators = cells.count_matches(dialect.separator, literal=True)
        if (separators == per_row * cells.count_matches("\n", literal=True)).all():
            raise TreesError(
                f"{table.place(broken.arg_true()[0], column.name)}: a quoted cell seems to have "
                "swallowed the rows below it.",
                "",
                choice("If quotes are just text here", quote="none"),
                choice("If the cell is right", quote="double"),
            )
