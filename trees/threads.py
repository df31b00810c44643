"""Work spread over threads, with results in a fixed order and a prompt stop."""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

_worker = threading.local()

# Starting threads takes longer than a small prediction, so they are kept. A fork loses them.
_idle_pools: defaultdict[int, list[ThreadPoolExecutor]] = defaultdict(list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_pools.clear)


def count_threads(jobs: int | None) -> int:
    """`jobs` itself, or every core that this process may use when it is None."""
    if jobs is not None:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stop_if_cancelled() -> None:
    """Long work calls this often, so that its thread ends soon after the caller gives up."""
    if any(stop.is_set() for stop in getattr(_worker, "stops", ())):
        raise CancelledError


def ordered_map(
    function: Callable[[Item], Output], items: Iterable[Item], jobs: int | None
) -> Generator[Output, None, None]:
    """Yield `function(item)` in the order of `items`, running only a few items ahead."""
    threads = count_threads(jobs)
    if threads == 1:
        for item in items:
            stop_if_cancelled()
            yield function(item)
        return

    stop = threading.Event()
    stops = (*getattr(_worker, "stops", ()), stop)  # a nested map also stops with its caller

    def work(item: Item) -> Output:
        _worker.stops = stops
        return function(item)

    try:
        pool = _idle_pools[threads].pop()
    except IndexError:
        pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Output]] = deque()
    try:
        for item in items:
            stop_if_cancelled()
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop.set()
        for future in pending:
            future.cancel()
        _idle_pools[threads].append(pool)
