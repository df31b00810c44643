"""Pieces of the messages about a table."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import Choice

_LONGEST_CELL = 60


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def count_leaves(count: int) -> str:
    return f"{count:,} {'leaf' if count == 1 else 'leaves'}"


def listed(names: Sequence[object], limit: int = 6) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(str, names[:limit])) + more


def quoted(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…")


def first_line(error: BaseException) -> str:
    """A library's reason, to end a sentence of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def choice(label: str, **settings: object) -> Choice:
    """A way out of an error, by keys of `dataset`. A list holds what to add to its setting."""
    return Choice(label, {f"dataset.{key}": value for key, value in settings.items()})


def shown_path(path: str | Path) -> str:
    """A path as short as it can be said from the working folder."""
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if here in absolute.parents else path)
