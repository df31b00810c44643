"""Running tasks on a Dask cluster.

`Cluster` is the client. It sends the data that all tasks share once, in `Chunk`s, and then submits
the tasks. `_run_on_worker` runs on the workers, and `ChunkRemover` on the scheduler.
"""

import asyncio
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, Scheduler, SchedulerPlugin, WorkerPlugin, get_worker

from trees.errors import TreesError

from .resume import source_hash

ANSWER_SECONDS = 4
FIRST_WORKER_SECONDS = 10
SILENCE_SECONDS = 60  # in mid-run: enough for a busy scheduler, or for a worker to be restarted
CHUNK_BYTES = 2**28  # well within what one message can carry
_TASKS_AHEAD = 6  # for each thread of the cluster

_unpacking = threading.Lock()  # a worker's threads share one copy of the data


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = address
        self._shared: object = None
        self._chunks: list[str] = []
        self._sent = 0
        self._client: Any = _connect(address)
        try:
            with self._explaining_failure():
                self._check_versions()
                self._client.register_plugin(ChunkRemover(self._client.id))
        except BaseException:
            self.close()
            raise

    def map(
        self, function: Callable[[Any, Any], Any], shared: object, tasks: Iterable[object]
    ) -> Generator[Any]:
        """Yield `function(shared, task)` in the order of `tasks`."""
        pending: deque[Any] = deque()
        with self._explaining_failure():
            self._send(shared)
            work = partial(_run_on_worker, source_hash(), self._chunks, function)
            ahead, counted = 0, float("-inf")
            for number, task in enumerate(tasks):
                if time.monotonic() > counted + 2:  # workers come and go
                    ahead, counted = _TASKS_AHEAD * self._count_threads(), time.monotonic()
                # As an argument, Dask would search the task for keys and calls of its own.
                call = partial(work, task)
                pending.append(self._client.submit(call, key=self._key(), priority=-number))
                if len(pending) > ahead:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=ANSWER_SECONDS)

    def _key(self) -> str:
        self._sent += 1
        return f"{self._client.id}-{self._sent}"

    def _check_versions(self) -> None:
        """Wait for a worker, and check that the whole cluster runs our version of trees."""
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise self._no_workers() from None
        try:
            version = self._client.run_on_scheduler(source_hash)
        except ImportError, AttributeError:
            version = None
        if version != source_hash():
            raise _version_error(f"The scheduler at {self.address}")
        for worker, version in self._client.run(source_hash, on_error="return").items():
            # An OSError means that the worker has just died. The others will take its tasks.
            if version != source_hash() and not isinstance(version, OSError):
                raise _version_error(f"The worker at {worker}")

    def _send(self, shared: object) -> None:
        if self._chunks and shared is self._shared:
            return
        for name in self._chunks:
            self._client.unregister_worker_plugin(name)
        content = pickle.dumps(shared, pickle.HIGHEST_PROTOCOL)
        self._shared, self._chunks = shared, []
        for start in range(0, len(content), CHUNK_BYTES):
            self._chunks.append(self._key())
            chunk = Chunk(content[start : start + CHUNK_BYTES])
            self._client.register_plugin(chunk, name=self._chunks[-1])

    def _result(self, future: Any) -> Any:
        """Wait for a task. Give up only if the cluster has had no workers for a long time."""
        last_seen = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self._count_threads():
                    last_seen = time.monotonic()
                elif time.monotonic() > last_seen + SILENCE_SECONDS:
                    raise self._no_workers() from None

    def _count_threads(self) -> int:
        return sum(self._client.nthreads(callback_timeout=SILENCE_SECONDS).values())

    def _no_workers(self) -> TreesError:
        fix = f"Start one with: dask worker {self.address}"
        return TreesError(f"The scheduler at {self.address} has no workers.", fix)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            fix = "Each worker must hold the whole table: give the workers more memory."
            raise TreesError("One task killed every worker that tried it.", fix) from None
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                fix = "Start it again, then repeat this command."
                raise TreesError(f"Lost the scheduler at {self.address}.", fix) from None
            raise


class _TimeLimitedClient(Client):
    """Dask's own timeout leaves out the handshake, so a mute address would hang it for ever."""

    def start(self, **options: Any) -> None:
        super().start(callback_timeout=ANSWER_SECONDS, **options)  # type: ignore[no-untyped-call]


def _connect(address: str) -> Any:
    fix = "Give the address that `dask scheduler` printed, such as tcp://10.0.0.5:8786."
    if not address.strip():  # Dask would take an address from its own config
        raise TreesError("The scheduler's address is empty.", fix)
    try:
        return _TimeLimitedClient(address, timeout=ANSWER_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        cause = f"No Dask scheduler answered at {address} within {ANSWER_SECONDS} seconds."
        raise TreesError(cause, fix) from None
    except MemoryError:  # Dask took the first bytes of some other protocol for a length
        raise TreesError(f"What answered at {address} is no Dask scheduler.", fix) from None
    except Exception as error:
        raise TreesError(f"Cannot use the scheduler address '{address}': {error}", fix) from None


class Chunk(WorkerPlugin):
    """A piece of the pickled data that all tasks share.

    It is a plugin because the scheduler hands a plugin to each worker exactly once, also to one
    that joins later. Data from `Client.scatter` is lost with its workers, and may be sent again.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.unpacked: Any = None


class ChunkRemover(SchedulerPlugin):
    """Frees a client's chunks when it leaves, even if it was killed."""

    def __init__(self, client: str) -> None:
        self.name = self.client = client
        self.removal: asyncio.Future[None] | None = None

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            self.removal = asyncio.ensure_future(self._remove_chunks(scheduler))

    async def _remove_chunks(self, scheduler: Any) -> None:
        for name in [name for name in scheduler.worker_plugins if name.startswith(self.client)]:
            await scheduler.unregister_worker_plugin(None, name)
        scheduler.remove_plugin(self.name)


def _run_on_worker(version: str, chunks: list[str], function: Callable[..., Any], task: Any) -> Any:
    worker = get_worker()
    if version != source_hash():  # it joined after the first check
        raise _version_error(f"The worker at {worker.address}")
    pieces: list[Any] = [worker.plugins[name] for name in chunks]
    with _unpacking:
        if pieces[0].content:  # the first task unpickles the data, and frees the bytes
            pieces[0].unpacked = pickle.loads(b"".join(piece.content for piece in pieces))
            for piece in pieces:
                piece.content = b""
    return function(pieces[0].unpacked, task)


def _version_error(who: str) -> TreesError:
    return TreesError(
        f"{who} has another version of trees, or none.",
        "Install the same commit of trees on the scheduler and every worker, then restart them.",
    )
