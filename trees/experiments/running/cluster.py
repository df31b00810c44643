"""Running tasks on a Dask cluster."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker

from trees.errors import TreesError

from .remote import Janitor, Parcel, other_version, run_task
from .version import source_hash

ANSWER_SECONDS = 4
FIRST_WORKER_SECONDS = 10
SILENCE_SECONDS = 60  # in mid-run: enough for a busy scheduler, or for a worker to be restarted
PARCEL_BYTES = 2**28  # well within what one message can carry
_TASKS_AHEAD = 6  # for each thread of the cluster


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = address
        self._shared: object = None
        self._parcels: list[str] = []
        self._sent = 0
        self._client: Any = _connect(address)
        try:
            with self._explaining_failure():
                self._check_members()
                self._client.register_plugin(Janitor(self._client.id))
        except BaseException:
            self.close()
            raise

    def map(
        self, function: Callable[[Any, Any], Any], shared: object, tasks: Iterable[object]
    ) -> Generator[Any, None, None]:
        """Yield `function(shared, task)` in the order of `tasks`."""
        pending: deque[Any] = deque()
        with self._explaining_failure():
            self._send(shared)
            work = partial(run_task, source_hash(), self._parcels, function)
            ahead, counted = 0, float("-inf")
            for number, task in enumerate(tasks):
                if time.monotonic() > counted + 2:  # workers come and go
                    ahead, counted = _TASKS_AHEAD * self._count_threads(), time.monotonic()
                # Bound in, since Dask would look inside an argument for keys and calls of its own.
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

    def _check_members(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise self._no_workers() from None
        try:
            version = self._client.run_on_scheduler(source_hash)
        except (ImportError, AttributeError):
            version = None
        if version != source_hash():
            raise other_version(f"The scheduler at {self.address}")
        for worker, version in self._client.run(source_hash, on_error="return").items():
            # One that cannot be reached has just died, which the scheduler will make up for.
            if version != source_hash() and not isinstance(version, OSError):
                raise other_version(f"The worker at {worker}")

    def _send(self, shared: object) -> None:
        if self._parcels and shared is self._shared:
            return
        for name in self._parcels:
            self._client.unregister_worker_plugin(name)
        content = pickle.dumps(shared, pickle.HIGHEST_PROTOCOL)
        self._shared, self._parcels = shared, []
        for start in range(0, len(content), PARCEL_BYTES):
            self._parcels.append(self._key())
            parcel = Parcel(content[start : start + PARCEL_BYTES])
            self._client.register_plugin(parcel, name=self._parcels[-1])

    def _result(self, future: Any) -> Any:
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


class _ImpatientClient(Client):
    """Dask's own timeout leaves out the handshake, so a mute address would hang it for ever."""

    def start(self, **options: Any) -> None:
        super().start(callback_timeout=ANSWER_SECONDS, **options)  # type: ignore[no-untyped-call]


def _connect(address: str) -> Any:
    fix = "Give the address that `dask scheduler` printed, such as tcp://10.0.0.5:8786."
    if not address.strip():  # Dask would guess
        raise TreesError("The scheduler's address is empty.", fix)
    try:
        return _ImpatientClient(address, timeout=ANSWER_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        cause = f"No Dask scheduler answered at {address} within {ANSWER_SECONDS} seconds."
        raise TreesError(cause, fix) from None
    except MemoryError:  # Dask took the first bytes of some other protocol for a length
        raise TreesError(f"What answered at {address} is no Dask scheduler.", fix) from None
    except Exception as error:
        raise TreesError(f"Cannot use the scheduler address '{address}': {error}", fix) from None
