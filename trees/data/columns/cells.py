"""What the text of one cell can look like. The patterns suit both `re` and Polars."""

import re
from collections.abc import Iterable
from itertools import filterfalse

from trees.config.dataset import ReadSettings
from trees.data.schema import DecimalMark

_MISSING_ANYWHERE = ("NA", "N/A", "n/a", "#N/A", "<NA>", "?", "NaN", "nan", "NULL", "null", "\\N")
# In a column of text these may well be levels: None / Mild / Severe.
_MISSING_AMONG_NUMBERS = ("None", "none", "na", "Na", "N/a", "n.a.", "Null", "NaT")
_DASHES = ("-", "--", "–", "—", ".", "..")

# Different words among numbers: up to the first count they may be mistakes however common they are,
# and up to the second only if the numbers outnumber them.
FEW_WORDS, MOST_WORDS = 3, 20
NEARLY_ALL = 0.9  # a column with this share of numbers is one of numbers, whatever the rest

MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
CURRENCY_WORDS = r"USD|EUR|GBP|CHF|INR|JPY|Rs\.?|kr\.?"
# How any number, amount or date starts: with a digit, perhaps after a sign, a currency or a month.
VALUE_START = re.compile(
    rf"\s*(?:[-+−(]?(?:[A-Z]{{0,2}}[^\w\s]|{CURRENCY_WORDS})?|{MONTH}[- ])"
    r"\s?[-+−–]?[.,]?[0-9]|\s*[-+]?(?i:inf|infinity)\s*$"
)

_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
_SPACES = " \u00a0\u202f\u2009"
GROUPING_MARKS = {"point": ".", "comma": ",", "space": _SPACES, "apostrophe": "'’", "none": ""}
DECIMAL_MARKS: dict[DecimalMark, str] = {"point": ".", "comma": ","}


def missing_markers(settings: ReadSettings, *, among_numbers: bool) -> list[str]:
    """The cells that mean missing. A column of numbers or dates has more of them than text."""
    usual = _MISSING_ANYWHERE + (_MISSING_AMONG_NUMBERS + _DASHES if among_numbers else ())
    return ["", *settings.missing, *filterfalse(settings.not_missing.__contains__, usual)]


def grouping_marks(decimal: DecimalMark, thousands: str = "auto") -> str:
    """The characters that may separate thousands, given the decimal mark."""
    marks = "".join(GROUPING_MARKS.values()) if thousands == "auto" else GROUPING_MARKS[thousands]
    return marks.replace(DECIMAL_MARKS[decimal], "")


def number_pattern(decimal: DecimalMark, thousands: str = "auto") -> str:
    point, whole = f"[{DECIMAL_MARKS[decimal]}]", "[0-9]+"
    if marks := grouping_marks(decimal, thousands):
        lakhs = "(?:,[0-9]{2})*" if "," in marks else ""  # as in India: 12,34,567
        whole = f"(?:[1-9][0-9]{{0,2}}{lakhs}(?:[{marks}][0-9]{{3}})+|[0-9]+)"
    return f"^[+-]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}$"


# A number as programs write it: a decimal point and no thousands mark, as in -1234.5 or 1e-9.
PLAIN_NUMBER = re.compile(number_pattern("point", "none"))
_NUMBERS = {decimal: re.compile(number_pattern(decimal)) for decimal in DECIMAL_MARKS}
_VALUE = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?[0-9][-+0-9.,:/ eETZ'\u00a0]*[%$€)]?")


def looks_like_value(cell: str) -> bool:
    """Whether a cell seems to be a number, a date or an amount, and so not a column's name."""
    return _VALUE.fullmatch(cell) is not None


def usual_decimal_mark(rows: Iterable[list[str]]) -> DecimalMark | None:
    """The decimal mark that cells such as 12.5 or 1.234,5 prove, unless they disagree."""
    marked = [cell.strip() for cell in set[str]().union(*rows) if "." in cell or "," in cell]
    proved = [
        mark
        for mark, other in zip(DECIMAL_MARKS, reversed(DECIMAL_MARKS), strict=True)
        if any(map(_NUMBERS[mark].match, filterfalse(_NUMBERS[other].match, marked)))
    ]
    return proved[0] if len(proved) == 1 else None
