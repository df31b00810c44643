"""Time and peak memory as the rows grow. Each fit runs in a process of its own."""

import resource
import subprocess
import sys
from importlib import import_module

import numpy as np
from sklearn.base import clone

from .timing import THREADS, best_time, duration, markdown

N_TREES = 100
RUNS = [
    ("trees", 100_000, N_TREES),
    ("trees", 1_000_000, N_TREES),
    ("sklearn.ensemble", 1_000_000, N_TREES),
    ("trees", 10_000_000, 10),
]


def measure_scale() -> str:
    rows = []
    for library, size, n_trees in RUNS:
        command = [sys.executable, "-m", __name__, library, str(size), str(n_trees)]
        seconds, peak = map(float, subprocess.check_output(command).split())
        name = "scikit-learn" if library != "trees" else library
        rows.append(
            [
                name,
                f"{size:,}",
                n_trees,
                duration(seconds),
                f"{peak / 1e6:,.0f} MB",
                f"{size * 160 / 1e6:,.0f} MB",
            ]
        )
    return markdown(
        ["library", "rows × 20", "trees", "fit", "peak memory", "of which the table"], rows
    )


def _fit(library: str, size: int, n_trees: int) -> None:
    """The table is made in place, so that making it does not set the peak."""
    random = np.random.default_rng(0)
    X = random.standard_normal((size, 20))
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(3 * X[:, 3]) + random.standard_normal(size) > 0
    forest = import_module(library).RandomForestClassifier(n_trees, n_jobs=THREADS, random_state=0)
    forest.fit(X[:100], y[:100])
    print(best_time(lambda: clone(forest).fit(X, y), budget=10), _peak_bytes())


def _peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's ru_maxrss would include the parent process.
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM"))


if __name__ == "__main__":
    _fit(sys.argv[1], *map(int, sys.argv[2:]))
