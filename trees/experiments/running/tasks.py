"""The one seam between an experiment and the machines that run it."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice, tee
from typing import TypeVar

from trees.threads import ordered_map

from .execution import Execution
from .journal import Journal

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Output = TypeVar("Output")
Summary = TypeVar("Summary")


def run_tasks(
    function: Callable[[Shared, Task], Output],
    shared: Shared,
    tasks: Sequence[Task],
    execution: Execution,
    key: Callable[[], str],
) -> Generator[Output, None, None]:
    """Yield `function(shared, task)` for each task in order, running only a few tasks ahead.

    `function` is pure and defined at module level. `shared`, tasks and outputs can be pickled.
    `key()` identifies the config and the data; only a run that may resume calls it.
    """
    with execution:
        journal = Journal(execution.store, key, function, tasks)
        execution.announce(len(journal.finished), len(tasks))
        yield from _outputs(function, shared, tasks, range(len(tasks)), execution, journal)


def run_groups(
    function: Callable[[Shared, int], Output],
    shared: Shared,
    n_groups: int,
    size: int,
    gather: Callable[[int, Iterator[Output]], Summary],
    execution: Execution,
    key: Callable[[], str],
) -> Generator[Summary, None, None]:
    """Run the tasks 0, 1, 2, ... and yield `gather(group, outputs)` for each `size` of them.

    `gather` is pure and takes all its outputs. Once it has, only its summary is kept for resuming,
    so that a run of many repeats stores little, however large its tasks' outputs are.
    """
    tasks = range(n_groups * size)
    with execution:
        summaries = Journal(execution.store, key, function, (n_groups, size))
        journal = Journal(execution.store, key, function, tasks)
        done = summaries.finished
        loose = sum(index // size not in done for index in journal.finished)
        execution.announce(len(done) * size + loose, len(tasks))
        wanted = (index for index in tasks if index // size not in done)
        with closing(_outputs(function, shared, tasks, wanted, execution, journal)) as outputs:
            for group in range(n_groups):
                if group in done:
                    yield summaries.read(group)
                    continue
                summary = gather(group, islice(outputs, size))
                journal.forget()
                summaries.write(group, summary)
                yield summary


def _outputs(
    function: Callable[[Shared, Task], Output],
    shared: Shared,
    tasks: Sequence[Task],
    wanted: Iterable[int],
    execution: Execution,
    journal: Journal,
) -> Generator[Output, None, None]:
    """The outputs of the `wanted` tasks: from the journal where it has them, else computed."""
    wanted, ahead = tee(wanted)
    remaining = (tasks[index] for index in ahead if index not in journal.finished)
    if execution.cluster:
        fresh = execution.cluster.map(function, shared, remaining)
    else:
        jobs = execution.jobs if len(tasks) > 1 else 1
        fresh = ordered_map(partial(function, shared), remaining, jobs)
    with closing(fresh):
        for index in wanted:
            if index in journal.finished:
                output = journal.read(index)
            else:
                output = next(fresh)
                journal.write(index, output)
            if execution.progress:
                execution.progress(index + 1, len(tasks))
            yield output
