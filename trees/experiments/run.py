"""The one path from a config to a results document."""

from contextlib import closing

from trees.config.experiment import Config
from trees.data.split import count_repeated_rows
from trees.errors import TreesError
from trees.results.document import FORMAT, Command, DataSummary, Result

from .compare import Compare
from .forest import ForestSizes
from .plan import Experiment
from .prune import Prune
from .running import Execution
from .schedule import run_repeats
from .study import Study
from .summary import summarise
from .sweep import Sweep

EXPERIMENTS: dict[Command, type[Experiment]] = {
    "sweep": Sweep,
    "forest": ForestSizes,
    "prune": Prune,
    "compare": Compare,
}


def run_experiment(
    command: Command, config: Config, execution: Execution, frame: object = None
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
    return Result(
        format=FORMAT,
        command=command,
        config=config,
        data=_describe_data(study),
        metric=study.metric_name,
        **sections,
    )


def _describe_data(study: Study) -> DataSummary:
    data, train_rows, test_rows = study.data, study.first.train_rows, study.first.test_rows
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
    )
