"""Scoring a booster at several sizes. Its first k rounds are the booster of k, so one fit does."""

from collections.abc import Iterator, Sequence
from typing import Any

from trees.arrays import Floats
from trees.config.boost import Auto
from trees.models.boosting.losses import make_objective
from trees.models.forest import Forest
from trees.models.spec import BoostSpec

from .experiment import Outputs, RowKey, Scores, Task
from .splits import Holdout, Setup
from .stages import staged_votes
from .thresholds import choose_thresholds

# A booster's small tree costs a fraction of a forest's, and a little even on no rows.
_TREES_PER_FOREST_TREE, _LEAST_WORK_PER_TREE = 8, 300


class BoostScorer:
    """A row of scores for a booster; or one for each of `sizes`, which are values of `n_trees`."""

    def __init__(self, setup: Setup, spec: BoostSpec, sizes: Sequence[int | Auto] = ()) -> None:
        check_booster(setup, spec)
        self._fields, sizes = spec.row_fields(setup.data.schema), sizes or [spec.boost.n_trees]
        work = max(work_of(setup, spec.with_boost(n_trees=size)) for size in sizes)
        self.tasks = [Task(None, _score_sizes, (spec, tuple(sizes)), work)]

    def gather(self, holdout: Holdout, outputs: Outputs, keys: list[RowKey]) -> Scores:
        scores = Scores.stack([scores for _, scores in outputs])
        scores.keys = [key | self._fields for key in keys]
        return scores


def check_booster(setup: Setup, spec: BoostSpec) -> None:
    """Refuse a loss that does not suit the targets, before any other model is fitted."""
    first = setup.first
    make_objective(spec.boost, spec.n_classes, first.labels[0][first.train_rows], None)


def work_of(setup: Setup, spec: BoostSpec) -> int:
    per_tree = setup.work_per_tree(spec) // _TREES_PER_FOREST_TREE + _LEAST_WORK_PER_TREE
    return spec.n_trees * per_tree


def score_in_stages(
    holdout: Holdout, spec: BoostSpec, booster: Forest, sizes: Sequence[int]
) -> Iterator[tuple[int, dict[str, Any], Floats]]:
    """Each of the rising `sizes` with its scores and its votes, which the next then adds to."""
    stops = [size * spec.width for size in sizes]
    thresholds = choose_thresholds(holdout, spec, stops)
    stages = staged_votes(booster, holdout.X, stops, jobs=holdout.jobs)
    for size, stop, threshold, votes in zip(sizes, stops, thresholds, stages, strict=True):
        leaves = float(booster.n_leaves[:stop].sum() / stop)
        scores = holdout.at(threshold).score(spec.combiner.combine(votes, stop))
        yield size, {"leaves": leaves} | scores, votes


def _score_sizes(holdout: Holdout, spec: BoostSpec, sizes: Sequence[int | Auto]) -> Scores:
    booster, rounds = spec.fit_sizes(holdout.training, holdout.seed, sizes, holdout.jobs)
    by_size = {}
    for size, row, votes in score_in_stages(holdout, spec, booster, sorted(set(rounds))):
        by_size[size] = scores = Scores.of_rows([{}], [row | {"rounds": size}])
        if holdout.probe is not None:
            probed = booster.select(range(size)).outputs(holdout.probe, spec.combiner)
            scores.probed[0] = probed[:, 1]
        if holdout.wants_influences:
            held = spec.combiner.combine(votes[holdout.held_rows], size)
            scores.influences[0] = holdout.at(row.get("threshold")).influences(held)
    return Scores.stack([by_size[size] for size in rounds])
