"""`trees fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trees.errors import TreesError
from trees.shell import quote
from trees.text import plain

from ..options import (
    ConfigArgument,
    FitOptions,
    Force,
    Jobs,
    LearningRate,
    MaxDepth,
    MaxFeatures,
    Text,
    option,
)

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig, Source
    from trees.fitting import Fitted, Recipe
    from trees.models.quantiles import Coverage

_EXPORT_ENDINGS = (".onnx", ".dot", ".svg", ".png", ".txt")


def fit(
    config: ConfigArgument = None,
    *,
    out: Annotated[Path, option("MODEL", "The file to write, such as model.npz.", "--out", "-o")],
    best: Annotated[
        Path | None, option("RESULT", "Fit the row that this results file recommends.")
    ] = None,
    model: Annotated[Text, option("NAME", "Fit this model of compare.")] = None,
    max_depth: MaxDepth = None,
    n_trees: Annotated[Text, option("N", "Fit a forest of N trees, or a booster of N.")] = None,
    forest: Annotated[
        bool, typer.Option("--forest", help="Fit the config's forest, in place of its tree.")
    ] = False,
    tree: Annotated[
        bool, typer.Option("--tree", help="Fit one tree, even if the config lists only forests.")
    ] = False,
    boost: Annotated[bool, typer.Option("--boost", help="Fit the config's booster.")] = False,
    learning_rate: LearningRate = None,
    max_features: MaxFeatures = None,
    quantiles: Annotated[
        Text, option("LEVELS", "Fit a regression forest that gives intervals, as in 0.05,0.95.")
    ] = None,
    options: FitOptions,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Fit a tree, a forest or a booster on all rows, and save it.

    It is a tree, unless an option asks for another model or changes one of its settings, or the
    config lists no tree. --best and --model choose a model that an experiment scored.
    """
    from trees.config.overrides import expand
    from trees.files import is_stdout
    from trees.fitting import Request, plan, reading_command
    from trees.outputs import MODEL, check_output

    from ..render.console import notice, showing_progress

    own = {"max_depth": max_depth, "n_trees": n_trees, "max_features": max_features}
    own |= {} if learning_rate is None else {"learning_rate": learning_rate}
    assigned = [assignment.partition("=")[0].strip() for assignment in options.set or ()]
    command = reading_command(boost, [*own, *assigned])
    keys = [*expand(command, vars(options) | own | {"set": None}), *assigned]

    def load(source: Source) -> LoadedConfig:
        return options.load(source, command, **own)

    recipe = plan(Request(config, load, keys, best, model, forest, tree, quantiles, boost))
    if is_stdout(out):
        raise TreesError("A model is not text, so it cannot go to stdout.", "Use -o model.npz.")
    if out.suffix.lower() in _EXPORT_ENDINGS:
        raise TreesError(
            f"fit writes a model file, and not a {out.suffix} file.",
            f"Use -o model.npz, and then `trees export model.npz -o {quote(out)}`.",
        )
    check_output(out, MODEL, [*recipe.loaded.inputs, *filter(None, [best])], force=force)

    data = recipe.read()
    for line in recipe.notices(data):
        notice(line)
    with showing_progress("fit"):
        fitted = recipe.fit(data, jobs)
        fitted.model.save(out, force=force)

    _print_summary(fitted, recipe.choice)
    _print_threshold(fitted, recipe)
    if fitted.model.coverage:
        _print_coverage(fitted.model.coverage)
    notice(f"Wrote {out}. Try: trees predict {quote(out)} DATA")


def _print_summary(fitted: Fitted, choice: str) -> None:
    from ..render.console import out

    kind, which = fitted.spec.describe(fitted.model.forest), f": {choice}" * bool(choice)
    out.print(f"Fitted {kind} on {fitted.rows:,} rows{which}.", soft_wrap=True)


def _print_threshold(fitted: Fitted, recipe: Recipe) -> None:
    from trees.display.findings import chosen_for
    from trees.models.decisions import describe_threshold

    from ..render.console import notice, out

    model, config = fitted.model, recipe.loaded.config
    if model.threshold is not None:
        line = f"{describe_threshold(model.schema, model.threshold)}{chosen_for(config)}."
        out.print(plain(line), soft_wrap=True)
    if config.threshold == "auto" and not (config.metric or config.costs):
        notice("To find more of a rare class, add --metric f1 or --metric balanced_accuracy.")


def _print_coverage(coverage: Coverage) -> None:
    from ..render.console import out

    levels = coverage.levels
    out.print(f"Fitted again without {coverage.rows:,} test rows, to try its quantiles on them:")
    for level, share in zip(levels, coverage.up_to, strict=True):
        out.print(f"  {share:6.1%} are at or below the {level:g} quantile")
    if len(levels) > 1:
        inside, aim = coverage.inside, levels[-1] - levels[0]
        interval = f"{levels[0]:g} to {levels[-1]:g} interval"
        out.print(f"  {inside:6.1%} are in the {interval}, which aims at {100 * aim:g}%")
