"""Numbers from text, with either decimal mark and any thousands mark."""

import polars as pl

from ..errors import TreesError
from .cells import DECIMAL_MARKS, grouping_marks, number_pattern
from .table import Table
from .wording import option, quoted


def point_is_decimal(table: Table) -> bool:
    """Whether 1.234 in this table is surely a little over one."""
    mark = _decimal_mark(table)
    return mark == "point" or (mark is None and not table.doubts_points)


def _decimal_mark(table: Table) -> str | None:
    settings = table.settings
    if settings.decimal != "auto":
        return settings.decimal
    return {"point": "comma", "comma": "point"}.get(settings.thousands, table.decimal)


def parse_numbers(table: Table, text: pl.Series) -> pl.Series:
    """The number in each cell of trimmed text, and null where there is none."""
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count() and point_is_decimal(table):
        return plain
    bare, mark = _without_trimmings(text, table.settings.strip), _decimal_mark(table)
    point, comma = (_parse(bare, decimal, table.settings.thousands) for decimal in DECIMAL_MARKS)
    point, comma = (
        values.fill_null(plain.set(plain.is_finite(), None)) for values in (point, comma)
    )
    if table.settings.decimal == "point" or point.null_count() < comma.null_count():
        return point
    if comma.null_count() < point.null_count():
        return comma
    differs = (point != comma).fill_null(False)
    if not differs.any() or 2 * point.count() < text.count():
        return point
    index = differs.arg_true()[0]
    if point_is_decimal(table) and not bare.filter(differs).str.contains(",").any():
        return point
    if mark is not None:
        numbers = comma if mark == "comma" else point
        table.notes.append(f"Read {quoted(text[index])} in {text.name} as {numbers[index]:.15g}.")
        return numbers
    raise TreesError(
        f"{table.place(index, text.name)}: {quoted(text[index])} could be {point[index]:.15g} "
        f"or {comma[index]:.15g}.",
        f"For the first: {option('decimal', 'point')}\n"
        f"For the second: {option('decimal', 'comma')}",
    )


def _without_trimmings(text: pl.Series, units: tuple[str, ...]) -> pl.Series:
    """Drop the given units, and spell every minus as a leading hyphen: (5), 5- and −5."""
    if units:
        unit = "|".join(pl.escape_regex(unit) for unit in sorted(units, key=len, reverse=True))
        ends = rf"^([-+−(]?)\s*(?:{unit})\s*|\s*(?:{unit})(\)?)$"
        text = text.str.replace_all(ends, "${1}${2}")
    if text.str.contains(r"^[(−–]|-$").any():
        text = text.str.replace(r"^(?:\((.+)\)|(.+)-|[−–](.+))$", "-${1}${2}${3}")
    return text


def _parse(text: pl.Series, decimal: str, thousands: str) -> pl.Series:
    fits = text.str.contains(number_pattern(decimal, thousands)).fill_null(False)
    replacements = dict.fromkeys(grouping_marks(decimal, thousands), "")
    plain = text.str.replace_many(replacements | {DECIMAL_MARKS[decimal]: "."})
    return plain.cast(pl.Float64, strict=False).set(~fits, None)
