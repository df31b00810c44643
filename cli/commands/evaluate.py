"""`trees evaluate`."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from trees.errors import TreesWarning

from ..options import (
    Force,
    Jobs,
    Json,
    ModelArgument,
    Plot,
    Positive,
    Reading,
    Text,
    Threshold,
    option,
    read_assignments,
)


def evaluate(
    model: ModelArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="Rows whose target is known.")],
    target: Annotated[
        Text, option("COLUMN", "The column of answers. Default: that of training.")
    ] = None,
    weight: Annotated[
        Text, option("COLUMN", "The rows' weights, or none. Default: those of training.")
    ] = None,
    positive: Positive = None,
    threshold: Threshold = None,
    quantiles: Annotated[
        Text, option("LEVELS", "Try these quantiles, in place of those the model was fitted with.")
    ] = None,
    skip_unseen: Annotated[
        bool, typer.Option("--skip-unseen", help="Leave out rows whose label the model never saw.")
    ] = False,
    set: Reading = None,
    jobs: Jobs = None,
    json: Json = False,
    plot: Plot = None,
    force: Force = False,
) -> None:
    """Score a saved model on labelled rows.

    It gives every metric that applies, and says which columns have moved since training.
    """
    from trees.display.evaluation import evaluation_lines
    from trees.export.evaluation import evaluate
    from trees.outputs import check_figure

    from ..render.console import announce_compiling, notice, out
    from ..render.results import print_lines

    if plot:
        check_figure(plot, [model, data], force=force)
    announce_compiling()
    with warnings.catch_warnings(action="ignore", category=TreesWarning):  # printed below
        found = evaluate(
            model,
            data,
            target=target,
            weight=weight,
            positive=positive,
            threshold=threshold,
            quantiles=quantiles,
            skip_unseen=skip_unseen,
            set=read_assignments(set),
            jobs=jobs,
        )
    for line in found.notices:
        notice(line, style="yellow")
    if json:
        sys.stdout.buffer.write(found.to_json().encode(errors="backslashreplace"))
    else:
        print_lines(evaluation_lines(found, out.width))
    if plot:
        found.plot(plot, force=force)
        notice(f"Wrote {plot}")
