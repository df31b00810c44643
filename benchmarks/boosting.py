"""Boosting beside its peers: speed at equal settings, and scores at the defaults."""

import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import catboost
import daal4py
import daal4py.sklearn.ensemble
import lightgbm
import numpy as np
import pandas as pd
import sklearn.ensemble
import xgboost

import trees
from trees.arrays import Array

from .forests import Race, lead, race, summarise
from .peers import Entrant, Unsupported, fill_gaps, from_estimator
from .tables import Case, sparse_case
from .timing import THREADS, best_time, duration, markdown

RATE, LEAVES, MIN_LEAF = 0.1, 31, 20
SAMPLE_SIZES = (200, 1_000, 8_000)


def _kind(case: Case) -> str:
    return "Regressor" if case.is_regression else "Classifier"


def _histogram_booster(module: Any, case: Case, **more: Any) -> Callable[[], Any]:
    kind = getattr(module, f"HistGradientBoosting{_kind(case)}")
    settings = {"max_leaf_nodes": LEAVES, "min_samples_leaf": MIN_LEAF, "early_stopping": False}
    return lambda: kind(max_iter=case.n_trees, learning_rate=RATE, **settings, **more)


def ours(case: Case) -> Entrant:
    return from_estimator(_histogram_booster(trees, case, n_jobs=THREADS), case, case.as_text)


def scikit_learn(case: Case) -> Entrant:
    return from_estimator(_histogram_booster(sklearn.ensemble, case), case, case.X.__getitem__)


def light_gbm(case: Case) -> Entrant:
    kind = getattr(lightgbm, f"LGBM{_kind(case)}")
    settings = {"num_leaves": LEAVES, "min_child_samples": MIN_LEAF, "verbose": -1}
    return from_estimator(
        lambda: kind(n_estimators=case.n_trees, learning_rate=RATE, n_jobs=THREADS, **settings),
        case,
        case.X.__getitem__,
    )


def xg_boost(case: Case) -> Entrant:
    kind = getattr(xgboost, f"XGB{_kind(case)}")
    settings = {"max_leaves": LEAVES, "max_depth": 0, "grow_policy": "lossguide"}
    return from_estimator(
        lambda: kind(n_estimators=case.n_trees, learning_rate=RATE, n_jobs=THREADS, **settings),
        case,
        case.X.__getitem__,
    )


def onedal(case: Case) -> Entrant:
    """It has no limit on leaves, so it gets a depth of 5. It takes no weights or gaps."""
    if case.weight is not None:
        raise Unsupported
    daal4py.daalinit(THREADS)
    kind = getattr(daal4py.sklearn.ensemble, f"GBTDAAL{_kind(case)}")
    settings = {"max_tree_depth": 5, "min_observations_in_leaf_node": MIN_LEAF, "n_jobs": THREADS}
    return from_estimator(
        lambda: kind(max_iterations=case.n_trees, shrinkage=RATE, **settings),
        case,
        fill_gaps(case.X).__getitem__,
    )


LIBRARIES = {
    "trees": ours,
    "LightGBM": light_gbm,
    "XGBoost": xg_boost,
    "scikit-learn": scikit_learn,
    "oneDAL": onedal,
}


def compare_speed(cases: Iterable[Case]) -> str:
    first = None
    races: list[Race] = []
    for case in chain(cases, [sparse_case()]):
        if case.criterion is None:
            n_classes = 0 if case.is_regression else case.y.max() + 1
            case = replace(case, n_trees=20 if n_classes > 10 or case.X.size > 5e6 else 100)
            first = first or race(case, LIBRARIES)  # so that each library has loaded its code
            races.append(race(case, LIBRARIES))
    summary = [
        summarise("fit", races, lambda one: lead(one.fit)),
        summarise("a fresh model's first prediction", races, lambda one: lead(one.first_predict)),
    ]
    rows = [
        [
            one.name,
            one.shape,
            *(one.fit_cell(name) for name in LIBRARIES),
            f"{lead(one.fit):.1f}×",
            f"{lead(one.first_predict):.1f}×",
        ]
        for one in races
    ]
    header = [
        "fit (test score)",
        "rows × columns, rounds",
        *LIBRARIES,
        "lead",
        "at first prediction",
    ]
    return "\n\n".join(
        [
            markdown(["lead over the fastest peer", "tables", "geometric mean", "worst"], summary),
            markdown(header, rows),
        ]
    )


def _frame(case: Case, rows: Array) -> Any:
    """Each library gets text as its own kind of category. CatBoost takes no gap in one."""
    frame = pd.DataFrame(case.X[rows]).rename(columns=str)
    for column, levels in case.levels.items():
        codes = np.nan_to_num(case.X[rows, column], nan=len(levels)).astype(int)
        frame[str(column)] = pd.Categorical.from_codes(codes, [*levels, "(gap)"])
    return frame


def _predict_at_defaults(library: str, case: Case, train: Array, test: Array) -> Array:
    X, y, X_test = _frame(case, train), case.y[train], _frame(case, test)
    if library == "trees":
        task = "regression" if case.is_regression else "classification"
        told = {"dataset.features": list(X), "split.group": "none", "split.time": "none"}
        model = trees.fit(
            data=X.assign(y=y), target="y", task=task, boost=True, jobs=THREADS, set=told
        )
    elif library == "LightGBM":
        model = getattr(lightgbm, f"LGBM{_kind(case)}")(n_jobs=THREADS, verbose=-1).fit(X, y)
    else:
        kind = getattr(catboost, f"CatBoost{_kind(case)}")
        model = kind(thread_count=THREADS, verbose=0, allow_writing_files=False)
        model.fit(X, y, cat_features=list(case.levels))
    return np.asarray(
        model.predict(X_test)[:, None] if case.is_regression else model.predict_proba(X_test)
    )


def time_without_bins(cases: Iterable[Case]) -> str:
    rows = []
    for case in (replace(case, n_trees=20) for case in cases):
        makers = (_histogram_booster(trees, case, n_jobs=THREADS, max_bins=n) for n in (255, None))
        binned, exact = (best_time(from_estimator(it, case, case.as_text).fit) for it in makers)
        rows.append([case.name, duration(binned), duration(exact), f"{exact / binned:.0f}"])
    return markdown(["20 rounds", "255 bins", "`max_bins: none`", "ratio of times"], rows)


def compare_defaults(cases: Iterable[Case]) -> str:
    """R² on up to 3,000 other rows; for classes, the same formula on their probabilities."""
    libraries, by_size = ("trees", "LightGBM", "CatBoost"), dict[int, list[Array]]()
    for case in cases:
        for size in (size for size in SAMPLE_SIZES if size <= len(case.train)):
            train, test = case.train[:size], case.test[:3_000]
            truth = case.y[test, None]
            if not case.is_regression:
                classes = np.unique(case.y[train])
                truth = (truth == classes) * 1.0
            outcome = []
            for library in libraries:
                start = time.perf_counter()
                errors = _predict_at_defaults(library, case, train, test) - truth
                score = 1 - np.square(errors).sum() / np.square(truth - truth.mean(axis=0)).sum()
                outcome.append([score, time.perf_counter() - start])
            print(case.name, size, np.round(outcome, 3).tolist(), file=sys.stderr)
            by_size.setdefault(size, []).append(np.array(outcome))
    samples = {f"{size:,}": np.array(some) for size, some in sorted(by_size.items())}
    rows = []
    for name, found in (samples | {"all": np.concatenate([*samples.values()])}).items():
        gains = found[:, :, 0] - found[:, 1:2, 0]
        ours, _, cat = (
            f"{mean:+.3f} ({median:+.3f})"
            for mean, median in zip(gains.mean(0), np.median(gains, 0), strict=True)
        )
        times = map(duration, found[:, :, 1].sum(axis=0))
        rows.append([name, len(found), ours, f"{gains[:, 0].min():+.3f}", cat, *times])
    header = ["training rows", "tables", "our gain: mean (median)", "worst", "CatBoost's gain"]
    return markdown([*header, *(f"time, {name}" for name in libraries)], rows)
