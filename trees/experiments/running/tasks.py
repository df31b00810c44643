"""The one seam between an experiment and the machines that run it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from trees.threads import ordered_map

from .execution import Execution
from .resume import Journal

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
    `key()` identifies the config and the data; only a run that may resume calls it.
    """
    report = execution.progress or (lambda done, total: None)
    with execution:
        journal = execution.store.journal(function, tasks, key) if execution.store else Journal()
        finished = journal.finished
        if finished and execution.notice:
            execution.notice(f"Resuming: {len(finished):,} of {len(tasks):,} tasks were done.")
        remaining = (task for index, task in enumerate(tasks) if index not in finished)
        if execution.cluster:
            fresh = execution.cluster.map(function, shared, remaining)
        else:
            jobs = execution.jobs if len(tasks) > 1 else 1
            fresh = ordered_map(partial(function, shared), remaining, jobs)
        report(0, len(tasks))
        with closing(fresh):
            for index in range(len(tasks)):
                if index in finished:
                    output = journal.read(index)
                else:
                    output = next(fresh)
                    journal.write(index, output)
                report(index + 1, len(tasks))
                yield output
