"""The two output streams: tables go to `out`; progress, notices and errors go to `err`.

Neither reads markup or emoji codes, so a column called `mass [kg]` prints as typed. To style
something, pass `style=` or build a `rich.text.Text`.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console

from trees.errors import TreesError
from trees.text import plain

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_PATIENCE = 0.7  # seconds of work before a bar is worth showing


def notice(text: str, style: str = "dim") -> None:
    """Say one line on stderr. It is not wrapped, so that a path in it can be copied."""
    err.print(plain(text), style=style, soft_wrap=True)


def print_error(error: TreesError) -> None:
    for line in f"Error: {error.cause}".split("\n"):
        notice(line, style="red")
    for line in filter(None, error.fix.split("\n")):
        notice(line, style="none")


def announce_compiling(command: str = "") -> None:
    """Say so when a kernel has to compile, and start on the others that `command` needs."""
    from trees.kernels.runtime.jit import on_compile

    def announce() -> None:
        from trees.models.warm_up import warm_up_alongside

        _say_that_it_compiles()
        warm_up_alongside(command)

    on_compile(announce)


@cache  # once, however many experiments follow
def _say_that_it_compiles() -> None:
    notice("Compiling for this machine. Later runs start at once.")


@contextmanager
def showing_progress(command: str, label: str = "") -> Iterator[Callable[[int, int], None] | None]:
    """Gives the function to call with (done, total), or None when there is no terminal."""
    announce_compiling(command)
    if not (sys.stderr.isatty() and err.is_interactive):
        yield None
        return

    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(plain(label or command), total=None)

    def advance(done: int, total: int) -> None:
        if done == 0:
            bar.reset(task)  # a new stage of the work
        if total > 1:
            bar.update(task, completed=done, total=total)

    timer = threading.Timer(_PATIENCE, bar.start)
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        bar.stop()
