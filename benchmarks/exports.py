"""A very large tree as DOT and as rules, from the shell and from Python."""

from functools import partial
from pathlib import Path

from sklearn import tree as theirs

import trees

from .tables import numbers
from .timing import TREES, best_time, duration, markdown, run

LEAVES = 200_000


def time_exports(folder: Path) -> str:
    """An unlimited regression tree has a leaf for each row, and no two thresholds alike."""
    X, y = numbers(LEAVES)
    ours, peer = (it.DecisionTreeRegressor().fit(X, y) for it in (trees, theirs))
    ours.model_.save(folder / "large.npz")
    shown, rows = trees.show(ours.model_), []
    for line in "export large.npz -o large.dot", "export large.npz -o large.txt":
        seconds = best_time(partial(run, TREES, *line.split(), folder=folder), budget=6)
        rows.append([f"`trees {line}`", duration(seconds), ""])
    for name in "large.dot", "large.txt":
        seconds = best_time(partial(shown.save, folder / name), budget=6)
        rows.append([f'`trees.show(model).save("{name}")`', duration(seconds), ""])
    for name in "export_graphviz", "export_text":
        times = (
            best_time(partial(getattr(library, name), fitted, max_depth=LEAVES), budget=6)
            for library, fitted in ((trees, ours), (theirs, peer))
        )
        rows.append([f"`{name}`", *map(duration, times)])
    return markdown([f"a tree of {ours.get_n_leaves():,} leaves", "time", "scikit-learn"], rows)
