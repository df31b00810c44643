"""Each command from the shell and from Python, on tables of three sizes."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trees

from .shell import write_table
from .timing import TREES, best_time, duration, markdown, run

SMALL, USUAL, LARGE = 200, 20_000, 200_000
GRID = {"max_features": [2, 4], "min_samples_leaf": [1, 5], "max_depth": [6, 12, None]}
CONFIG = "dataset: {{source: ../{file}, target: y}}\nrun: [sweep, prune, forest]\n"


def time_features(folder: Path) -> str:
    by_size = [_time_each(folder / f"features-{rows}", rows) for rows in (SMALL, USUAL, LARGE)]
    lines = []
    for name in by_size[0]:
        shell, python = zip(*(times[name] for times in by_size), strict=True)
        cells = [duration(seconds) if seconds else "" for seconds in (*shell, *python)]
        lines.append([f"`trees {name}`", *cells])
    sizes = [f"{side}, {n:,}" for side in ("shell", "Python") for n in (SMALL, USUAL, LARGE)]
    return markdown(["by the rows of a CSV file of 20 columns", *sizes], lines)


def _time_each(folder: Path, rows: int) -> dict[str, tuple[float, float | None]]:
    """Seconds from the shell and from Python. Smaller tables run twice, in case one compiles."""
    (folder / "configs").mkdir(parents=True)
    file = write_table(folder, rows)
    (folder / "configs" / "table.yaml").write_text(CONFIG.format(file=file))
    measure = partial(best_time, runs=1 if rows == LARGE else 2, budget=60)
    vary = " ".join(f"--vary={key}={','.join(map(str, it))}" for key, it in GRID.items())
    words = {"data": f"--data {file} --target y", "file": file, "vary": vary}
    times = {}
    with contextlib.chdir(folder):
        for line, call in _features(file).items():
            command = partial(run, TREES, *line.format(**words).split())
            name = line.format(data="…", file="…", vary="--vary …")
            times[name] = measure(command), call and measure(call)
    return times


def _features(file: str) -> dict[str, Callable[[], object] | None]:
    """Each command line with the same in Python, if there is one. Some read what others wrote."""
    data = {"data": file, "target": "y"}

    def fit(path: str, **options: int) -> None:
        trees.fit(**data, **options).save(path)

    def predict() -> object:
        return trees.load("forest.npz").predict(file)

    return {
        "run": trees.run,
        "check": trees.check,
        "sweep {data}": partial(trees.sweep, **data),
        "sweep {data} {vary} --n-trees 20 --folds 3": partial(
            trees.sweep, **data, vary=GRID, n_trees=20, folds=3
        ),
        "forest {data} -o forest.json": partial(trees.forest, **data),
        "boost {data}": partial(trees.boost, **data),
        "prune {data}": partial(trees.prune, **data),
        "compare {data}": partial(trees.compare, **data),
        "fit {data} --n-trees 100 -o forest.npz": partial(fit, "forest.npz", n_trees=100),
        "predict forest.npz {file} -o predictions.csv": predict,
        "evaluate forest.npz {file}": partial(trees.evaluate, "forest.npz", file),
        "explain forest.npz {file}": partial(trees.explain, "forest.npz", file),
        "export forest.npz -o forest.onnx": None,
        "fit {data} -o tree.npz": partial(fit, "tree.npz"),
        "show tree.npz": lambda: str(trees.show(trees.load("tree.npz"))),
        "export tree.npz -o tree.svg": None,
        "report forest.json -o report.html": None,
    }
