"""A delimited file's separator and quote character: finding them, and splitting rows by them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile

from trees.config.dataset import SEPARATORS
from trees.data.columns.cells import looks_like_value
from trees.data.table import Request
from trees.errors import TreesError, choice

from .header import Row

_QUOTES = {"double": '"', "single": "'", "none": None}
_LINES_TO_JUDGE = 200
_LONGEST_CELL = 2**31 - 1
COMMENT = re.compile(r"#(?:[ #]|\s*$)")  # unlike a cell such as #FF0000 or #N/A
# A cell of several numbers, which are not the thousands of one: 1 234 567.
_RUN_OF_NUMBERS = re.compile(
    r"(?:^|\t) *(?!-?\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?:\t|$))[-+.\d]+(?: +[-+.\d?]+)+ *(?:\t|$)"
)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None

    def split(self, lines: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
        csv.field_size_limit(_LONGEST_CELL)
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif self.quote:
            # Strict reading would refuse spaces after a closing quote.
            q, after = self.quote, re.escape(self.separator)
            padding = re.compile(f"(?<!{q})((?:{q}{q})*{q}) +(?={after}|\r|$)")
            lines = (padding.sub(r"\1", line) if f"{q} " in line else line for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def rows(self, lines: Iterable[str], origin: str) -> Iterator[Row]:
        """Every row with its number. A blank line is a row without cells."""
        number = 0
        try:
            for number, cells in enumerate(self.split(lines, strict=True), start=1):
                yield number, cells if len(cells) > 1 or "".join(cells).strip() else []
        except csv.Error:
            raise TreesError(
                f"{origin}, row {number + 1}: a quote opens a cell but does not close it.",
                "Correct the row.",
                choice("If quotes are just text here", quote="none"),
            ) from None


def find_dialect(lines: list[str], request: Request) -> Dialect:
    settings = request.settings
    lines = list(filter(str.strip, lines))
    below_notes = dropwhile(lambda line: line.startswith("#"), lines)
    lines = [line for line in below_notes if not COMMENT.match(line)] or lines
    lines = lines[:_LINES_TO_JUDGE]
    quote = _find_quote(lines) if settings.quote == "auto" else _QUOTES[settings.quote]
    if settings.separator != "auto":
        return Dialect(SEPARATORS.get(settings.separator, settings.separator), quote)
    # One column, whose cells may hold commas and spaces, is read with a separator that it lacks.
    single_column = Dialect("\x1f", quote)
    if len(request.expected) == 1 and lines[:1] and lines[0].strip() == request.expected[0]:
        lines = lines[1:]
        if not any(request.expected[0] in line for line in lines):
            return single_column
    fits = {mark: _fit(Dialect(mark, quote), lines) for mark in "\t;|,"}
    best = max(fits, key=fits.__getitem__)
    if fits[best][0] >= 0.5:
        return Dialect(" " if best == "\t" and _mixes_spacing(lines, quote) else best, quote)
    even_rows, values = _fit(Dialect(" ", quote), lines)
    is_from_r = all(line.startswith('"') for line in lines) and any('" ' in it for it in lines)
    if even_rows == 1 or (even_rows >= 0.7 and values > 0) or is_from_r:
        return Dialect(" ", quote)
    return Dialect(best, quote) if fits[best][0] else single_column


def _mixes_spacing(lines: list[str], quote: str | None) -> bool:
    """Whether tabs separate only some of the cells, and spaces the others."""
    lines = [line.rstrip() for line in lines]
    by_tabs, by_spaces = (_fit(Dialect(mark, quote), lines)[0] for mark in "\t ")
    has_runs = 2 * sum(1 for line in lines if _RUN_OF_NUMBERS.search(line)) > len(lines)
    return by_spaces >= 0.9 and (by_spaces > by_tabs or has_runs)


def _find_quote(lines: list[str]) -> str:
    single_quoted = re.compile(r"(?:^|[,;\t|] *)'[^']*'(?:[,;\t|]|\s*$)")
    count = sum(1 for line in lines if '"' not in line and single_quoted.search(line))
    return "'" if 2 * count > len(lines) else '"'


def _fit(dialect: Dialect, lines: list[str]) -> tuple[float, float]:
    """The share of rows with the usual number of cells, then the share of cells that are values."""
    rows = list(dialect.split(lines, strict=False))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0, 0
    cells = [cell.strip() for row in rows[-10:] for cell in row]
    return max(widths.values()) / len(rows), sum(map(looks_like_value, cells)) / max(1, len(cells))
