"""Time and peak memory as the rows grow. Each fit runs in a process of its own."""

import json
import resource
import subprocess
import sys
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone

from .timing import THREADS, best_time, duration, markdown, time_once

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
        settings = {"n_estimators": n_trees, "n_jobs": THREADS, "random_state": 0}
        seconds, _, peak = _measure(f"{library}.RandomForestClassifier", size, settings)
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


def measure_boosting_memory() -> str:
    rows = []
    for name, estimator, settings in (
        ("trees", "trees.HistGradientBoostingClassifier", {"early_stopping": False}),
        ("LightGBM", "lightgbm.LGBMClassifier", {"verbose": -1}),
    ):
        seconds, before, peak = _measure(estimator, 1_000_000, settings | {"n_jobs": THREADS})
        sizes = (f"{size / 1e6:,.0f} MB" for size in (before, peak - before, peak))
        rows.append([name, duration(seconds), *sizes])
    header = ["1,000,000 × 20, 100 trees", "fit", "table and libraries", "added by a fit", "peak"]
    return markdown(header, rows)


def _measure(estimator: str, size: int, settings: dict[str, Any]) -> list[float]:
    """The seconds that a fit takes, and the peak bytes before it and in it."""
    command = [sys.executable, "-m", __name__, json.dumps([estimator, size, settings])]
    return [float(word) for word in subprocess.check_output(command).split()]


def _fit(estimator: str, size: int, settings: dict[str, Any]) -> None:
    """The table is made in place, so that making it does not set the peak."""
    random = np.random.default_rng(0)
    X = random.standard_normal((size, 20))
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.sin(3 * X[:, 3]) + random.standard_normal(size) > 0
    model = resolve_name(estimator)(**settings).fit(X[:100], y[:100])
    before = _peak_bytes()
    seconds = time_once(lambda: clone(model).fit(X, y))
    peak = _peak_bytes()
    if seconds < 10:
        seconds = min(seconds, best_time(lambda: clone(model).fit(X, y), budget=10))
    print(seconds, before, peak)


def _peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's ru_maxrss would include the parent process.
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM"))


if __name__ == "__main__":
    _fit(*json.loads(sys.argv[1]))
