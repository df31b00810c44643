"""What the estimators share. Their parameters are dataclass fields, each declared once."""

# mypy: allow-subclassing-any

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from trees.arrays import Array, Flags, Floats
from trees.config.model import TreeSettings
from trees.data.readers.native import is_frame
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.models.decisions import likeliest
from trees.models.importances import impurity_importances
from trees.models.model import Model
from trees.models.ranks import rank_table
from trees.models.training import TrainingSet

from . import inputs
from .parameters import count_jobs, tree_settings


@dataclass(kw_only=True, repr=False, eq=False)
class ModelEstimator(BaseEstimator):
    """After `fit`, `model_` is the fitted `Model`, which can be saved for the command line."""

    max_depth: int | None = None
    random_state: int | np.random.RandomState | None = None
    monotonic_cst: Any = None
    text_splits: str = "auto"

    # Attributes that are worked out from `model_` on first use, and neither pickled nor kept.
    _derived: ClassVar[tuple[str, ...]] = ("tree_", "estimators_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """X is an array, or a pandas or Polars frame, which may have text columns and gaps."""
        X = inputs.as_frame_if_any(X)
        features, values = inputs.as_categories(*inputs.read_features(X), self.categorical_features)
        settings = self._tree_settings(len(values), [feature.name for feature in features])
        targets = inputs.read_column(y, len(values))
        weight = inputs.read_weights(sample_weight, len(values))
        classes, targets, weight = self._read_targets(targets, weight)
        name = getattr(y, "name", None)
        target = name if isinstance(name, str) and name else "y"
        schema = Schema(features, target, tuple(map(str, classes)))

        ranked = rank_table(values, schema.level_counts, self._count_jobs())
        training = TrainingSet(ranked, targets, len(classes), weight=weight, schema=schema)
        del targets, weight  # the training set has its own copies
        self._adopt(self._grow(training, settings, schema), classes, inputs.column_names(X))
        self._labels = inputs.numbered_labels(X)
        self._finish(training, settings)
        return self

    @property
    def feature_importances_(self) -> Floats:
        return impurity_importances(self._model.forest)

    @property
    def is_categorical_(self) -> Flags | None:
        flags = np.array([it.kind == "category" for it in self._model.schema.features])
        return flags if flags.any() else None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._derived:
            raise AttributeError(f"{name} is a view of the fitted model, and cannot be assigned.")
        super().__setattr__(name, value)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in self._derived}

    def _tree_settings(self, n_rows: int, columns: list[str]) -> TreeSettings:
        raise NotImplementedError

    def _read_targets(self, y: Array, weight: Floats | None) -> tuple[Array, Array, Floats | None]:
        """The classes, if any; the targets as numbers; and the weight of each row."""
        raise NotImplementedError

    def _grow(self, training: TrainingSet, settings: TreeSettings, schema: Schema) -> Model:
        raise NotImplementedError

    def _finish(self, training: TrainingSet, settings: TreeSettings) -> None:
        """Work out what needs the training rows, which are not kept."""

    def _adopt(self, model: Model, classes: Array, names: list[str] | None) -> None:
        for name in (*self._derived, "feature_names_in_"):
            self.__dict__.pop(name, None)
        self.model_, self.n_features_in_, self.n_outputs_ = model, model.forest.n_features, 1
        self._takes_numbers = all(feature.kind == "number" for feature in model.schema.features)
        if len(classes):
            self.classes_, self.n_classes_ = classes, len(classes)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    @property
    def _model(self) -> Model:
        if "model_" not in vars(self):
            check_is_fitted(self)
        return self.model_

    def _count_jobs(self) -> int:
        return count_jobs(getattr(self, "n_jobs", None))

    def _encode(self, X: Any) -> Floats:
        """Columns are matched by name where both sides have names, and otherwise by position."""
        model, table = self._model, inputs.as_table(inputs.as_frame_if_any(X))
        is_plain = inputs.is_plain(table)
        if is_plain or not (hasattr(self, "feature_names_in_") and inputs.column_names(table)):
            table = inputs.in_order_of(getattr(self, "_labels", None), table)
            if table.shape[1] != self.n_features_in_:
                raise TreesError(
                    f"X has {table.shape[1]} features, but {type(self).__name__} "
                    f"is expecting {self.n_features_in_} features as input."
                )
            if is_plain and self._takes_numbers:
                return table  # type: ignore[no-any-return]
            if is_frame(table):
                table = inputs.relabelled(table, model.schema.names)
        return model.encode(table)

    def _predict_outputs(self, X: Any) -> Floats:
        rows = self._encode(X)
        return self.model_.outputs(rows, self._count_jobs() if len(rows) > 1 else 1)


@dataclass(kw_only=True, repr=False, eq=False)
class OfClasses(ClassifierMixin, ModelEstimator):
    class_weight: dict[Any, float] | str | None = None

    def predict(self, X: Any) -> Array:
        """The most probable class. Of several, the first in `classes_`."""
        winners = likeliest(self._predict_outputs(X))
        return np.asarray(self.classes_.take(winners))

    def predict_proba(self, X: Any) -> Floats:
        return self._predict_outputs(X)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._predict_outputs(X))

    def _read_targets(self, y: Array, weight: Floats | None) -> tuple[Array, Array, Floats | None]:
        classes, codes = inputs.read_classes(y)
        if isinstance(self.class_weight, dict):
            by_class = inputs.weigh_classes(self.class_weight, classes.tolist())
            if not by_class.min() >= 0:
                raise TreesError("A class_weight is negative or missing.", "Use 0 or more.")
            weight = by_class[codes] * (1 if weight is None else weight)
        return classes, codes, weight


class OfNumbers(RegressorMixin, ModelEstimator):
    def predict(self, X: Any) -> Floats:
        return self._predict_outputs(X)[:, 0]

    def _read_targets(self, y: Array, weight: Floats | None) -> tuple[Array, Array, Floats | None]:
        return np.empty(0), y, weight


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(ModelEstimator):
    """A tree or a forest."""

    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    categorical_features: Any = None

    def _tree_settings(self, n_rows: int, columns: list[str]) -> TreeSettings:
        return tree_settings(self, n_rows, columns)


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(OfClasses, Estimator):
    criterion: str = "gini"


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(OfNumbers, Estimator):
    criterion: str = "squared_error"
