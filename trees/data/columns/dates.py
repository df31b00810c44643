"""Dates as days since 1970-01-01, in UTC where a zone is given; times and durations as seconds."""

import re
from datetime import date
from functools import lru_cache
from math import nan

import numpy as np
import polars as pl

from trees.arrays import Array, Floats
from trees.data.schema import DateOrder
from trees.data.table import Table
from trees.errors import TreesError, choice
from trees.text import quoted

from .cells import MONTH
from .levels import distinct_cells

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
_DAY_AND_TIME = (
    r"^(?P<day>[^:]+?)(?:[T ] *(?P<hour>[01]?[0-9]|2[0-4]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-6][0-9](?:\.[0-9]+)?))? ?(?P<half>[apAP][mM])?"
    r" ?(?:Z|UTC|(?P<zone>[+-][0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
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

    has_times = text.str.contains(":", literal=True).any()
    parts = text.str.extract_groups(_DAY_AND_TIME).struct.unnest() if has_times else None
    cells = distinct_cells(text if parts is None else parts["day"])
    readings = list(map(_read_day, cells.names))

    def read_as(order: DateOrder) -> Floats:
        return cells.recode(reading.get(order, nan) for reading in readings)

    # The order matters only if some cell is invalid in one, or is a different day in two.
    if order is None and any(len(it) < 3 or len({*it.values()}) > 1 for it in readings if it):
        order = _proved_order(table, text, {one: read_as(one) for one in _ORDERS})
    midnights = read_as(order or "dmy") * _MICROSECONDS_A_DAY
    found = midnights if parts is None else midnights + _microseconds(parts)
    return np.where(np.isnan(days), found / _MICROSECONDS_A_DAY, days), order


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
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    is_clock = (parts["hour"].is_not_null() | parts["bare"].is_not_null()).to_numpy()
    days = _number(parts, "days") + _number(parts, "bare")
    seconds = (days * _MICROSECONDS_A_DAY + _microseconds(parts)) / 1e6
    return np.where(is_clock, seconds, np.nan)


def _microseconds(parts: pl.DataFrame) -> Floats:
    """Since midnight in UTC. The minus of -0:30 is in its hours, and holds for its minutes too."""
    hour, zone = _number(parts, "hour"), _number(parts, "zone")
    if parts["half"].count():
        half = parts["half"].str.to_lowercase().fill_null("")
        hour = np.where((half == "").to_numpy(), hour, hour % 12 + 12 * (half == "pm").to_numpy())
    offset = 60 * zone + np.copysign(_number(parts, "zone_minute"), zone)
    in_hour = _number(parts, "minute") * 60e6 + np.round(_number(parts, "second") * 1e6)
    return np.asarray((60 * hour - offset) * 60e6 + np.copysign(in_hour, hour))


def _number(parts: pl.DataFrame, name: str) -> Array:
    if name not in parts or not parts[name].count():
        return np.zeros(len(parts))
    text = parts[name].str.replace(",", ".", literal=True) if "days" in parts else parts[name]
    return text.cast(pl.Float64).fill_null(0).to_numpy()
