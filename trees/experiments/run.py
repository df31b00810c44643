"""The one path from a config to a results document."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from trees.config.experiment import Config
from trees.config.paths import absolute
from trees.data.leaks import count_repeated_rows, find_giveaways
from trees.errors import TreesError
from trees.experiments.kinds.compare import Compare
from trees.experiments.kinds.forest import ForestSizes
from trees.experiments.kinds.prune import Prune
from trees.experiments.kinds.sweep import Sweep
from trees.results.document import FORMAT, Command, DataSummary, Result, Row

from .aggregate import summarise
from .experiment import Experiment
from .running import Execution
from .schedule import run_repeats
from .splits import Study

EXPERIMENTS: dict[Command, type[Experiment]] = {
    "sweep": Sweep,
    "forest": ForestSizes,
    "prune": Prune,
    "compare": Compare,
}


def run_experiment(
    command: Command,
    config: Config,
    execution: Execution,
    frame: object = None,
    config_file: Path | None = None,
) -> Result:
    """`frame` is a table in memory, to be used in place of the config's source."""
    if len(config.noise.rates) > 1 and command != "sweep":
        raise TreesError(
            f"{command} takes one noise rate, but was given {len(config.noise.rates)}.",
            f"Use --noise {config.noise.rates[-1]:g}; `trees sweep` compares several rates.",
        )
    study = Study(config, frame, execution.jobs)
    experiment = EXPERIMENTS[command](study)

    def key() -> str:
        return f"{command} {study.data.sha256} {config.model_dump_json()}"

    with closing(run_repeats(experiment, execution, key)) as outcomes:
        sections = summarise(experiment, outcomes)
    if experiment.folds:
        sections["folds"] = experiment.folds
    if config_file:
        sections["config_file"] = absolute(str(config_file), Path())
    return Result(
        format=FORMAT,
        command=command,
        config=config,
        data=_describe_data(study, experiment.folds),
        metric=study.metric_name,
        summary=_headline(command, sections["rows"], study),
        **sections,
    )


def _headline(command: Command, rows: list[Row], study: Study) -> Row:
    """The recommended row, else the full forest, else the best; at the lowest noise rate."""
    rows = [row for row in rows if row.noise == rows[0].noise]
    best = rows[-1 if command == "forest" else study.scale.best(row.test for row in rows) or 0]
    return next((row for row in rows if row.recommended), best)


def _describe_data(study: Study, folds: int | None) -> DataSummary:
    data, train_rows, test_rows = study.data, study.first.train_rows, study.first.test_rows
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
        features=data.schema.names,
        target=data.schema.target,
        classes=list(data.schema.classes),
        repeated_test_rows=count_repeated_rows(data, train_rows, test_rows),
        reading=data.reading,
        split=data.split_rule,
        **more,
    )
