"""CSV and its kin.

The `csv` module sees each row's length, so it is the authority: it reads small files, and any
file on which the far quicker `bulk` reading has a doubt.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import TextIO

import numpy as np
import polars as pl

from ...arrays import Ints
from ...errors import TreesError
from ..cells import usual_decimal_mark
from ..numbers import point_is_decimal
from ..table import Table, check_size
from ..wording import counted, option, quoted
from .bulk import Bulk
from .dialect import Dialect, find_dialect
from .header import Header, Row, find_header
from .request import Request

SAMPLE_CHARACTERS = 64_000
_SAMPLE_LINES = 40
_BATCH_CELLS = 500_000


def read_delimited(request: Request) -> Table:
    origin, settings = request.origin, request.settings
    with request.open_text() as file:
        lines = _first_lines(file, request)
        dialect = find_dialect(lines, request)
        rows = dialect.rows(chain(lines, file), origin.name)
        sample = list(islice(rows, len(lines) + 1))
        header = find_header(sample, request)
        body = list(_data_rows(sample, header, request))
        if _has_unnamed_row_numbers(header, body):
            header = replace(header, cells=["", *header.cells])
        width = _count_columns(header, body)
        check_size(origin.name, 0, width)
        names, unnamed = header.names(width)

        table = Table(origin, {}, np.arange(0), settings, unnamed, notes=list(header.notes))
        table.decimal = usual_decimal_mark(cells for _, cells in body)
        table.doubts_points = dialect.separator == ";"
        read = None
        if body and len(sample) > len(lines) and width > 1 and dialect.separator != " ":
            above = lines[: _count_lines(sample[: body[0][0] - 1])]
            if all(line.endswith("\n") for line in lines):
                bulk = Bulk(request, dialect, names, above, body)
                read = bulk.read(parse_numbers=point_is_decimal(table)) if above != lines else None
        if read is None:
            everything = chain(body, _data_rows(rows, header, request))
            read = _read_row_by_row(everything, header, width, request)
    columns, table.rows = read
    table.columns = {name: column.alias(name) for name, column in zip(names, columns, strict=True)}
    if settings.quote == "auto":
        _check_no_rows_in_quotes(table, dialect)
    return table


def _first_lines(file: TextIO, request: Request) -> list[str]:
    lines = file.readlines(SAMPLE_CHARACTERS)
    named_row = request.settings.header if isinstance(request.settings.header, int) else 0
    lines += islice(file, max(0, named_row + _SAMPLE_LINES - len(lines)))
    if lines and "\0" in lines[0]:
        raise TreesError(
            f"{request.origin.name} is not {request.settings.encoding} text: it has zero bytes.",
            f"If it is text, name its encoding, such as {option('encoding', 'utf-16-le')}",
        )
    return lines


def _count_lines(rows: list[Row]) -> int:
    return sum(1 + "".join(cells).count("\n") for _, cells in rows)


def _data_rows(rows: Iterable[Row], header: Header, request: Request) -> Iterator[Row]:
    skipped = set(request.origin.skipped)
    keeps_blanks = len(header.cells) == 1  # in a single column, a blank line is an empty cell
    for number, cells in rows:
        if number >= header.first_row and number not in skipped and (cells or keeps_blanks):
            yield number, cells or [""]


def _has_unnamed_row_numbers(header: Header, body: list[Row]) -> bool:
    """R's write.table numbers the rows, and gives that column no cell in the header."""
    return len(body) > 2 and all(
        len(cells) == len(header.cells) + 1 and cells[0] == str(count) and cells[-1]
        for count, (_, cells) in enumerate(body[:5], start=1)
    )


def _count_columns(header: Header, body: list[Row]) -> int:
    """As many as the header has cells or, without one, as most rows have."""
    lengths = [len(cells) for _, cells in body]
    return len(header.cells) or max(dict.fromkeys(lengths), key=lengths.count)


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
        skip = request.origin.skip_option([number for number, _ in ragged])
        rows = "the row, or leave it" if len(ragged) == 1 else "such rows, or leave them"
        return TreesError(cause, f"Correct {rows} out with {skip}")
    return TreesError(
        f"{cause} So do many more.",
        "Give every column a name, and quote cells that hold the separator. If the layout was "
        "misjudged, set dataset.separator (comma, semicolon, tab, pipe, space) or dataset.header.\n"
        f"To do without the names: {option('header', 'none')} "
        + request.origin.skip_option(range(1, header.first_row)),
    )


def _check_no_rows_in_quotes(table: Table, dialect: Dialect) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
    per_row = len(table.columns) - 1
    for name, column in table.columns.items():
        if not per_row or column.dtype != pl.String:
            continue
        broken = column.str.contains("\n", literal=True)
        if not broken.any():
            continue
        cells = column.filter(broken).str
        separators = cells.count_matches(dialect.separator, literal=True)
        if (separators == per_row * cells.count_matches("\n", literal=True)).all():
            raise TreesError(
                f"{table.place(broken.arg_true()[0], name)}: a quoted cell seems to have "
                "swallowed the rows below it.",
                f"If quotes are just text here, use {option('quote', 'none')}\n"
                f"If the cell is right, use {option('quote', 'double')}",
            )
