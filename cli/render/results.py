"""Printing a result: its notices, tables and findings, and its curves in Braille dots.

A Braille character is a grid of dots, two across and four down.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from rich.text import Text

from trees.display.curves import Curves, Series, curves_of, has_curves, thinned
from trees.display.labels import Scale, scale_of
from trees.display.tables import tables
from trees.display.terminal import Line, Role, finding_lines, table_lines
from trees.results.document import Result
from trees.text import plain

from .console import out

STYLES: dict[Role, str] = {
    "plain": "",
    "title": "bold",
    "note": "dim",
    "header": "cyan",
    "marked": "bold green",
    "verdict": "bold",
}

_ROWS, _MOST_COLUMNS, _FEWEST_COLUMNS = 9, 64, 20
_MOST_MARKED = 24
_BLANK = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # by row, then column
_MARKS = {"train": "■", "oob": "▲", "cv": "◆", "mean_tree_test": "▼", "test": "●"}
_SHAPES = "●■▲◆▼"  # for the lines of a sweep in several dimensions


def print_result(result: Result) -> None:
    scores, *others = tables(result)
    print_lines(table_lines(scores, out.width))
    print_curves(result)
    for table in others:
        print_lines(table_lines(table, out.width))
    print_lines(finding_lines(result, out.width))


def print_lines(lines: Iterable[Line]) -> None:
    for text, role in lines:
        out.print(text, style=STYLES[role], soft_wrap=True)


def print_curves(result: Result) -> None:
    """Only on a terminal that has colour and Unicode: elsewhere the table stands alone."""
    is_able = out.is_terminal and out.color_system and not (out.no_color or out.options.ascii_only)
    if is_able and has_curves(result):
        for line in draw_curves(curves_of(result), scale_of(result), out.width):
            out.print(line)


def draw_curves(curves: Curves, scale: Scale, width: int) -> Iterator[Text]:
    """Nothing, if there is no room, or no line to draw."""
    shown = _shown(curves)
    scores = [score for series in shown for score in series.scores if score is not None]
    low, high = min(scores, default=0.0), max(scores, default=0.0)
    ticks = {row: scale.score(high - (high - low) * row / (_ROWS - 1)) for row in (0, 4, 8)}
    margin = max(map(len, ticks.values()))
    columns = min(_MOST_COLUMNS, width - margin - len(curves.axis) - 7)
    if low == high or len(curves.positions) < 2 or columns < _FEWEST_COLUMNS:
        return

    canvas = _Canvas(columns, (curves.positions[0], curves.positions[-1]), (low, high))
    shapes = _SHAPES if curves.groups else [_MARKS[series.column] for series in shown]
    marked = list(zip(shown, shapes, strict=False))
    for series, shape in marked:
        canvas.draw(curves.positions, series, shape)
    for row in range(_ROWS):
        edge = f"{ticks[row]:>{margin}} ┤" if row in ticks else f"{'│':>{margin + 2}}"
        yield Text.assemble((edge, "dim"), canvas.line(row))
    for line in _axis(curves, canvas):
        yield Text(" " * (margin + 1) + line, "dim")
    yield from _legend(marked, scale, curves, margin + 2, width)
    yield Text()


def _shown(curves: Curves) -> list[Series]:
    """Of a grid's lines, as many as there are shapes, with the recommended one among them."""
    if not curves.groups:
        return curves.series
    lines = curves.of("test")
    chosen = next((one for one in lines if one.recommended is not None), None)
    return thinned(lines, len(_SHAPES), keep=chosen)


class _Canvas:
    def __init__(self, columns: int, across: tuple[float, float], up: tuple[float, float]) -> None:
        self.columns, self._across, self._up = columns, across, up
        self._cells: dict[tuple[int, int], tuple[str, str]] = {}

    def dot_x(self, position: float) -> int:
        first, last = self._across
        return round((position - first) / (last - first) * (2 * self.columns - 1))

    def dot_y(self, score: float) -> int:
        """The extremes fall in the middle of the first and last rows, beside their labels."""
        low, high = self._up
        return round(1.5 + (high - score) / (high - low) * 4 * (_ROWS - 1))

    def draw(self, positions: list[float], series: Series, shape: str) -> None:
        """A cell has one colour, so a later series takes the cells that it crosses."""
        points = [
            (self.dot_x(position), self.dot_y(score))
            for position, score in zip(positions, series.scores, strict=True)
            if score is not None
        ]
        bits: dict[tuple[int, int], int] = {}
        for (x0, y0), (x1, y1) in pairwise(points):
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(steps + 1):
                x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
                bits[y // 4, x // 2] = bits.get((y // 4, x // 2), 0) | _DOTS[y % 4][x % 2]
        self._cells |= {cell: (chr(_BLANK + dots), series.colour) for cell, dots in bits.items()}
        for x, y in points if len(points) <= _MOST_MARKED else points[-1:]:
            self._cells[y // 4, x // 2] = shape, series.colour

    def line(self, row: int) -> Text:
        line = Text.assemble(*(self._cells.get((row, x), " ") for x in range(self.columns)))
        line.rstrip()
        return line


def _axis(curves: Curves, canvas: _Canvas) -> tuple[str, str]:
    rule, labels = ["└", *"─" * canvas.columns], ""
    for position, label in curves.ticks(canvas.columns - 1, gap=2):
        column = 1 + canvas.dot_x(position) // 2
        rule[column] = "┬"
        labels = (f"{labels} " if labels else "").ljust(column - len(label) // 2) + label
    if (place := curves.recommended) is not None:
        rule[1 + canvas.dot_x(curves.positions[place]) // 2] = "★"
    return "".join(rule), f"{labels}  {curves.axis}"


def _legend(
    marked: list[tuple[Series, str]], scale: Scale, curves: Curves, indent: int, width: int
) -> Iterator[Text]:
    items = [Text.assemble((f"{shape} ", one.colour), one.name) for one, shape in marked]
    if curves.groups:
        total = len(curves.of("test"))
        part = f", {len(marked)} of {total:,} lines" * (len(marked) < total)
        items.insert(0, Text(plain(f"test {scale.label}{part}:")))
    if (place := curves.recommended) is not None:
        group = [one.name for one, _ in marked if curves.groups and one.recommended is not None]
        items.append(Text(f"★ recommended: {', '.join([curves.labels[place], *group])}"))
    line = Text(" " * (indent - 2))
    for item in items:
        if line.plain.strip() and len(line) + 2 + len(item) > width:
            yield line
            line = Text(" " * (indent - 2))
        line += Text("  ") + item
    yield line
