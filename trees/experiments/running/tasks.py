"""The one seam between an experiment and the machines that run it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from trees.threads import ordered_map

from .execution import Execution

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Output = TypeVar("Output")


def run_tasks(
    function: Callable[[Shared, Task], Output],
    shared: Shared,
    tasks: Sequence[Task],
    execution: Execution,
    key: Callable[[], str],
) -> Iterator[Output]:
    """Yield `function(shared, task)` for each task in order, running only a few tasks ahead.

    `function` is pure and defined at module level. `shared`, tasks and outputs can be pickled.
    `key()` identifies the config and the data; only a run long enough to resume calls it.
    """
    jobs = execution.jobs if len(tasks) > 1 else 1
    for done, output in enumerate(ordered_map(partial(function, shared), tasks, jobs), 1):
        if execution.progress:
            execution.progress(done, len(tasks))
        yield output
