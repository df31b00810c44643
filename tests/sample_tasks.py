"""Task functions for the tests, in a module that a Dask worker can import too."""

import os
import signal
import time
from pathlib import Path

from trees.errors import TreesError


class Table:
    """Leaves a mark in `folder` each time that a process receives it."""

    def __init__(self, folder, offset=100):
        self.folder, self.offset = Path(folder), offset

    def __setstate__(self, state):
        vars(self).update(state)
        with (self.folder / f"received-{os.getpid()}").open("a") as marks:
            marks.write("x")


def add_slowly(table, task):
    time.sleep(0.02)
    return table.offset + task


def kill_one_worker(table, task):
    if task == 10 and not (table.folder / "killed").exists():
        (table.folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return add_slowly(table, task)


def echo(shared, task):
    return shared, task


def refuse(shared, task):
    raise TreesError("Too few rows.", "Add some.")
