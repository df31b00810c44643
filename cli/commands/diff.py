"""`trees diff`."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import GateOptions, Text, option


def diff(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[OLD NEW]",
            help="Two results files, or two folders. With --against: any, by default results.",
            show_default=False,
        ),
    ] = None,
    against: Annotated[Text, option("REV", "Take the old results from this git revision.")] = None,
    *,
    gate: GateOptions,
) -> None:
    """How do two sets of results differ?

    Exits with 1 if their config, data or results differ.
    """
    from trees.baselines import comparison

    from ..render.changes import finish, print_comparisons

    found = comparison.diff(
        *paths or (), against=against, tolerance=gate.tolerance, fail_on=gate.fail_on
    )
    same = "agree" if against is None else "is unchanged"
    same += f" within {gate.tolerance:g}" * bool(gate.tolerance)
    print_comparisons(found, same, gate)
    finish(found)
