"""A table with every kind of column, and models fitted on it."""

import datetime

import numpy as np
import polars as pl

from trees.config.load import load_config
from trees.config.paths import IN_MEMORY
from trees.data.load import load_dataset
from trees.experiments.fit import fit_spec, training_set
from trees.experiments.splits import Setup, draw_split
from trees.models.spec import spec_of

FEATURES = ["size", "count", "day", "colour", "town"]


def mixed_table(rows=400, seed=0):
    """Numbers, dates, few levels and many, all with gaps; three targets; and weights."""
    random = np.random.RandomState(seed)
    size, count = random.random_sample(rows) * 10, random.randint(0, 6, rows)
    day, colour, town = (random.randint(0, limit, rows) for limit in (300, 4, 80))
    amount = size + count + day / 50 + 3 * (colour % 2) + town * 7 % 11 + random.random_sample(rows)
    columns = {
        "size": size,
        "count": count,
        "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(days)) for days in day],
        "colour": np.array(["red", "green", "blue", "đỏ"])[colour],
        "town": [f"town {number}" for number in town],
    }
    gaps = {name: pl.Series(random.random_sample(rows) < 0.1) for name in columns}
    amount += 9 * gaps["size"].to_numpy() - 9 * gaps["colour"].to_numpy()
    return pl.DataFrame(
        {name: pl.Series(cells).set(gaps[name], None) for name, cells in columns.items()}
        | {
            "amount": amount,
            "grade": np.array(list("ABCDE"))[(amount // 3).astype(int) % 5],
            "passed": (amount > 18).astype(int),
            "weight": random.random_sample(rows) + 0.1,
        }
    )


def fit_on(frame, target, features=FEATURES, quantiles=(), **groups):
    """A forest if `forest` settings are given. Text splits into sets unless `tree` says not."""
    dataset = {"source": IN_MEMORY, "target": target, "features": features}
    groups["dataset"] = dataset | groups.get("dataset", {})
    groups["tree"] = {"text_splits": "sets"} | groups.get("tree", {})
    config = load_config(groups).config
    data = load_dataset(config.dataset, config.split, config.seed, frame)
    spec = spec_of(config.tree, config.forest if "forest" in groups else None)
    return fit_spec(spec, config, data, training_set(config, data), quantiles)


FEW = {"n_trees": 6}
KINDS = {
    "tree of two classes": ("passed", {}),
    "tree of five classes": ("grade", {"tree": {"min_samples_leaf": 4, "criterion": "entropy"}}),
    "regression tree": ("amount", {"tree": {"max_depth": 5}}),
    "lone leaf": ("grade", {"tree": {"min_samples_leaf": 300}}),
    "pruned forest": ("grade", {"tree": {"ccp_alpha": 0.01}, "forest": FEW}),
    "forest with lone leaves": ("amount", {"tree": {"min_samples_split": 253}, "forest": FEW}),
    "majority forest": (
        "grade",
        {"tree": {"max_depth": 4}, "forest": FEW | {"voting": "majority"}},
    ),
    "ordered text": ("passed", {"tree": {"text_splits": "ordered"}, "forest": FEW}),
    "an order for each tree": ("grade", {"tree": {"text_splits": "auto"}, "forest": FEW}),
    "monotonic classes": ("passed", {"tree": {"monotonic": {"size": 1}}, "forest": FEW}),
    "monotonic amounts": ("amount", {"tree": {"monotonic": {"size": 1, "count": -1}}}),
    "weighted classes": ("grade", {"dataset": {"weight": "weight"}, "tree": {"max_depth": 6}}),
    "weighted quantiles": (
        "amount",
        {"dataset": {"weight": "weight"}, "forest": FEW, "quantiles": (0.1, 0.9)},
    ),
}


def fit_kind(kind):
    target, settings = KINDS[kind]
    return fit_on(mixed_table(), target, **settings)


def awkward_rows(model):
    """Encoded rows: fresh ones, new levels, infinities, and values on and beside each threshold."""
    X = np.ascontiguousarray(model.encode(mixed_table()))
    random, nodes = np.random.RandomState(1), model.forest.nodes
    fresh = np.column_stack([random.permutation(column) for column in X.T])
    fresh[:40, 3:] -= 0.25
    fresh[40:50, 0], fresh[50:60, 0], fresh[60] = np.inf, -np.inf, np.nan
    parts = [X, fresh]
    for column in range(3):
        thresholds = nodes.threshold[nodes.feature == column]
        for values in thresholds, *(np.nextafter(thresholds, end) for end in (-np.inf, np.inf)):
            parts.append(X[random.randint(len(X), size=len(values))])
            parts[-1][:, column] = values
    return np.vstack(parts)


def setup_of(config, frame=None):
    """The table and first split that an experiment on `config` uses."""
    data = load_dataset(config.dataset, config.split, config.seed, frame)
    return Setup(config, draw_split(config, data))
