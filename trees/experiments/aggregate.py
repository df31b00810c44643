"""From each repeat's scores to the rows and sections of the results."""

from typing import Any

import numpy as np

from trees.arrays import Floats, are_tied, mean_of_defined, ratio
from trees.config.limits import MAX_RECORDED_ROWS
from trees.errors import TreesError
from trees.results.document import ClassScores, Repeat, Row, Uncertainty, rounded

from .bias_variance import Decomposition
from .experiment import Experiment, RowKey, Scores, Sums, add_sums
from .splits import BY_CLASS
from .statistics import interval, score_each_class

_COUNTS = ("leaves", "oob_rows", "train_rows", "flipped", "memorised", "rounds")


class Aggregate:
    """Takes in the repeats one by one, and keeps of each only what the results record."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._n_conditions = experiment, len(experiment.setup.conditions)
        self._repeats: list[Repeat] = []
        self._tests: list[Floats] = []
        self._baselines: list[float] = []
        self._sums: Sums = {}
        self._parts: Decomposition | None = None

    def add(self, scores: Scores) -> None:
        experiment = self._experiment
        by_class = scores.columns.pop(BY_CLASS, None)
        record = experiment.record(scores)
        if not self._tests:
            self._by_class = by_class
            self._first, self._averages = scores, _Averages(scores.columns)
            self._first_places = np.zeros(len(scores.keys))
        self._tests.append(record.columns["test"])
        self._baselines.append(scores.baseline)
        add_sums(self._sums, scores.sums)
        if scores.probed:
            self._parts = self._parts or Decomposition(experiment.setup, len(scores.keys))
            self._parts.add(scores.probed)
        if experiment.config.repeats > 1:
            _check_size(experiment.config.repeats, len(record.keys))
            columns = experiment.align(scores, self._first).columns
            self._averages.add(columns)
            merits = experiment.setup.metric.sign * columns["test"].reshape(self._n_conditions, -1)
            self._first_places += _share_first_place(merits)
            rows = _make_rows(record.keys, record.columns)
            self._repeats.append(Repeat(seed=scores.seed, rows=rows))

    def sections(self) -> dict[str, Any]:
        """The fields of the results, from `summary` on."""
        experiment, first = self._experiment, self._first
        sections = first.sections | experiment.conclude(self._tests, self._sums)
        columns = self._mean_columns() if self._repeats else dict(first.columns)
        size, headline = len(first.keys) // self._n_conditions, experiment.setup.headline
        if size == 1 and experiment.config.vary and "recommended" in columns:
            # With one model there is nothing to choose, so only its headline row is marked.
            is_headline = np.arange(len(first.keys)) == headline
            columns["recommended"] = columns["recommended"] * is_headline
        rows = _make_rows(first.keys, columns, are_means=bool(self._repeats))
        if self._repeats:
            sections["repeats"] = self._repeats
        else:
            sections |= _uncertainty(experiment, first)
        if experiment.folds:
            sections["folds"] = experiment.folds
        rivals = rows[headline * size : (headline + 1) * size]
        recommended = next((row for row in rivals if row.recommended), None)
        summary = recommended or experiment.headline(rivals)
        if self._by_class is not None:
            place = next(place for place, row in enumerate(rows) if row is summary)
            sections[BY_CLASS] = _score_each_class(experiment, self._by_class[place])
        return sections | {
            "summary": summary,
            "baseline": rounded(float(mean_of_defined(np.array(self._baselines), axis=0))),
            "rows": rows,
        }

    def _mean_columns(self) -> dict[str, Floats]:
        columns, spreads = self._averages.means(), self._averages.spreads()
        columns |= {"train_sd": spreads["train"], "test_sd": spreads["test"]}
        columns["first"] = self._first_places / len(self._repeats)
        columns |= self._parts.columns() if self._parts else {}
        if "recommended" in columns:
            # The mean of each repeat's own mark is how often it was chosen. The mean scores choose
            # anew, under each condition.
            parts = {name: np.split(it, self._n_conditions) for name, it in columns.items()}
            marks = [
                self._experiment.recommend({name: parts[name][index] for name in parts})
                for index in range(self._n_conditions)
            ]
            columns["chosen"] = columns["recommended"]
            columns["recommended"] = np.concatenate([it for it in marks if it is not None])
        return columns


def _score_each_class(experiment: Experiment, tally: Floats) -> list[ClassScores]:
    setup = experiment.setup
    labels, y = setup.data.schema.classes, setup.first.labels[setup.headline]
    counts = np.bincount(y[setup.first.test_rows], minlength=len(labels))
    return score_each_class(labels, tally, counts)


def _check_size(repeats: int, rows: int) -> None:
    if repeats * rows > MAX_RECORDED_ROWS:
        raise TreesError(
            f"{repeats:,} repeats of {rows:,} rows each are more than the "
            f"{MAX_RECORDED_ROWS:,} rows that a results file may hold.",
            f"Use --repeats {MAX_RECORDED_ROWS // rows}, or fewer depths, noise rates or models.",
        )


class _Averages:
    """Running means and standard deviations of each cell, over the repeats where it is defined."""

    def __init__(self, columns: dict[str, Floats]) -> None:
        self._names = list(columns)
        self._origin = np.nan_to_num(np.array(list(columns.values())))  # keeps the squares small
        self._counts, self._sums, self._squares = np.zeros((3, *self._origin.shape))

    def add(self, columns: dict[str, Floats]) -> None:
        values = np.array([columns[name] for name in self._names])
        is_defined = ~np.isnan(values)
        self._counts += is_defined
        self._sums += np.where(is_defined, values, 0.0)
        self._squares += np.where(is_defined, np.square(values - self._origin), 0.0)

    def means(self) -> dict[str, Floats]:
        return dict(zip(self._names, ratio(self._sums, self._counts), strict=True))

    def spreads(self) -> dict[str, Floats]:
        offset = ratio(self._sums, self._counts) - self._origin
        squares = np.maximum(self._squares - self._counts * offset * offset, 0.0)
        return dict(zip(self._names, np.sqrt(ratio(squares, self._counts - 1)), strict=True))


def _share_first_place(merits: Floats) -> Floats:
    """One point under each condition, shared among the rows that tie for the best test score."""
    is_first = are_tied(merits, np.fmax.reduce(merits, axis=1, keepdims=True))
    shares: Floats = is_first / np.maximum(is_first.sum(axis=1, keepdims=True), 1)
    return shares.ravel()


def _make_rows(
    keys: list[RowKey], columns: dict[str, Floats], are_means: bool = False
) -> list[Row]:
    rows = [dict(key) for key in keys]
    for name, column in columns.items():
        is_count = name in _COUNTS and not are_means
        for row, value in zip(rows, column.tolist(), strict=True):
            if name == "rounds" and np.isnan(value):
                continue  # the model is no booster
            if name != "recommended":
                row[name] = int(value) if is_count and value.is_integer() else rounded(value)
            elif value:
                row[name] = True
    return [Row(**row) for row in rows]


def _uncertainty(experiment: Experiment, scores: Scores) -> dict[str, Uncertainty]:
    """The interval of the best test score, among the rows whose influences were measured."""
    setup, rows = experiment.setup, list(scores.influences)
    best = setup.metric.best(scores.columns["test"][rows].tolist())
    if best is None:
        return {}
    row = rows[best]
    score = float(scores.columns["test"][row])
    ends = interval(score, scores.influences[row], len(setup.first.test_rows), setup.metric)
    low, high = map(rounded, ends)
    if low is None or high is None:
        return {}
    return {"uncertainty": Uncertainty(row=row, low=low, high=high)}
