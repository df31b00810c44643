"""What a model knows about its table: the columns, their kinds and levels, and the classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Literal

from trees.config.dataset import DatePart

Task = Literal["classification", "regression"]
Kind = Literal["number", "date", "category"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Feature:
    """One column, with all that training decided about it. A cell becomes a float64, or NaN.

    A date is its days since 1970-01-01. A category is its index in `levels`, which are sorted by
    code point. A level that is not among them gets the index at which it would be inserted, less
    0.25: it then belongs to no set of levels, yet keeps its place in text order. Among
    `ordered` levels it has no place, and counts as missing.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    ordered: bool = False  # the levels have an order of their own, and split at thresholds
    decimal: DecimalMark | None = None  # None where the training cells showed none
    date_order: DateOrder | None = None  # None where no training cell needed one
    clock: bool = False  # times of day or durations, held as seconds
    empty: bool = False  # no training row had a value, so no tree asks about it
    part: DatePart | None = None  # it is no column, but this part of a date
    part_of: str = ""  # that date's column, which need not be a feature itself

    @cached_property
    def codes(self) -> dict[Any, float]:
        """The code of each level. None and NaN, which frames use for missing cells, give NaN."""
        import numpy as np  # only here: `trees diff` starts without it

        codes: dict[Any, float] = dict(zip(self.levels, count(0.0), strict=False))
        codes[None] = codes[np.nan] = np.nan
        return codes


@dataclass(frozen=True)
class Schema:
    """The features in the order that settles ties, and the target with its classes."""

    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...] = ()
    positive: str | None = None  # the class that F1 is about

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def level_counts(self) -> list[int]:
        """For each feature, the number of levels that a split may put into sets."""
        return [0 if feature.ordered else len(feature.levels) for feature in self.features]
