"""SHAP values beside the shap package's, for the same trees and on one thread each."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

import trees
from trees.models.model import Model
from trees.models.shapley import find_shap_values

from .tables import Case
from .timing import best_time, duration, markdown, timed

ROWS = 256
TABLES = {"two classes", "26 classes", "adult", "ames", "california_housing", "letter"}
N_TREES = {None: 4, 6: 100}  # by depth


def compare_shap_values(cases: Iterable[Case]) -> str:
    header = ["table", "depth", "trees", "rows", "time", "shap package", "lead", "largest gap"]
    chosen = (case for case in cases if case.name in TABLES)
    return markdown(header, [_measure(case, depth) for case in chosen for depth in N_TREES])


def _measure(case: Case, depth: int | None) -> list[object]:
    """Text is given as its codes, since the package cannot split levels into sets."""
    kind = trees.RandomForestRegressor if case.is_regression else trees.RandomForestClassifier
    forest = kind(N_TREES[depth], max_depth=depth, random_state=0)
    model, X = forest.fit(case.X[case.train], case.y[case.train]).model_, case.X[case.test[:ROWS]]
    ours = partial(find_shap_values, model, X, jobs=1)
    values, us = ours().values, best_time(ours)
    them, expected = timed(partial(_explainer_of(model).shap_values, X, check_additivity=False))
    gap = np.abs(values - expected.reshape(values.shape)).max() / np.abs(values).max()
    times = [duration(us), duration(them), f"{them / us:.0f}×", f"{gap:.0e}"]
    return [case.name, depth or "none", N_TREES[depth], len(X), *times]


def _explainer_of(model: Model) -> Any:
    import shap  # only here, so that the other benchmarks run without it

    forest = model.forest
    described = [
        {
            "children_left": nodes.left,
            "children_right": nodes.right,
            "children_default": np.where(nodes.missing_left, nodes.left, nodes.right),
            "features": nodes.feature,
            "thresholds": np.where(nodes.is_leaf, 0, nodes.threshold),
            "values": nodes.value / forest.n_trees,
            "node_sample_weight": nodes.weight,
        }
        for nodes in (forest.select(range(k, k + 1)).nodes for k in range(forest.n_trees))
    ]
    return shap.TreeExplainer({"trees": described})
