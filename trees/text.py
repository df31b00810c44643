"""Helpers for messages: counts, lists, and users' text made short and safe to print."""

import re
from collections.abc import Sequence
from pathlib import Path

# Control characters can drive a terminal or break XML, and direction overrides can disguise a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LONGEST_CELL = 60


def plain(text: object) -> str:
    """A user's text on one line, with control characters written as escapes such as `\\n`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters. The middle goes, since long names often differ at the end."""
    tail = limit // 3
    return text if len(text) <= limit else f"{text[: limit - tail - 1]}…{text[-tail:]}"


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
    """The first line of a library's error, without its full stop, to quote in our own."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def shown_path(path: str | Path) -> str:
    """The path from the working folder if it lies inside that, and otherwise as given."""
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if here in absolute.parents else path)
