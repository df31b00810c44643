"""What a model knows about its table: the columns, their kinds and levels, and the classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

Task = Literal["classification", "regression"]
Kind = Literal["number", "date", "category"]


@dataclass(frozen=True)
class Feature:
    """One column. Every cell is encoded as a float64, and a missing one as NaN.

    A date is its days since 1970-01-01. A category is its index in `levels`, which are sorted by
    code point. A level that is not among them gets the index at which it would be inserted, less
    0.25: it then belongs to no set of levels, yet keeps its place in text order.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()

    @cached_property
    def codes(self) -> dict[Any, float]:
        """The encoding of each level, and of the objects that frames hold for a gap."""
        import numpy as np  # only here: `trees diff` starts without it

        gaps = {None: np.nan, np.nan: np.nan}
        return gaps | {level: float(code) for code, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Schema:
    """The features in the order that settles ties, and the target with its sorted classes."""

    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...] = ()

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def level_counts(self) -> list[int]:
        return [len(feature.levels) for feature in self.features]
