"""X, y and sample weights in the forms that scikit-learn takes. Plain arrays pass untouched."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, column_or_1d

from trees.arrays import Array, Floats, Ints
from trees.config.limits import MAX_CLASSES, MAX_SPARSE_CELLS
from trees.data.encode import Features, encode_features
from trees.data.names import without_point_zero
from trees.data.readers.native import is_frame, read_labels
from trees.data.schema import Feature
from trees.errors import TreesError


def is_plain(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf"


def column_names(X: Any) -> list[str] | None:
    """A frame has names if any of its labels is text. To scikit-learn, 0, 1, 2... are none."""
    names = read_labels(X) if is_frame(X) else []
    return list(map(str, names)) if any(isinstance(name, str) for name in names) else None


def as_frame_if_any(X: Any) -> Any:
    """An Arrow table has names and types, which would be lost in an array."""
    if type(X) is np.ndarray or is_frame(X) or not hasattr(X, "column_names"):
        return X
    from trees.data.readers.frames import from_arrow

    return from_arrow(X)


def numbered_labels(X: Any) -> list[Any] | None:
    return read_labels(X) if is_frame(X) and column_names(X) is None else None


def in_order_of(labels: list[Any] | None, X: Any) -> Any:
    """A frame with the numbered columns of training in another order is put back in theirs."""
    own = labels and numbered_labels(X)
    if labels and own and own != labels and set(own) >= set(labels) and len({*own}) == len(own):
        return X[labels]
    return X


def relabelled(frame: Any, names: list[str]) -> Any:
    if hasattr(frame, "iloc"):
        return frame.set_axis(names, axis=1)
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def as_table(X: Any) -> Any:
    """A frame or a two-dimensional array: of objects if it has text, else of numbers."""
    if is_plain(X) or is_frame(X):
        return X
    if issparse(X):
        if X.shape[0] * X.shape[-1] > MAX_SPARSE_CELLS:
            raise TreesError(
                f"The sparse X has shape {X.shape}. It would be made dense, and the limit for that "
                f"is {MAX_SPARSE_CELLS:,} cells.",
                "Use fewer columns, or give text columns as they are, with no one-hot encoding.",
            )
        X = X.toarray()
    try:
        return check_array(X, dtype=np.float64, ensure_all_finite=False, input_name="X")
    except TypeError, ValueError:
        cells = np.array(X, dtype=object)
        if cells.ndim == 2 and any(isinstance(cell, str) for cell in cells.flat):
            return cells
        raise


def read_features(X: Any) -> tuple[Features, Floats]:
    table = as_table(X)
    if 0 in table.shape:
        check_array(np.empty(table.shape))  # raises scikit-learn's own message
    if is_plain(table):
        features, values = _numbered_features(table.shape[1]), np.asarray(table, np.float64)
    else:
        features, values = encode_features(table)
        if column_names(table) is None:
            pairs = zip(features, _numbered_features(len(features)), strict=True)
            features = tuple(replace(feature, name=numbered.name) for feature, numbered in pairs)
    return features, values if values.flags.forc else np.ascontiguousarray(values)


@lru_cache(maxsize=8)
def _numbered_features(count: int) -> Features:
    return tuple(Feature(f"x[{column}]") for column in range(count))


def read_column(y: Any, n_rows: int) -> Array:
    if y is None:
        raise TreesError("This estimator requires y to be passed, but the target y is None.")
    column = np.asarray(y)
    if column.ndim == 2 and column.shape[1] > 1:
        raise TreesError(
            f"y has {column.shape[1]} columns, and several outputs are not supported.",
            "Wrap the estimator in scikit-learn's MultiOutputClassifier or MultiOutputRegressor.",
        )
    if column.ndim != 1 or column.dtype.kind == "c":
        column = column_or_1d(column, warn=True)
    if len(column) != n_rows:
        raise TreesError(f"X has {n_rows:,} rows, but y has {len(column):,}.")
    return column


def read_classes(y: Array) -> tuple[Array, Ints]:
    """The sorted classes, and each row's index in them."""
    if y.dtype == object:
        classes, codes = _read_objects(y.tolist())
    else:
        classes = np.unique(y)
        codes = classes.searchsorted(y)  # `return_inverse` would take a sort of the row numbers
    if (classes != classes).any():
        raise TreesError("Input y contains NaN.", "Drop the rows that have no class.")
    if any(isinstance(label, float) and not label.is_integer() for label in classes.tolist()):
        raise TreesError(
            "Unknown label type: continuous. y has fractions or infinities, which are no classes.",
            "Use a regressor, or give the classes as whole numbers or text.",
        )
    if len(classes) > MAX_CLASSES:
        cause = f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}."
        raise TreesError(cause, "If these are amounts, use a regressor.")
    return classes, codes


def _read_objects(labels: list[Any]) -> tuple[Array, Ints]:
    """Hashing each label is many times quicker than sorting them all."""
    try:
        index = {label: code for code, label in enumerate(sorted(set(labels)))}
    except TypeError:
        raise TreesError(
            "y has missing values, or classes of different types.",
            "Drop the rows that have no class, and give all classes as text or all as numbers.",
        ) from None
    codes = np.fromiter(map(index.__getitem__, labels), np.intp, len(labels))
    return np.fromiter(index, object, len(index)), codes


def weigh_classes(class_weight: dict[Any, float], classes: list[Any]) -> Floats:
    """A class that is not named weighs 1, unless a name that is no class may have meant it."""
    unnamed = [label for label in classes if label not in class_weight]
    if unnamed and not set(class_weight) <= set(classes):
        raise TreesError(
            f"The classes {unnamed} are not in class_weight, which names others.",
            "Name the classes as they are in y.",
        )
    return np.array([class_weight.get(label, 1) for label in classes], np.float64)


def read_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise TreesError(f"sample_weight has shape {weights.shape}, but X has {n_rows:,} rows.")
    if not weights.min() >= 0:
        raise TreesError("A sample_weight is negative or missing.", "Weights must be 0 or more.")
    if not weights.any():
        raise TreesError("Every sample weight is zero.", "At least one must be above zero.")
    return np.broadcast_to(weights, n_rows)


def as_categories(features: Features, values: Floats, chosen: Any) -> tuple[Features, Floats]:
    """Read some columns of numbers as levels. `chosen` has names, positions or a flag for each."""
    if chosen is None or (isinstance(chosen, str) and chosen == "from_dtype"):
        return features, values
    names, items = [feature.name for feature in features], np.asarray(chosen)
    if items.dtype == bool and items.shape == (len(names),):
        items = np.flatnonzero(items)
    places = {key: at for at, name in enumerate(names) for key in (at, name)}
    if items.ndim != 1 or items.dtype == bool or not places.keys() >= set(items.tolist()):
        raise TreesError(
            f"categorical_features={chosen!r} does not match the {len(names)} columns of X.",
            "Give a list of their names or positions, a flag for each, or 'from_dtype'.",
        )
    changed, values = list(features), values.copy()
    for at in {places[item] for item in items.tolist()}:
        if features[at].kind == "number":
            is_known = ~np.isnan(values[:, at])
            distinct, codes = np.unique(values[is_known, at] + 0.0, return_inverse=True)
            levels = [without_point_zero(repr(number)) for number in distinct.tolist()]
            values[is_known, at] = np.argsort(np.argsort(levels))[codes]
            changed[at] = Feature(names[at], "category", tuple(sorted(levels)), empty=not levels)
    return tuple(changed), values
