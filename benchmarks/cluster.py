"""The overhead of a cluster: one job on two local Dask workers, against two threads.

Run it as `python benchmarks/cluster.py [SECONDS]`.
"""

import sys
import time
from pathlib import Path
from typing import NamedTuple

from distributed import LocalCluster

from trees.config.load import load_config
from trees.experiments.run import run_experiment
from trees.experiments.running import Execution
from trees.results.files import to_json

JOB = {"dataset.size": 100_000, "forest.n_trees": 100}


class Timing(NamedTuple):
    repeats: int
    threads: float
    workers: float

    @property
    def overhead(self) -> float:
        return self.workers / self.threads - 1


def time_cluster(seconds: float = 60) -> Timing:
    """Time as many repeats of a forest as two threads do in about `seconds`.

    The workers' time includes connecting, sending the table and loading the kernels.
    """
    _run(1, Execution(jobs=2))  # compiles
    repeats = max(1, round(seconds / _run(1, Execution(jobs=2))[0]))
    on_threads, expected = _run(repeats, Execution(jobs=2))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        on_workers, found = _run(repeats, Execution(scheduler=cluster.scheduler_address))
    if found != expected:
        raise AssertionError("the cluster's results differ from the threads'")
    return Timing(repeats, on_threads, on_workers)


def _run(repeats: int, execution: Execution) -> tuple[float, bytes]:
    config = load_config("apartments", JOB | {"repeats": repeats}).config
    start = time.perf_counter()
    with execution:
        result = run_experiment("forest", config, execution)
    return time.perf_counter() - start, to_json(result, Path())


if __name__ == "__main__":
    timing = time_cluster(*map(float, sys.argv[1:]))
    print(
        f"{timing.repeats} repeats: two threads {timing.threads:.1f} s, "
        f"two workers {timing.workers:.1f} s, overhead {timing.overhead:+.0%}"
    )
