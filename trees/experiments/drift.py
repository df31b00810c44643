"""Which columns of new rows have moved outside what training saw."""

import math
from collections.abc import Iterator

import numpy as np

from trees.data.decode import Cell, decode_cell
from trees.data.schema import Feature
from trees.models.model import Model, NewRows
from trees.models.summary import UNBOUNDED, Range, range_of
from trees.results.document import rounded
from trees.results.evaluation import Drift

_LEAST_SHARE = 0.01
_DEVIATIONS = 5  # a high bar, since there are many columns and the count has a long tail


def find_drift(model: Model, rows: NewRows, n_scored: int) -> tuple[list[Drift], list[str]]:
    """The columns with cells unlike those of training, the worst first; and any notices."""
    features, training = model.schema.features, model.training
    found = [range_of(feature, cells) for feature, cells in zip(features, rows.X.T, strict=True)]
    drift = sorted(_compare(model, rows, found), key=lambda column: -column.share)
    if training is None:
        return drift, [
            "This model does not record the ranges of its training columns, so only categories "
            "and missing cells are checked. Fit it again to have them."
        ]
    is_same = training.rows == n_scored and tuple(found) == training.ranges
    if is_same and set(found) != {UNBOUNDED}:
        return drift, [
            "These seem to be the rows that the model was fitted on, so the scores flatter it. "
            "Evaluate it on rows that it has not seen."
        ]
    return drift, []


def _compare(model: Model, rows: NewRows, found: list[Range]) -> Iterator[Drift]:
    training, n_rows = model.training, len(rows.X)
    # From an unchanged source, a row falls outside the range of n others 2 times in n + 1.
    expected = 2 * n_rows / (training.rows + 1) if training else 0.0
    by_chance = expected + _DEVIATIONS * math.sqrt(expected + expected * expected / 2)
    for index, feature in enumerate(model.schema.features):
        cells = rows.X[:, index]
        low, high = trained = training.ranges[index] if training else UNBOUNDED
        counts = {
            "below": 0 if low is None else int(np.count_nonzero(cells < low)),
            "above": 0 if high is None else int(np.count_nonzero(cells > high)),
            "new_levels": rows.new_levels.get(feature.name, 0),
            "missing": rows.new_gaps.get(feature.name, 0),
        }
        if (outside := sum(counts.values())) and not feature.part:  # a date's parts move with it
            yield Drift(
                column=feature.name,
                **counts,
                trained=_as_written(trained, feature),
                found=_as_written(found[index], feature),
                share=rounded(outside / n_rows),
                moved=outside > by_chance and outside >= _LEAST_SHARE * n_rows,
            )


def _as_written(bounds: Range, feature: Feature) -> tuple[Cell, Cell] | None:
    low, high = (None if end is None else decode_cell(feature, end) for end in bounds)
    return None if bounds == UNBOUNDED else (low, high)
