"""Short ways to fit a model, and the slow, obvious search that the fast one must match."""

import itertools
import math

import numpy as np

from trees.config.model import ForestSettings, TreeSettings
from trees.data.schema import Feature, Schema
from trees.models.grow import grow_forest, grow_tree
from trees.models.ranks import rank_table
from trees.models.training import TrainingSet

# Each criterion's plain formula for minus weight × impurity, up to terms that no split changes.
# The brute-force tests run on every criterion listed here.
PURITIES = {
    "gini": lambda sums, total: sums**2 / total,
    "entropy": lambda sums, total: sums * np.log2(np.where(sums > 0, sums / total, 1)),
    "squared_error": lambda sums, total: sums**2 / total,
    "poisson": lambda sums, total: sums * np.log(np.where(sums > 0, sums / total, 1)),
}


def training_set(X, y, n_classes, weight=None, levels=None, rows=None):
    X = np.array(X, float).reshape(len(y), -1)
    ranked = rank_table(X, levels or [0] * X.shape[1])
    features = tuple(Feature(f"x{column}") for column in range(X.shape[1]))
    schema = Schema(features, "y", tuple(map(str, range(n_classes))))
    return TrainingSet(ranked, np.array(y), n_classes, rows, weight, schema=schema)


def fit_tree(X, y, n_classes=2, weight=None, levels=None, **settings):
    return grow_tree(training_set(X, y, n_classes, weight, levels), TreeSettings(**settings))


def fit_forest(X, y, n_classes=2, seed=0, jobs=1, levels=None, tree=None, **settings):
    training = training_set(X, y, n_classes, levels=levels)
    tree = TreeSettings(**(tree or {}))
    return grow_forest(training, tree, ForestSettings(**settings), seed, jobs=jobs)


def assert_same_trees(first, second):
    assert first.roots.tolist() == second.roots.tolist()
    for name in "feature", "threshold", "left", "missing_left", "rows":
        np.testing.assert_array_equal(getattr(first.nodes, name), getattr(second.nodes, name))
    for name in "weight", "value", "impurity":
        np.testing.assert_allclose(
            getattr(first.nodes, name), getattr(second.nodes, name), rtol=1e-9, atol=1e-12
        )


def messy_table(seed, rows, n_classes, text=False, gaps=False):
    """Columns with no ties, many ties and outliers, a copy and a mirror image; and a target."""
    random = np.random.RandomState(seed)
    smooth, coarse = random.randn(rows), random.randint(0, 5, rows)
    columns = [coarse, smooth, -smooth, random.randn(rows).round(1), coarse, np.ones(rows)]
    columns += [random.standard_cauchy(rows), random.randint(0, 400, rows)]
    levels = [0] * len(columns)
    signal = random.choice([0, 1, 3]) * smooth + np.sin(columns[3] * 3) + random.randn(rows)
    for count in (2, 6, 90) if text else ():
        codes = random.randint(0, count, rows)
        signal += random.randn(count)[codes]
        columns.append(codes)
        levels.append(count)
    X = np.column_stack(columns).astype(float)
    if gaps:
        X[random.rand(*X.shape) < random.choice([0, 0.1, 0.6], X.shape[1])] = np.nan
        signal += np.isnan(X[:, 3])
    if n_classes:
        return X, signal.argsort().argsort() * n_classes // rows, levels
    return X, [signal, signal.round(), np.exp(signal)][seed % 3], levels


def suited(y, criterion):
    """Poisson needs targets of 0 or more, and many are 0 in practice."""
    return np.maximum(y, 0) if criterion == "poisson" else y


def drops(sides, y, weight, n_classes, criterion):
    """For each row of `sides` (which rows go left), the drop in weight times impurity."""
    targets = (
        np.eye(n_classes)[y] if n_classes else (y - y.mean() * (criterion != "poisson"))[:, None]
    )

    def purity(members):
        sums, total = members @ (targets * weight[:, None]), (members @ weight)[:, None]
        return PURITIES[criterion](sums, total).sum(axis=1)

    return purity(sides) + purity(~sides) - purity(np.ones((1, len(y)), bool))


def threshold_sides(x):
    """Every threshold with missing values on the right, and then on the left."""
    sides = x <= np.unique(x[~np.isnan(x)])[:, None]
    return np.vstack([sides, sides | np.isnan(x)])


def level_sides(x, y, weight, n_classes, every_subset):
    """Every subset of the levels, or those that the documented order of levels allows."""
    x = np.nan_to_num(x, nan=-1)
    levels = np.unique(x)
    if every_subset and len(levels) <= 7:
        subsets = itertools.product([False, True], repeat=len(levels))
        return np.array([np.isin(x, levels[list(subset)]) for subset in subsets])
    if n_classes:
        totals = [math.fsum(weight[y == label]) for label in range(n_classes)]
        y = y == (np.argmax(totals) if n_classes > 2 else 0)
    means = [round(np.average(y[x == k], weights=weight[x == k]), 11) for k in levels]
    ordered = levels[np.argsort(means, kind="stable")]
    return np.array([np.isin(x, ordered[: k + 1]) for k in range(len(levels))])


def goes_left(nodes, node, x):
    is_set = nodes.is_set[node]
    left = np.isin(x, nodes.left_levels(node)) if is_set else x <= nodes.threshold[node]
    return np.where(np.isnan(x), nodes.missing_left[node], left)


def side_means(sides, y, weight):
    return [(side @ (y * weight)) / (side @ weight) for side in (sides, ~sides)]


def keeps_limits(sides, x, y, weight, limits, direction):
    """Which splits have both means inside `limits`, and in order unless they ask "missing?"."""
    left, right = side_means(sides, y, weight)
    inside = (np.minimum(left, right) > limits[0] + 1e-12) & (
        np.maximum(left, right) < limits[1] - 1e-12
    )
    is_free = (direction == 0) | (sides == ~np.isnan(x)).all(axis=1)
    return inside & (is_free | (direction * (right - left) > 1e-12))


def assert_every_split_is_best(
    forest, X, y, weight, levels, min_leaf=1, ties_in_order=True, max_depth=None, directions=None
):
    """Walk the rows down a tree, and at each node try everything."""
    nodes, n_classes, criterion = forest.nodes, forest.n_classes, forest.criterion
    reached = forest.apply(X)[0]
    is_limited = criterion == "poisson" or directions is not None
    directions = directions or [0] * X.shape[1]
    widest = 0 if criterion == "poisson" else -np.inf, np.inf
    waiting = [(0, np.flatnonzero(weight > 0), widest)]
    while waiting:
        node, rows, limits = waiting.pop()
        here = y[rows], weight[rows], n_classes
        assert nodes.rows[node] == len(rows)
        targets = np.eye(n_classes)[y[rows]] if n_classes else y[rows, None]
        mean = np.average(targets, axis=0, weights=weight[rows])
        np.testing.assert_allclose(nodes.mean[node], mean, rtol=1e-8, atol=1e-9)
        clipped = np.clip(mean[-1], *limits)
        np.testing.assert_allclose(nodes.value[node, -1], clipped, rtol=1e-8, atol=1e-9)
        if nodes.depth[node] == max_depth:
            assert nodes.is_leaf[node]
            continue
        options = []
        for column, x in enumerate(X[rows].T):
            optimal = n_classes <= 2 and min_leaf == 1 and not is_limited
            sides = level_sides(x, *here, optimal) if levels[column] else threshold_sides(x)
            sides = sides[np.minimum(sides.sum(axis=1), (~sides).sum(axis=1)) >= min_leaf]
            if is_limited:
                own = limits if directions[column] else widest
                sides = sides[keeps_limits(sides, x, *here[:2], own, directions[column])]
            options.append((sides, drops(sides, *here, criterion)))
        if nodes.is_leaf[node]:
            assert len(set(y[rows])) == 1 or not any(len(sides) for sides, _ in options)
            assert (reached[rows] == node).all()
            continue

        column = nodes.feature[node]
        left = goes_left(nodes, node, X[rows, column])
        rounding = 1e-10 * np.sum(weight[rows, None] * (targets - mean) ** 2)
        rounding += 1e-12 * np.sum(weight[rows] * y[rows]) * (criterion == "poisson")
        good = max(gains.max(initial=-1) for _, gains in options) - rounding
        drop = drops(left[None], *here, criterion)[0]
        assert drop >= good
        assert abs(nodes.decrease[node] * nodes.weight[0] - drop) <= 100 * rounding
        assert min(left.sum(), (~left).sum()) >= min_leaf
        if ties_in_order and not any(directions):
            first = next(k for k, (_, gains) in enumerate(options) if (gains >= good).any())
            assert column == first
            sides, gains = options[first]
            assert levels[column] or (sides[gains >= good][0] == left).all()
        if not levels[column] and np.isfinite(nodes.threshold[node]):
            below, above = np.nanmax(X[rows[left], column]), np.nanmin(X[rows[~left], column])
            assert nodes.threshold[node] == (below + above) / 2
        ranges = [limits, limits]
        if is_limited:
            x, direction = X[rows, column], directions[column]
            assert keeps_limits(
                left[None], x, *here[:2], limits if direction else widest, direction
            )
            if direction and np.isfinite(nodes.threshold[node]):
                middle = np.mean(side_means(left, *here[:2]))
                ranges = [(limits[0], middle), (middle, limits[1])][::direction]
        waiting.append((nodes.left[node], rows[left], ranges[0]))
        waiting.append((nodes.right[node], rows[~left], ranges[1]))
