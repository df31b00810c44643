"""The weekday, month and hour of a date, as features. Each follows from the row's date alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.dataset import DatePart

from .schema import Feature


class _Cycle(NamedTuple):
    length: int
    levels: tuple[str, ...] = ()  # starting with that of 1970-01-01


_CYCLES: dict[DatePart, _Cycle] = {
    "weekday": _Cycle(7, ("Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed")),
    "month": _Cycle(
        12, ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
    ),
    "hour": _Cycle(24),
}


def part_feature(part: DatePart, date: Feature) -> Feature:
    """Weekdays and months are categories, so that one split can join December and January."""
    levels = tuple(sorted(_CYCLES[part].levels))
    return Feature(
        f"{part} of {date.name}",
        "category" if levels else "number",
        levels,
        date_order=date.date_order,
        part=part,
        part_of=date.name,
    )


def varies(part: DatePart, days: Floats) -> bool:
    return len(np.unique(_distinct_units(part, days) % _CYCLES[part].length)) > 1


def recurs(part: DatePart, days: Floats) -> bool:
    """Whether these dates can show a cycle of this part.

    Half of its values must come round again: in a single year, a split by time would test months
    that training never saw. And two dates must lie within half a cycle: the weekday of monthly
    rows is an accident.
    """
    units, length = _distinct_units(part, days), _CYCLES[part].length
    n_values = len(np.unique(units % length))
    return 1 < n_values <= len(units) / 1.5 and bool(np.diff(units).min() <= length / 2)


def _count_units(part: DatePart, days: Floats) -> Ints:
    """The whole days, months or hours since 1970 of each date that is not missing."""
    present = days[np.isfinite(days)]
    units = np.floor(present * 24 if part == "hour" else present).astype(np.int64)
    return _months_of(units) if part == "month" else units


def _distinct_units(part: DatePart, days: Floats) -> Ints:
    units = np.sort(_count_units(part, days))  # `np.unique` would hash them, which is slower
    return units[np.diff(units, prepend=units[:1] - 1) > 0]


def _months_of(days: Ints) -> Ints:
    """The calendar is slow, so with more rows than days it is asked once for each day."""
    if len(days) and (last := days.max()) - (first := days.min()) + 1 < len(days):
        return np.asarray(_months_of(np.arange(first, last + 1))[days - first])
    return days.astype("M8[D]").astype("M8[M]").astype(np.int64)


def source_columns(features: Sequence[Feature]) -> list[Feature]:
    """The columns that new rows must have: each feature but the parts, and the dates of those."""
    columns = {it.name: it for it in features if not it.part}
    for it in features:
        if it.part:
            columns.setdefault(it.part_of, Feature(it.part_of, "date", date_order=it.date_order))
    return list(columns.values())


def with_parts(
    features: Sequence[Feature], sources: Sequence[Feature], cells: Sequence[Floats] | Floats
) -> Floats:
    """The matrix of the `features`, from the encoded `cells` of each of their `sources`."""
    columns = {source.name: it for source, it in zip(sources, cells, strict=True)}
    X = np.empty((len(cells[0]), len(features)), order="F")
    for feature, values in zip(features, X.T, strict=True):
        if not feature.part:
            values[:] = columns[feature.name]
            continue
        days, (length, levels) = columns[feature.part_of], _CYCLES[feature.part]
        codes = np.array([feature.codes.get(it, np.nan) for it in levels] or range(length))
        values[:] = np.nan
        values[np.isfinite(days)] = codes[_count_units(feature.part, days) % length]
    return X
