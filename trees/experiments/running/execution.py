"""Where and how tasks run. Nothing here can change a result."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Execution:
    """`jobs` threads (None: every core), or the Dask scheduler at the address `scheduler`.

    `progress(done, total)` is called as tasks finish. With `resume`, a long run keeps its
    finished tasks on disk until it succeeds.
    """

    jobs: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None
    resume: bool = False
