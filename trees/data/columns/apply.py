"""Reading new rows as training decided. No cell's value depends on another row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from trees.arrays import Floats
from trees.data.questions import Questions
from trees.data.schema import Feature
from trees.data.table import Table

from . import dates
from .cells import DECIMAL_MARKS, usual_decimal_mark
from .invalid import check_no_units, invalid_cells_error
from .levels import distinct_cells
from .matching import encode_levels
from .numbers import as_floats, as_plain_numbers, point_is_decimal, read_numbers, trimmed

_SAMPLE_ROWS = 50
_TRUTH_VALUES = {
    in_case(word): digit
    for word, digit in (("true", "1"), ("false", "0"))
    for in_case in (str.lower, str.upper, str.title)
}


def read_columns(table: Table, names: Sequence[str], features: Sequence[Feature]) -> Floats:
    """The columns of these `names`, each encoded as its feature. Errors are asked together."""
    pairs = list(zip(names, features, strict=True))
    # A decimal mark of training is disputed if this table's first rows clearly use the other.
    disputed = set()
    for mark in DECIMAL_MARKS:
        columns = (table.columns[name] for name, feature in pairs if feature.decimal == mark)
        heads = [
            it.head(_SAMPLE_ROWS).drop_nulls().to_list() for it in columns if it.dtype == pl.String
        ]
        if not table.stores_numbers and usual_decimal_mark(heads) not in (mark, None):
            disputed.add(mark)
    X, questions = np.empty((len(table.rows), len(features)), order="F"), Questions()
    for index, (name, feature) in enumerate(pairs):
        with questions.collecting():
            X[:, index] = _read_column(table, name, feature, feature.decimal in disputed)
    questions.ask()
    return X


def _read_column(table: Table, name: str, feature: Feature, is_disputed: bool) -> Floats:
    if feature.empty:
        return np.full(len(table.rows), np.nan)
    column = table[name]
    if feature.kind == "category":
        cells = distinct_cells(column)
        return cells.recode(encode_levels(feature, cells.names, table.settings))
    if feature.kind == "date":
        return dates.days_of(column) if dates.is_date(column) else _read_dates(table, name, feature)
    if dates.is_clock(column):
        return dates.seconds_of(column)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return as_floats(table, column)

    text = trimmed(table, column)
    is_point = feature.decimal != "comma" and not is_disputed and point_is_decimal(table)
    if is_point and (plain := as_plain_numbers(text)) is not None:
        return as_floats(table, plain)
    digits = text.replace(_TRUTH_VALUES)  # the estimators read booleans as 1 and 0
    numbers = read_numbers(table, digits, feature.decimal, is_disputed=is_disputed)
    if feature.clock:
        numbers = numbers.fill_null(pl.Series(dates.parse_clocks(text), nan_to_null=True))
    if numbers.count() < text.count():
        check_no_units(table, text, numbers.is_not_null())
        raise invalid_cells_error(
            table, text, numbers.is_not_null(), "time" if feature.clock else "number"
        )
    return as_floats(table, numbers)


def _read_dates(table: Table, name: str, feature: Feature) -> Floats:
    text = trimmed(table, table[name])
    days, _ = dates.parse_dates(table, text, feature.date_order)
    if np.isnan(days).sum() > text.null_count():
        kind = {"dmy": "day-first date", "mdy": "month-first date"}.get(feature.date_order or "")
        raise invalid_cells_error(table, text, pl.Series(~np.isnan(days)), kind or "date")
    return days
