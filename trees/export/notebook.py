"""Results as a notebook wants them: a data frame, HTML, and a line."""

import json
from html import escape
from typing import Any

import polars as pl

from trees.display.findings import findings
from trees.display.labels import row_name, scale_of, summary_of
from trees.display.notices import notices
from trees.display.tables import MARK, Column, TextTable, tables
from trees.results.document import Result, Row
from trees.text import counted, plain, shorten


def tabulate_rows(result: Result) -> pl.DataFrame:
    """A column for each field that some row has, and for each key of `settings`."""
    rows, columns = result.rows, list[pl.Series]()
    for name in Row.model_fields:
        if name == "settings":
            settings = [row.settings or {} for row in rows]
            keys = dict.fromkeys(key for own in settings for key in own)
            columns += [_as_column(key, [own.get(key) for own in settings]) for key in keys]
        elif any(row.has(name) for row in rows):
            columns.append(_as_column(name, [getattr(row, name) for row in rows]))
    return pl.DataFrame(columns)


def _as_column(name: str, values: list[Any]) -> pl.Series:
    """A column has one type, so a mixture such as 2 and "sqrt" becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} and kinds != {int}:
        return pl.Series(name, values, pl.Float64, strict=False)
    if len(kinds) > 1:
        values = [it if it is None or isinstance(it, str) else json.dumps(it) for it in values]
    return pl.Series(name, values)


def one_line(result: Result) -> str:
    scale, row = scale_of(result), summary_of(result)
    what = f"{result.command} of {shorten(result.data.target, 30)}"
    headline = f"{shorten(row_name(row), 60)}: test {scale.label} {scale.score(row.test)}"
    return plain(f"<Result: {what}, {counted(len(result.rows), 'row')}; {headline}>")


def as_html(result: Result) -> str:
    return html_fragment(notices(result), tables(result), findings(result))


def html_fragment(notes: list[str], grids: list[TextTable], sentences: list[str]) -> str:
    """It has no colours of its own, so that it suits any notebook's theme."""
    points = "".join(f"<li>{_text(sentence)}</li>" for sentence in sentences)
    parts = [_note(" ".join(notes)), *map(_grid, grids), f"<ul>{points}</ul>"]
    # These classes keep Jupyter from reading the dollar signs in a name as mathematics.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])


def _grid(table: TextTable) -> str:
    names = [_cell("th", it, it.name.replace("\n", " ")) for it in table.columns]
    lines = [f"<thead><tr><th></th>{''.join(names)}</tr></thead><tbody>"]
    for position, row in enumerate(table.rows):
        is_marked = position in table.marked
        cells = "".join(_cell("td", *pair) for pair in zip(table.columns, row, strict=True))
        stress = ' style="font-weight: bold"' * is_marked
        lines.append(f"<tr{stress}><td>{MARK * is_marked}</td>{cells}</tr>")
    top = f"<p><strong>{_text(table.title)}</strong></p>{_note(table.note)}"
    return "\n".join([f"{top}<table>", *lines, "</tbody></table>"])


def _cell(tag: str, column: Column, text: str) -> str:
    style = f"text-align: {'left' if column.is_text or column.is_drawing else 'right'}"
    style += "; white-space: pre; font-family: monospace" * (column.is_drawing and tag == "td")
    return f'<{tag} style="{style}">{_text(text)}</{tag}>'


def _note(text: str) -> str:
    return f'<p style="opacity: 0.7">{_text(text)}</p>' if text else ""


def _text(text: str) -> str:
    return escape(plain(text))
