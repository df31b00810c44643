"""A kept model: the size of its file, saving and loading it, and predicting one row."""

import pickle
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path

import trees

from .peers import LIBRARIES, Unsupported
from .tables import Case
from .timing import best_time, duration, markdown


def compare_models(cases: Iterable[Case], folder: Path) -> str:
    header = [
        "forest",
        "file",
        "of scikit-learn's pickle",
        "save",
        "load",
        "one row",
        "fastest peer",
        "lead",
    ]
    return markdown(header, [_measure(case, folder / "model.npz") for case in cases])


def _measure(case: Case, path: Path) -> list[str]:
    case = copy(case)
    case.test = case.test[:1]
    models, one_row = {}, {}
    for name, library in LIBRARIES.items():
        with suppress(Unsupported):
            entrant = library(case)
            models[name] = entrant.fit()
            one_row[name] = best_time(partial(entrant.predict, models[name]), runs=200, budget=1)
    saving = best_time(lambda: models["trees"].model_.save(path))
    size, us = path.stat().st_size, one_row.pop("trees")
    peer = min(one_row, key=one_row.__getitem__)
    return [
        case.name,
        f"{size / 1e6:.1f} MB",
        f"{size / len(pickle.dumps(models['scikit-learn'])):.0%}",
        duration(saving),
        duration(best_time(lambda: trees.load(path))),
        duration(us),
        f"{peer}, {duration(one_row[peer])}",
        f"{one_row[peer] / us:.1f}×",
    ]
