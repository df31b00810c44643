"""The two output streams: tables go to `out`; progress, notices and errors go to `err`.

Neither reads markup or emoji codes, so a column called `mass [kg]` prints as typed. To style
something, pass `style=` or build a `rich.text.Text`.
"""

import re

from rich.console import Console

from trees.errors import TreesError

# Control characters can drive a terminal, and direction overrides can disguise a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def plain(text: object) -> str:
    """A user's text on one line, with characters that a terminal would obey spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def notice(text: str, style: str = "dim") -> None:
    """Say one line on stderr. It is not wrapped, so that a path in it can be copied."""
    err.print(plain(text), style=style, soft_wrap=True)


def print_error(error: TreesError) -> None:
    for line in f"Error: {error.cause}".split("\n"):
        notice(line, style="red")
    for line in filter(None, error.fix.split("\n")):
        notice(line, style="none")
