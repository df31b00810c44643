"""Signs of life during long work: a bar on a terminal, and a notice while compiling."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .console import err, notice, plain

_PATIENCE = 0.7  # seconds of work before a bar is worth showing


def announce_compiling() -> None:
    from trees.kernels.jit import on_compile

    def announce() -> None:
        from trees.models.warm_up import warm_up_alongside

        notice("Compiling for this machine. Later runs start at once.")
        warm_up_alongside()

    on_compile(announce)


@contextmanager
def showing_progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """Gives the function to call with (done, total), or None when there is no terminal."""
    announce_compiling()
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
    task = bar.add_task(plain(label), total=None)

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
