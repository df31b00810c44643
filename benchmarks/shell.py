"""Whole commands, from the start of the process to its end."""

import os
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from .tables import classes
from .timing import THREADS, TREES, best_in_turns, best_time, duration, markdown, run, time_once

IMPORTS = "import typer, rich.table, yaml, pydantic"
SCRIPT = f"""
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
{{load}}
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestClassifier(200, oob_score=True, n_jobs={THREADS}).fit(X_train, y_train)
print(forest.score(X_train, y_train), forest.score(X_test, y_test), forest.oob_score_)
"""
LOAD_FLATS = """
import numpy as np
X = np.random.uniform([0.5, 30], [12, 120], (200, 2))
y = (X[:, 0] <= 6 - 0.07 * (X[:, 1] - 75)) ^ (np.random.rand(200) < 0.12)
"""
LOAD_FILE = "import pandas; X = pandas.read_csv('20000.csv'); y = X.pop('y')"


def write_table(folder: Path, rows: int) -> str:
    X, y = classes(rows)
    pl.DataFrame(X).with_columns(y=y).write_csv(folder / f"{rows}.csv", float_precision=6)
    return f"{rows}.csv"


def time_commands(folder: Path) -> str:
    def trees(arguments: str) -> Callable[[], None]:
        return partial(run, TREES, *arguments.split(), folder=folder)

    def python(code: str) -> Callable[[], None]:
        return partial(run, sys.executable, "-c", code, folder=folder)

    def from_cold(number: int) -> float:
        empty = os.environ | {"XDG_CACHE_HOME": str(folder / f"cache-{number}")}
        return time_once(lambda: run(TREES, "forest", folder=folder, env=empty))

    first_run = statistics.median(map(from_cold, range(3)))
    forest, imports = "forest --n-trees 200", python(IMPORTS)
    on_file = f"{forest} --data {write_table(folder, 20_000)} --target y"
    on_small_file = f"{forest} --data {write_table(folder, 200)} --target y"
    rows = []
    for arguments, name, rival in [
        (forest, "a scikit-learn script", python(SCRIPT.format(load=LOAD_FLATS))),
        (on_file, "a scikit-learn script", python(SCRIPT.format(load=LOAD_FILE))),
        (on_small_file, "the same on the generated table", trees(forest)),
        ("--help", "importing its libraries", imports),
        ("diff results results", "importing its libraries", imports),
    ]:
        times = best_in_turns({"ours": trees(arguments), "rival": rival}, rounds=9)
        seconds, baseline = times.values()
        rows.append(
            [
                f"`trees {arguments}`",
                duration(seconds),
                f"{name}, {duration(baseline)}",
                f"{seconds / baseline:.2f}",
            ]
        )
    repeats = best_time(trees("sweep --repeats 500"), runs=9)
    rows.append(["`trees sweep --repeats 500`", duration(repeats), "", ""])
    rows.append(["the first `trees forest`, which compiles", duration(first_run), "", ""])
    return markdown(["command", "time", "against", "ratio of times"], rows)
