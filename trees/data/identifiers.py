"""Columns that only tell rows apart. In a file sorted by class, they give the answer away."""

import re

import numpy as np

from ..arrays import Floats
from .schema import Feature

_ENOUGH_TEXTS = 10
_ENOUGH_NUMBERS = 20
_ENOUGH_RISING = 100
_NEARLY_ALL = 0.9
_GLANCE = 1_000
_ROW_LABEL = re.compile(
    r"id|uu?id|guid|idx|#|unnamed \d+|row( (id|names?|number|no|num))?|rownames"
)
_IDENTIFIER = re.compile(r"id .*|.* (id|uuid|guid)|index( level \d+)?|level 0")
_NUMBERING = re.compile(r"(.* )?(number|num|no|nr|key|#)|[a-z]+id")


def why_identifier(
    feature: Feature, values: Floats, *, is_first: bool, unnamed: bool
) -> str | None:
    """The reason to leave a column out, in a few words, if there is one."""
    if feature.kind == "date":
        return None
    words = _words(feature.name)
    is_whole = _all_whole(values[:_GLANCE]) and _all_whole(values)
    if not is_whole:
        return None
    if is_first and unnamed:
        return "unnamed first column"
    if _ROW_LABEL.fullmatch(words) and not _few_values(values):
        return "identifier"
    is_named_so = _IDENTIFIER.fullmatch(words) is not None
    if is_named_so and _distinct_share(values) >= 0.5 and not _few_values(values):
        return "identifier"
    if feature.kind == "category":
        present = np.count_nonzero(~np.isnan(values))
        is_unique = present >= _ENOUGH_TEXTS and len(feature.levels) >= _NEARLY_ALL * present
        return "different in nearly every row" if is_unique else None
    if len(values) < _ENOUGH_NUMBERS or "year" in words:
        return None
    is_numbering = is_named_so or _NUMBERING.fullmatch(words) is not None
    if is_numbering and np.count_nonzero(np.diff(values) == 1) >= _NEARLY_ALL * len(values):
        return "row number"
    if is_numbering and _distinct_share(values) == 1 and not words.endswith("id"):
        return "identifier"
    return "row number" if _numbers_the_rows(values, is_first) else None


def _words(name: str) -> str:
    """PassengerId, passenger_id and Passenger ID all come out the same."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _all_whole(values: Floats) -> bool:
    return not np.any(np.floor(values) < values)


def _few_values(values: Floats) -> bool:
    """A column called `id` with two values is a flag, such as Idaho among states."""
    return len(np.unique(values[:_GLANCE])) <= 2 and len(np.unique(values)) <= 2


def _distinct_share(values: Floats) -> float:
    return len(np.unique(values)) / len(values)


def _numbers_the_rows(values: Floats, is_first: bool) -> bool:
    """Each value once and few left out, in any order; or a long first column that only rises."""
    glance = values[:_GLANCE]
    if _distinct_share(glance) < 1 or not np.isfinite(values).all():
        return False
    if is_first and len(values) >= _ENOUGH_RISING and np.all(values[1:] > values[:-1]):
        return True
    return bool(np.ptp(values) < 1.5 * len(values)) and _distinct_share(values) == 1
