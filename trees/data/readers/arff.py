"""Weka's ARFF, dense or sparse. Its header declares each column's name and type."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from trees.config.limits import MAX_SPARSE_CELLS
from trees.data.dataset import check_size
from trees.data.names import name_columns
from trees.data.table import Request, Table
from trees.errors import TreesError
from trees.text import counted, quoted

_START = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M"}
_JAVA_DATE |= {"ss": "%S", "SSS": "%3f", "'": ""}
_FIX = "Correct the line, or save the table as CSV."


class Attribute(NamedTuple):
    """`details` holds a nominal attribute's levels, or a date's format."""

    name: str
    kind: str
    details: list[str]


def is_arff(request: Request) -> bool:
    with request.open_text(newline=None) as file:
        return _START.match(file.read(64_000)) is not None


def read_arff(request: Request) -> Table:
    origin = request.origin
    with request.open_text(newline=None) as file:
        stripped = ((number, line.strip()) for number, line in enumerate(file, start=1))
        lines = (pair for pair in stripped if pair[1] and not pair[1].startswith("%"))
        attributes = _read_header(lines, origin.name)
        check_size(origin.name, 0, len(attributes))
        numbers, rows = [], []
        for number, line in lines:
            if number not in origin.skipped:
                numbers.append(number)
                rows.append(_read_row(line, attributes, number, request))
            if line[0] == "{" and len(rows) * len(attributes) > MAX_SPARSE_CELLS:
                cause = f"{origin.name} has over {MAX_SPARSE_CELLS:,} cells, the limit if sparse."
                raise TreesError(cause, "Use fewer rows or attributes.")
    table = Table(origin, {}, np.array(numbers, np.int64), request.settings, declares_classes=True)
    names = name_columns([attribute.name for attribute in attributes])
    for index, name in enumerate(names):
        cells = pl.Series(name, [row[index] for row in rows], dtype=pl.String)
        table.columns[name] = _as_declared(table, cells, attributes[index])
    return table


def _read_header(lines: Iterator[tuple[int, str]], origin: str) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if match := _ATTRIBUTE.fullmatch(line):
            kind = {"{": "nominal", "real": "numeric", "integer": "numeric"}.get(match[2].lower())
            details = [_unquoted(token) for token in _tokens(match[3]) if token != "}"]
            attributes.append(Attribute(_unquoted(match[1]), kind or match[2].lower(), details))
            if attributes[-1].kind not in ("nominal", "numeric", "string", "date"):
                cause = f"{origin}, line {number}: {match[2]} attributes of ARFF are not read."
                raise TreesError(cause, "Give each value a numeric, nominal or date attribute.")
        elif not line.startswith("@") or line.lower().startswith("@attribute"):
            raise TreesError(f"{origin}, line {number} is no ARFF header: {quoted(line)}.", _FIX)
    raise TreesError(f"{origin} has no @attribute and @data lines, which ARFF needs.", _FIX)


def _read_row(
    line: str, attributes: list[Attribute], number: int, request: Request
) -> list[str | None]:
    tokens = _tokens(line)
    cells = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[:1] == ["{"]:
        places = tokens[1:-1:2]
        is_whole = tokens[-1] == "}" and len(tokens) % 2 == 0
        if is_whole and all(it.isdecimal() and int(it) < len(attributes) for it in places):
            # What a sparse row leaves out is 0, which for a nominal attribute is its first level.
            row: list[str | None] = [
                it.details[0] if it.kind == "nominal" and it.details else "0" for it in attributes
            ]
            for place, cell in zip(places, cells[2::2], strict=True):
                row[int(place)] = cell
            return row
    elif len(cells) == len(attributes):
        return cells
    raise TreesError(
        f"{request.origin.name}, line {number} does not fit the "
        f"{counted(len(attributes), 'attribute')} that are declared: {quoted(line)}.",
        "Correct the line. Weights in braces are not read: give them an attribute of their own.",
        request.origin.skip_choice([number]),
    )


def _tokens(text: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(text)
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _as_declared(table: Table, cells: pl.Series, attribute: Attribute) -> pl.Series:
    cells = cells.set(cells.is_in(table.settings.missing).fill_null(False), None)
    if attribute.kind == "numeric":
        column = cells.cast(pl.Float64, strict=False)
    elif attribute.kind == "date":
        java = attribute.details[0] if attribute.details else "yyyy-MM-dd'T'HH:mm:ss"
        layout = re.sub("|".join(_JAVA_DATE), lambda part: _JAVA_DATE[part[0]], java)
        try:
            column = cells.str.to_datetime(layout, time_unit="us", strict=False)
        except pl.exceptions.PolarsError:
            return cells  # left to be read as the dates of any other file
    else:
        is_known = cells.is_in(attribute.details) | (attribute.kind == "string")
        column = cells.set(~is_known.fill_null(True), None).cast(pl.Categorical)
    if column.count() < cells.count():
        index = (column.is_null() & cells.is_not_null()).arg_true()[0]
        raise TreesError(
            f"{table.place(index, cells.name)}: {quoted(cells[index])} does not fit the "
            f"attribute as it is declared ({attribute.kind}).",
            _FIX,
        )
    return column
