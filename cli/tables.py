"""Print a result's tables and findings."""

from collections.abc import Iterable

from trees.results.document import Result
from trees.results.layout import Line, Role, finding_lines, table_lines
from trees.results.tables import tables

from .console import notice, out
from .curves import print_curves

STYLES: dict[Role, str] = {
    "plain": "",
    "title": "bold",
    "note": "dim",
    "header": "cyan",
    "marked": "bold green",
    "verdict": "bold",
}


def print_notices(result: Result) -> None:
    for line in result.notices:
        notice(line)


def print_result(result: Result) -> None:
    scores, *others = tables(result)
    _print(table_lines(scores, out.width))
    print_curves(result)
    for table in others:
        _print(table_lines(table, out.width))
    _print(finding_lines(result, out.width))


def _print(lines: Iterable[Line]) -> None:
    for text, role in lines:
        out.print(text, style=STYLES[role], soft_wrap=True)
