"""`trees predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from trees.errors import TreesError
from trees.shell import quote

from ..options import Force, Jobs, ModelArgument, Reading, Text, Threshold, option, read_assignments

STDOUT = Path("-")
_OTHER_FORMATS = (".parquet", ".xlsx", ".xls", ".json", ".jsonl", ".tsv", ".gz", ".npz")


def predict(
    model: ModelArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The rows to predict.")],
    out: Annotated[
        Path, option("FILE", "The CSV file to write. Default: stdout.", "--out", "-o")
    ] = STDOUT,
    keep: Annotated[
        list[str] | None, option("COLUMN", "Copy this column of DATA through. May be repeated.")
    ] = None,
    proba: Annotated[
        bool, typer.Option("--proba", help="Add the probability of each class.")
    ] = False,
    threshold: Threshold = None,
    quantiles: Annotated[
        Text, option("LEVELS", "Give these quantiles, in place of those the model was fitted with.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each row's leading reasons, in words.")
    ] = False,
    set: Reading = None,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Predict each row of a table, as CSV.

    Columns are matched by name, and extra ones are ignored. Rows keep their order.
    """
    from trees.config.reading import change_reading
    from trees.data.questions import read_or_ask
    from trees.export.predictions import (
        Extras,
        earlier_predictions,
        tabulate_predictions,
        write_csv,
    )
    from trees.files import is_stdout, open_atomically
    from trees.models.decisions import describe_threshold
    from trees.models.model import load_model
    from trees.models.quantiles import read_levels
    from trees.outputs import check_output
    from trees.text import counted

    from ..render.console import notice, showing_progress

    fitted = load_model(model).with_threshold(threshold)
    check_output(out, earlier_predictions(fitted, keep or ()), [model, data], force=force)
    if out.suffix.lower() in _OTHER_FORMATS:
        cause = f"predict writes CSV, and not a {out.suffix} file."
        raise TreesError(cause, f"Use -o {quote(out.with_suffix('.csv'))}.")
    levels = fitted.quantiles if quantiles is None else read_levels(quantiles)
    extras = Extras(proba, levels, explain)
    extras.check(fitted)

    settings = change_reading(fitted.read_settings, read_assignments(set), "predict")
    rows = read_or_ask(lambda settings: fitted.read(data, settings, keep or ()), settings)
    for line in rows.notices:
        notice(line, style="yellow")
    if fitted.threshold is not None:
        notice(f"{describe_threshold(fitted.schema, fitted.threshold)}.")

    with showing_progress("predict") as progress:
        predictions = tabulate_predictions(fitted, rows.X, rows.kept, extras, jobs, progress)
    with open_atomically(out) as file:
        write_csv(predictions, file, for_terminal=is_stdout(out) and sys.stdout.isatty())
    if not is_stdout(out):
        notice(f"Wrote {counted(len(rows.X), 'prediction')} to {out}")
