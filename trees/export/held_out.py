"""Each test row's prediction. Results hold no model, so it is fitted again."""

import sys
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from trees.arrays import Array, Ints
from trees.config.experiment import Config
from trees.config.paths import IN_MEMORY, absolute
from trees.data.assemble import _assign_roles, _open_source, _open_test
from trees.data.columns.target import read_target
from trees.data.dataset import Dataset
from trees.data.load import generate_apartments, load_dataset
from trees.display.labels import summary_of
from trees.errors import TreesError
from trees.experiments.refit import refit_row
from trees.experiments.splits import Holdout
from trees.files import is_stdout, open_atomically
from trees.models.model import Model
from trees.results.document import Result

from .predictions import Extras, tabulate_predictions, write_csv


def predict_test_rows(
    result: Result, source: object = None, jobs: int | None = None, *, typed: bool = False
) -> pl.DataFrame:
    """By the summary row's model, or each model of a comparison, on the first repeat's split.

    Classes are spelled as in the table; if `typed`, they are what `Model.predict` gives.
    """
    rows = [row for row in result.rows if row.has("model")] or [summary_of(result)]
    data, numbers = _read_again(result, source)
    parts = []
    for row in rows:
        holdout, spec = refit_row(result, row, data, jobs)
        model = Model(holdout.fit(spec), holdout.data.schema, spec.combiner)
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


def _read_again(result: Result, source: object) -> tuple[Dataset, Ints]:
    """The table that was scored, and its rows' numbers. `source` stands in for the config's."""
    config, frame = result.config, source
    if isinstance(source, str | PathLike):
        moved = config.dataset.model_copy(update={"source": absolute(str(source), Path())})
        config, frame = config.model_copy(update={"dataset": moved}), None
    if frame is None and config.dataset.source == IN_MEMORY:
        cause = "The table was in memory, and the results do not keep it."
        raise TreesError(cause, "Give it again: result.predictions(data=frame).")
    data = load_dataset(config.dataset, config.split, config.seed, frame)
    if data.sha256 != result.data.sha256:
        cause = "The table is not the one that these results scored."
        raise TreesError(cause, "Give that table, or run the experiment again on this one.")
    return data, _number_rows(config, data, frame)


def _truth(holdout: Holdout) -> list[pl.Series]:
    """All that it takes to compute the row's `test` and `clean_test` again."""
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


def _number_rows(config: Config, data: Dataset, frame: object) -> Ints:
    """Each row's number in its own file or frame, as messages and `skip_rows` count it."""
    dataset, split = config.dataset, config.split
    if data.generated and not split.test_source:
        return np.arange(1, len(data.y) + 1)
    # A dataset does not keep the numbers, so the steps of reading that drop rows are run again.
    dataset = dataset.model_copy(update={"target": dataset.target or data.schema.target})
    if data.generated:
        frame = _as_frame(config)
    table = _open_source(dataset, split, frame)
    roles = _assign_roles(table, dataset, split)
    test = _open_test(split.test_source, table, roles, dataset) if split.test_source else None
    read_target(table, test, roles.target, dataset, is_text=roles.target in roles.categorical)
    assert len(table.rows) == len(data.y) - data.given_test_rows
    return np.concatenate([part.rows for part in (table, test) if part]).astype(np.int64)


def _as_frame(config: Config) -> dict[str, Array]:
    data = generate_apartments(config.dataset.size, config.seed)
    target = np.array(data.schema.classes)[data.y]
    return dict(zip(data.schema.names, data.X.T, strict=True)) | {data.schema.target: target}
