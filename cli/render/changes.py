"""Printing what differs between two results, for a terminal or as Markdown."""

import re
from collections.abc import Sequence
from typing import Any

from trees.results.diff import Change, Presence
from trees.text import plain

_MOST_LINES = 60
_LONGEST_VALUE = 60
_HEADINGS = ("what", "old", "new", "change")


def print_verdict(text: str, markdown: bool) -> None:
    """Without Rich, whose import would be a tenth of a `diff` that finds nothing."""
    print(f"{_escape(text)}\n" if markdown else plain(text))


def print_changes(title: str, changes: Sequence[Change], markdown: bool) -> None:
    print_verdict(f"{title}: {_summarise(changes)}", markdown)
    rows = [_cells(change) for change in changes[:_MOST_LINES]]
    if markdown:
        lines = [_HEADINGS, ("---", "---:", "---:", "---:"), *(map(_escape, row) for row in rows)]
        print("".join(f"| {' | '.join(line)} |\n" for line in lines))
    else:
        _print_table(rows)
    if len(changes) > _MOST_LINES:
        print_verdict(f"And {len(changes) - _MOST_LINES:,} more.", markdown)


def _summarise(changes: Sequence[Change]) -> str:
    parts = {change.part for change in changes}
    if any(change.where == "command" for change in changes):
        return "they come from different commands."
    config = "the config differs" if "config" in parts else "same config"
    data = "same data"
    if "data" in parts:
        is_other_table = any(change[:2] == ("data", "sha256") for change in changes)
        data = "the data differs" if is_other_table else "same data, used differently"
    return f"{config}; {data}; {'the results differ' if 'results' in parts else 'same results'}."


def _print_table(rows: list[tuple[str, ...]]) -> None:
    from rich import box
    from rich.table import Table

    from .console import out

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in _HEADINGS:
        table.add_column(heading, justify="left" if heading == "what" else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    out.print(table)
    out.line()


def _cells(change: Change) -> tuple[str, ...]:
    where = change.where if change.part == "results" else f"{change.part}: {change.where}"
    old, new = _show(change.old), _show(change.new)
    if change[:2] == ("data", "sha256"):
        old, new = old[:12], new[:12]
    amount = "" if change.amount is None else f"{change.amount.normalize():+f}"
    return where, *_around_difference(old, new), amount


def _show(value: Any) -> str:
    if isinstance(value, Presence):
        return f"({value.value})"
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _around_difference(old: str, new: str) -> tuple[str, ...]:
    """Long values are cut to the stretch where they start to differ."""
    if max(len(old), len(new)) <= _LONGEST_VALUE:
        return old, new
    shared = next(
        (i for i, (a, b) in enumerate(zip(old, f"{new}\0", strict=False)) if a != b), len(old)
    )
    start = max(0, shared - _LONGEST_VALUE // 4)
    end = start + _LONGEST_VALUE
    return tuple(
        "..." * (start > 0) + text[start:end] + "..." * (len(text) > end) for text in (old, new)
    )


def _escape(text: str) -> str:
    """An underscore inside a word means nothing in Markdown, so it is left readable."""
    return re.sub(r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", plain(text))
