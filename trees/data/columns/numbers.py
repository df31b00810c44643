"""Numbers from text, with either decimal mark and any thousands mark."""

import numpy as np
import polars as pl

from trees.arrays import Floats
from trees.config.dataset import ReadSettings
from trees.data.schema import DecimalMark
from trees.data.table import Table
from trees.errors import TreesError, choice
from trees.text import quoted

from .cells import DECIMAL_MARKS, PLAIN_NUMBER, grouping_marks, missing_markers, number_pattern
from .levels import SHORT_COLUMN

_OTHER_MARK: dict[str, DecimalMark] = {"point": "comma", "comma": "point"}


def stated_mark(settings: ReadSettings) -> DecimalMark | None:
    """The decimal mark that the settings give, or imply by their thousands mark."""
    return _OTHER_MARK.get(settings.thousands) if settings.decimal == "auto" else settings.decimal


def point_is_decimal(table: Table) -> bool:
    """Whether the point in 1.234 is surely a decimal point in this table."""
    mark = stated_mark(table.settings) or table.decimal
    return (
        table.stores_numbers
        or mark == "point"
        or (mark is None and not table.may_group_with_points)
    )


def trimmed(table: Table, column: pl.Series) -> pl.Series:
    """Text without spaces around it, and null for whatever means missing among numbers."""
    text = column.cast(pl.String).str.strip_chars()
    markers = missing_markers(table.settings, among_numbers=True)
    if len(text) <= SHORT_COLUMN and set(markers).isdisjoint(text.to_list()):
        return text
    return text.set(text.is_in(markers).fill_null(False), None)


def as_floats(table: Table, numbers: pl.Series) -> Floats:
    """Floats, with NaN for nulls and for codes such as -999 that the settings call missing."""
    floats = numbers.cast(pl.Float64)  # `fill_null` is quicker with gaps than `to_numpy` is
    values: Floats = (floats.fill_null(np.nan) if floats.has_nulls() else floats).to_numpy()
    if codes := [float(word) for word in table.settings.missing if PLAIN_NUMBER.match(word)]:
        return np.where(np.isin(values, codes), np.nan, values)
    return values


def as_plain_numbers(text: pl.Series) -> pl.Series | None:
    """The numbers, if Polars' own quick cast parses every cell. It assumes a decimal point."""
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == text.null_count() else None


def decide_numbers(table: Table, text: pl.Series) -> tuple[pl.Series, DecimalMark | None]:
    """Each trimmed cell's number or null, and the decimal mark if the column or file proves it."""
    if point_is_decimal(table) and (plain := as_plain_numbers(text)) is not None:
        return plain, None
    point, comma = _parse_with_each_mark(table, text)
    if table.settings.decimal == "point" or point.null_count() < comma.null_count():
        return point, "point"
    if comma.null_count() < point.null_count():
        return comma, "comma"
    differs = (point != comma).fill_null(False)
    if not differs.any() or 2 * point.count() < text.count():
        return point, None
    if point_is_decimal(table) and not text.filter(differs).str.contains(",").any():
        return point, "point"
    index = differs.arg_true()[0]
    if (mark := stated_mark(table.settings) or table.decimal) is None:
        raise _ambiguous_number_error(table, text, index, point, comma)
    numbers = comma if mark == "comma" else point
    table.notes.append(f"Read {quoted(text[index])} in {text.name} as {numbers[index]:.15g}.")
    return numbers, mark


def read_numbers(
    table: Table, text: pl.Series, mark: DecimalMark | None, *, is_disputed: bool
) -> pl.Series:
    """Each trimmed cell's number or null. Only cells such as 1.234 need the `mark` of training.

    Other rows never change how a cell is read. They can only stop the run, by showing that the
    file has the other mark; `is_disputed` says that other columns have shown it.
    """
    point, comma = _parse_with_each_mark(table, text)
    differs, stated = (point != comma).fill_null(False), stated_mark(table.settings)
    if differs.any():
        fits = {"point": point, "comma": comma}
        # The marks under which some cell is a number that under the other is not.
        shown = {one for one in DECIMAL_MARKS if fits[one].count() > (point + comma).count()}
        mark = mark or stated
        if mark is None:
            shown = shown or set(filter(None, [table.decimal]))
            is_usual = not (
                table.may_group_with_points or text.filter(differs).str.contains(",").any()
            )
            mark = "point" if is_usual else min(shown, default=None)
        if mark is None or (mark != stated and (is_disputed or shown - {mark})):
            raise _ambiguous_number_error(table, text, differs.arg_true()[0], point, comma)
    return comma.fill_null(point) if mark == "comma" else point.fill_null(comma)


def _ambiguous_number_error(
    table: Table, text: pl.Series, index: int, point: pl.Series, comma: pl.Series
) -> TreesError:
    return TreesError(
        f"{table.place(index, text.name)}: {quoted(text[index])} could be {point[index]:.15g} "
        f"or {comma[index]:.15g}.",
        "",
        choice(f"For {point[index]:.15g}", decimal="point"),
        choice(f"For {comma[index]:.15g}", decimal="comma"),
    )


def _parse_with_each_mark(table: Table, text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The numbers with a decimal point, and with a decimal comma."""
    plain = text.cast(pl.Float64, strict=False)
    sure = plain if table.stores_numbers else plain.set(plain.is_finite(), None)
    bare = _without_units(text, table.settings.strip)
    point, comma = (_parse(bare, mark, table.settings.thousands) for mark in DECIMAL_MARKS)
    return sure.fill_null(point), sure.fill_null(comma)


def _without_units(text: pl.Series, units: tuple[str, ...]) -> pl.Series:
    """Drop the given units, and write (5), 5- and −5 as -5."""
    if units:
        unit = "|".join(pl.escape_regex(unit) for unit in sorted(units, key=len, reverse=True))
        ends = rf"^([-+−(]?)\s*(?:{unit})\s*|\s*(?:{unit})(\)?)$"
        text = text.str.replace_all(ends, "${1}${2}")
    if text.str.contains(r"^[(−–]|-$").any():
        text = text.str.replace(r"^(?:\((.+)\)|(.+)-|[−–](.+))$", "-${1}${2}${3}")
    return text


def _parse(text: pl.Series, decimal: DecimalMark, thousands: str) -> pl.Series:
    fits = text.str.contains(number_pattern(decimal, thousands)).fill_null(False)
    replacements = dict.fromkeys(grouping_marks(decimal, thousands), "")
    plain = text.str.replace_many(replacements | {DECIMAL_MARKS[decimal]: "."})
    return plain.cast(pl.Float64, strict=False).set(~fits, None)
