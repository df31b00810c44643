"""Each library, set up alike: the same trees, columns per split and threads, and no depth limit.

Ours gets text as text, and encodes it on the clock. The peers get it as ready-made integer codes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sklearn.ensemble
import sklearnex.ensemble
import ydf

import trees
from trees.arrays import Array

from .tables import Case
from .timing import THREADS


class Entrant(NamedTuple):
    fit: Callable[[], Any]
    predict: Callable[[Any], Array]


class Unsupported(Exception):
    """The library cannot do this case itself."""


def from_estimator(make: Callable[[], Any], case: Case, table: Callable[[Array], Any]) -> Entrant:
    """`table` gives some of the case's rows, as the library is to get them."""
    X, y, X_test = table(case.train), case.y[case.train], table(case.test)
    weight = {} if case.weight is None else {"sample_weight": case.weight[case.train]}
    return Entrant(lambda: make().fit(X, y, **weight), lambda model: model.predict(X_test))


def fill_gaps(X: Array) -> Array:
    return np.where(np.isnan(X), np.nanmin(X) - 1, X)


def _estimator(module: Any, case: Case, table: Callable[[Array], Any], **own: Any) -> Entrant:
    kind = module.RandomForestRegressor if case.is_regression else module.RandomForestClassifier
    settings = {"max_features": case.max_features, "n_jobs": THREADS, "random_state": case.seed}
    settings |= {"criterion": case.criterion} if case.criterion else {}  # type: ignore[dict-item]
    return from_estimator(lambda: kind(case.n_trees, **settings, **own), case, table)


def ours(case: Case, text_splits: str = "auto") -> Entrant:
    return _estimator(trees, case, case.as_text, text_splits=text_splits)


def scikit_learn(case: Case) -> Entrant:
    return _estimator(sklearn.ensemble, case, lambda rows: case.X[rows])


def onedal(case: Case) -> Entrant:
    """It hands what it cannot do to scikit-learn. So gaps are filled, and the model is checked."""
    if case.criterion == "entropy":
        raise Unsupported
    filled = fill_gaps(case.X)
    entrant = _estimator(sklearnex.ensemble, case, lambda rows: filled[rows])

    def fit() -> Any:
        model = entrant.fit()
        if not hasattr(model, "_onedal_estimator"):
            raise Unsupported
        return model

    return Entrant(fit, entrant.predict)


def yggdrasil(case: Case) -> Entrant:
    def table(rows: Array) -> dict[str, Array]:
        return {
            f"x{k}": column for k, column in enumerate(case.X[rows].T.astype(np.float32, order="C"))
        }

    train, test = table(case.train) | {"y": case.y[case.train]}, table(case.test)
    if case.weight is not None:
        train["weight"] = case.weight[case.train]
    learner = ydf.RandomForestLearner(
        label="y",
        weights=None if case.weight is None else "weight",
        task=ydf.Task.REGRESSION if case.is_regression else ydf.Task.CLASSIFICATION,
        num_trees=case.n_trees,
        num_candidate_attributes=case.max_features,
        max_depth=-1,
        min_examples=1,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=THREADS,
    )

    def predict(model: Any) -> Array:
        try:
            outputs = model.predict(test, num_threads=THREADS)
        except ValueError as error:  # its fast engines refuse very large trees
            raise Unsupported from error
        if case.is_regression:
            return np.asarray(outputs)
        winners = outputs.argmax(axis=1) if outputs.ndim > 1 else (outputs > 0.5).astype(int)
        return np.array(model.label_classes(), int)[winners]

    return Entrant(lambda: learner.train(train, verbose=0), predict)


LIBRARIES = {"trees": ours, "oneDAL": onedal, "YDF": yggdrasil, "scikit-learn": scikit_learn}
