"""Running an experiment's tasks in every repeat, under every condition and in every fold.

Small repeats run whole, several to a job. A large one is spread out, with a job for each task.
Either way the same outputs are gathered in the same order, so the scores are the same.
"""

from collections.abc import Generator, Iterable
from copy import copy
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from .experiment import Experiment, Scores, Task
from .grid import Condition
from .running import Execution, run_groups, run_tasks
from .splits import Holdout
from .statistics import summarise_folds

WORK_PER_JOB = 2_000_000  # some tens of milliseconds
WORK_PER_TASK = 30_000  # what Python spends around even the smallest fit


class Place(NamedTuple):
    """Which of a repeat's holdouts: the index of its condition, and its fold if it is one."""

    condition: int
    fold: int | None


Output = tuple[Place, Any, Any]  # where a task ran, its key, and what it returned


class Plan:
    """Every task of one repeat, with its place. A cluster's workers each get a copy."""

    def __init__(self, experiment: Experiment, jobs: int | None) -> None:
        self.experiment, config, tasks = experiment, experiment.config, experiment.tasks()
        self.steps: list[tuple[Place, Task]] = [
            (Place(condition, fold), task)
            for condition in range(len(experiment.setup.conditions))
            for fold in (None, *range(experiment.outer_folds))
            for task in tasks
        ]
        work = sum(task.work + WORK_PER_TASK for _, task in self.steps)
        self.repeats_per_job = WORK_PER_JOB // work  # 0 if a repeat is spread out
        # A task that is most of a large run would leave threads idle, so its fit gets them all.
        self._jobs, self._large_work = jobs, max(WORK_PER_JOB, config.repeats * work // 2)
        self._recent: dict[int, list[Holdout]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_recent": {}}

    def holdouts(self, repeat: int) -> list[Holdout]:
        """Kept for the repeat's other jobs. Threads that race here only make them twice."""
        recent = self._recent
        if repeat not in recent:
            near = {other: kept for other, kept in recent.items() if abs(other - repeat) == 1}
            own = self.experiment.setup.holdouts(repeat)
            recent = self._recent = near | {repeat: own}
        return recent[repeat]

    def find(self, holdouts: list[Holdout], place: Place) -> Holdout:
        holdout = holdouts[place.condition]
        folds = self.experiment.outer_folds
        return holdout if place.fold is None else holdout.fold(place.fold, folds)

    def run_step(self, holdouts: list[Holdout], step: int) -> Output:
        place, task = self.steps[step]
        holdout = self.find(holdouts, place)
        if task.work > self._large_work:
            holdout = copy(holdout)
            holdout.jobs = self._jobs
        return place, task.key, task.function(holdout, *task.arguments)

    def gather(self, holdouts: list[Holdout], outputs: Iterable[Output]) -> Scores:
        """One repeat's table, with the rows of each condition below those of the one before."""
        by_place = {
            place: self.experiment.gather(self.find(holdouts, place), (it[1:] for it in own))
            for place, own in groupby(outputs, key=lambda output: output[0])
        }
        setup, folds = self.experiment.setup, range(self.experiment.outer_folds)
        tables = [by_place[Place(index, None)] for index in range(len(holdouts))]
        for index, scores in enumerate(tables):
            if folds:
                self._add_folds(scores, [by_place[Place(index, fold)] for fold in folds])
            self._add_condition(scores, setup.conditions[index], holdouts[index])
        whole = Scores.stack(tables)
        whole.seed, whole.baseline = holdouts[0].seed, holdouts[setup.headline].score_baseline()
        return whole

    def _add_folds(self, scores: Scores, folds: list[Scores]) -> None:
        scores.columns |= summarise_folds(np.array([fold.columns["test"] for fold in folds]))
        if (marks := self.experiment.recommend(scores.columns)) is not None:
            scores.columns["recommended"] = marks

    def _add_condition(self, scores: Scores, condition: Condition, holdout: Holdout) -> None:
        """Have each row say what noise and training size it was fitted under."""
        varied = list(self.experiment.config.vary)
        if flipped := holdout.eval_sets.get("memorised"):
            scores.columns["flipped"] = np.full(len(scores.keys), float(len(flipped.rows)))
        if "split.train_size" in varied:
            scores.columns["train_rows"] = np.full(len(scores.keys), float(len(holdout.fit_rows)))
        if varied or len(self.experiment.setup.conditions) > 1:
            scores.keys = [condition.label(key, varied) for key in scores.keys]


def run_plan(plan: Plan, execution: Execution) -> Generator[Scores]:
    """Each repeat's scores, in order."""
    repeats, resume_key = range(plan.experiment.config.repeats), plan.experiment.resume_key

    def gather(repeat: int, outputs: Iterable[Output]) -> Scores:
        return plan.gather(plan.holdouts(repeat), outputs)

    if size := plan.repeats_per_job:
        batches = [repeats[first : first + size] for first in repeats[::size]]
        for batch in run_tasks(_run_repeats, plan, batches, execution, resume_key):
            yield from batch
    else:
        steps = len(plan.steps)
        yield from run_groups(_run_step, plan, len(repeats), steps, gather, execution, resume_key)


def _run_repeats(plan: Plan, repeats: range) -> list[Scores]:
    return [
        plan.gather(holdouts, (plan.run_step(holdouts, step) for step in range(len(plan.steps))))
        for holdouts in map(plan.experiment.setup.holdouts, repeats)
    ]


def _run_step(plan: Plan, job: int) -> Output:
    repeat, step = divmod(job, len(plan.steps))
    return plan.run_step(plan.holdouts(repeat), step)
