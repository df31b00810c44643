"""`trees fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trees.errors import TreesError
from trees.shell import quote

from ..options import (
    ConfigArgument,
    ConfigOptions,
    Force,
    Jobs,
    MaxDepth,
    MaxFeatures,
    Text,
    option,
)

if TYPE_CHECKING:
    from trees.experiments.fit import Coverage
    from trees.models.model import Model

_EXPORT_ENDINGS = (".onnx", ".dot", ".svg", ".png", ".txt")


def fit(
    config: ConfigArgument = None,
    *,
    out: Annotated[Path, option("MODEL", "The file to write, such as model.npz.", "--out", "-o")],
    max_depth: MaxDepth = None,
    n_trees: Annotated[Text, option("N", "Fit a forest of N trees.")] = None,
    forest: Annotated[
        bool, typer.Option("--forest", help="Fit the config's forest, in place of its tree.")
    ] = False,
    max_features: MaxFeatures = None,
    quantiles: Annotated[
        Text, option("LEVELS", "Fit a regression forest that gives intervals, as in 0.05,0.95.")
    ] = None,
    options: ConfigOptions,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Fit a tree or a forest on all rows, and save it.

    It is a tree, unless an option or a --set asks for a forest or changes one of its settings.
    """
    from trees.data.load import load_dataset
    from trees.experiments.fit import fit_model, measure_coverage
    from trees.files import is_stdout
    from trees.models.quantiles import read_levels
    from trees.outputs import MODEL, check_output

    from ..render.console import notice, showing_progress

    own = {"max_depth": max_depth, "n_trees": n_trees, "max_features": max_features}
    loaded = options.load(config, "fit", **own)
    settings = loaded.config
    levels = () if quantiles is None else tuple(sorted(set(read_levels(quantiles))))
    groups = {
        assignment.partition("=")[0].split(".")[0].strip() for assignment in options.set or ()
    }
    as_forest = any([forest, n_trees, max_features, levels, "forest" in groups])
    noisy = options.noise is not None or "noise" in groups
    if is_stdout(out):
        raise TreesError("A model is not text, so it cannot go to stdout.", "Use -o model.npz.")
    if out.suffix.lower() in _EXPORT_ENDINGS:
        raise TreesError(
            f"fit writes a model file, and not a {out.suffix} file.",
            f"Use -o model.npz, and then `trees export model.npz -o {quote(out)}`.",
        )
    check_output(out, MODEL, loaded.inputs, force=force)

    data = load_dataset(settings.dataset, settings.split, settings.seed)
    for line in data.reading.lines():
        notice(line)
    with showing_progress("fit"):
        coverage = measure_coverage(settings, data, levels, noisy, jobs) if levels else None
        model = fit_model(
            settings, data, as_forest=as_forest, quantiles=levels, noisy=noisy, jobs=jobs
        )
        model.save(out, force=force)

    if any(settings.noise.rates):
        notice(
            f"Trained with {settings.noise.rates[0]:.0%} of the targets changed, as noise."
            if noisy or data.generated
            else "Trained without the config's noise, which only --noise adds to a saved model."
        )
    _print_summary(model, len(data.y) - data.given_test_rows, as_forest)
    if coverage:
        _print_coverage(levels, coverage)
    notice(f"Wrote {out}. Try: trees predict {quote(out)} DATA")


def _print_summary(model: "Model", rows: int, as_forest: bool) -> None:
    from trees.text import count_leaves, counted

    from ..render.console import out

    leaves = model.forest.n_leaves
    size, trees = count_leaves(round(leaves.mean())), counted(len(leaves), "tree")
    kind = f"a forest of {trees}, averaging {size}," if as_forest else f"a tree of {size}"
    out.print(f"Fitted {kind} on {rows:,} rows.", soft_wrap=True)


def _print_coverage(levels: tuple[float, ...], coverage: "Coverage") -> None:
    from ..render.console import out

    out.print(f"Fitted again without {coverage.rows:,} test rows, to try its quantiles on them:")
    for level, share in zip(levels, coverage.up_to, strict=True):
        out.print(f"  {share:6.1%} are at or below the {level:g} quantile")
    if len(levels) > 1:
        inside, aim = coverage.up_to[-1] - coverage.below[0], levels[-1] - levels[0]
        interval = f"{levels[0]:g} to {levels[-1]:g} interval"
        out.print(f"  {inside:6.1%} are in the {interval}, which aims at {100 * aim:g}%")
