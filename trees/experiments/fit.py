"""Fit one model on all the rows of a config's table."""

import numpy as np

from ..config.experiment import Config
from ..data.dataset import Dataset
from ..data.load import load_dataset
from ..data.noise import add_noise
from ..errors import TreesError
from ..models.grow import grow_forest, grow_tree
from ..models.model import Model
from ..models.ranks import rank_table
from ..models.training import TrainingSet


def fit_model(
    config: Config,
    data: Dataset | None = None,
    *,
    as_forest: bool = False,
    noisy: bool = False,
    jobs: int | None = None,
) -> Model:
    """The config's tree, or its forest. `data` is the config's table, if already loaded.

    Noise is part of a generated table. Any other table keeps its labels unless `noisy`.
    """
    data = data or load_dataset(config.dataset, config.split, config.seed)
    rows, y = np.arange(len(data.y) - data.given_test_rows), data.y
    if noisy or data.generated:
        if len(config.noise.rates) > 1:
            raise TreesError("A model is fitted at one noise rate.", "Choose it with --noise.")
        y = add_noise(data, config.noise, rows, config.seed)
    ranked = rank_table(data.X, data.schema.level_counts, jobs)
    training = TrainingSet(ranked, y, len(data.schema.classes), rows, data.weight)
    if not as_forest:
        return Model(grow_tree(training, config.tree, jobs), data.schema)
    forest = grow_forest(training, config.tree, config.forest, config.seed, jobs=jobs)
    return Model(forest, data.schema, config.forest.voting)
