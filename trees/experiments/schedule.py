"""Turn an experiment into tasks, and their outputs back into one outcome for each repeat.

Small repeats run whole, several to a task. A large one is spread out, a task for each part.
Either way the same outputs are gathered in the same order.
"""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from .experiment import Experiment, Outcome, Part
from .running import Execution, run_groups, run_tasks
from .splits import Holdout
from .statistics import summarise_folds

WORK_PER_TASK = 2_000_000  # some tens of milliseconds
WORK_PER_PART = 30_000  # what Python spends around even the smallest fit


class Step(NamedTuple):
    """A part, and where it runs: at which noise rate, and in which fold if any."""

    rate: int
    fold: int | None
    part: Part


def run_repeats(
    experiment: Experiment, execution: Execution, key: Callable[[], str]
) -> Generator[Outcome, None, None]:
    config, study = experiment.config, experiment.study
    steps = _list_steps(experiment)
    together = WORK_PER_TASK // sum(step.part.work + WORK_PER_PART for step in steps)
    repeats = range(config.repeats)
    if together:
        batches = [repeats[first : first + together] for first in repeats[::together]]
        for outcomes in run_tasks(_run_whole, experiment, batches, execution, key):
            yield from outcomes
        return

    def gather(repeat: int, outputs: Iterator[Any]) -> Outcome:
        return _gather(experiment, study.recent_holdouts(repeat), outputs)

    study.jobs_in_task = execution.jobs if len(repeats) * len(steps) == 1 else 1
    shared = (experiment, steps)
    yield from run_groups(_run_step, shared, len(repeats), len(steps), gather, execution, key)


def _list_steps(experiment: Experiment) -> list[Step]:
    parts = experiment.parts()
    return [
        Step(rate, fold, part)
        for rate in range(len(experiment.config.noise.rates))
        for fold in (None, *range(experiment.outer_folds))
        for part in parts
    ]


def _run_whole(experiment: Experiment, repeats: range) -> list[Outcome]:
    steps = _list_steps(experiment)
    outcomes = []
    for repeat in repeats:
        holdouts = experiment.study.holdouts(repeat)
        outputs = _run_steps(experiment, holdouts, steps)
        outcomes.append(_gather(experiment, holdouts, outputs))
    return outcomes


def _run_step(shared: tuple[Experiment, list[Step]], task: int) -> Any:
    experiment, steps = shared
    repeat, step = divmod(task, len(steps))
    return next(_run_steps(experiment, experiment.study.recent_holdouts(repeat), [steps[step]]))


def _run_steps(experiment: Experiment, holdouts: list[Holdout], steps: list[Step]) -> Iterator[Any]:
    for rate, fold, part in steps:
        holdout = holdouts[rate]
        if fold is not None:
            holdout = holdout.fold(fold, experiment.outer_folds)
        yield part.function(holdout, *part.arguments)


def _gather(experiment: Experiment, holdouts: list[Holdout], outputs: Iterator[Any]) -> Outcome:
    rates = experiment.config.noise.rates
    outcomes = []
    for rate, holdout in zip(rates, holdouts, strict=True):
        outcome = experiment.gather(holdout, outputs)
        if experiment.outer_folds:
            _cross_validate(experiment, holdout, outputs, outcome)
        if flipped := holdout.exams.get("memorised"):
            outcome.columns["flipped"] = np.full(len(outcome.keys), float(len(flipped.rows)))
        if len(rates) > 1:
            outcome.keys = [{"noise": rate} | key for key in outcome.keys]
        outcomes.append(outcome)
    whole = Outcome.join(outcomes)
    whole.seed, whole.baseline = holdouts[0].seed, holdouts[0].score_baseline()
    return whole


def _cross_validate(
    experiment: Experiment, holdout: Holdout, outputs: Iterator[Any], outcome: Outcome
) -> None:
    folds = (holdout.fold(k, experiment.outer_folds) for k in range(experiment.outer_folds))
    scores = [experiment.gather(fold, outputs).columns["test"] for fold in folds]
    outcome.columns |= summarise_folds(np.array(scores))
    if (marks := experiment.recommend(outcome.columns)) is not None:
        outcome.columns["recommended"] = marks
