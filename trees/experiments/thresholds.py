"""Each model's threshold, chosen from its predictions for training rows that it did not learn from.

Those are out of bag where that is honest, and else cross-validated. Experiments read many smaller
models off one fit, and so does this: each gets its own threshold, for the price of one.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, Ints
from trees.data.dataset import Dataset
from trees.metrics.threshold import best_threshold
from trees.models.decisions import EVEN
from trees.models.forest import Forest
from trees.models.pruning import cut, prune
from trees.models.spec import BoostSpec, ForestSpec, ModelSpec
from trees.results.document import rounded

from .experiment import Task
from .splits import INNER_FOLDS, Holdout, Setup, has_out_of_bag
from .stages import staged_out_of_bag_votes, staged_votes

Threshold = float | None  # None where no rule asks for one
THRESHOLDS = "thresholds"  # the key of the task that chooses them

_ENOUGH_OF_EACH_CLASS = 2_000  # once so many rows have been held out, no more folds are fitted
_TREES_AT_ONCE = 25


class Cut(NamedTuple):
    """A smaller model, read off a grown one. In a list, those of one `alpha` rise in `depth`."""

    depth: int | None
    alpha: float


_Predicted = tuple[Ints, Floats]  # some rows, and a model's outputs for them


class _Trial(NamedTuple):
    """A fit, and how it predicts the rows that it did not learn from, at each of some sizes."""

    fitted: Forest
    predict: Callable[[Forest, Sequence[int]], Iterator[_Predicted]]


def threshold_tasks(
    setup: Setup, spec: ModelSpec, sizes: Sequence[int], cuts: Sequence[Cut] = ()
) -> list[Task]:
    """`choose_thresholds` as a task; or no task, if there is no rule."""
    if setup.rule is None:
        return []
    fits = 0 if setup.rule.given is not None else 2 if _uses_bag(setup.data, spec) else INNER_FOLDS
    work = fits * sizes[-1] * setup.work_per_tree(spec)
    return [Task(THRESHOLDS, choose_thresholds, (spec, sizes, cuts), work)]


def choose_thresholds(
    holdout: Holdout, spec: ModelSpec, sizes: Sequence[int], cuts: Sequence[Cut] = ()
) -> list[Threshold]:
    """For each cut at the first of the rising `sizes`, then for each at the next, and so on."""
    cuts = cuts or [Cut(None, 0.0 if isinstance(spec, BoostSpec) else spec.tree.ccp_alpha)]
    if (rule := holdout.rule) is None or rule.given is not None:
        return [rule.given if rule else None] * (len(sizes) * len(cuts))
    if not (trials := _fit_trials(holdout, spec.with_tree(ccp_alpha=0.0), range(sizes[-1]))):
        return [EVEN] * (len(sizes) * len(cuts))

    def choose(parts: Sequence[_Predicted]) -> float:
        rows, outputs = map(np.concatenate, zip(*parts, strict=True))
        # Rounded as the results keep it, so that a model fitted from them decides alike.
        return float(rounded(best_threshold(rule.goal, holdout.truth_of(rows), outputs)))

    by_cut = []
    for depth, alpha in cuts:
        by_trial = [predict(prune(cut(fitted, depth), alpha), sizes) for fitted, predict in trials]
        by_cut.append([choose(parts) for parts in zip(*by_trial, strict=True)])
    return [threshold for at_size in zip(*by_cut, strict=True) for threshold in at_size]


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


def _predict_held_rows(
    fold: Holdout, spec: ModelSpec, fitted: Forest, sizes: Sequence[int]
) -> Iterator[_Predicted]:
    stages = staged_votes(fitted, fold.X, sizes, spec.combiner.voting, fold.jobs)
    for size, votes in zip(sizes, stages, strict=True):
        yield fold.held_rows, spec.combiner.combine(votes, size)


def _predict_out_of_bag(
    holdout: Holdout, spec: ForestSpec, fitted: Forest, sizes: Sequence[int]
) -> Iterator[_Predicted]:
    for votes, voters in staged_out_of_bag_votes(
        spec, fitted, holdout.training, holdout.seed, sizes, _TREES_AT_ONCE, holdout.jobs
    ):
        rows = holdout.fit_rows[voters[holdout.fit_rows] > 0]
        yield rows, spec.combiner.combine(votes[rows], voters[rows, np.newaxis])
