"""Gradient boosting."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from trees.arrays import Array, Floats, Ints
from trees.config.model import TreeSettings
from trees.data.schema import Schema
from trees.data.streams import Purpose, random_stream
from trees.errors import TreesError
from trees.experiments.stages import staged_votes
from trees.models.boosting.boosters import Booster
from trees.models.boosting.fit import Boosting
from trees.models.boosting.losses import mean_loss
from trees.models.importances import gain_importances
from trees.models.model import Model
from trees.models.training import TrainingSet

from .base import ModelEstimator, OfClasses, OfNumbers
from .parameters import boost_settings, booster_tree_settings, draw_seed
from .progress import in_reported_steps

_ROWS_TO_STOP_EARLY = 10_000
_ROWS_FOR_TRAIN_SCORE = 2_000


@dataclass(repr=False, eq=False)
class HistGradientBoosting(ModelEstimator):
    loss: str = "auto"
    _: KW_ONLY
    learning_rate: float = 0.1
    max_iter: int = 100
    max_leaf_nodes: int | None = 31
    min_samples_leaf: int = 20
    l2_regularization: float = 0.0
    max_features: float = 1.0
    max_bins: int | None = 255
    categorical_features: Any = "from_dtype"
    interaction_cst: None = None
    warm_start: bool = False
    early_stopping: bool | str = "auto"
    scoring: str = "loss"
    validation_fraction: float | None = 0.1
    n_iter_no_change: int = 10
    tol: float = 1e-7
    verbose: int = 0
    n_jobs: int | None = None

    @property
    def n_trees_per_iteration_(self) -> int:
        return self._model.forest.width

    @property
    def n_iter_(self) -> int:
        return self._model.forest.n_trees // self.n_trees_per_iteration_

    @property
    def feature_importances_(self) -> Floats:
        return gain_importances(self._model.forest)

    def _tree_settings(self, n_rows: int, columns: list[str]) -> TreeSettings:
        return booster_tree_settings(self, columns)

    def _grow(self, training: TrainingSet, settings: TreeSettings, schema: Schema) -> Model:
        boost, jobs = boost_settings(self, len(schema.features)), self._count_jobs()
        seed, n_rows = draw_seed(self.random_state), len(training.rows)
        boosting = Boosting(training, settings, boost, seed, jobs)
        self.do_early_stopping_ = self._stops_early(n_rows)
        fitted, watched = self._split(training, seed) if self.do_early_stopping_ else (None, [])
        booster = boosting.start(fitted, jobs)
        scores = [self._score(booster, watched)]
        for rounds in in_reported_steps(range(self.max_iter), 1, self.verbose):
            while booster.rounds < rounds.stop and not self._has_stalled(scores):
                booster.grow_to(booster.rounds + 1 if watched else rounds.stop)
                scores.append(self._score(booster, watched))
            if booster.rounds < rounds.stop:
                break
        self.train_score_ = np.array([score[0] for score in scores if score])
        self.validation_score_ = np.array([score[1] for score in scores if len(score) > 1])
        return Model(booster.finish(), schema, boosting.combiner)

    def _score(self, booster: Booster, watched: list[Ints]) -> list[float]:
        """Minus the loss on each set of rows. Absolute error is twice the median's loss."""
        factor = -2 if self.loss == "absolute_error" else -1
        return [factor * mean_loss(booster.objective, rows) for rows in watched]

    def _has_stalled(self, scores: list[list[float]]) -> bool:
        if not self.do_early_stopping_ or len(scores) <= self.n_iter_no_change:
            return False
        first, *later = (score[-1] for score in scores[-self.n_iter_no_change - 1 :])
        return max(later) <= first + self.tol

    def _stops_early(self, n_rows: int) -> bool:
        check_scalar(self.n_iter_no_change, "n_iter_no_change", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        if self.early_stopping not in ("auto", True, False):
            cause = f"early_stopping={self.early_stopping!r} is not supported."
            raise TreesError(cause, "It should be 'auto', True or False.")
        is_auto = self.early_stopping == "auto"
        return n_rows > _ROWS_TO_STOP_EARLY if is_auto else bool(self.early_stopping)

    def _split(self, training: TrainingSet, seed: int) -> tuple[Ints | None, list[Ints]]:
        """The rows to fit on; then some of those to score, and any that are held out."""
        n_rows, size = len(training.rows), self.validation_fraction
        if size is None:
            return None, [np.arange(n_rows)]
        n_held = 0
        if isinstance(size, Real) and math.isfinite(size):
            n_held = int(size) if isinstance(size, Integral) else math.ceil(float(size) * n_rows)
        if not 0 < n_held < n_rows:
            raise TreesError(
                f"validation_fraction={size!r} would hold out {n_held} of {n_rows:,} rows.",
                "Use a share between 0 and 1, or early_stopping=False.",
            )
        stream = random_stream(seed, Purpose.FOLDS)
        order = stream.permutation(n_rows)
        if training.n_classes:  # evenly spaced rows then have each class's share
            order = order[np.argsort(training.targets[training.rows[order]], kind="stable")]
        is_held = np.zeros(n_rows, bool)
        is_held[order[(2 * np.arange(n_held) + 1) * n_rows // (2 * n_held)]] = True
        fitted = np.flatnonzero(~is_held)
        scored = order[~is_held[order]][:: -(-len(fitted) // _ROWS_FOR_TRAIN_SCORE)]
        return fitted, [np.sort(scored), np.flatnonzero(is_held)]

    def _staged_votes(self, X: Any) -> Iterator[Floats]:
        forest = self._model.forest
        sizes = range(forest.width, forest.n_trees + 1, forest.width)
        return map(np.copy, staged_votes(forest, self._encode(X), sizes))

    def _staged_outputs(self, X: Any) -> Iterator[Floats]:
        return (self._model.combiner.combine(votes, 1) for votes in self._staged_votes(X))


@dataclass(repr=False, eq=False)
class HistGradientBoostingClassifier(OfClasses, HistGradientBoosting):
    """A booster that predicts classes, with the parameters of scikit-learn's.

    `max_bins=None` tries every threshold. `n_jobs` and `text_splits` are as in the forests.
    """

    loss: str = "log_loss"

    def decision_function(self, X: Any) -> Floats:
        """The raw scores: with two classes the log-odds of the second, and else one for each."""
        forest, rows = self._model.forest, self._encode(X)
        totals = np.zeros((len(rows), forest.width))
        forest.vote(rows, totals, jobs=self._count_jobs())
        return _squeezed(totals)

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        return map(_squeezed, self._staged_votes(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return self._staged_outputs(X)

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """The classes after each iteration."""
        return (self.classes_.take(shares.argmax(axis=1)) for shares in self._staged_outputs(X))


@dataclass(repr=False, eq=False)
class HistGradientBoostingRegressor(OfNumbers, HistGradientBoosting):
    """A booster that predicts numbers, with the parameters of scikit-learn's.

    `max_bins=None` tries every threshold. `n_jobs` and `text_splits` are as in the forests.
    """

    loss: str = "squared_error"
    _: KW_ONLY
    quantile: float | None = None

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """The predictions after each iteration."""
        return map(_squeezed, self._staged_outputs(X))


def _squeezed(columns: Floats) -> Floats:
    return columns[:, 0] if columns.shape[1] == 1 else columns
