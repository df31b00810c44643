"""What one repeat draws: its table, its split and its noisy labels."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from trees.arrays import Array, Floats, Ints, total
from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.data.split import add_noise, fold_rows, split_rows
from trees.display.labels import SCALES
from trees.metrics.registry import Hits, Metric, Truth, choose_metric, make_metric
from trees.metrics.subtrees import Subtrees
from trees.models.ranks import RankedTable, rank_table
from trees.models.training import TrainingSet, resolve_criterion

from .statistics import block_rows


@dataclass(frozen=True, eq=False)
class Trial:
    """`labels` holds the whole table's targets at each noise rate; `data.y` stays clean."""

    data: Dataset
    seed: int
    train_rows: Ints
    test_rows: Ints
    labels: tuple[Array, ...]

    @property
    def y(self) -> Array:
        """The targets at the first noise rate, which is usually the only one."""
        return self.labels[0]


def first_trial(config: Config, frame: object = None) -> Trial:
    """The table, split and noisy labels that an experiment on `config` uses in its first repeat."""
    data = load_dataset(config.dataset, config.split, config.seed, frame)
    return _split(config, data, config.seed)


def later_trial(config: Config, data: Dataset, repeat: int) -> Trial:
    """A fresh split and fresh noise; and fresh rows too, if `data` was generated."""
    seed = repeat_seed(config.seed, repeat)
    if data.generated:
        data = load_dataset(config.dataset, config.split, seed)
    return _split(config, data, seed)


def repeat_seed(seed: int, repeat: int) -> int:
    """A hash and not `seed + repeat`, so that runs with nearby seeds share no repeats."""
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat}".encode()).digest()[:4])


def _split(config: Config, data: Dataset, seed: int) -> Trial:
    train_rows, test_rows = split_rows(data, config.split, seed)
    noises = map(config.noise.at, config.noise.rates)
    labels = tuple(add_noise(data, noise, train_rows, seed) for noise in noises)
    return Trial(data, seed, train_rows, test_rows, labels)


# MERGED Rows to fit on and rows to score: a repeat's own split, or one fold of its training rows.


class Exam(NamedTuple):
    """One column of a results table: a metric on some rows of `Holdout.X`."""

    metric: Metric
    rows: Ints
    truth: Truth


@dataclass(eq=False)
class Holdout:
    """`y` is the whole table's targets with their noise. A fold scores its held rows only."""

    data: Dataset
    ranked: RankedTable
    y: Array
    seed: int
    fit_rows: Ints
    held_rows: Ints
    metric: Metric
    is_noisy: bool = False
    is_fold: bool = False
    is_first: bool = False  # the first repeat's own split, whose trees the results describe
    wants_influences: bool = False
    jobs: int | None = 1
    _folds: list[tuple[Ints, Ints]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.n_classes = len(self.data.schema.classes)
        self.training = TrainingSet(
            self.ranked, self.y, self.n_classes, self.fit_rows, self.data.weight, self.data.group
        )
        self.X: Floats = self.data.X[self.held_rows] if self.is_fold else self.data.X
        self.exams = self._set_exams()

    def fold(self, index: int, folds: int) -> "Holdout":
        if len(self._folds) != folds:
            self._folds = fold_rows(self.data, self.y, self.fit_rows, folds, self.seed)
        fit_rows, held_rows = self._folds[index]
        return replace(
            self,
            fit_rows=fit_rows,
            held_rows=held_rows,
            is_fold=True,
            is_first=False,
            wants_influences=False,
        )

    def score(self, outputs: Floats) -> dict[str, float]:
        """Every exam's score, from a model's outputs for the rows of `X`."""
        return {
            name: metric.score(truth, metric.answers(outputs.take(rows, axis=0)))
            for name, (metric, rows, truth) in self.exams.items()
        }

    def score_baseline(self) -> float:
        """The test score of giving every row the training rows' class shares, or their mean."""
        _, _, fitted = self.exams["train"]
        if self.n_classes:
            sums = np.bincount(fitted.y, fitted.weight, self.n_classes)
        else:
            sums = np.array([total(fitted.weight * fitted.y)])
        outputs = np.tile(sums / total(fitted.weight), (len(self.held_rows), 1))
        return self.metric.score(self.exams["test"].truth, self.metric.answers(outputs))

    def score_subtrees(self, subtrees: Subtrees, leaves: Ints) -> dict[str, Floats]:
        """Every exam's score at each step, from the leaves that the rows of `X` reach."""
        return {"leaves": subtrees.count_leaves()} | {
            name: subtrees.score(metric, truth, leaves[rows])
            for name, (metric, rows, truth) in self.exams.items()
        }

    def influences(self, held_outputs: Floats) -> Floats:
        """What each block of held rows does to the test score."""
        blocks = block_rows(self.data, self.held_rows)
        answers = self.metric.answers(held_outputs)
        return self.metric.influences(self.exams["test"].truth, answers, blocks)

    def _set_exams(self) -> dict[str, Exam]:
        test = self._exam(self.held_rows, self.y)
        if self.is_fold:
            return {"test": test._replace(rows=np.arange(len(self.held_rows)))}
        exams = {"train": self._exam(self.fit_rows, self.y), "test": test}
        if self.is_noisy:
            exams["clean_test"] = self._exam(self.held_rows, self.data.y)
            if self.n_classes:
                flipped = self.fit_rows[self.y[self.fit_rows] != self.data.y[self.fit_rows]]
                truth = Truth.of(self.y[flipped], None, self.n_classes)
                exams["memorised"] = Exam(Hits(), flipped, truth)
        return exams

    def _exam(self, rows: Ints, y: Array) -> Exam:
        weight = None if self.data.weight is None else self.data.weight[rows]
        return Exam(self.metric, rows, Truth.of(y[rows], weight, self.n_classes))


# MERGED What all the tasks of one run share: its config, its table and its metric.


class Study:
    """Reads and ranks the table once, and refuses what cannot be done with it."""

    def __init__(self, config: Config, frame: object = None, jobs: int | None = 1) -> None:
        self.config = config
        self.first = first = first_trial(config, frame)
        self.data = data = first.data
        self.n_classes = len(data.schema.classes)
        self.metric_name = choose_metric(config.metric, data.schema)
        self.metric = make_metric(self.metric_name, data.schema)
        self.scale = SCALES[self.metric_name]
        resolve_criterion(config.tree.criterion, self.n_classes)
        if config.folds:
            fold_rows(data, first.y, first.train_rows, config.folds, first.seed)
        self.ranked = rank_table(data.X, data.schema.level_counts, jobs)
        self.jobs_in_task: int | None = 1
        self._recent: dict[int, list[Holdout]] = {}

    @property
    def has_one_test_set(self) -> bool:
        """A split by time, or by file, is the same in every repeat."""
        is_fixed = self.data.time is not None or self.data.given_test_rows > 0
        return is_fixed or self.config.repeats == 1

    def holdouts(self, repeat: int) -> list[Holdout]:
        """A repeat's split, at each noise rate."""
        if repeat == 0:
            return self._holdouts(self.first, self.ranked)
        trial = later_trial(self.config, self.data, repeat)
        if trial.data is self.data:
            return self._holdouts(trial, self.ranked)
        return self._holdouts(trial, rank_table(trial.data.X, trial.data.schema.level_counts, 1))

    def recent_holdouts(self, repeat: int) -> list[Holdout]:
        """The same, kept for the repeat's other tasks. Threads that race only make it twice."""
        recent = self._recent
        if repeat not in recent:
            near = {other: kept for other, kept in recent.items() if abs(other - repeat) == 1}
            recent = self._recent = near | {repeat: self.holdouts(repeat)}
        return recent[repeat]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_recent": {}}

    def _holdouts(self, trial: Trial, ranked: RankedTable) -> list[Holdout]:
        return [
            Holdout(
                trial.data,
                ranked,
                y,
                trial.seed,
                trial.train_rows,
                trial.test_rows,
                self.metric,
                is_noisy=any(self.config.noise.rates),
                is_first=trial is self.first,
                wants_influences=self.has_one_test_set,
                jobs=self.jobs_in_task,
            )
            for y in trial.labels
        ]
