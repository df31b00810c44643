"""Fit a booster, for a given number of rounds or for as many as held-out training rows call for."""

import math
from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from trees.arrays import Ints, total
from trees.config.boost import BoostSettings
from trees.config.limits import MAX_DEPTH
from trees.config.model import TreeSettings
from trees.data.split import count_foldable, fold_rows
from trees.errors import TreesError
from trees.kernels.boost.losses import POISSON, QUANTILE, SQUARED
from trees.kernels.boost.state import Rules
from trees.models.forest import Forest
from trees.models.training import TrainingSet
from trees.threads import count_threads, for_each

from .bins import BinnedTable, bin_table
from .boosters import BinnedBooster, Booster, ExactBooster, ExactTable
from .defaults import LEAST_GAIN, MOST_ROUNDS, choose_defaults, count_columns, count_folds, patience
from .losses import combiner_of, make_objective, total_loss

_LEAST_HESSIAN = 1e-3  # in a leaf, as a multiple of an average row's weight
_LARGEST_LOG_STEP = 4.0  # where a rare class or a huge count makes Newton's method overshoot


class Boosting:
    """One training set, made ready for any number of fits with the same settings.

    It does not read `settings.n_trees`: each fit is told its rounds.
    """

    def __init__(
        self,
        training: TrainingSet,
        tree: TreeSettings,
        settings: BoostSettings,
        seed: int,
        jobs: int | None = 1,
    ) -> None:
        self._training, self._tree, self._seed, self._jobs = training, tree, int(seed), jobs
        weight, rows = training.weights(tree), training.rows
        # Weights are scaled to a mean of 1, so that their unit makes no difference to the defaults.
        unit = 1.0 if weight is None else float(total(weight[rows])) / len(rows)
        y = training.targets if len(rows) == len(training.targets) else training.targets[rows]
        weight = None if weight is None else weight[rows] / unit
        self._objective = make_objective(settings, training.n_classes, y, weight)
        self.combiner = combiner_of(self._objective.loss)
        self._rules = self._make_rules(settings, unit)
        levels = training.set_levels(tree.text_splits)
        self._table: BinnedTable | ExactTable
        if settings.max_bins:
            X, width = training.ranked.X, self._objective.width
            directions = training.directions(tree)
            self._table = bin_table(X, rows, levels, directions, settings.max_bins, width, jobs)
        else:
            self._table = ExactTable.of(training, levels)

    def fit(self, rounds: int) -> Forest:
        booster = self.start(None, self._jobs)
        booster.grow_to(rounds)
        return booster.finish()

    def start(self, rows: Ints | None, jobs: int | None) -> Booster:
        """A booster with no trees yet, for some of the training rows. They count from 0."""
        if isinstance(self._table, BinnedTable):
            return BinnedBooster(self._table, self._objective, self._rules, rows, jobs)
        return ExactBooster(self._table, self._objective, self._rules, rows)

    def count_rounds(self) -> int:
        """What `n_trees: auto` comes to: the rounds at which held-out rows had the least loss.

        The folds grow side by side, so that their losses can be added up as they go.
        """
        folds = self._draw_folds()
        if not folds:
            return patience(0)
        threads = count_threads(self._jobs)
        boosters = [self.start(rows, max(1, threads // len(folds))) for rows, _ in folds]
        losses, best, least, margin = np.zeros(len(folds)), 1, math.inf, 0.0

        def advance(fold: int) -> None:
            boosters[fold].grow_to(rounds)
            losses[fold] = total_loss(boosters[fold].objective, folds[fold][1])

        for rounds in _checkpoints():
            for_each(advance, range(len(folds)), threads)
            if (loss := float(total(losses))) < least - margin:
                best, least, margin = rounds, loss, margin or LEAST_GAIN * loss
            elif rounds >= best + patience(best):
                break
        return best

    def _draw_folds(self) -> list[tuple[Ints, Ints]]:
        training = self._training
        folds, used = count_folds(len(training.rows))
        folds = min(folds, count_foldable(training, training.rows))
        if folds < 2:
            return []
        labels = training.targets.astype(np.int32) if training.n_classes else training.targets
        try:
            drawn = fold_rows(training, labels, training.rows, folds, self._seed)[-used:]
        except TreesError:  # too few groups to keep apart within these periods
            by_time = SimpleNamespace(group=None, time=training.time)
            drawn = fold_rows(by_time, labels, training.rows, folds, self._seed)[-used:]
        place = np.empty(len(training.targets), np.int32)
        place[training.rows] = np.arange(len(training.rows))
        return [(place[fitted], place[held]) for fitted, held in drawn]

    def _make_rules(self, given: BoostSettings, weight_unit: float) -> Rules:
        training, objective = self._training, self._objective
        n_rows, n_columns = len(training.rows), training.ranked.X.shape[1]
        own = choose_defaults(given, n_rows)
        # Under the Poisson loss, a hessian is in the target's unit too.
        unit = float(total(objective.targets)) / n_rows if objective.loss == POISSON else 1.0
        is_auto, directions = given.l2_regularization == "auto", training.directions(self._tree)
        depth = min(given.max_depth or MAX_DEPTH, n_rows)
        leaves = min(own.max_leaves or n_rows, n_rows // own.min_leaf, 2 ** min(depth, 32))
        return Rules(
            rate=own.rate,
            l2=own.l2 * unit if is_auto else own.l2 / weight_unit,
            largest_step=math.inf if objective.loss in (SQUARED, QUANTILE) else _LARGEST_LOG_STEP,
            max_leaves=max(1, leaves),
            max_depth=depth,
            min_leaf=own.min_leaf,
            least_hessian=_LEAST_HESSIAN * unit,
            node_columns=count_columns(given, n_columns),
            subsample=given.subsample,
            seed=self._seed,
            directions=directions if directions.any() else directions[:0],
            held_out=np.empty(0, np.uint8),
        )


def _checkpoints() -> Iterator[int]:
    """The numbers of rounds at which losses are measured: each about an eighth above the last."""
    rounds = 1
    while rounds < MOST_ROUNDS:
        yield rounds
        rounds += max(2, rounds // 8)
    yield MOST_ROUNDS
