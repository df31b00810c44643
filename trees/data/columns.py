"""Deciding from all its rows whether a column holds numbers, dates or categories."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..arrays import Floats
from ..config.dataset import ReadSettings
from ..errors import TreesError
from .cells import PLAIN_NUMBER, missing_markers
from .dates import MONTH, days_of, parse_dates
from .levels import (
    Levels,
    distinct_cells,
    find_levels,
    in_lower_case_if_boolean,
    merge_similar,
    similar_pair,
)
from .numbers import parse_numbers, point_is_decimal
from .schema import Feature, Kind
from .spelling import are_slips, level_encoder
from .strays import CURRENCY_WORDS, FEW_WORDS, NEARLY_ALL, check_no_units, is_spoiled, stray_error
from .table import Table
from .wording import quoted

_CELLS_TO_GLANCE_AT = 20
# Whatever is a number, an amount or a date has a digit after no more than a currency or a month.
_VALUE_START = re.compile(
    rf"\s*(?:[-+−(]?(?:[A-Z]{{0,2}}[^\w\s]|{CURRENCY_WORDS})?|{MONTH}[- ])\s?[-+−–]?[.,]?[0-9]"
    r"|[-+]?(?i:inf|infinity)$"
)


def holds_single_values(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype == pl.Binary)


def type_column(
    table: Table, name: str, categorical: Sequence[str] | None = ()
) -> tuple[Feature, Floats]:
    """A column's kind and its encoded cells. `categorical` is that setting, for the advice."""
    column = _column(table, name)
    cells = distinct_cells(column) if _starts_as_text(table, column) else None
    may_be_values = cells is None or not is_plainly_text(cells, table.settings)
    if may_be_values and (found := read_values(table, name, categorical)):
        return Feature(name, found[0]), found[1]
    return as_category(table, name, cells)


def _starts_as_text(table: Table, column: pl.Series) -> bool:
    if column.dtype != pl.String or table.settings.date_format or table.settings.strip:
        return False
    first = column.head(_CELLS_TO_GLANCE_AT).to_list()
    return 2 * sum(1 for cell in first if cell and not _VALUE_START.match(cell)) > len(first)


def is_plainly_text(cells: Levels, settings: ReadSettings) -> bool:
    """A verdict from the distinct cells alone, which spares trying each row as a number."""
    markers = set(missing_markers(settings, among_numbers=True))
    is_value = np.array(list(map(_VALUE_START.match, cells.names)), bool)
    is_word = ~is_value & ~np.array(list(map(markers.__contains__, cells.names)), bool)
    if not is_value.any():
        return bool(is_word.any())
    counts = np.bincount(cells.codes, minlength=len(is_word))[: len(is_word)]
    values, words = counts[is_value].sum(), counts[is_word].sum()
    return bool(is_word.sum() > FEW_WORDS and values < NEARLY_ALL * (values + words))


def as_category(table: Table, name: str, cells: Levels | None = None) -> tuple[Feature, Floats]:
    cells = cells or distinct_cells(_column(table, name))
    levels = in_lower_case_if_boolean(find_levels(cells, table.settings))
    pair = similar_pair(levels) if table.settings.similar_text == "auto" else None
    if pair and are_slips(levels.names):
        levels = merge_similar(levels)
        table.notes.append(f"Read {quoted(pair[0])} and {quoted(pair[1])} in {name} as one level.")
    return levels.as_feature(name)


def read_levels(table: Table, name: str) -> Levels:
    return find_levels(distinct_cells(_column(table, name)), table.settings)


def read_values(
    table: Table, name: str, categorical: Sequence[str] | None
) -> tuple[Kind, Floats] | None:
    """The column as numbers or dates, or None if it is text."""
    column = _column(table, name)
    if column.dtype.is_temporal():
        return "date", days_of(column)
    if column.dtype.is_numeric():
        return "number", _floats(table, column)
    if column.dtype != pl.String:
        return None
    if (values := _plain_numbers(table, column)) is not None:
        return "number", values
    if not column.str.contains("[0-9]").any() and trimmed(table, column).count():
        return None
    text = trimmed(table, column)
    numbers = parse_numbers(table, text)
    parsed = numbers.is_not_null()
    if numbers.count() == text.count():
        return "number", _floats(table, numbers)
    check_no_units(table, text, parsed, categorical)
    if is_spoiled(text, parsed):
        raise stray_error(table, text, parsed, "number", categorical)
    days = parse_dates(table, text)
    dated = pl.Series(~np.isnan(days))
    if dated.sum() == text.count():
        return "date", days
    if is_spoiled(text, dated):
        raise stray_error(table, text, dated, "date", categorical)
    if (
        2 * numbers.count() > text.count()
        and text.filter(~parsed).drop_nulls().n_unique() <= FEW_WORDS
    ):
        word = text.filter(~parsed).drop_nulls()[0]
        table.notes.append(f"{name} is read as text, since it has {quoted(word)}.")
    return None


def read_as(table: Table, name: str, feature: Feature) -> Floats:
    """A column encoded as the kind that it had in training."""
    column = _column(table, name)
    if feature.kind == "category":
        cells = distinct_cells(column)
        return cells.recode(map(level_encoder(feature, table.settings), cells.names))
    if feature.kind == "date" and column.dtype.is_temporal():
        return days_of(column)
    if feature.kind == "number" and (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return _floats(table, column)
    text = trimmed(table, column.cast(pl.String))
    if feature.kind == "date":
        values = parse_dates(table, text)
        parsed = pl.Series(~np.isnan(values))
    else:
        if text.str.contains("^(?i:true|false)$").all():  # the estimators read these as 1 and 0
            return _floats(table, text.str.to_lowercase() == "true")
        numbers = parse_numbers(table, text)
        values, parsed = _floats(table, numbers), numbers.is_not_null()
    if parsed.sum() < text.count():
        check_no_units(table, text, parsed, None)
        raise stray_error(table, text, parsed, feature.kind, None)
    return values


def trimmed(table: Table, column: pl.Series) -> pl.Series:
    """Text without spaces around it, and null for whatever means missing among numbers."""
    text = column.str.strip_chars()
    markers = missing_markers(table.settings, among_numbers=True)
    return text.set(text.is_in(markers).fill_null(False), None)


def _column(table: Table, name: str) -> pl.Series:
    column = table.columns[name]
    if not holds_single_values(column):
        raise TreesError(
            f"{table.origin.name}, column {quoted(name)} holds lists, objects or bytes.",
            "Give each of its parts a column of its own, or leave it out.",
        )
    return column


def _plain_numbers(table: Table, text: pl.Series) -> Floats | None:
    """The quick way through the commonest column."""
    numbers = text.cast(pl.Float64, strict=False)
    is_plain = numbers.null_count() == text.null_count() and point_is_decimal(table)
    return _floats(table, numbers) if is_plain else None


def _floats(table: Table, numbers: pl.Series) -> Floats:
    values: Floats = numbers.cast(pl.Float64).to_numpy()
    if codes := [float(word) for word in table.settings.missing if PLAIN_NUMBER.match(word)]:
        return np.where(np.isin(values, codes), np.nan, values)
    return values
