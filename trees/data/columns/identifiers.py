"""Columns that only tell rows apart. In a file sorted by class, they give the answer away."""

import re

import numpy as np

from trees.arrays import Floats
from trees.data.names import words_of
from trees.data.schema import Feature

ROW_NUMBER = "row number"  # judged by the values alone, so it could be a sorted measurement
TIME_NAME = re.compile(r"(.* )?(date|datetime|timestamp)( .*)?")
BIRTH_NAME = re.compile(r"birth|\bborn\b|\bdob\b")

_ENOUGH_TEXTS = 10
_ENOUGH_NUMBERS = 20
_ENOUGH_RISING = 100
_NEARLY_ALL = 0.9
_SAMPLE_ROWS = 1_000
_ROW_LABEL = re.compile(
    r"id|uu?id|guid|idx|#|unnamed \d+|row( (id|names?|number|no|num))?|rownames"
)
_IDENTIFIER = re.compile(r"id .*|.* (id|uuid|guid)|index( level \d+)?|level 0")
_NUMBERING = re.compile(r"(.* )?(number|num|no|nr|key|#)")  # a weak sign: `atomic number` is data
_PEOPLE = (
    "patient|subject|participant|person|individual|respondent|speaker|user|customer|cust|client|"
    "student|employee|member|player|donor|household"
)
_THINGS = f"{_PEOPLE}|order|sample|serial|row|record|case|invoice|ticket|account|session|device"
_NUMBERED_THING = re.compile(rf"({_THINGS}) ?(id|number|num|nbr|no|nr|key|#)")
_SERIAL = re.compile(r"(.* )?(serial|ref|record)|((s|sr|sl) )?(no|nr|#)")
_PERSON = re.compile(
    rf"({_PEOPLE}) ?(id|number|num|nbr|no|nr|key|code|name|#)?|mrn|pid|uid|e ?mail"
)
_KIND_OF_THING = re.compile(r"\b(type|category|class|status|code|level|row|index)\b")


def why_identifier(
    feature: Feature, values: Floats, *, is_first: bool, is_alone: bool
) -> str | None:
    """Why a column seems to be an identifier, or None. A lone feature is judged by name only."""
    if feature.kind == "date" or feature.clock or feature.ordered:
        return None
    if feature.kind == "number" and not (_all_whole(values[:_SAMPLE_ROWS]) and _all_whole(values)):
        return None
    words = words_of(feature.name)
    if _is_named_identifier(words, values):
        return "identifier"
    if is_alone:
        return None
    if feature.kind == "category":
        present = np.count_nonzero(~np.isnan(values))
        is_unique = present >= _ENOUGH_TEXTS and len(feature.levels) >= _NEARLY_ALL * present
        return "different in nearly every row" if is_unique else None
    if len(values) < _ENOUGH_NUMBERS or "year" in words or TIME_NAME.fullmatch(words):
        return None
    is_serial = _SERIAL.fullmatch(words) or _NUMBERED_THING.fullmatch(words)
    if is_serial or _NUMBERING.fullmatch(words):
        is_counting = np.count_nonzero(np.diff(values) == 1) >= _NEARLY_ALL * len(values)
        if is_counting or _nearly_all_differ(values):
            return "identifier" if is_serial else ROW_NUMBER
    # `recordid` and `paid` end alike, so the name counts only for a column that rises.
    is_suspect = is_first or words.endswith("id")
    return ROW_NUMBER if _numbers_the_rows(values, is_suspect) else None


def fewest_groups(name: str) -> int | None:
    """How many values a column of this name needs to count as a group ID; None if it never does.

    Ten patients are still individuals, but a `store_id` with ten values is a category.
    """
    words = words_of(name)
    if _PERSON.fullmatch(words):
        return 10
    is_identifier = re.fullmatch(r"id .*|(.* )?(id|uuid|guid)", words)
    if (is_identifier or _NUMBERED_THING.fullmatch(words)) and not _KIND_OF_THING.search(words):
        return _ENOUGH_NUMBERS
    return None


def _is_named_identifier(words: str, values: Floats) -> bool:
    """A name like an ID's, with many values. A `store_id` with a few is a useful feature."""
    is_row_label = _ROW_LABEL.fullmatch(words)
    if not (is_row_label or _IDENTIFIER.fullmatch(words)):
        return False
    distinct = len(np.unique(values))
    most_rows_each = 10 if distinct >= _ENOUGH_NUMBERS else 1.5
    return distinct > 2 and bool(is_row_label or len(values) <= most_rows_each * distinct)


def _all_whole(values: Floats) -> bool:
    return not np.any(np.floor(values) < values)


def _exceptions_allowed(values: Floats) -> int:
    """How many blank or repeated cells a column of row numbers may have."""
    return 1 + len(values) // 50


def _nearly_all_differ(values: Floats) -> bool:
    allowed = _exceptions_allowed(values)
    for part in (values[: 2 * allowed], values):  # most columns fail early
        if len(part) - len(np.unique(part[np.isfinite(part)])) > allowed:
            return False
    return True


def _numbers_the_rows(values: Floats, is_suspect: bool) -> bool:
    """Whether values are distinct and nearly consecutive, or `is_suspect` and always rising."""
    if len(np.unique(values[:_SAMPLE_ROWS])) < _NEARLY_ALL * len(values[:_SAMPLE_ROWS]):
        return False
    present = values[np.isfinite(values)]
    exceptions = len(values) - 1 - np.count_nonzero(present[1:] > present[:-1])
    if is_suspect and len(values) >= _ENOUGH_RISING and exceptions <= _exceptions_allowed(values):
        return True
    return bool(np.ptp(present) < 1.5 * len(values)) and _nearly_all_differ(values)
