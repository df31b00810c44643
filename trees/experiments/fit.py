"""Fit one model on all the rows of a config's table."""

import math
from typing import NamedTuple

import numpy as np

from trees.arrays import Ints
from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.split import add_noise, split_rows
from trees.errors import TreesError
from trees.metrics.registry import choose_metric
from trees.models.model import Model
from trees.models.quantiles import collect_targets
from trees.models.ranks import rank_table
from trees.models.spec import ModelSpec
from trees.models.summary import summarise_training
from trees.models.training import TrainingSet

from .splits import Holdout


class Coverage(NamedTuple):
    """For each quantile level, the share of held-out targets below it, and up to it."""

    rows: int
    below: tuple[float, ...]
    up_to: tuple[float, ...]


def training_set(
    config: Config,
    data: Dataset,
    rows: Ints | None = None,
    noisy: bool = False,
    jobs: int | None = None,
) -> TrainingSet:
    """`rows`, or else all but those of a separate test file.

    Noise is part of a generated table; any other keeps its labels unless `noisy`.
    """
    schema, y = data.schema, data.y
    rows = np.arange(len(y) - data.given_test_rows) if rows is None else rows
    if noisy or data.generated:
        if len(config.noise.rates) > 1:
            raise TreesError("A model is fitted at one noise rate.", "Choose it with --noise.")
        y = add_noise(data, config.noise, rows, config.seed)
    ranked = rank_table(data.X, schema.level_counts, jobs)
    n_classes = len(schema.classes)
    return TrainingSet(ranked, y, n_classes, rows, data.weight, data.group, data.time, schema)


def as_holdout(config: Config, data: Dataset, training: TrainingSet, jobs: int | None) -> Holdout:
    """For cross-validation. Nothing is held out, so its own test score means nothing."""
    metric, rows = choose_metric(config.metric, data.schema), training.rows.astype(np.int64)
    y = training.targets.astype(data.y.dtype)
    return Holdout(data, training.ranked, y, config.seed, rows, rows, metric, jobs=jobs)


def fit_spec(
    spec: ModelSpec,
    config: Config,
    data: Dataset,
    training: TrainingSet,
    quantiles: tuple[float, ...] = (),
    jobs: int | None = None,
) -> Model:
    schema = data.schema
    if quantiles and schema.classes:
        raise TreesError(
            f"Quantiles need a regression, but {schema.target} has {len(schema.classes)} classes.",
            "Leave out --quantiles or, if these are amounts, add --task regression.",
        )
    forest = spec.fit(training, config.seed, jobs=jobs)
    return Model(
        forest,
        schema,
        spec.combiner,
        read_settings=config.dataset.for_another_file(),
        quantiles=quantiles,
        leaf_targets=collect_targets(forest, training, jobs) if quantiles else None,
        training=summarise_training(training, schema, config.dataset.weight),
    )


def measure_coverage(
    spec: ModelSpec,
    config: Config,
    data: Dataset,
    quantiles: tuple[float, ...],
    noisy: bool = False,
    jobs: int | None = None,
) -> Coverage:
    """Fit a forest on the config's training rows, and try its quantiles on the test rows."""
    train, test = split_rows(data, config.split, config.seed)
    model = fit_spec(
        spec, config, data, training_set(config, data, train, noisy, jobs), quantiles, jobs
    )
    bounds = model.require_targets().predict(model.forest, data.X[test], quantiles, jobs).T
    weight = np.ones(len(test)) if data.weight is None else data.weight[test]
    actual, total = data.y[test], math.fsum(weight)
    return Coverage(
        rows=len(test),
        below=tuple(math.fsum(weight[actual < bound]) / total for bound in bounds),
        up_to=tuple(math.fsum(weight[actual <= bound]) / total for bound in bounds),
    )
