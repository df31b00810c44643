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
_NUMBERING = re.compile(
    r"(.* )?(number|num|no|nr|key|#|serial|ref|record)|(user|customer|cust|patient|order)id"
)


def why_identifier(
    feature: Feature, values: Floats, *, is_first: bool, is_alone: bool
) -> str | None:
    """The reason to leave a column out, if any. The only feature goes by its name alone."""
    if feature.kind == "date" or not (_all_whole(values[:_GLANCE]) and _all_whole(values)):
        return None
    words = _words(feature.name)
    if _is_named_identifier(words, values):
        return "identifier"
    if is_alone:
        return None
    if feature.kind == "category":
        present = np.count_nonzero(~np.isnan(values))
        is_unique = present >= _ENOUGH_TEXTS and len(feature.levels) >= _NEARLY_ALL * present
        return "different in nearly every row" if is_unique else None
    if len(values) < _ENOUGH_NUMBERS or "year" in words:
        return None
    if _NUMBERING.fullmatch(words):
        if np.count_nonzero(np.diff(values) == 1) >= _NEARLY_ALL * len(values):
            return "row number"
        if _distinct_share(values) == 1:
            return "identifier"
    # `recordid` and `paid` end alike, so the name counts only for a column that rises.
    is_suspect = is_first or words.endswith("id")
    return "row number" if _numbers_the_rows(values, is_suspect) else None


def _is_named_identifier(words: str, values: Floats) -> bool:
    """`store_id` with a few stores is a useful column, and `ID` with two values is Idaho."""
    is_row_label = _ROW_LABEL.fullmatch(words)
    if not (is_row_label or _IDENTIFIER.fullmatch(words)):
        return False
    distinct = len(np.unique(values))
    most_rows_each = 10 if distinct >= _ENOUGH_NUMBERS else 1.5
    return distinct > 2 and bool(is_row_label or len(values) <= most_rows_each * distinct)


def _words(name: str) -> str:
    """PassengerId, passenger_id and Passenger ID all come out the same."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _all_whole(values: Floats) -> bool:
    return not np.any(np.floor(values) < values)


def _distinct_share(values: Floats) -> float:
    return len(np.unique(values)) / len(values)


def _numbers_the_rows(values: Floats, is_suspect: bool) -> bool:
    """Each value once and few left out, in any order; or a long suspect column that only rises."""
    glance = values[:_GLANCE]
    if _distinct_share(glance) < 1 or not np.isfinite(values).all():
        return False
    if is_suspect and len(values) >= _ENOUGH_RISING and np.all(values[1:] > values[:-1]):
        return True
    return bool(np.ptp(values) < 1.5 * len(values)) and _distinct_share(values) == 1
