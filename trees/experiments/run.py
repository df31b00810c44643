"""The one path from a config to a results document."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from trees.config.experiment import Config
from trees.config.load import LoadedConfig
from trees.config.paths import absolute
from trees.data.dataset import Dataset
from trees.data.hashes import hash_of_rows
from trees.data.leaks import count_repeated_rows, find_giveaways
from trees.data.load import load_dataset
from trees.errors import TreesError
from trees.metrics.registry import find_metric
from trees.results.document import FORMAT, DataSummary, Result

from .aggregate import Aggregate
from .kinds import find_experiment
from .running import Execution
from .schedule import Plan, run_plan
from .splits import Setup, Split, draw_split


def run_experiment(
    command: str,
    config: Config,
    execution: Execution,
    frame: object = None,
    origin: LoadedConfig | None = None,
    data: Dataset | None = None,
) -> Result:
    """`frame` is a table in memory, to be used in place of the config's source.

    `origin` is how the config was loaded, which the results record for `trees check`. `data` is
    its table, if already loaded.
    """
    check_settings(command, config)
    if config.vary and not find_experiment(command).takes_grid:
        config = config.model_copy(update={"vary": {}, "sample": None})

    data = data or load_dataset(config.dataset, config.split, config.seed, frame)
    split = draw_split(config, data)
    experiment = find_experiment(command)(Setup(config, split, execution.jobs))
    experiment.prepare(execution)
    plan = Plan(experiment, execution.jobs)

    aggregate = Aggregate(experiment)
    with closing(run_plan(plan, execution)) as repeats:
        for scores in repeats:
            aggregate.add(scores)

    sections = aggregate.sections()
    if origin and origin.own_file:
        sections["config_file"] = absolute(str(origin.own_file), Path())
        sections |= {"overridden": list(origin.changes)} if origin.changes else {}
    return Result(
        format=FORMAT,
        command=command,
        config=config,
        data=_describe_data(split, experiment.folds),
        metric=experiment.setup.metric.name,
        **sections,
    )


def check_settings(command: str, config: Config) -> None:
    """What can be refused before a large table is read."""
    kind = find_experiment(command)
    if config.metric is not None:
        find_metric(config.metric)
    if len(rates := config.noise.rates) > 1 and not kind.takes_grid:
        raise TreesError(
            f"{command} takes one noise rate, but was given {len(rates)}.",
            f"Use --noise {rates[-1]:g}; `trees sweep` compares several rates.",
        )


def _describe_data(split: Split, folds: int | None) -> DataSummary:
    data, train_rows, test_rows = split.data, split.train_rows, split.test_rows
    more: dict[str, Any] = {}
    if data.schema.positive is not None:
        more["positive"] = data.schema.positive
    if giveaways := find_giveaways(data, train_rows):
        more["giveaways"] = giveaways
    if folds and data.schema.classes:
        counts = np.bincount(data.y[train_rows], minlength=len(data.schema.classes))
        if rare := [data.schema.classes[label] for label in np.flatnonzero(counts < folds)]:
            more["rare_classes"] = rare
    return DataSummary(
        sha256=data.sha256,
        task=data.schema.task,
        rows=len(data.y),
        train_rows=len(train_rows),
        test_rows=len(test_rows),
        test_hash=hash_of_rows(data, test_rows),
        features=data.schema.names,
        target=data.schema.target,
        classes=list(data.schema.classes),
        repeated_test_rows=count_repeated_rows(data, train_rows, test_rows),
        reading=data.reading,
        split=data.split_rule,
        **more,
    )
