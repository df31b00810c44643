"""One fit for a whole curve, against scikit-learn refitting for each point of it."""

from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import trees
from trees.arrays import Array, Floats

from .tables import classes, numbers
from .timing import THREADS, best_time, duration, markdown, time_once


def compare_experiments() -> str:
    X, y = classes(133_334)  # three quarters are training rows
    pairs = {
        "one unlimited tree, classes, 100,000 × 20": _time_tree(
            DecisionTreeClassifier, *classes(100_000)
        ),
        "one unlimited tree, regression, 100,000 × 20": _time_tree(
            DecisionTreeRegressor, *numbers(100_000)
        ),
        "sweep of 20 depths, 100,000 × 20": _time_sweep(X, y),
        "5-fold pruning table, 20,000 × 20, against 30 alphas": _time_pruning(
            X[:26_667], y[:26_667]
        ),
    }
    rows = [
        [name, duration(us), duration(them), f"{them / us:.0f}×"]
        for name, (us, them) in pairs.items()
    ]
    return markdown(["from Python", "trees", "scikit-learn", "lead"], rows)


def _time_tree(theirs: type, X: Floats, y: Array) -> tuple[float, float]:
    ours = getattr(trees, theirs.__name__)
    return best_time(lambda: ours().fit(X, y)), best_time(lambda: theirs().fit(X, y))


def _time_sweep(X: Floats, y: Array) -> tuple[float, float]:
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

    def refit() -> None:
        for depth in range(1, 21):
            tree = DecisionTreeClassifier(max_depth=depth).fit(X_train, y_train)
            tree.score(X_train, y_train), tree.score(X_test, y_test)

    return best_time(partial(trees.sweep, **_options(X, y), depths="1-20")), time_once(refit)


def _time_pruning(X: Floats, y: Array) -> tuple[float, float]:
    X_train, _, y_train, _ = train_test_split(X, y, random_state=0)

    def refit() -> None:
        path = DecisionTreeClassifier().cost_complexity_pruning_path(X_train, y_train).ccp_alphas
        grid = {"ccp_alpha": np.quantile(path, np.linspace(0, 1, 30))}
        GridSearchCV(DecisionTreeClassifier(), grid, cv=5, n_jobs=THREADS).fit(X_train, y_train)

    return best_time(partial(trees.prune, **_options(X, y), folds=5)), time_once(refit)


def _options(X: Floats, y: Array) -> dict[str, object]:
    table = {f"x{k}": column for k, column in enumerate(X.T)} | {"y": y}
    return {"data": table, "target": "y", "jobs": THREADS}
