"""The overhead of a cluster: one job on two local Dask workers, against two threads."""

import time
from pathlib import Path

from distributed import LocalCluster

from trees.config.load import load_config
from trees.experiments.run import run_experiment
from trees.experiments.running import Execution
from trees.results.files import to_json

from .timing import duration, markdown

JOB = {"dataset.size": 100_000, "forest.n_trees": 100}


def compare_cluster(seconds: float = 60) -> str:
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
    job = f"{repeats} repeats of 100 trees on 100,000 flats"
    row = [job, duration(on_threads), duration(on_workers), f"{on_workers / on_threads - 1:+.0%}"]
    return markdown(["job", "two threads", "two Dask workers", "overhead"], [row])


def _run(repeats: int, execution: Execution) -> tuple[float, bytes]:
    config = load_config("apartments", JOB | {"repeats": repeats}).config
    start = time.perf_counter()
    with execution:
        result = run_experiment("forest", config, execution)
    return time.perf_counter() - start, to_json(result, Path())
