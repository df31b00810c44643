"""`trees explain`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trees.outputs import check_figure

from ..options import (
    Force,
    Jobs,
    Json,
    ModelArgument,
    Plot,
    Reading,
    Text,
    number_option,
    option,
    read_assignments,
)


def explain(
    model: ModelArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The rows to explain it on.")],
    row: Annotated[
        list[int] | None,
        number_option("N", "Give this row's reasons; a header is row 1. May be repeated."),
    ] = None,
    top: Annotated[
        int, number_option("N", "Show the partial dependence on N columns. Default: 4.")
    ] = 4,
    column: Annotated[
        list[str] | None, option("NAME", "Show that on this column instead. May be repeated.")
    ] = None,
    label: Annotated[Text, option("CLASS", "Explain the probability of this class.")] = None,
    sample: Annotated[int, number_option("N", "Use at most N rows. Default: 1000.")] = 1_000,
    seed: Annotated[int, number_option("N", "The seed that draws the sample. Default: 0.")] = 0,
    set: Reading = None,
    plot: Plot = None,
    json: Json = False,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Which columns matter, in which direction, and why this row?

    Without --row, it gives the reasons for the highest and the lowest prediction.
    """
    from trees.config.reading import change_reading
    from trees.data.questions import read_or_ask
    from trees.display.explanation import sample_notice
    from trees.experiments.explanation import Choices, explain_rows
    from trees.export.explanation import Explanation, read_numbered
    from trees.models.model import load_model

    from ..render.console import notice, out, showing_progress
    from ..render.results import print_lines

    if plot:
        check_figure(plot, [model, data], force=force)
    fitted, choices = load_model(model), Choices(row or (), column or (), label, top, sample, seed)
    choices.check(fitted.schema)
    settings = change_reading(fitted.read_settings, read_assignments(set), "explain")
    X, numbers, notices = read_or_ask(partial(read_numbered, fitted, data), settings)
    for line in notices:
        notice(line, style="yellow")
    with showing_progress("explain") as progress:
        found = explain_rows(fitted, X, numbers, choices, jobs, progress)
    explanation = Explanation(**vars(found))

    if sampled := sample_notice(explanation):
        notice(f"{sampled} For all of them: --sample {explanation.rows}")
    if json:
        sys.stdout.buffer.write(explanation.to_json().encode(errors="backslashreplace"))
    else:
        print_lines(explanation.lines(out.width))
    if plot:
        explanation.plot(plot, force=force)
        notice(f"Wrote {plot}")
