"""A cross-validated grid of forests from the shell, against `GridSearchCV`."""

from pathlib import Path

import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, train_test_split

from trees.results.files import read_result

from .tables import classes
from .timing import THREADS, TREES, best_time, duration, markdown, run, time_once

GRID = {"max_features": [2, 4, 8], "min_samples_leaf": [1, 5], "max_depth": [6, 12, None]}


def compare_grid(folder: Path) -> str:
    X, y = classes(20_000)
    pl.DataFrame(X).with_columns(label=y).write_csv(folder / "grid.csv")
    vary = [f"--vary={key}={','.join(map(str, values))}" for key, values in GRID.items()]
    options = f"--data grid.csv --target label --folds 5 --jobs {THREADS} -o grid.json".split()
    ours = best_time(lambda: run(TREES, "sweep", *vary, *options, folder=folder), 2, budget=60)
    chosen = read_result(folder / "grid.json").recommended
    assert chosen

    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    search = GridSearchCV(RandomForestClassifier(random_state=0), GRID, cv=5, n_jobs=THREADS)
    theirs = time_once(lambda: search.fit(X_train, y_train))
    rows = [
        ["time", duration(ours), duration(theirs), f"{theirs / ours:.0f}×"],
        [
            "the winner's test accuracy",
            f"{chosen.test:.1%}",
            f"{search.score(X_test, y_test):.1%}",
            "",
        ],
    ]
    return markdown(["", "trees sweep", "GridSearchCV", "lead"], rows)
