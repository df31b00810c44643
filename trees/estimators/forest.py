"""Random forests, and extremely randomised trees."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.config.model import ForestSettings, TreeSettings
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.experiments.stages import staged_out_of_bag_votes
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.spec import ForestSpec
from trees.models.training import TrainingSet

from .base import Classifier, Estimator, Regressor
from .parameters import draw_seed, forest_settings
from .progress import in_reported_steps
from .structure import reach_leaves, trace_paths
from .tree import DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor

_WALKS_AT_ONCE = 4_000_000
_OUT_OF_BAG = ("oob_score_", "oob_decision_function_", "oob_prediction_")


@dataclass(repr=False, eq=False)
class RandomForest(Estimator):
    n_estimators: int = 100
    _: KW_ONLY
    max_features: float | str | None = "sqrt"
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool | Callable[[Array, Array], float] = False
    warm_start: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    splitter: ClassVar[str] = "best"
    _tree_type: ClassVar[type[DecisionTree]]

    @cached_property
    def estimators_(self) -> list[DecisionTree]:
        """Each tree as a fitted estimator. They share the forest's memory."""
        model, trees = self._model, []
        shared = [field.name for field in fields(self._tree_type) if hasattr(self, field.name)]
        classes = getattr(self, "classes_", np.empty(0))
        for index in range(model.forest.n_trees):
            tree = self._tree_type(**{name: getattr(self, name) for name in shared})
            one = replace(model, forest=model.forest.select(range(index, index + 1)))
            tree._adopt(one, classes, getattr(self, "feature_names_in_", None))
            trees.append(tree)
        return trees

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: int) -> DecisionTree:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[DecisionTree]:
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        """Without this, `if estimator:` would ask an unfitted forest for its length."""
        return True

    def apply(self, X: Any) -> Ints:
        """The number of the leaf that each row reaches in each tree."""
        return reach_leaves(self._model.forest, self._encode(X), self._count_jobs())

    def decision_path(self, X: Any) -> tuple[Any, Ints]:
        """A sparse matrix of rows by all trees' nodes, and the column at which each tree starts."""
        forest = self._model.forest
        return trace_paths(forest, self._encode(X), self._count_jobs()), forest.roots.copy()

    def _forest_settings(self) -> ForestSettings:
        return forest_settings(
            self.n_estimators, self.max_features, self.bootstrap, self.max_samples
        )

    def _grow(self, training: TrainingSet, settings: TreeSettings, schema: Schema) -> Model:
        drawing = self._forest_settings()
        if self.oob_score and not drawing.bootstrap:
            raise TreesError("oob_score needs bootstrap=True.", "Without it no row is out of bag.")
        old = self.model_ if self.warm_start and self.__sklearn_is_fitted__() else None
        if old is None:
            self._seed = draw_seed(self.random_state)
        trees = range(old.forest.n_trees if old else 0, drawing.n_trees)
        if old and (trees.stop < trees.start or old.schema != schema):
            raise _cannot_extend()
        if old and not trees:
            warnings.warn("warm_start fits no tree unless n_estimators grows.", stacklevel=3)
            return old
        spec, jobs = ForestSpec(settings, drawing), self._count_jobs()
        steps = in_reported_steps(trees, jobs, self.verbose)
        parts = [spec.fit(training, self._seed, some, jobs) for some in steps]
        forest = Forest.concatenate(parts, len(trees))
        return Model(_join(old.forest, forest) if old else forest, schema, spec.combiner)

    def _finish(self, training: TrainingSet, settings: TreeSettings) -> None:
        for name in _OUT_OF_BAG:
            self.__dict__.pop(name, None)
        if not self.oob_score:
            return
        from sklearn.metrics import accuracy_score, r2_score

        drawing = self._forest_settings()
        outputs = self._predict_out_of_bag(ForestSpec(settings, drawing), training)
        rows = training.rows[~np.isnan(outputs[training.rows, 0])]
        if unscored := len(training.rows) - len(rows):
            message = f"oob_score_ leaves out {unscored:,} rows that every tree drew. Add trees."
            warnings.warn(message, stacklevel=3)
        actual, predicted = training.targets[rows], outputs[rows]
        if training.n_classes:
            self.oob_decision_function_, score = outputs, accuracy_score
            labels = np.array(self.classes_.tolist())  # the scorers refuse numbers held as objects
            actual, predicted = labels[actual.astype(int)], labels[predicted.argmax(1)]
        else:
            self.oob_prediction_, score, predicted = outputs[:, 0], r2_score, predicted[:, 0]
        score = self.oob_score if callable(self.oob_score) else score
        self.oob_score_ = score(actual, predicted) if len(rows) else np.nan

    def _predict_out_of_bag(self, spec: ForestSpec, training: TrainingSet) -> Floats:
        """Each row's outputs from the trees that did not draw it, or NaN if all of them did."""
        forest, batch_size = self.model_.forest, max(1, _WALKS_AT_ONCE // len(training.ranked.X))
        ((votes, voters),) = staged_out_of_bag_votes(
            spec, forest, training, self._seed, [forest.n_trees], batch_size, self._count_jobs()
        )
        voters = voters[:, np.newaxis]
        return np.where(voters > 0, spec.combiner.combine(votes, np.maximum(voters, 1)), np.nan)


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestClassifier(Classifier, RandomForest):
    """A forest that predicts classes, with the parameters of scikit-learn's.

    `n_jobs=None` uses every core. `text_splits` is as in `DecisionTreeClassifier`, but under `auto`
    each tree puts a text column's levels in an order of its own.
    """

    _tree_type = DecisionTreeClassifier


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestRegressor(Regressor, RandomForest):
    """A forest that predicts numbers, with the parameters of scikit-learn's.

    `n_jobs=None` uses every core. `text_splits` is as in `RandomForestClassifier`.
    """

    max_features: float | str | None = 1.0

    _tree_type = DecisionTreeRegressor


@dataclass(kw_only=True, repr=False, eq=False)
class ExtraTreesClassifier(Classifier, RandomForest):
    """A `RandomForestClassifier` whose thresholds are drawn at random, with no bootstrap."""

    bootstrap: bool = False

    splitter = "random"
    _tree_type = DecisionTreeClassifier


@dataclass(kw_only=True, repr=False, eq=False)
class ExtraTreesRegressor(Regressor, RandomForest):
    """A `RandomForestRegressor` whose thresholds are drawn at random, with no bootstrap."""

    max_features: float | str | None = 1.0
    bootstrap: bool = False

    splitter = "random"
    _tree_type = DecisionTreeRegressor


def _join(old: Forest, new: Forest) -> Forest:
    is_alike = old.leaves.weight.dtype.kind == new.leaves.weight.dtype.kind
    is_alike &= (old.criterion, old.directions) == (new.criterion, new.directions)
    if not (is_alike and np.array_equal(old.set_levels, new.set_levels)):
        raise _cannot_extend()
    return Forest.concatenate([old, new], old.n_trees + new.n_trees)


def _cannot_extend() -> TreesError:
    return TreesError(
        "warm_start can only add trees, with the same columns, levels, classes, criterion, "
        "monotonic_cst and use of weights.",
        "Raise n_estimators and keep the rest, or set warm_start=False.",
    )
