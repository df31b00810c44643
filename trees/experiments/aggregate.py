"""From the outcomes of the repeats to the rows of the results."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from trees.arrays import Floats, are_tied, mean_of_defined, ratio
from trees.config.limits import MAX_RECORDED_ROWS
from trees.errors import TreesError
from trees.results.document import Repeat, Row, Uncertainty, rounded

from .experiment import Experiment, Key, Outcome, Sums, add_sums
from .statistics import interval

COUNTS = ("leaves", "oob_rows", "flipped", "memorised")


def summarise(experiment: Experiment, outcomes: Iterator[Outcome]) -> dict[str, Any]:
    """The `rows` of the results, and the sections that follow them."""
    first = next(outcomes)
    if experiment.config.repeats > 1:
        return first.sections | _summarise_repeats(experiment, first, outcomes)
    next(outcomes, None)  # lets the run end as a success
    sections = experiment.conclude(first.keys, [first.columns["test"]], first.sums)
    rows = _make_rows(first.keys, first.columns)
    sections["baseline"] = rounded(first.baseline)
    return {"rows": rows} | _uncertainty(experiment, first) | first.sections | sections


def _summarise_repeats(
    experiment: Experiment, first: Outcome, later: Iterator[Outcome]
) -> dict[str, Any]:
    """Outcomes are folded in as they arrive, so that memory does not follow their number."""
    _check_size(experiment.config.repeats, len(experiment.record(first).keys))
    averages = _Averages(first.columns)
    n_rates = len(experiment.config.noise.rates)
    sign = experiment.study.scale.sign
    firsts = np.zeros(len(first.keys))
    sums: Sums = {}
    repeats, tests, baselines = [], [], []
    for outcome in chain([first], later):
        columns = experiment.align(outcome, first).columns
        averages.add(columns)
        firsts += _share_first_place(sign * columns["test"].reshape(n_rates, -1))
        add_sums(sums, outcome.sums)
        baselines.append(outcome.baseline)
        record = experiment.record(outcome)
        tests.append(record.columns["test"])
        repeats.append(Repeat(seed=outcome.seed, rows=_make_rows(record.keys, record.columns)))

    columns, spreads = averages.means(), averages.spreads()
    columns |= {"train_sd": spreads["train"], "test_sd": spreads["test"]}
    columns["first"] = firsts / len(repeats)
    if "recommended" in columns:
        columns["chosen"] = columns["recommended"]
        columns["recommended"] = _recommend_at_each_rate(experiment, columns, n_rates)
    rows = _make_rows(first.keys, columns, are_means=True)
    baseline = rounded(float(mean_of_defined(np.array(baselines), axis=0)))
    sections = experiment.conclude(first.keys, tests, sums)
    return {"rows": rows, "repeats": repeats, "baseline": baseline} | sections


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
    """One point at each noise rate, shared among the rows that tie for the best test score."""
    is_first = are_tied(merits, np.fmax.reduce(merits, axis=1, keepdims=True))
    shares: Floats = is_first / np.maximum(is_first.sum(axis=1, keepdims=True), 1)
    return shares.ravel()


def _recommend_at_each_rate(
    experiment: Experiment, columns: dict[str, Floats], n_rates: int
) -> Floats:
    by_rate = (np.split(columns[name], n_rates) for name in ("cv", "cv_se"))
    marks = [experiment.recommend({"cv": cv, "cv_se": se}) for cv, se in zip(*by_rate, strict=True)]
    return np.concatenate([one for one in marks if one is not None])


def _make_rows(keys: list[Key], columns: dict[str, Floats], are_means: bool = False) -> list[Row]:
    rows = [dict(key) for key in keys]
    for name, column in columns.items():
        is_count = name in COUNTS and not are_means
        for row, value in zip(rows, column.tolist(), strict=True):
            if name != "recommended":
                row[name] = int(value) if is_count and value.is_integer() else rounded(value)
            elif value:
                row[name] = True
    return [Row(**row) for row in rows]


def _uncertainty(experiment: Experiment, outcome: Outcome) -> dict[str, Uncertainty]:
    """Of the best test score among those whose influences the experiment measured."""
    study, rows = experiment.study, list(outcome.influences)
    best = study.scale.best(outcome.columns["test"][rows].tolist())
    if best is None:
        return {}
    row = rows[best]
    score = float(outcome.columns["test"][row])
    ends = interval(score, outcome.influences[row], len(study.first.test_rows), study.scale)
    low, high = map(rounded, ends)
    if low is None or high is None:
        return {}
    return {"uncertainty": Uncertainty(row=row, low=low, high=high)}
