"""Rows to fit on and rows to score: a repeat's own split, or one fold of its training rows."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.data.dataset import Dataset
from trees.data.split import fold_rows
from trees.models.ranks import RankedTable
from trees.models.training import TrainingSet
from trees.sums import total

from .scoring.metrics import Hits, Metric
from .scoring.subtrees import Subtrees
from .scoring.truth import Truth
from .statistics.uncertainty import block_rows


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
