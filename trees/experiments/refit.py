"""Results hold scores and no models. This gives what it takes to fit a row's model again."""

from os import PathLike
from pathlib import Path

from trees.config.experiment import Config
from trees.config.paths import IN_MEMORY, absolute, data_files
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.errors import TreesError
from trees.files import exists
from trees.models.spec import ModelSpec
from trees.results.document import ROW_KEYS, Result, Row

from .kinds import find_experiment
from .splits import Holdout, Setup, draw_split


def refit_row(
    result: Result, row: Row, data: Dataset | None = None, jobs: int | None = None
) -> tuple[Holdout, ModelSpec]:
    """`holdout.fit(spec)` is the model that `row` scored in the first repeat.

    `data` is the results' table, if already loaded.
    """
    config = config_of_row(result, row)
    data = data or load_dataset(config.dataset, config.split, config.seed)
    holdout = Setup(config, draw_split(config, data), jobs).holdouts(0, jobs)[0]
    return holdout, find_experiment(result.command).row_spec(result, row, config, holdout)


def first_threshold(result: Result, row: Row) -> float | None:
    """The threshold that the row's model had in the first repeat, if the results record one."""
    keys = {"noise", *ROW_KEYS}
    first, wanted = result.repeats[0] if result.repeats else result, row.model_dump(include=keys)
    own = next((it for it in first.rows if it.model_dump(include=keys) == wanted), None)
    return own.threshold if own else None


def load_scored_table(result: Result, source: object = None) -> Dataset:
    """Refuses any table but the one that was scored. `source` is its file or frame, if given."""
    config, frame = result.config, source
    if isinstance(source, str | PathLike):
        moved = config.dataset.model_copy(update={"source": absolute(str(source), Path())})
        config, frame = config.model_copy(update={"dataset": moved}), None
    if frame is None and config.dataset.source == IN_MEMORY:
        cause = "The table was in memory, so it cannot be read again."
        raise TreesError(cause, "In Python, give it again: result.predictions(data=frame).")
    for path in data_files(config) if frame is None else ():
        if not (exists(path) and path.is_file()):
            raise TreesError(f"The data file {path.name} is no longer where it was.")
    changed = "The data has changed since these results were written."
    try:
        data = load_dataset(config.dataset, config.split, config.seed, frame)
    except TreesError as error:
        raise TreesError(changed, error.cause) from None
    if data.sha256 != result.data.sha256:
        raise TreesError(changed, "Give the table that they scored, or run the experiment again.")
    return data


def config_of_row(result: Result, row: Row) -> Config:
    """The settings of the row's cell, at the row's noise rate."""
    config = result.config.at_cell(row.settings or {})
    if row.noise is None:
        return config
    return config.model_copy(update={"noise": config.noise.at(row.noise)})
