"""Pieces of the messages about a table."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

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


def option(key: str, value: str | int | Sequence[str | int]) -> str:
    """The option that sets `dataset.<key>`, to paste into a shell. Let it end its line."""
    text = value if isinstance(value, str | int) else json.dumps(list(value), ensure_ascii=False)
    return "--set " + shlex.quote(f"dataset.{key}={text}")


def shown_path(path: str | Path) -> str:
    """A path as short as it can be said from the working folder."""
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if here in absolute.parents else path)
