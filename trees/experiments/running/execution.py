"""Running a list of tasks on threads or on a cluster. Nothing here can change a result."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, tee
from types import TracebackType
from typing import TYPE_CHECKING, Self

from trees.errors import require_extra
from trees.threads import count_threads, ordered_map

from .resume import Journal, ResumeStore

if TYPE_CHECKING:
    from .cluster import Cluster


@dataclass
class Execution:
    """Where tasks run: on `jobs` threads (None: every core), or on the Dask `scheduler`.

    `progress(done, total)` is called as tasks finish. With `resume`, a long run keeps its finished
    tasks on disk. `with` blocks may nest: the outermost opens and closes the connection, and
    deletes the kept tasks if it ends without an error.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None
    resume: bool = False
    notice: Callable[[str], None] | None = None

    cluster: Cluster | None = field(default=None, init=False, repr=False)
    store: ResumeStore | None = field(default=None, init=False, repr=False)
    _entries: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        count_threads(self.jobs)  # refuses a bad number before any work

    def announce(self, resumed: int, total: int) -> None:
        """Report the start of a stage of `total` tasks, of which `resumed` are already done."""
        if resumed and self.notice:
            self.notice(f"Resuming: {resumed:,} of {total:,} tasks were done.")
        if self.progress:
            self.progress(0, total)

    def __enter__(self) -> Self:
        if not self._entries:
            if self.scheduler is not None:
                self.cluster = _connect(self.scheduler)
            self.store = ResumeStore() if self.resume else None
        self._entries += 1
        return self

    def __exit__(
        self, failure: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        self._entries -= 1
        if self._entries:
            return
        if self.store:
            self.store.close(succeeded=failure is None)
        if self.cluster:
            self.cluster.close()
        self.store = self.cluster = None


def _connect(address: str) -> Cluster:
    require_extra("dask", "Running on a cluster", module="distributed")
    from .cluster import Cluster

    return Cluster(address)


def run_tasks[Shared, Task, Output](
    function: Callable[[Shared, Task], Output],
    shared: Shared,
    tasks: Sequence[Task],
    execution: Execution,
    key: Callable[[], str],
) -> Generator[Output]:
    """Yield `function(shared, task)` for each task in order, running only a few tasks ahead.

    `function` is pure and defined at module level. `shared`, tasks and outputs can be pickled.
    `key()` identifies the config and the data; only a run that may resume calls it.
    """
    with execution, closing(Journal(execution.store, key, function, tasks)) as journal:
        execution.announce(len(journal.finished), len(tasks))
        yield from _outputs(function, shared, tasks, range(len(tasks)), execution, journal)


def run_groups[Shared, Output, Summary](
    function: Callable[[Shared, int], Output],
    shared: Shared,
    n_groups: int,
    size: int,
    gather: Callable[[int, Iterator[Output]], Summary],
    execution: Execution,
    key: Callable[[], str],
) -> Generator[Summary]:
    """Run the tasks 0, 1, 2, ... and yield `gather(group, outputs)` for each `size` of them.

    `gather` is pure and takes all its outputs. Once it has, only its summary is kept for resuming,
    so that a run of many repeats stores little, however large its tasks' outputs are.
    """
    tasks = range(n_groups * size)
    with (
        execution,
        closing(Journal(execution.store, key, function, (n_groups, size))) as summaries,
        closing(Journal(execution.store, key, function, tasks)) as journal,
    ):
        done = summaries.finished
        in_open_groups = sum(index // size not in done for index in journal.finished)
        execution.announce(len(done) * size + in_open_groups, len(tasks))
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


def _outputs[Shared, Task, Output](
    function: Callable[[Shared, Task], Output],
    shared: Shared,
    tasks: Sequence[Task],
    wanted: Iterable[int],
    execution: Execution,
    journal: Journal,
) -> Generator[Output]:
    """The outputs of the `wanted` tasks: from the journal where it has them, else computed."""
    wanted, ahead = tee(wanted)  # the workers run ahead of the loop below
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
