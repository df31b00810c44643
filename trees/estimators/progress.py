"""`verbose`: a fit's progress, through the `logging` module."""

import logging
import math
import time
from collections.abc import Iterator
from numbers import Integral
from typing import Any

from trees.errors import TreesError

_STEPS = 10

_logger = logging.getLogger("trees.progress")
_logger.setLevel(logging.INFO)  # nothing is logged unless `verbose` asks for it


def in_reported_steps(trees: range, jobs: int, verbose: Any) -> Iterator[range]:
    """The trees in runs, reported when done. At 1 a run is a tenth; above, a tree a thread."""
    if not isinstance(verbose, Integral) or int(verbose) < 0:
        raise TreesError(f"verbose={verbose!r} is not supported.", "Use 0, 1 or 2.")
    if not verbose:
        yield trees
        return
    step = jobs * (math.ceil(len(trees) / _STEPS / jobs) if verbose == 1 else 1)
    start = time.perf_counter()
    for first in range(0, len(trees), step):
        yield (some := trees[first : first + step])
        _report(
            f"Grew {some.stop:,} of {trees.stop:,} trees in {time.perf_counter() - start:.1f} s"
        )


def _report(message: str) -> None:
    """To the program's log, or to stderr if it has set none up."""
    if _logger.hasHandlers():
        _logger.info(message)
    else:
        logging.StreamHandler().handle(logging.makeLogRecord({"msg": message}))
