"""Single trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from trees.arrays import Array, Ints
from trees.config.model import TreeSettings
from trees.data.schema import Schema
from trees.models.model import Model
from trees.models.pruning import collapse_alphas
from trees.models.spec import spec_of
from trees.models.training import TrainingSet, count_features

from .base import Classifier, Estimator, Regressor
from .parameters import draw_seed, forest_settings
from .structure import Tree, reach_leaves, trace_paths


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTree(Estimator):
    splitter: str = "best"
    max_features: float | str | None = None

    @cached_property
    def tree_(self) -> Tree:
        return Tree(self._model.forest, self._model.schema)

    @property
    def max_features_(self) -> int:
        forest = self._model.forest
        setting = forest_settings(1, self.max_features, False).max_features
        return count_features(setting, forest.n_features, forest.n_classes)

    def get_depth(self) -> int:
        return int(self._model.forest.nodes.depth.max())

    def get_n_leaves(self) -> int:
        return int(self._model.forest.n_leaves[0])

    def apply(self, X: Any) -> Ints:
        """The number, in `tree_`, of the leaf that each row reaches."""
        return reach_leaves(self._model.forest, self._encode(X), self._count_jobs())[:, 0]

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with a 1 where a row passes a node."""
        return trace_paths(self._model.forest, self._encode(X), self._count_jobs())

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """The `ccp_alphas` at which the tree shrinks, and its leaves' `impurities` at each."""
        forest = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).model_.forest
        nodes = forest.nodes
        alphas, steps = np.unique(collapse_alphas(forest), return_inverse=True)
        in_leaves = nodes.is_leaf * nodes.impurity * nodes.weight / nodes.weight[0]
        impurities = np.bincount(steps, in_leaves + nodes.decrease).cumsum()
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _grow(self, training: TrainingSet, settings: TreeSettings, schema: Schema) -> Model:
        drawing, columns = forest_settings(1, self.max_features, False), len(schema.features)
        # A tree that draws its columns is a forest of one.
        draws = count_features(drawing.max_features, columns, training.n_classes) < columns
        spec = spec_of(settings, drawing if draws else None)
        if settings.text_splits == "auto":  # a random order of levels pays only among many trees
            spec = spec.with_tree(text_splits="sets_unless_rare")
        seed = draw_seed(self.random_state) if draws or settings.splitter == "random" else 0
        return Model(spec.fit(training, seed, jobs=self._count_jobs()), schema)


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeClassifier(Classifier, DecisionTree):
    """A tree that predicts classes, with the parameters of scikit-learn's.

    `text_splits` says how text columns split: into `sets` of levels, or `ordered` as text.
    `auto` is `sets_unless_rare`, which orders only a column of many rare levels.
    """

    def predict(self, X: Any) -> Array:
        """The largest class in each row's leaf. Of several, the first in `classes_`."""
        forest, rows = self._model.forest, self._encode(X)
        leaves = forest.apply(rows, self._count_jobs() if len(rows) > 1 else 1)[0]
        return np.asarray(self.classes_.take(forest.leaf_predictions.take(leaves)))


@dataclass(kw_only=True, repr=False, eq=False)
class DecisionTreeRegressor(Regressor, DecisionTree):
    """A tree that predicts numbers, with the parameters of scikit-learn's.

    `text_splits` says how text columns split: into `sets` of levels, or `ordered` as text.
    `auto` is `sets_unless_rare`, which orders only a column of many rare levels.
    """
