"""Dates and times as days since 1970-01-01, in UTC where a time zone is given."""

import re

import numpy as np
import polars as pl

from ..arrays import Floats
from ..errors import TreesError
from .table import Table
from .wording import option, quoted

_MICROSECONDS_A_DAY = 86_400_000_000
_PARTS = {"d": "day", "m": "month", "y": "year"}
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
# Each way to write a day, with the formats it may follow once its marks are hyphens.
_DAYS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": ["%Y-%m-%d"],
    r"\d\d?[-/.]\d\d?[-/.]\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d": ["%d-%m-%y", "%m-%d-%y"],
    r"\d\d-\d\d-\d\d": ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
    rf"\d\d?[- ]{MONTH}[-, ]+\d{{4}}": ["%d-%B-%Y"],
    rf"\d\d?[- ]{MONTH}[- ]\d\d": ["%d-%B-%y"],
    rf"{MONTH} \d\d?,? \d{{4}}": ["%B-%d-%Y"],
    rf"{MONTH}[- ]\d{{4}}": ["%B-%Y"],
    r"(?:1[89]|20)\d\d[-/](?:0[1-9]|1[0-2])": ["%Y-%m"],
}
_TIME = (
    r"(?:[T ]\s*(?<hour>[01]?\d|2[0-4]):(?<minute>[0-5]\d)(?::(?<second>[0-6]\d(?:\.\d+)?))?"
    r" ?(?<half>(?i:[ap]m))? ?(?:Z|UTC|(?<zone>[+-]\d\d):?(?<zone_minute>\d\d)?)?)?"
)
_DATE = f"^(?<day>{'|'.join(_DAYS)}){_TIME}$"
_LOOSE_DATE = rf"^(?:\d+[-/.]\d|\d+[- ]{MONTH}|{MONTH}[- ]\d)"


def days_of(moments: pl.Series) -> Floats:
    microseconds = moments.dt.epoch("us").to_numpy()
    return np.asarray(microseconds / _MICROSECONDS_A_DAY, dtype=np.float64)


def parse_dates(table: Table, text: pl.Series) -> Floats:
    """The date in each cell of trimmed text, and NaN where there is none."""
    days = np.full(len(text), np.nan)
    if chosen := table.settings.date_format:
        try:
            days = days_of(text.str.to_datetime(chosen, time_unit="us", strict=False))
        except pl.exceptions.PolarsError:
            raise TreesError(
                f"dataset.date_format: {quoted(chosen)} is not a date format.",
                f"Use strftime codes, as in {option('date_format', '%d/%m/%Y')}",
            ) from None
    if np.isnan(days).sum() > text.null_count() and text.str.contains(_LOOSE_DATE).any():
        parts = text.str.extract_groups(_DATE).struct.unnest()
        if 2 * parts["day"].count() < text.count() - np.count_nonzero(~np.isnan(days)):
            return days  # text with a few dates in it, whose order is not worth a question
        midnights = _parse_days(table, parts["day"].alias(text.name)).to_numpy()
        found = (midnights + _microseconds_in_day(parts)) / _MICROSECONDS_A_DAY
        days = np.where(np.isnan(days), found, days)
    return days


def _parse_days(table: Table, text: pl.Series) -> pl.Series:
    """Microseconds at the start of each day. A column has few days, so each is parsed once."""
    days = text.drop_nulls().unique(maintain_order=True)
    starts = pl.repeat(None, len(days), dtype=pl.Int64, eager=True)
    hyphenated = days.str.replace_all("[-/., ]+", "-").str.replace(r"(?i)sept\b", "Sep")
    for shape, formats in _DAYS.items():
        fits = days.str.contains(f"^(?:{shape})$")
        if fits.any():
            cells = hyphenated.set(~fits, None)
            readings = {form: cells.str.to_date(form, strict=False) for form in formats}
            starts = starts.fill_null(_choose(table, text, days, readings).dt.epoch("us"))
    return text.replace_strict(days, starts, default=None, return_dtype=pl.Int64)


def _choose(
    table: Table, text: pl.Series, days: pl.Series, readings: dict[str, pl.Series]
) -> pl.Series:
    """The order of day, month and year that the settings name or the cells prove."""
    for form, reading in readings.items():
        if _order(form) == _order(table.settings.date_format or ""):
            return reading
    most = max(reading.count() for reading in readings.values())
    best = {form: reading for form, reading in readings.items() if reading.count() == most}
    first, last = best[min(best)], best[max(best)]
    differs = first.ne_missing(last)
    if not differs.any():
        return first
    cell = days.filter(differs)[0]
    mark = next(character for character in cell if not character.isdigit())
    raise TreesError(
        f"{table.place((text == cell).arg_true()[0], text.name)}: "
        f"the date {quoted(cell)} can be read in more than one way.",
        "\n".join(
            f"For the {_PARTS[form[1]]} first: {option('date_format', form.replace('-', mark))}"
            for form in best
        ),
    )


def _order(date_format: str) -> list[str]:
    return re.findall("%([dmy])", date_format.replace("%Y", "%y"))


def _microseconds_in_day(parts: pl.DataFrame) -> Floats:
    hour, minute, second, zone, zone_minute = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    is_west = pl.col("zone").str.starts_with("-").fill_null(False)
    offset = 60 * zone + pl.when(is_west).then(-zone_minute).otherwise(zone_minute)
    microseconds = (60 * hour + minute - offset) * 60e6 + (second * 1e6).round()
    return parts.select(microseconds).to_series().to_numpy()
