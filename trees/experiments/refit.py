"""Results hold scores and no models. This gives what it takes to fit a row's model again."""

from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.models.spec import ModelSpec
from trees.results.document import Result, Row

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


def config_of_row(result: Result, row: Row) -> Config:
    """The settings of the row's cell, at the row's noise rate."""
    config = result.config.at_cell(row.settings or {})
    if row.noise is None:
        return config
    return config.model_copy(update={"noise": config.noise.at(row.noise)})
