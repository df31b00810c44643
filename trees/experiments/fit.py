"""Fit one model on all the rows of a config's table."""

import math
from dataclasses import replace

import numpy as np

from trees.arrays import Ints
from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.split import add_noise, split_rows
from trees.errors import TreesError
from trees.metrics.registry import choose_metric
from trees.metrics.threshold import threshold_rule
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.quantiles import Coverage, LeafTargets, calibrate_levels, collect_targets
from trees.models.ranks import rank_table
from trees.models.spec import ModelSpec
from trees.models.summary import summarise_training
from trees.models.training import TrainingSet

from .splits import Holdout, check_log_target
from .thresholds import choose_thresholds

_ENOUGH_TO_CALIBRATE = 5_000  # once so many rows have been held out, no more folds are fitted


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
    """To fit on and to cut into folds. Nothing is held out, so its test score means nothing."""
    metric, rows = choose_metric(config.metric, data.schema), training.rows.astype(np.int64)
    y = training.targets.astype(data.y.dtype)
    check_log_target(config, data)
    return Holdout(
        data,
        training.ranked,
        y,
        config.seed,
        rows,
        rows,
        metric,
        jobs=jobs,
        log_target=config.log_target,
        rule=threshold_rule(config, data.schema),
    )


def fit_model(holdout: Holdout, spec: ModelSpec, threshold: float | None = None) -> Model:
    """With the `threshold` that it was given earlier, or else with that of the holdout's rule."""
    fitted = holdout.fit(spec)
    if threshold is None:
        (threshold,) = choose_thresholds(holdout, spec, [fitted.n_trees])
    return holdout.at(threshold).as_model(spec, fitted)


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
    holdout = as_holdout(config, data, training, jobs)
    model = fit_model(holdout, spec)
    return replace(
        model,
        read_settings=config.dataset.for_another_file(),
        quantiles=quantiles,
        leaf_targets=_calibrated_targets(holdout, spec, model.forest) if quantiles else None,
        training=summarise_training(training, schema, config.dataset.weight),
    )


def _calibrated_targets(holdout: Holdout, spec: ModelSpec, fitted: Forest) -> LeafTargets:
    """Calibrated on folds, not out of bag: a third of the trees gives less extreme quantiles."""
    y, jobs, positions, rows = holdout.y, holdout.jobs, [], np.empty(0, np.int64)
    for fold in holdout.inner_folds():
        forest = fold.fit(spec)
        neighbours = collect_targets(forest, fold.training, jobs, y)
        positions.append(neighbours.find_positions(forest, fold.X, y[fold.held_rows], jobs))
        if len(rows := np.append(rows, fold.held_rows)) >= _ENOUGH_TO_CALIBRATE:
            break
    targets = collect_targets(fitted, holdout.training, jobs, y)
    if not positions:
        return targets
    calibrated = calibrate_levels(np.hstack(positions), holdout.truth_of(rows).weight)
    return replace(targets, calibrated=calibrated)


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
        levels=quantiles,
        below=tuple(math.fsum(weight[actual < bound]) / total for bound in bounds),
        up_to=tuple(math.fsum(weight[actual <= bound]) / total for bound in bounds),
    )
