"""scikit-learn's parameters as the engine's settings. What has no equal here is refused."""

import math
import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from pydantic import ValidationError
from sklearn.utils import check_random_state, check_scalar

from trees.config.boost import BoostSettings
from trees.config.limits import MAX_JOBS, MAX_SEED, MAX_TREES
from trees.config.model import ForestSettings, TreeSettings
from trees.config.settings import Settings
from trees.config.validation import expectation
from trees.errors import TreesError
from trees.threads import count_threads

_CRITERION_SYNONYMS = {"log_loss": "entropy", "friedman_mse": "squared_error"}
_PARAMETER_NAMES = {"n_trees": "n_estimators", "monotonic": "monotonic_cst"}


def tree_settings(estimator: Any, n_rows: int, columns: list[str]) -> TreeSettings:
    return _validate(
        TreeSettings,
        criterion=_CRITERION_SYNONYMS.get(str(estimator.criterion), estimator.criterion),
        splitter=estimator.splitter,
        max_depth=estimator.max_depth,
        min_samples_split=_count_rows(estimator.min_samples_split, n_rows, least=2),
        min_samples_leaf=_count_rows(estimator.min_samples_leaf, n_rows, least=1),
        min_weight_fraction_leaf=estimator.min_weight_fraction_leaf,
        max_leaf_nodes=estimator.max_leaf_nodes,
        min_impurity_decrease=estimator.min_impurity_decrease,
        ccp_alpha=estimator.ccp_alpha,
        **_shared_with_boosters(estimator, columns),
    )


def booster_tree_settings(estimator: Any, columns: list[str]) -> TreeSettings:
    return _validate(TreeSettings, **_shared_with_boosters(estimator, columns))


def _shared_with_boosters(estimator: Any, columns: list[str]) -> dict[str, Any]:
    class_weight = getattr(estimator, "class_weight", None)
    return {
        "class_weight": None if isinstance(class_weight, dict) else class_weight,
        "monotonic": _by_column(estimator.monotonic_cst, columns),
        "text_splits": estimator.text_splits,
    }


def boost_settings(estimator: Any, n_columns: int) -> BoostSettings:
    for name, supported in ("interaction_cst", None), ("warm_start", False), ("scoring", "loss"):
        if (value := getattr(estimator, name)) != supported:
            raise TreesError(f"{name}={value!r} is not supported.", f"It should be {supported!r}.")
    share, quantile = estimator.max_features, getattr(estimator, "quantile", None)
    is_share = isinstance(share, float | np.floating) and 0 < share <= 1
    same = "learning_rate max_leaf_nodes max_depth min_samples_leaf l2_regularization max_bins loss"
    return _validate(
        BoostSettings,
        n_trees=check_scalar(
            estimator.max_iter, "max_iter", Integral, min_val=1, max_val=MAX_TREES
        ),
        max_features=math.ceil(share * n_columns) if is_share else share,
        subsample=1.0,
        quantile=quantile if estimator.loss == "quantile" else 0.5,
        **{name: getattr(estimator, name) for name in same.split()},
    )


def forest_settings(
    n_trees: Any, max_features: Any, bootstrap: Any, max_samples: Any = None
) -> ForestSettings:
    max_features = "all" if max_features is None else max_features
    return _validate(
        ForestSettings,
        n_trees=n_trees,
        max_features=max_features,
        bootstrap=bootstrap,
        max_samples=max_samples,
    )


def draw_seed(random_state: Any) -> int:
    """A number is the seed itself. Otherwise one is drawn, by default from NumPy's global state."""
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if not 0 <= int(random_state) <= MAX_SEED:
        raise TreesError(f"random_state is {random_state}.", f"Use 0 to {MAX_SEED}, or None.")
    return int(random_state)


def count_jobs(n_jobs: Any) -> int:
    """None is every core, but for the limit that joblib sets in its worker processes."""
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(count_threads(None), int(limit) if limit.isdecimal() else MAX_JOBS))
    return count_threads(n_jobs, "n_jobs")


def _by_column(constraints: Any, columns: list[str]) -> dict[Any, Any] | None:
    """`monotonic_cst` is a dict by column name or position, or has an item for each column."""
    if constraints is None:
        return None
    if isinstance(constraints, Mapping):
        by_position = {at: name for at, name in enumerate(columns) if str(at) not in columns}
        names, directions = (
            [str(by_position.get(it, it)) for it in constraints],
            [*constraints.values()],
        )
    elif np.shape(constraints) == (len(columns),):
        names, directions = columns, constraints
    else:
        raise TreesError(
            f"monotonic_cst has shape {np.shape(constraints)}, but X has {len(columns)} columns.",
            "Give -1, 0 or 1 for each column, or a dict by column name.",
        )
    return dict(zip(names, np.asarray(directions).tolist(), strict=True))


def _count_rows(value: Any, n_rows: int, least: int) -> Any:
    """A float is a share of the rows."""
    if isinstance(value, float | np.floating) and 0 < value <= 1:
        return max(least, math.ceil(value * n_rows))
    return value


def _validate[Group: Settings](group: type[Group], **values: Any) -> Group:
    plain = {key: it.item() if isinstance(it, np.generic) else it for key, it in values.items()}
    try:
        return group(**plain)
    except ValidationError as failure:
        problems = failure.errors()
        key = str(problems[0]["loc"][0])
        options = dict.fromkeys(expectation(it) for it in problems if it["loc"][0] == key)
        raise TreesError(
            f"{_PARAMETER_NAMES.get(key, key)}={plain[key]!r} is not supported.",
            f"It should {', or '.join(options).replace(', or be ', ', or ')}.",
        ) from None
