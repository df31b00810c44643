"""A result's tables and findings as lines of text, each with its role."""

import textwrap
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from trees.results.document import Result
from trees.text import plain, shorten

from .findings import findings
from .notices import notices
from .tables import GAP, MARK, WIDTH, Column, TextTable, tables

NARROWEST_TEXT = 12

Role = Literal["plain", "title", "note", "header", "marked", "verdict"]


class Line(NamedTuple):
    text: str
    role: Role = "plain"


def as_text(result: Result) -> str:
    lines = [line for table in tables(result) for line in table_lines(table)]
    # The first notice only says what was read.
    top = [line for notice in notices(result)[1:] for line in _wrapped(notice, "note", WIDTH)]
    top += [Line("")] * bool(top)
    return "\n".join(line.text for line in [*top, *lines, *finding_lines(result)])


def table_lines(table: TextTable, width: int = WIDTH) -> Iterator[Line]:
    """The title, the note, the rows and an empty line. Numbers are never cut short."""
    yield from _wrapped(table.title, "title", width)
    yield from _wrapped(table.note, "note", width)
    yield Line("")
    cells = [[plain(cell) for cell in (column.name, *column.cells)] for column in table.columns]
    widths = _share_width(table.columns, [max(map(_measure, texts)) for texts in cells], width)
    header, *rows = (
        (" " * GAP).join(map(_fill, texts, table.columns, widths, strict=True)).rstrip()
        for texts in zip(*cells, strict=True)
    )
    yield Line(" " * GAP + header, "header")
    yield Line(" " * GAP + "─" * (sum(widths) + GAP * (len(widths) - 1)), "note")
    for position, row in enumerate(rows):
        is_marked = position in table.marked
        yield Line(f"{MARK * is_marked:{GAP}}{row}", "marked" if is_marked else "plain")
    yield Line("")


def finding_lines(result: Result, width: int = WIDTH) -> Iterator[Line]:
    sentences = findings(result)
    for sentence in sentences:
        is_verdict = bool(result.verdict and result.verdict.pairs) and sentence is sentences[-1]
        yield from _wrapped(sentence, "verdict" if is_verdict else "plain", width, bullet="• ")


def bullet_lines(sentences: list[str], width: int = WIDTH) -> list[Line]:
    return [line for it in sentences for line in _wrapped(it, "plain", width, bullet="• ")]


def _wrapped(text: str, role: Role, width: int, bullet: str = "") -> list[Line]:
    wrapper = textwrap.TextWrapper(
        min(width, WIDTH), bullet, " " * len(bullet), break_on_hyphens=False
    )
    return [Line(line, role) for line in wrapper.wrap(plain(text))]


def _share_width(columns: list[Column], widths: list[int], room: int) -> list[int]:
    """Take what is over from the widest columns of text."""
    widths = [min(width, room) for width in widths]
    for _ in range(sum(widths) + GAP * len(widths) - room):
        least = (NARROWEST_TEXT if one.is_text else one.cell_width for one in columns)
        spare = [width - fewest for width, fewest in zip(widths, least, strict=True)]
        if max(spare) <= 0:
            break
        widths[spare.index(max(spare))] -= 1
    return widths


def _fill(text: str, column: Column, width: int) -> str:
    shown, limit = text, width
    while _measure(shown) > width:
        shown = (
            shorten(text, limit) if limit > 2 and not column.is_drawing else text[: limit - 1] + "…"
        )
        limit -= 1
    padding = " " * (width - _measure(shown))
    return shown + padding if column.is_text else padding + shown


def _measure(text: str) -> int:
    """The cells that a terminal gives it: none for an accent, two for a Chinese character."""
    if text.isascii():
        return len(text)
    seen = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in seen)
