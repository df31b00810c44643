"""Deciding from its training rows whether a column holds numbers, dates or categories."""

from dataclasses import replace

import numpy as np
import polars as pl

from trees.arrays import Floats
from trees.data.schema import Feature
from trees.data.table import Table
from trees.errors import TreesError
from trees.text import quoted

from . import dates
from .cells import VALUE_START
from .invalid import (
    as_text,
    check_no_units,
    has_invalid_cells,
    invalid_cells_error,
)
from .levels import (
    Levels,
    distinct_cells,
    find_levels,
    in_lower_case_if_boolean,
    is_obvious_text,
    merge_similar,
    similar_pair,
)
from .matching import differ_by_typos
from .numbers import as_floats, as_plain_numbers, decide_numbers, point_is_decimal, trimmed

Column = tuple[Feature, Floats]

_SAMPLE_ROWS = 20
_MANY_VALUES = 10


def decide_column(table: Table, name: str) -> Column:
    """A column's feature, and its encoded cells."""
    column = table[name]
    if isinstance(column.dtype, pl.Enum):
        names = tuple(column.dtype.categories.to_list())
        codes = column.to_physical().cast(pl.Int32).fill_null(len(names)).to_numpy()
        return Levels(names, codes).as_feature(name, ordered=True)
    if cells := obvious_text(table, name):
        return as_category(table, name, cells)
    decide = _decide_declared_text if name in table.declared_text else decide_values
    return decide(table, name) or as_category(table, name)


def obvious_text(table: Table, name: str) -> Levels | None:
    """The distinct cells of a column that is obviously text. None if it needs a closer look."""
    column = table[name]
    if column.dtype != pl.String or table.settings.date_format or table.settings.strip:
        return None
    first = column.head(_SAMPLE_ROWS).to_list()
    if 2 * sum(1 for cell in first if cell and not VALUE_START.match(cell)) <= len(first):
        return None
    cells = distinct_cells(column)
    return cells if is_obvious_text(cells, table.settings) else None


def read_levels(
    table: Table, name: str, cells: Levels | None = None, *, are_labels: bool = False
) -> Levels:
    """A column's levels. Pass its distinct `cells` if they are already known."""
    is_declared = name in table.declared_text or table[name].dtype in (pl.Categorical, pl.Enum)
    return find_levels(
        cells or distinct_cells(table[name]),
        table.settings,
        is_declared=is_declared,
        are_labels=are_labels and table[name].dtype == pl.String,
    )


def as_category(table: Table, name: str, cells: Levels | None = None) -> Column:
    levels = read_levels(table, name, cells)
    if table[name].dtype == pl.String:
        levels = in_lower_case_if_boolean(levels)
        pair = similar_pair(levels) if table.settings.similar_text == "auto" else None
        if pair and differ_by_typos(levels.names):
            levels = merge_similar(levels)
            table.notes.append(f"Read {' and '.join(map(quoted, pair))} in {name} as one level.")
    return levels.as_feature(name)


def _decide_declared_text(table: Table, name: str) -> Column | None:
    """A frame's strings as values, or None if they are text, as they usually are.

    The exceptions are what `read_csv` leaves unparsed: dates, times, and many different numbers
    that have a fraction or a marker such as ? among them.
    """
    column = table[name]
    text = trimmed(table, column)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.count() == text.count() > 0:
        is_lossless = numbers.n_unique() == text.n_unique() > _MANY_VALUES
        is_amount = text.count() < column.count() or (numbers != numbers.floor()).any()
        if not (is_lossless and is_amount) or text.str.contains("^0[0-9]").any():
            return None
    elif text.n_unique() <= _MANY_VALUES and not text.str.contains(r"[0-9]:[0-9]").any():
        is_stated = table.settings.date_format or table.settings.strip
        if not (is_stated or dates.starts_with_dates(text) or not column.count()):
            return None
    found = decide_values(table, name)
    if found and found[0].kind == "number" and not (found[0].clock or found[0].empty):
        table.notes.append(f"Read the strings in {name} as numbers.")
    return found


def decide_values(table: Table, name: str) -> Column | None:
    """The column as numbers, times or dates, or None if it is text."""
    if (found := _read_values(table, table[name])) is None:
        return None
    feature, values = found
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        return replace(feature, empty=True), values
    if feature == Feature(name) and not table.stores_numbers:  # numbers that showed no mark
        feature = replace(feature, decimal=table.decimal)
    return feature, values


def require_values(table: Table, name: str, role: str) -> Column:
    """`decide_values` for a column that must not be text. `role` names it in the error."""
    try:
        found = decide_values(table, name)
    except TreesError as error:
        choices = (one for one in error.choices if one != as_text(name))
        raise TreesError(error.cause, error.advice, *choices) from None
    if found is None:
        text = trimmed(table, table[name])
        index = (text.cast(pl.Float64, strict=False).is_null() & text.is_not_null()).arg_max() or 0
        raise TreesError(
            f"{table.place(index, name)}: {role} needs numbers or dates, "
            f"and this is {quoted(text[index])}.",
            "Choose another column, or give an unusual layout of dates in dataset.date_format.",
        )
    return found


def _read_values(table: Table, column: pl.Series) -> Column | None:
    """Try the stored type, then dates, numbers and times. None if the column is text."""
    name = column.name
    if dates.is_date(column):
        return Feature(name, "date"), dates.days_of(column)
    if dates.is_clock(column):
        return Feature(name, clock=True), dates.seconds_of(column)
    if column.dtype.is_numeric():
        return Feature(name), as_floats(table, column)
    if column.dtype != pl.String:
        return None
    if point_is_decimal(table) and (plain := as_plain_numbers(column)) is not None:
        return Feature(name), as_floats(table, plain)
    text = trimmed(table, column)
    if dates.starts_with_dates(text) and (found := _read_dates(table, text)):
        return found
    if text.count() and not text.str.contains("[0-9]").any():
        return None
    numbers, mark = decide_numbers(table, text)
    parsed = numbers.is_not_null()
    if numbers.count() == text.count():
        return Feature(name, decimal=mark), as_floats(table, numbers)
    if found := _read_clocks(table, text):
        return found
    check_no_units(table, text, parsed)
    if has_invalid_cells(text, parsed):
        raise invalid_cells_error(table, text, parsed, "number")
    found = _read_dates(table, text)
    if not found and 2 * numbers.count() > text.count():
        word = text.filter(~parsed).drop_nulls()[0]
        table.notes.append(f"{name} is read as text, since it has {quoted(word)}.")
    return found


def _read_dates(table: Table, text: pl.Series) -> Column | None:
    days, order = dates.parse_dates(table, text)
    are_dates = _are_all_parsed(table, text, days, "date")
    return (Feature(text.name, "date", date_order=order), days) if are_dates else None


def _read_clocks(table: Table, text: pl.Series) -> Column | None:
    colons = text.str.count_matches(":", literal=True)
    if not colons.sum():
        return None
    seconds = dates.parse_clocks(text)
    if not _are_all_parsed(table, text, seconds, "time"):
        return None
    if (colons == 1).any() and (colons == 2).any():
        index = (colons == 1).arg_true()[0]
        raise TreesError(
            f"{table.place(index, text.name)}: {quoted(text[index])} could be hours or minutes, "
            "in a column whose other times have three parts.",
            "Write every time as H:MM:SS.",
            as_text(text.name),
        )
    return Feature(text.name, clock=True), seconds


def _are_all_parsed(table: Table, text: pl.Series, values: Floats, kind: str) -> bool:
    """Whether every cell gave a value. If nearly all did, the others raise a question."""
    parsed = pl.Series(~np.isnan(values))
    if parsed.sum() < text.count() and has_invalid_cells(text, parsed):
        raise invalid_cells_error(table, text, parsed, kind)
    return parsed.sum() == text.count()
