"""Each test row's prediction. Results hold no model, so it is fitted again."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from trees.arrays import Array
from trees.display.labels import summary_of
from trees.experiments.fit import fit_model
from trees.experiments.refit import first_threshold, load_scored_table, refit_row
from trees.experiments.splits import Holdout
from trees.files import is_stdout, open_atomically
from trees.results.document import Result

from .predictions import Extras, tabulate_predictions, write_csv


def predict_test_rows(
    result: Result, source: object = None, jobs: int | None = None, *, typed: bool = False
) -> pl.DataFrame:
    """By the summary row's model, or each model of a comparison, on the first repeat's split.

    Classes are spelled as in the table; if `typed`, they are what `Model.predict` gives.
    """
    rows = [row for row in result.rows if row.has("model")] or [summary_of(result)]
    data = load_scored_table(result, source)
    numbers = np.arange(1, len(data.y) + 1) if data.row_numbers is None else data.row_numbers
    parts = []
    for row in rows:
        holdout, spec = refit_row(result, row, data, jobs)
        model = fit_model(holdout, spec, first_threshold(result, row))
        kept = [pl.Series("row", numbers[holdout.held_rows]), *_truth(holdout)]
        if row.has("model"):
            kept.insert(0, pl.repeat(row.model, len(holdout.held_rows), eager=True).alias("model"))
        X, classes = holdout.data.X[holdout.held_rows], model.schema.classes
        part = tabulate_predictions(model, X, kept, Extras(probabilities=bool(classes)), jobs)
        if typed and classes:
            labels = pl.col("^(target|clean_target|prediction)$")
            part = part.with_columns(labels.replace_strict(classes, model.classes.tolist()))
        parts.append(part)
    return pl.concat(parts)


def save_predictions(
    result: Result, path: Path, frame: object = None, jobs: int | None = None
) -> None:
    """`path` has passed `check_predictions`."""
    table = predict_test_rows(result, frame, jobs)
    with open_atomically(path) as file:
        write_csv(table, file, for_terminal=is_stdout(path) and sys.stdout.isatty())


def _truth(holdout: Holdout) -> list[pl.Series]:
    """The targets and weights with which a reader can compute `test` and `clean_test` again."""
    data, rows = holdout.data, holdout.held_rows

    def targets(name: str, y: Array) -> pl.Series:
        classes = data.schema.classes
        return pl.Series(name, classes).gather(y[rows]) if classes else pl.Series(name, y[rows])

    columns = [targets("target", holdout.y)]
    if holdout.is_noisy:
        columns.append(targets("clean_target", data.y))
    if data.weight is not None:
        columns.append(pl.Series("weight", data.weight[rows]))
    return columns
