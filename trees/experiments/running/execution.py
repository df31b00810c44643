"""Where and how tasks run. Nothing here can change a result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from types import TracebackType
from typing import TYPE_CHECKING, Self

from trees.config.limits import MAX_JOBS
from trees.errors import TreesError, require_extra

from .store import ResumeStore

if TYPE_CHECKING:
    from .cluster import Cluster


@dataclass
class Execution:
    """`jobs` threads (None: every core), or the Dask scheduler at the address `scheduler`.

    `progress(done, total)` is called as tasks finish. With `resume`, a long run keeps its finished
    tasks on disk. A `with` block holds the connection and those tasks until it has succeeded.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None
    resume: bool = False
    notice: Callable[[str], None] | None = None

    cluster: "Cluster | None" = field(default=None, init=False, repr=False)
    store: ResumeStore | None = field(default=None, init=False, repr=False)
    _entries: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.jobs is not None and not (
            isinstance(self.jobs, Integral) and 1 <= self.jobs <= MAX_JOBS
        ):
            fix = f"Use 1 to {MAX_JOBS:,}, or leave it out for every core."
            raise TreesError(f"Cannot run on {self.jobs!r} threads.", fix)

    def announce(self, resumed: int, total: int) -> None:
        """A stage of `total` tasks begins."""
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


def _connect(address: str) -> "Cluster":
    require_extra("dask", "Running on a cluster", module="distributed")
    from .cluster import Cluster

    return Cluster(address)
