"""A short way to fit a booster, and a slow, obvious twin that it must match."""

import numpy as np
from engine_helpers import training_set

from trees.config.boost import BoostSettings
from trees.config.model import TreeSettings
from trees.models.boosting.fit import Boosting

PLAIN = {
    "n_trees": 6,
    "learning_rate": 0.3,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 5,
    "l2_regularization": 0,
    "max_features": "all",
    "subsample": 1.0,
}


def boost(X, y, n_classes=0, weight=None, levels=None, jobs=1, tree=None, seed=0, **settings):
    """The forest, and a function that gives its outputs."""
    training = training_set(X, y, n_classes, weight, levels)
    own = BoostSettings(**PLAIN | settings)
    boosting = Boosting(training, TreeSettings(**tree or {}), own, seed, jobs)
    forest = boosting.fit(boosting.count_rounds() if own.n_trees == "auto" else own.n_trees)
    return forest, lambda rows: forest.outputs(np.array(rows, float), boosting.combiner)


def mixed_table(n_rows, seed=0, n_sparse=0):
    """Columns of up to 100 values, with gaps in two, then mostly empty ones; and a signal."""
    random = np.random.RandomState(seed)
    X = random.randint(0, [100, 60, 9, 2, 100, 100, 30, 100, 50], (n_rows, 9)) / 7
    sparse = (random.rand(n_rows, n_sparse) < 0.06) * random.randint(-4, 9, (n_rows, n_sparse))
    signal = X[:, 0] + X[:, 1] * X[:, 2] + sparse[:, :5].sum(axis=1) + 2 * random.randn(n_rows)
    X[:, :2][random.rand(n_rows, 2) < 0.1] = np.nan
    return np.hstack([X, sparse]), signal


def targets_for(loss, signal):
    """The targets, the number of classes and the setting."""
    if loss in ("two", "three"):
        edges = np.quantile(signal, [0.4] if loss == "two" else [0.3, 0.6])
        return np.digitize(signal, edges), len(edges) + 1, "log_loss"
    return np.abs(signal).round() if loss == "poisson" else signal, 0, loss


def twin(X, y, n_classes, weight, loss, l2, max_depth):
    """The training rows' outputs under `PLAIN`, from floats and a try of every threshold."""
    if n_classes:
        y = np.eye(n_classes)[y][:, n_classes == 2 :]
    y = y.reshape(len(X), -1)
    mean = np.average(y, axis=0, weights=weight)
    start = mean if loss == "squared_error" else np.log(mean / (1 - mean * (n_classes == 2)))
    raw = np.tile(start, (len(X), 1))

    def outputs():
        if loss != "log_loss":
            return raw if loss == "squared_error" else np.exp(raw)
        return np.exp(raw) / (np.exp(raw).sum(axis=1, keepdims=True) + (n_classes == 2))

    for _ in range(PLAIN["n_trees"]):
        p = outputs().copy()
        curvature = {"squared_error": np.ones_like(p), "poisson": p, "log_loss": p * (1 - p)}[loss]
        for k in range(y.shape[1]):
            g, h = weight * (y - p)[:, k], weight * curvature[:, k]
            for rows in _grow_leaves(X, g, h, l2, max_depth):
                raw[rows, k] += PLAIN["learning_rate"] * g[rows].sum() / (h[rows].sum() + l2)
    return np.hstack([1 - outputs(), outputs()]) if n_classes == 2 else outputs()


def _grow_leaves(X, g, h, l2, max_depth):
    def merit(rows):
        return g[rows].sum() ** 2 / (h[rows].sum() + l2)

    def with_best_split(rows, depth):
        best = 0, rows, depth, None
        for x in X[rows].T if depth != max_depth else ():
            for value in np.unique(x[~np.isnan(x)]):
                for left in x <= value, ~(x > value):
                    if min(left.sum(), (~left).sum()) >= PLAIN["min_samples_leaf"]:
                        gain = merit(rows[left]) + merit(rows[~left]) - merit(rows)
                        best = (gain, rows, depth, left) if gain > best[0] + 1e-9 else best
        return best

    leaves = [with_best_split(np.arange(len(X)), 0)]
    while len(leaves) < PLAIN["max_leaf_nodes"] and max(leaf[0] for leaf in leaves) > 0:
        _, rows, depth, left = leaves.pop(np.argmax([leaf[0] for leaf in leaves]))
        leaves += [with_best_split(rows[side], depth + 1) for side in (left, ~left)]
    return [leaf[1] for leaf in leaves]
