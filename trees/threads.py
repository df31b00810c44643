"""Work spread over threads, with results in a fixed order and a prompt stop."""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any

from .config.limits import MAX_JOBS
from .errors import TreesError

_worker = threading.local()

# Starting threads takes longer than a small prediction, so they are kept. A fork loses them.
_idle_pools: defaultdict[int, list[ThreadPoolExecutor]] = defaultdict(list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_pools.clear)


def count_threads(jobs: object, name: str = "jobs") -> int:
    """None and -1 are every core that this process may use, -2 is all but one, and so on."""
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise TreesError(f"{name} is {jobs!r}.", "Use a number of threads, or -1 for every core.")
    wanted = -1 if jobs is None else int(jobs)
    if wanted > 0:
        return min(wanted, MAX_JOBS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + wanted)


def stop_if_cancelled() -> None:
    """Long work calls this often, so that its thread ends soon after the caller gives up."""
    if any(stop.is_set() for stop in getattr(_worker, "stops", ())):
        raise CancelledError


def ordered_map[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], jobs: int | None
) -> Generator[Output]:
    """Yield `function(item)` in the order of `items`, running only a few items ahead."""
    threads = count_threads(jobs)
    if threads == 1:
        for item in items:
            stop_if_cancelled()
            yield function(item)
        return

    pending: deque[Future[Output]] = deque()
    with _borrow_threads(threads) as submit:
        for item in items:
            stop_if_cancelled()
            pending.append(submit(partial(function, item)))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def for_each[Item](
    function: Callable[[Item], None], items: Sequence[Item], jobs: int | None
) -> None:
    """Call `function` on every item, in any order. The calling thread works too."""
    remaining = iter(items)

    def work_through() -> None:
        for item in remaining:
            stop_if_cancelled()
            function(item)

    helpers = min(count_threads(jobs), len(items)) - 1
    if helpers < 1:
        work_through()
        return
    with _borrow_threads(helpers) as submit:
        futures = [submit(work_through) for _ in range(helpers)]
        work_through()
        for future in futures:
            future.result()


def share_out(function: Callable[[int, int], None], count: int, threads: int) -> None:
    """Call `function(first, last)` on an equal part of `range(count)` in each thread."""
    step = -(-count // threads)
    for_each(
        lambda first: function(first, min(first + step, count)), range(0, count, step), threads
    )


@contextmanager
def helped_by[Item](function: Callable[[Item], None], items: Sequence[Item]) -> Iterator[None]:
    """Call `function` on each item in a thread of its own. The block does not wait for them."""
    if not items:
        yield
        return
    with _borrow_threads(len(items)) as submit:
        for item in items:
            submit(partial(function, item))
        yield


@contextmanager
def _borrow_threads(count: int) -> Iterator[Callable[[Callable[[], Any]], Future[Any]]]:
    """Gives a function that submits work. Whatever is unfinished after the block is cancelled."""
    stop = threading.Event()
    stops = (*getattr(_worker, "stops", ()), stop)  # nested work also stops with its caller

    def run(work: Callable[[], Any]) -> Any:
        _worker.stops = stops
        stop_if_cancelled()
        return work()

    try:
        pool = _idle_pools[count].pop()
    except IndexError:
        pool = ThreadPoolExecutor(count)
    try:
        yield lambda work: pool.submit(run, work)
    finally:
        stop.set()
        _idle_pools[count].append(pool)
