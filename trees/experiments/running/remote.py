"""The code that runs on a Dask cluster: on its workers, and on its scheduler."""

import asyncio
import ctypes
import os
import pickle
import platform
import threading
from collections.abc import Callable
from typing import Any

from distributed import Scheduler, SchedulerPlugin, WorkerPlugin, get_worker

from trees.errors import TreesError

from .version import source_hash

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_unpacking = threading.Lock()


class Parcel(WorkerPlugin):
    """A piece of the pickled table.

    The scheduler hands a plugin to each worker exactly once, also to one that joins later.
    Scattered data, by contrast, dies with its workers, and idle copies are dropped and sent again.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.unpacked: Any = None


class Janitor(SchedulerPlugin):
    """Frees a client's parcels when it leaves, even if it was killed."""

    def __init__(self, client: str) -> None:
        self.name = self.client = client
        self.sweeping: asyncio.Future[None] | None = None

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            self.sweeping = asyncio.ensure_future(self._sweep(scheduler))

    async def _sweep(self, scheduler: Any) -> None:
        for name in [name for name in scheduler.worker_plugins if name.startswith(self.client)]:
            await scheduler.unregister_worker_plugin(None, name)
        scheduler.remove_plugin(self.name)


def run_task(version: str, parcels: list[str], function: Callable[..., Any], task: Any) -> Any:
    worker = get_worker()
    if version != source_hash():  # it joined after the first check
        raise other_version(f"The worker at {worker.address}")
    pieces: list[Any] = [worker.plugins[name] for name in parcels]
    with _unpacking:
        if pieces[0].content:
            _reuse_freed_memory()
            pieces[0].unpacked = pickle.loads(b"".join(piece.content for piece in pieces))
            for piece in pieces:
                piece.content = b""
    return function(pieces[0].unpacked, task)


def _reuse_freed_memory() -> None:
    """Dask has glibc return all freed memory at once, and then every array costs page faults.

    These are the thresholds that glibc reaches by itself when it is left alone.
    """
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**26)


def other_version(who: str) -> TreesError:
    return TreesError(
        f"{who} has another version of trees, or none.",
        "Install the same commit of trees on the scheduler and every worker, then restart them.",
    )
