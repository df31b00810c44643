"""Dates as days since 1970-01-01, in UTC where a zone is given; times and durations as seconds."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from math import nan

import numpy as np
import polars as pl

from trees.arrays import Floats
from trees.data.schema import DateOrder
from trees.data.table import Table
from trees.errors import TreesError, choice
from trees.text import quoted

from .cells import MONTH
from .levels import Levels, distinct_cells

_MICROSECONDS_A_DAY = 86_400_000_000
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    word: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for word in (name, name[:3])
}
_ORDERS: dict[DateOrder, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}
# Each way to write a day, and the orders that its parts may be in.
_LAYOUTS = {
    re.compile(pattern, re.ASCII): orders.split()
    for pattern, orders in {
        r"\d{4}[-/.]\d\d?[-/.]\d\d?": "ymd",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d": "dmy mdy",
        r"\d\d-\d\d-\d\d": "dmy mdy ymd",
        rf"\d\d?[- ]{MONTH}(?:[-, ]+\d{{4}}|[- ]\d\d)": "dmy",
        rf"{MONTH} \d\d?,? \d{{4}}": "mdy",
        rf"{MONTH}[- ]\d{{4}}": "my",
        r"(?:1[89]|20)\d\d[-/](?:0[1-9]|1[0-2])": "ym",
    }.items()
}
_HOUR = r"[T ] *(?P<hour>[01]?[0-9]|2[0-4]):"
_AFTER_HOUR = (
    r"(?P<minute>[0-5][0-9])(?::(?P<second>[0-6][0-9](?:\.[0-9]+)?))? ?(?P<half>[apAP][mM])?"
    r" ?(?:Z|UTC|(?P<zone>[+-][0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?"
)
_DAY_AND_HOUR = rf"^(?P<day>[^:]+?)(?:{_HOUR})?$"
_DAY_AND_TIME = rf"^(?P<day>[^:]+?)(?:{_HOUR}{_AFTER_HOUR})?$"
_CLOCK = (  # 9:30 pm, 30:00:00, or as pandas and Python write durations: -1 days +21:00:00
    r"^(?:(?P<days>-?[0-9]+) days?,? \+?)?(?P<hour>-?[0-9]+):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:[.,][0-9]+)?))? ?(?P<half>[apAP][mM])?$"
    r"|^(?P<bare>-?[0-9]+) days?$"
)
_DATE_START = rf"^(?:[0-9]+[-/.][0-9]|[0-9]+[- ]{MONTH}|{MONTH}[- ][0-9])"
_SAMPLE_ROWS = 20


def is_date(column: pl.Series) -> bool:
    return column.dtype in (pl.Date, pl.Datetime)


def is_clock(column: pl.Series) -> bool:
    return column.dtype in (pl.Time, pl.Duration)


def days_of(moments: pl.Series) -> Floats:
    microseconds = moments.dt.epoch("us").to_numpy()
    return np.asarray(microseconds / _MICROSECONDS_A_DAY, dtype=np.float64)


def seconds_of(clock: pl.Series) -> Floats:
    durations = clock.cast(pl.Duration("ns")) if clock.dtype == pl.Time else clock
    return np.asarray(durations.dt.total_microseconds().to_numpy() / 1e6)


def starts_with_dates(column: pl.Series) -> bool:
    """Whether most of the first few cells are dates. If so, dates are tried before numbers."""
    first = list(filter(None, column.head(_SAMPLE_ROWS).to_list()))[:5]
    matches = (re.match(_DAY_AND_TIME, cell.strip()) for cell in first)
    return 2 * sum(bool(match and _read_day(match["day"])) for match in matches) > len(first)


def has_zone(column: pl.Series) -> bool:
    """Whether a column of dates names a time zone. For text, its first few cells decide."""
    if column.dtype != pl.String:
        return getattr(column.dtype, "time_zone", None) is not None
    cells = (cell.strip() for cell in column.head(_SAMPLE_ROWS).to_list() if cell and ":" in cell)
    return any((match := re.match(_DAY_AND_TIME, cell)) and match["zone"] for cell in cells)


def parse_dates(
    table: Table, text: pl.Series, order: DateOrder | None = None
) -> tuple[Floats, DateOrder | None]:
    """The date in each cell of trimmed text, or NaN; and the order, if any cell needed one."""
    days = np.full(len(text), np.nan)
    if stated := table.settings.date_format:
        try:
            days = days_of(text.str.to_datetime(stated, time_unit="us", strict=False))
        except pl.exceptions.PolarsError:
            raise TreesError(
                f"dataset.date_format: {quoted(stated)} is not a date format.",
                "Use strftime codes, such as %d/%m/%Y.",
            ) from None
        letters = "".join(re.findall("%([dmy])", stated.replace("%Y", "%y")))
        order = order or next((one for one in _ORDERS if one == letters), None)
    if np.isnan(days).sum() == text.null_count():
        return days, order
    if not (starts_with_dates(text) or text.str.contains(_DATE_START).any()):
        return days, order

    cells, times = _split_off_times(text)
    readings = list(map(_read_day, cells.names))

    def read_as(order: DateOrder) -> Floats:
        return cells.recode(reading.get(order, nan) for reading in readings)

    # The order matters only if some cell is invalid in one, or is a different day in two.
    if order is None and any(len(it) < 3 or len({*it.values()}) > 1 for it in readings if it):
        order = _proved_order(table, text, {one: read_as(one) for one in _ORDERS})
    found = read_as(order or "dmy") * _MICROSECONDS_A_DAY + times
    return np.where(np.isnan(days), found / _MICROSECONDS_A_DAY, days), order


def _split_off_times(text: pl.Series) -> tuple[Levels, Floats | int]:
    """Each cell's day as text, and its microseconds. A cell with an invalid time has no day.

    Matching a pattern is slow. Timestamps all differ, but what comes before their first colon
    repeats, as does what comes after it. So each distinct half is matched once.
    """
    if not text.str.contains(":", literal=True).any():
        return distinct_cells(text), 0
    starts, ends = map(distinct_cells, text.str.splitn(":", 2).struct.unnest())
    has_colon = ends.codes < len(ends.names)
    # A start is listed twice: as a whole cell, and with the colon that was cut off.
    first = _extract([*starts.names, None, *(f"{it}:" for it in starts.names)], _DAY_AND_HOUR)
    second = _extract([*ends.names, None], f"^{_AFTER_HOUR}$")
    in_first = starts.codes + has_colon * (len(starts.names) + 1)
    is_valid = ~has_colon | second["minute"].is_not_null().to_numpy().take(ends.codes)
    days = distinct_cells(first.drop_in_place("day"))
    codes = np.where(is_valid, days.codes.take(in_first), len(days.names))
    parts = {name: it.take(in_first) for name, it in _as_numbers(first).items()}
    parts |= {name: it.take(ends.codes) for name, it in _as_numbers(second).items()}
    return Levels(days.names, codes).without_unused(), _microseconds(parts)


@lru_cache(maxsize=1 << 14)
def _read_day(cell: str) -> dict[DateOrder, int]:
    """A cell's day number for each order of day, month and year in which it is a valid date.

    A layout that has only one order, such as 2024-01-31, gives the same day for all three.
    """
    orders = next((orders for layout, orders in _LAYOUTS.items() if layout.fullmatch(cell)), [])
    words, days = re.findall(r"\d+|[a-z]+", cell.lower()), {}
    for order in orders:
        parts = dict(zip(order, words, strict=True))
        year, month = int(parts["y"]), parts["m"]
        year += 0 if len(parts["y"]) > 2 else 2000 if year < 70 else 1900
        try:
            day = date(year, _MONTHS.get(month) or int(month), int(parts.get("d", 1)))
        except ValueError:
            continue
        days[order] = day.toordinal() - _EPOCH
    if len(orders) == 1 and days:
        return dict.fromkeys(_ORDERS, days[orders[0]])
    return {order: days[order] for order in _ORDERS if order in days}


def _proved_order(
    table: Table, text: pl.Series, by_order: dict[DateOrder, Floats]
) -> DateOrder | None:
    """The order in which most cells are dates. A tie gives None if the dates agree, else asks."""
    counts = {order: np.count_nonzero(~np.isnan(days)) for order, days in by_order.items()}
    first, *others = (order for order, count in counts.items() if count == max(counts.values()))
    if not others or 2 * counts[first] < text.count():  # text with a few dates raises no question
        return first
    days = np.nan_to_num([by_order[order] for order in (first, *others)])
    differs = np.flatnonzero(np.ptp(days, axis=0))
    if not len(differs):
        return None
    index = int(differs[0])
    cell = text[index]
    mark = next(character for character in cell if not character.isdigit())
    year = "%Y" if re.match(r"\d+\D\d+\D\d{4}", cell) else "%y"
    raise TreesError(
        f"{table.place(index, text.name)}: "
        f"the date {quoted(cell)} can be read in more than one way.",
        "",
        *(
            choice(
                f"For the {_ORDERS[order]} first",
                date_format=mark.join(year if part == "y" else f"%{part}" for part in order),
            )
            for order in (first, *others)
        ),
    )


def parse_clocks(text: pl.Series) -> Floats:
    """The seconds in each cell of trimmed text that is a time of day or a duration, or NaN."""
    cells = distinct_cells(text)
    groups = _extract(cells.names, _CLOCK)
    is_clock = (groups["hour"].is_not_null() | groups["bare"].is_not_null()).to_numpy()
    parts = _as_numbers(groups)
    days = parts.get("days", 0) + parts.get("bare", 0)
    seconds = (days * _MICROSECONDS_A_DAY + _microseconds(parts)) / 1e6
    return cells.recode(np.where(is_clock, seconds, np.nan).tolist())


def _extract(cells: Sequence[str | None], pattern: str) -> pl.DataFrame:
    return pl.Series(cells, dtype=pl.String).str.extract_groups(pattern).struct.unnest()


def _as_numbers(groups: pl.DataFrame) -> dict[str, Floats]:
    """The groups that some cell has, with 0 in the other cells. In `half`, am is 1 and pm is 2."""
    numbers = {}
    for group in groups:
        if group.count():
            digits = group.str.to_lowercase().str.replace_many({"am": "1", "pm": "2", ",": "."})
            numbers[group.name] = digits.cast(pl.Float64).fill_null(0).to_numpy()
    return numbers


def _microseconds(parts: dict[str, Floats]) -> Floats:
    """Since midnight in UTC. The minus of -0:30 is in its hours, and holds for its minutes too."""
    hour, minute, second, zone, zone_minute = (
        parts.get(name, 0.0) for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    if "half" in parts:
        hour = np.where(parts["half"] == 0, hour, hour % 12 + 12 * (parts["half"] == 2))
    offset = 60 * zone + np.copysign(zone_minute, zone)
    in_hour = minute * 60e6 + np.round(second * 1e6)
    return np.asarray((60 * hour - offset) * 60e6 + np.copysign(in_hour, hour))
