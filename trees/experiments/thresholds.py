"""Each model's threshold, chosen from its predictions for training rows that it did not learn from.

Those are out of bag where that is honest, and else cross-validated. Experiments read many smaller
models off one fit, and so does this: each gets its own threshold, for the price of one.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.model import ForestSettings
from trees.data.dataset import Dataset
from trees.metrics.threshold import best_threshold
from trees.models.decisions import EVEN
from trees.models.forest import Forest
from trees.models.pruning import cut, prune
from trees.models.spec import BoostSpec, ForestSpec, ModelSpec
from trees.results.document import rounded

from .experiment import Task
from .splits import INNER_FOLDS, Holdout, Setup

Threshold = float | None  # None where no rule asks for one

_ENOUGH_OF_EACH_CLASS = 2_000  # once so many rows have been held out, no more folds are fitted
_TREES_AT_ONCE = 25


class Cut(NamedTuple):
    """A smaller model, read off a grown one. In a list, those of one `alpha` rise in `depth`."""

    depth: int | None
    alpha: float


class _Trial(NamedTuple):
    """A fit, some rows that it did not learn from, and how a part of it predicts them."""

    fitted: Forest
    predict: Callable[[Forest], tuple[Ints, Floats]]


def has_out_of_bag(data: Dataset, forest: ForestSettings) -> bool:
    """A tree that missed a row must not have seen the rest of its group, nor any later row."""
    keeps_groups = data.group is None or forest.row_sampling == "auto"
    return forest.bootstrap and keeps_groups and data.time is None


def threshold_tasks(
    setup: Setup, spec: ModelSpec, sizes: Sequence[int], cuts: Sequence[Cut] = ()
) -> list[Task]:
    """`choose_thresholds` as a task with the key None; or no task, if there is no rule."""
    if setup.rule is None:
        return []
    fits = 0 if setup.rule.given is not None else 2 if _uses_bag(setup.data, spec) else INNER_FOLDS
    work = fits * sizes[-1] * setup.work_per_tree(spec)
    return [Task(None, choose_thresholds, (spec, sizes, cuts), work)]


def choose_thresholds(
    holdout: Holdout, spec: ModelSpec, sizes: Sequence[int], cuts: Sequence[Cut] = ()
) -> list[Threshold]:
    """For each cut of the first `sizes[0]` trees, then for each at the next size, and so on."""
    alpha = 0.0 if isinstance(spec, BoostSpec) else spec.tree.ccp_alpha
    readings = list(product(sizes, cuts or [Cut(None, alpha)]))
    if (rule := holdout.rule) is None or rule.given is not None:
        return [rule.given if rule else None] * len(readings)
    if not (trials := _fit_trials(holdout, spec.with_tree(ccp_alpha=0.0), range(max(sizes)))):
        return [EVEN] * len(readings)

    def choose(size: int, own: Cut) -> float:
        parts = (
            predict(prune(cut(fitted.select(range(size)), own.depth), own.alpha))
            for fitted, predict in trials
        )
        rows, outputs = map(np.concatenate, zip(*parts, strict=True))
        # Rounded as the results keep it, so that a model fitted from them decides alike.
        return float(rounded(best_threshold(rule.goal, holdout.truth_of(rows), outputs)))

    return [choose(*reading) for reading in readings]


def _uses_bag(data: Dataset, spec: ModelSpec) -> bool:
    return isinstance(spec, ForestSpec) and has_out_of_bag(data, spec.forest)


def _fit_trials(holdout: Holdout, spec: ModelSpec, trees: range) -> list[_Trial]:
    if _uses_bag(holdout.data, spec):
        assert isinstance(spec, ForestSpec)
        return [_Trial(holdout.fit(spec, trees), partial(_predict_out_of_bag, holdout, spec))]
    trials, counts = [], np.zeros(holdout.n_classes)
    for fold in holdout.inner_folds():
        trials.append(_Trial(fold.fit(spec, trees), partial(_predict_held_rows, fold, spec)))
        counts += np.bincount(fold.y[fold.held_rows], minlength=holdout.n_classes)
        if counts.min() >= _ENOUGH_OF_EACH_CLASS:
            break
    return trials


def _predict_held_rows(fold: Holdout, spec: ModelSpec, fitted: Forest) -> tuple[Ints, Floats]:
    return fold.held_rows, fitted.outputs(fold.X, spec.combiner, fold.jobs)


def _predict_out_of_bag(holdout: Holdout, spec: ForestSpec, fitted: Forest) -> tuple[Ints, Floats]:
    X, rows, trees = holdout.data.X, holdout.fit_rows, range(fitted.n_trees)
    votes, voters = np.zeros((len(X), fitted.n_sums)), np.zeros(len(X), np.int32)
    for first in trees[::_TREES_AT_ONCE]:
        part = fitted.select(batch := trees[first : first + _TREES_AT_ONCE])
        leaves = part.apply(X, holdout.jobs)
        more = spec.vote_out_of_bag(part, leaves, holdout.training, holdout.seed, batch)
        votes, voters = votes + more[0], voters + more[1]
    rows = rows[voters[rows] > 0]
    return rows, spec.combiner.combine(votes[rows], voters[rows, np.newaxis])
