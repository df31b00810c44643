"""Fit one model on all the rows of a config's table."""

import math
from typing import NamedTuple

import numpy as np

from trees.arrays import Ints
from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.data.split import add_noise, split_rows
from trees.errors import TreesError
from trees.models.model import Model
from trees.models.quantiles import collect_targets
from trees.models.ranks import rank_table
from trees.models.spec import spec_of
from trees.models.training import TrainingSet


class Coverage(NamedTuple):
    """For each quantile level, the share of held-out targets below it, and up to it."""

    rows: int
    below: tuple[float, ...]
    up_to: tuple[float, ...]


def fit_model(
    config: Config,
    data: Dataset | None = None,
    *,
    as_forest: bool = False,
    quantiles: tuple[float, ...] = (),
    noisy: bool = False,
    rows: Ints | None = None,
    jobs: int | None = None,
) -> Model:
    """The config's tree or forest, on `rows` or else on all but those of a separate test file.

    `data` is the config's table, if already loaded. Noise is part of a generated table; any other
    keeps its labels unless `noisy`.
    """
    data = data or load_dataset(config.dataset, config.split, config.seed)
    schema, y = data.schema, data.y
    if quantiles and schema.classes:
        raise TreesError(
            f"Quantiles need a regression, but {schema.target} has {len(schema.classes)} classes.",
            "Leave out --quantiles or, if these are amounts, add --task regression.",
        )
    rows = np.arange(len(y) - data.given_test_rows) if rows is None else rows
    if noisy or data.generated:
        if len(config.noise.rates) > 1:
            raise TreesError("A model is fitted at one noise rate.", "Choose it with --noise.")
        y = add_noise(data, config.noise, rows, config.seed)

    ranked = rank_table(data.X, schema.level_counts, jobs)
    training = TrainingSet(ranked, y, len(schema.classes), rows, data.weight, data.group)
    spec = spec_of(config.tree, config.forest if as_forest else None)
    forest = spec.fit(training, config.seed, jobs=jobs)
    return Model(
        forest,
        schema,
        spec.combiner,
        read_settings=config.dataset.for_another_file(),
        quantiles=quantiles,
        leaf_targets=collect_targets(forest, training, jobs) if quantiles else None,
    )


def measure_coverage(
    config: Config,
    data: Dataset,
    quantiles: tuple[float, ...],
    noisy: bool = False,
    jobs: int | None = None,
) -> Coverage:
    """Fit the config's forest on its training rows, and try its quantiles on the test rows."""
    train, test = split_rows(data, config.split, config.seed)
    model = fit_model(
        config, data, as_forest=True, quantiles=quantiles, noisy=noisy, rows=train, jobs=jobs
    )
    bounds = model.require_targets().predict(model.forest, data.X[test], quantiles, jobs).T
    weight = np.ones(len(test)) if data.weight is None else data.weight[test]
    actual, total = data.y[test], math.fsum(weight)
    return Coverage(
        rows=len(test),
        below=tuple(math.fsum(weight[actual < bound]) / total for bound in bounds),
        up_to=tuple(math.fsum(weight[actual <= bound]) / total for bound in bounds),
    )
