"""Small models and tables for the tests of several folders."""

import csv

import numpy as np
import pytest
from engine_helpers import fit_tree, messy_table

from trees.data.schema import Feature, Schema
from trees.models.model import Model


@pytest.fixture
def awkward_names():
    return ['5" pipe', "R&D<2", "cost $ per $", "back\\", "mass [kg]", "rate [/s]", "diện tích"]


@pytest.fixture
def awkward_table(tmp_path, awkward_names):
    """A file in which the tree must ask about every one of those columns."""
    count = len(awkward_names)
    rows = [[*np.eye(count + 1, count, dtype=int)[k], k < count] for k in range(count + 1)] * 20
    labels = {True: "<b>&amp;$x$", False: "không [red]"}
    path = tmp_path / "awkward.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [[*awkward_names, "bán <i>"], *([*row[:-1], labels[row[-1]]] for row in rows)]
        )
    return ["--data", path, "--target", "bán <i>"]


@pytest.fixture(scope="session")
def chain():
    """A tree 4,999 questions deep."""
    forest = fit_tree(np.arange(5000), np.arange(5000) % 2)
    return Model(forest, Schema((Feature("x"),), "y", ("even", "odd")))


@pytest.fixture
def messy_model():
    """`messy_model(seed)` gives a tree over numbers, text and gaps, and its table."""

    def fit(seed, n_classes=3, **settings):
        X, y, levels = messy_table(seed, 150, n_classes, text=True, gaps=True)
        features = tuple(
            Feature(f"c{k}", "category", tuple(f"L{level:02}" for level in range(count)))
            if count
            else Feature(f"c{k}")
            for k, count in enumerate(levels)
        )
        forest = fit_tree(X, y, n_classes, levels=levels, **settings)
        return Model(forest, Schema(features, "y", tuple("abcdef"[:n_classes]))), X

    return fit


@pytest.fixture
def make_table():
    """Columns a, b, c and a target y, without ties. Only a and b matter. 0 classes: numbers."""

    def make(rows=300, classes=2, seed=0, weighted=False):
        random = np.random.RandomState(seed)
        # scikit-learn reads features as float32.
        a, b, c = random.rand(3, rows).astype(np.float32).astype(np.float64)
        y = a + 0.5 * b + 0.2 * random.randn(rows)
        if classes:
            y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
        table = {"a": a, "b": b, "c": c, "y": y}
        return table | ({"w": random.uniform(0.2, 3, rows)} if weighted else {})

    return make
