"""Forests under each of the less usual settings, beside scikit-learn's under the same."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.ensemble

import trees.estimators.forest

from .tables import Case, classes, numbers
from .timing import THREADS, best_time, duration, markdown, timed


def compare_settings(rows: int = 50_000) -> str:
    lines = []
    for case, family, settings in _cases(rows):
        name = family + ("Regressor" if case.is_regression else "Classifier")
        ours, theirs = (
            getattr(module, name)(case.n_trees, n_jobs=THREADS, random_state=0, **settings)
            for module in (trees.estimators.forest, sklearn.ensemble)
        )
        training = case.X[case.train], case.y[case.train]
        ours.fit(*training)  # the first fit with a setting may compile it
        times = best_time(partial(ours.fit, *training)), timed(partial(theirs.fit, *training))[0]
        scores = (f"{case.score(it.predict(case.X[case.test])):.3f}" for it in (ours, theirs))
        lines.append([case.name, *map(duration, times), f"{times[1] / times[0]:.1f}×", *scores])
    header = ["setting", "trees", "scikit-learn", "speed-up", "our score", "its score"]
    return markdown(header, lines)


def _cases(rows: int) -> Iterator[tuple[Case, str, dict[str, Any]]]:
    labelled, (X, y) = classes(rows), numbers(rows)
    counts = np.random.RandomState(0).poisson(np.exp(y / 5 - 2.5)).astype(float)
    rising = {"monotonic_cst": [int(column in (3, 4)) for column in range(X.shape[1])]}
    for name, table, family, settings in (
        ("max_samples 0.5", labelled, "RandomForest", {"max_samples": 0.5}),
        ("class_weight by class", labelled, "RandomForest", {"class_weight": {0: 1, 1: 9}}),
        ("balanced_subsample", labelled, "RandomForest", {"class_weight": "balanced_subsample"}),
        ("Poisson", (X, counts), "RandomForest", {"criterion": "poisson"}),
        ("monotonic, two classes", (X, (y > np.median(y)).astype(int)), "RandomForest", rising),
        ("monotonic, regression", (X, y), "RandomForest", rising),
        ("extra trees, two classes", labelled, "ExtraTrees", {}),
        ("extra trees, regression", (X, y), "ExtraTrees", {}),
    ):
        n_trees = 10 if table[1].dtype.kind == "f" else 40
        yield Case(name, *table, n_trees=n_trees), family, dict(settings)
