"""The options that commands share, declared once.

A command takes a whole group as one parameter, and `with_option_groups` spreads the group's fields
over its signature. Settings arrive as text, so that the config alone decides what is valid.
"""

import dataclasses
import functools
import inspect
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trees.config.limits import MAX_JOBS
from trees.errors import TreesError
from trees.text import quoted

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig, Source


def option(metavar: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, **more)


def number_option(
    metavar: str,
    help: str,
    kind: type[float] = int,
    least: float = -math.inf,
    most: float = math.inf,
    **more: Any,
) -> Any:
    """A number that is no setting. It is read here, since Typer refuses in Pydantic's words."""

    def read(text: str) -> float:
        try:
            number = kind(text)
        except ValueError:
            number = math.nan
        if least <= number <= most:
            return number
        wanted = "a whole number" if kind is int else "a number"
        wanted += f" from {least}" * math.isfinite(least) + f" to {most}" * math.isfinite(most)
        raise typer.BadParameter(f"it should be {wanted}, not {quoted(text)}.")

    return option(metavar, help, parser=read, **more)


def _limit_reading_threads(jobs: int | None) -> int | None:
    if jobs:
        os.environ["POLARS_MAX_THREADS"] = str(jobs)  # read when Polars is imported
    return jobs


def _silence_dask(address: str | None) -> str | None:
    """It would log a traceback for each failure that is reported here in a line."""
    if address:
        import logging

        logging.disable(logging.ERROR)
    return address


RESULTS_FOLDER = Path("results")
Text = str | None
ConfigArgument = Annotated[
    Text,
    typer.Argument(
        metavar="CONFIG",
        help="A YAML file, or apartments, iris or boston. Without it or --data: apartments.",
        show_default=False,
    ),
]
ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file that `trees fit` wrote.")
]
Reading = Annotated[
    list[str] | None,
    option("dataset.KEY=VALUE", "Change how DATA is read. May be repeated.", "--set"),
]
Target = Annotated[Text, option("COLUMN", "The column to predict.")]
Task = Annotated[Text, option("KIND", "auto, classification or regression.")]
Positive = Annotated[
    Text, option("LABEL", "The class that precision, recall and F1 are about. Default: the rarer.")
]
Threshold = Annotated[Text, option("X", "Answer with the positive class from this probability up.")]
MaxDepth = Annotated[Text, option("N", "The most questions on the way to a leaf, or none.")]
NTrees = Annotated[Text, option("N", "The number of trees in the forest.")]
LearningRate = Annotated[
    Text, option("RATE", "The share of each tree's step that a booster takes, such as 0.05.")
]
MaxFeatures = Annotated[
    Text, option("N", "Columns drawn for each split: sqrt, log2, all, a number or a share.")
]
Jobs = Annotated[
    int | None,
    number_option(
        "N",
        "Threads to use. Default: every core.",
        least=1,
        most=MAX_JOBS,
        callback=_limit_reading_threads,
    ),
]
Scheduler = Annotated[
    Text, option("ADDRESS", "Run on the Dask cluster with this scheduler.", callback=_silence_dask)
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace a file that is not an earlier output of this kind.")
]
Plot = Annotated[Path | None, option("FILE", "Also draw a .png, .svg or .pdf figure.")]
Json = Annotated[bool, typer.Option("--json", help="Print a JSON document in place of the lines.")]


def read_assignments(assignments: list[str] | None) -> dict[str, object]:
    """The overrides that `--set` gave, by dotted key."""
    from trees.config.overrides import Option

    overrides: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not (key and equals):
            fix = "Write KEY.PATH=VALUE, as in --set tree.max_depth=3."
            raise TreesError(f"--set {assignment}: this sets nothing.", fix)
        overrides.pop(key.strip(), None)  # the last one counts, also against its group
        overrides[key.strip()] = Option(text, "--set")
    return overrides


@dataclass(frozen=True)
class GateOptions:
    """For the commands that compare results."""

    fail_on: Annotated[
        str, option("WHAT", "change, the default; or worse: only a worse headline test score.")
    ] = "change"
    tolerance: Annotated[
        float,
        number_option("X", "Compare only scores, and let them move by at most X.", float),
    ] = 0.0
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False
    json: Json = False


@dataclass(frozen=True)
class ConfigOptions:
    """For every command that trains."""

    data: Annotated[Text, option("FILE", "The table to learn from.")] = None
    target: Target = None
    task: Task = None
    positive: Positive = None
    noise: Annotated[
        Text, option("RATE", "The share of labels to change. sweep takes several: 0,0.12,0.3.")
    ] = None
    seed: Annotated[Text, option("N", "The seed of every random draw.")] = None
    criterion: Annotated[Text, option("NAME", "gini, entropy, squared_error or poisson.")] = None
    min_samples_leaf: Annotated[Text, option("N", "The fewest rows in a leaf.")] = None
    set: Annotated[
        list[str] | None, option("KEY.PATH=VALUE", "Set any other key. May be repeated.", "--set")
    ] = None

    def load(
        self, config: Source, command: str, vary: Sequence[str] = (), /, **own: str | None
    ) -> LoadedConfig:
        """The config, changed by `--set`, then by these options and the command's `own`."""
        from trees.config.load import load_config
        from trees.config.overrides import Option, expand
        from trees.config.vary import full_key

        overrides = read_assignments(self.set)
        if vary:
            overrides["vary"] = {}  # the options' grid takes the place of the config's
        for entry in vary:
            key, equals, text = entry.partition("=")
            name = f"vary.{full_key(key.strip())}"
            if not (key and equals) or name in overrides:
                fix = "Give each key once, with all its values: --vary forest.max_features=2,4,6."
                cause = "this key is varied already" if key and equals else "this lists no values"
                raise TreesError(f"--vary {entry}: {cause}.", fix)
            overrides[name] = Option(text, "--vary")
        named = {
            name: Option(text, f"--{name.replace('_', '-')}")
            for name, text in (vars(self) | own).items()
            if isinstance(text, str)
        }
        return load_config(config, overrides | expand(command, named), command)


@dataclass(frozen=True)
class FitOptions(ConfigOptions):
    """For the commands whose models answer for new rows."""

    metric: Annotated[
        Text, option("NAME", "accuracy or r2 by default; f1, roc_auc, log_loss, rmse and others.")
    ] = None
    threshold: Annotated[
        Text, option("X", "Answer with the positive class from this probability up, or auto.")
    ] = None


@dataclass(frozen=True)
class ExperimentOptions(FitOptions):
    """For the commands that also score on held-out rows."""

    test_size: Annotated[Text, option("SIZE", "The share or number of rows to hold out.")] = None
    repeats: Annotated[Text, option("N", "Repeat with N fresh splits and noise.")] = None
    folds: Annotated[Text, option("K", "Cross-validate on the training rows.")] = None


@dataclass(frozen=True)
class RunOptions:
    """Where an experiment runs and where its findings go. None of these changes them."""

    jobs: Jobs = None
    scheduler: Scheduler = None
    out: Annotated[
        Text,
        option(
            "FILE",
            "The results file, a folder for it, or - for stdout. Default: results/.",
            "--out",
            "-o",
        ),
    ] = None
    json: Annotated[
        bool, typer.Option("--json", help="Print the results document in place of the tables.")
    ] = False
    plot: Plot = None
    regions: Annotated[
        Path | None, option("FILE", "Also draw the decision regions, for two numeric features.")
    ] = None
    predictions: Annotated[
        Path | None, option("FILE", "Also write each test row's prediction as CSV; - for stdout.")
    ] = None
    force: Force = False


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option of its own."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def gather(**values: Any) -> None:
        for name, group in groups.items():
            fields = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[name] = group(**fields)
        command(**values)

    spread = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    gather.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return gather
