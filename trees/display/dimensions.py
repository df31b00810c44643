"""What a sweep varies: its settings, its depths and its noise rates, each as an axis."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log10
from typing import Any

from trees.results.document import Result, Row

from .labels import cell_of, key_label, rate_label, value_label

DEPTH, NOISE, TRAIN_SIZE = "depth", "noise.rate", "split.train_size"

_WIDE_SPAN = 16  # from this ratio of the largest value to the least, an axis is logarithmic


@dataclass(frozen=True)
class Dimension:
    """`values` are those that some row has: numbers rising, and any others as they were listed."""

    key: str
    values: list[Any]

    @property
    def name(self) -> str:
        return key_label(self.key)

    @property
    def labels(self) -> list[str]:
        return list(map(self._label, self.values))

    @property
    def is_ordered(self) -> bool:
        return self.key == DEPTH or _are_numbers(self.values)

    @property
    def is_log(self) -> bool:
        return self._is_wide and self.values[0] > 0

    @property
    def positions(self) -> list[float]:
        """To scale, except for depths, for names, and for a 0 that no logarithm can place."""
        if self.is_log:
            return list(map(log10, self.values))
        is_even = self.key == DEPTH or self._is_wide or not _are_numbers(self.values)
        return list(map(float, range(len(self.values)) if is_even else self.values))

    @property
    def _is_wide(self) -> bool:
        if self.key in (DEPTH, NOISE) or not _are_numbers(self.values):
            return False
        positive = [value for value in self.values if value > 0]
        return len(positive) > 1 and positive[-1] >= _WIDE_SPAN * positive[0]

    def placer(self) -> Callable[[Row], int]:
        """Gives the place of a row's value among `values`."""
        places = {repr(value): place for place, value in enumerate(self.values)}
        return lambda row: places[repr(cell_of(row)[self.key])]

    def phrase(self, row: Row) -> str:
        """`max_features 4`, or `10% noise`."""
        label = self._label(cell_of(row)[self.key])
        if self.key == DEPTH and row.depth is None:
            return "unlimited depth"
        return f"{label} noise" if self.key == NOISE else f"{self.name} {label}"

    def _label(self, value: Any) -> str:
        is_share = self.key == TRAIN_SIZE and isinstance(value, float)
        return rate_label(value) if is_share else value_label(self.key, value)


def dimensions_of(result: Result) -> list[Dimension]:
    """Those with several values. The first is for the x axis; a training size always is."""
    several = [one for one in _all_dimensions(result) if len(one.values) > 1]
    return sorted(several, key=lambda one: one.key != TRAIN_SIZE)


def fixed_phrases(result: Result) -> list[str]:
    """What all the rows share, such as `depth 3`."""
    return [one.phrase(result.rows[0]) for one in _all_dimensions(result) if len(one.values) == 1]


def is_grid(result: Result) -> bool:
    """Whether it is a sweep that asks about something other than depth."""
    keys = [one.key for one in dimensions_of(result)]
    return bool(result.rows[0].settings) or keys == [NOISE]


def _all_dimensions(result: Result) -> list[Dimension]:
    if result.rows[0].key not in ("depth", "settings"):
        return []
    dimensions, cells = [], list(map(cell_of, result.rows))
    # The order of `vary` comes first, then depth, then the rates of `noise`.
    for key in sorted(cells[0], key=[*result.config.vary, DEPTH, NOISE].index):
        # By `repr`, since 1 is a count and 1.0 a share.
        found: dict[str, Any] = {repr(cell[key]): cell[key] for cell in cells}
        listed = [text for text in map(repr, result.config.vary.get(key, ())) if text in found]
        values = [found[text] for text in dict.fromkeys([*listed, *found])]
        if key == DEPTH or _are_numbers(values):
            values.sort(key=lambda value: (value is None, value))
        dimensions.append(Dimension(key, values))
    return dimensions


def _are_numbers(values: list[Any]) -> bool:
    """Counts and shares have no scale in common."""
    return {type(value) for value in values} in ({int}, {float})
