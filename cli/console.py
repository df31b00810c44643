"""The two output streams: tables go to `out`; progress, notices and errors go to `err`.

Neither reads markup or emoji codes, so a column called `mass [kg]` prints as typed. To style
something, pass `style=` or build a `rich.text.Text`.
"""

from rich.console import Console

from trees.errors import TreesError
from trees.text import plain as plain

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def notice(text: str, style: str = "dim") -> None:
    """Say one line on stderr. It is not wrapped, so that a path in it can be copied."""
    err.print(plain(text), style=style, soft_wrap=True)


def print_error(error: TreesError) -> None:
    for line in f"Error: {error.cause}".split("\n"):
        notice(line, style="red")
    for line in filter(None, error.fix.split("\n")):
        notice(line, style="none")
