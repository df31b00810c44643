"""Printing how results moved: a line for each experiment, and then the details."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from html import escape
from itertools import accumulate
from typing import Any, NoReturn

import typer

from trees.baselines.comparison import Comparison, Comparisons, headline_score
from trees.results.diff import Change, Presence
from trees.results.document import Result
from trees.text import counted, listed, plain

from ..options import GateOptions

_MOST_LINES = 60
_LONGEST_VALUE = 60
_MOST_BYTES = 60_000  # a comment on a pull request holds 65,536 characters
_HEADINGS = ("what", "old", "new", "change")
_OVERVIEW = ("experiment", "metric", "old", "new", "change", "cause", "check")


def print_comparisons(found: Comparisons, same: str, gate: GateOptions) -> None:
    """`same` ends the line of an experiment that did not move."""
    if gate.json:
        print_as_json(found)
    elif gate.markdown:
        sys.stdout.write(_as_markdown(found))
    else:
        for one in found.experiments:
            # Without Rich, whose import would be a tenth of a `diff` that finds nothing.
            print(plain(_lead(one, same)))
            print_remarks(one)
        for one in found.experiments:
            if one.changes:
                _print_details(one)


def print_as_json(found: Comparisons) -> None:
    document = {
        "passed": found.passed,
        "experiments": [it.as_json() | {"fails": found.fails(it)} for it in found.experiments],
    }
    sys.stdout.buffer.write(f"{json.dumps(document, indent=2)}\n".encode())


def finish(found: Comparisons) -> NoReturn:
    """Print the errors, and exit with the status that CI goes by."""
    for error in found.errors:
        from .console import print_error

        print_error(error)
    raise typer.Exit(2 if found.errors else 0 if found.passed else 1)


def print_remarks(one: Comparison) -> None:
    for line in (*one.broken, *one.notes):
        print(f"  {plain(line)}")


def _lead(one: Comparison, same: str) -> str:
    if one.problem:
        return f"{one.name} {one.problem}."
    if not one.changes:
        return f"{one.name} {same}."
    move = describe_move(one) + ", which is worse" * one.is_worse
    return f"{one.name}: {move}; cause: {_cause(one)}."


def describe_move(one: Comparison) -> str:
    """As in `accuracy 0.8 -> 0.85 (+0.05)`."""
    metric, old, new, amount = _scores(one)
    if not one.changes:
        return f"{metric} {new}" + ", as before" * bool(one.old)
    return f"{metric} {old} -> {new}" + f" ({amount})" * bool(amount)


def _scores(one: Comparison) -> tuple[str, str, str, str]:
    """The metric, the headline test score before and after, and their difference."""
    sides: list[Result | None] = [one.old, one.new]
    metrics = list(dict.fromkeys(side.metric for side in sides if side))
    old, new = (side and headline_score(side) for side in sides)
    amount = Change("results", "", old, new).amount if len(metrics) == 1 else None
    cells = [
        "" if side is None else _show(score) for side, score in zip(sides, (old, new), strict=True)
    ]
    return ", then ".join(metrics), cells[0], cells[1], _signed(amount or None)


def _signed(amount: Decimal | None) -> str:
    return "" if amount is None else f"{amount.normalize():+f}"


def _cause(one: Comparison) -> str:
    keys = [change.where for change in one.changes if change.part == "config"]
    return " and ".join(
        f"config ({listed(keys, 3)})" if it == "config" else it for it in one.causes
    )


def _print_details(one: Comparison) -> None:
    from rich import box
    from rich.table import Table

    from .console import out

    print(f"\n{plain(one.name)}")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in _HEADINGS:
        table.add_column(heading, justify="left" if heading == "what" else "right", overflow="fold")
    for change in one.changes[:_MOST_LINES]:
        table.add_row(*map(plain, _cells(change)))
    out.print(table)
    if len(one.changes) > _MOST_LINES:
        print(f"And {len(one.changes) - _MOST_LINES:,} more.")


def _as_markdown(found: Comparisons) -> str:
    """What fails comes first, so that what is cut to fit a comment matters least."""
    ordered = sorted(found.experiments, key=lambda one: (not found.fails(one), not one.differs))
    differing = sum(one.differs for one in ordered)
    title = f"**{'Passed' if found.passed else 'Failed'}:** {differing:,} of "
    title += f"{counted(len(ordered), 'experiment')} changed."
    title += f" {len(found.errors):,} more could not be checked." * bool(found.errors)
    pieces = [
        f"{title}\n\n",
        *_table(_OVERVIEW, [_overview_row(found, it) for it in ordered]),
        "\n",
    ]
    pieces += [
        f"- {_escape(it.name)}: {_escape(line)}\n"
        for it in ordered
        for line in (*it.broken, *it.notes)
    ]
    changed = [one for one in ordered if one.changes]
    # Each gets an equal share of the room, so that the first cannot crowd out the rest.
    share = (_MOST_BYTES - len("".join(pieces).encode())) // max(1, len(changed))
    pieces += [_folded(one, share) for one in changed]
    kept = _fitting(pieces, _MOST_BYTES)
    cut = "\nThe rest does not fit in a comment. Run without `--markdown` to see it.\n"
    return "".join(kept) + cut * (len(kept) < len(pieces))


def _overview_row(found: Comparisons, one: Comparison) -> tuple[str, ...]:
    verdict = "worse" if one.is_worse else "claim broken" if one.broken else "fails"
    verdict = verdict if found.fails(one) else "passes"
    return one.name, *_scores(one), one.problem or _cause(one), verdict


def _folded(one: Comparison, room: int) -> str:
    """The summary is HTML, in which Markdown escapes nothing."""
    summary = f"{escape(plain(one.name))}: {counted(len(one.changes), 'change')}"
    start = f"\n<details><summary>{summary}</summary>\n\n"
    lines = list(_table(_HEADINGS, list(map(_cells, one.changes[:_MOST_LINES]))))
    lines = lines[:2] + _fitting(lines[2:], room - len(start.encode()) - 120)
    more = len(one.changes) - (len(lines) - 2)
    return start + "".join(lines) + f"\nAnd {more:,} more.\n" * bool(more) + "\n</details>\n"


def _fitting(pieces: list[str], room: int) -> list[str]:
    ends = accumulate(len(piece.encode()) for piece in pieces)
    return [piece for piece, end in zip(pieces, ends, strict=True) if end <= room]


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    rule = ["---:" if heading in ("old", "new", "change") else "---" for heading in headings]
    for line in (headings, rule, *(map(_escape, row) for row in rows)):
        yield f"| {' | '.join(line)} |\n"


def _cells(change: Change) -> tuple[str, ...]:
    where = change.where if change.part == "results" else f"{change.part}: {change.where}"
    old, new = _show(change.old), _show(change.new)
    if change[:2] == ("data", "sha256"):
        old, new = old[:12], new[:12]
    amount = _signed(change.amount)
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
