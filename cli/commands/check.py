"""`trees check`."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import RESULTS_FOLDER, GateOptions, Jobs, Scheduler, option


def check(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH...]",
            help="Configs, results files, or folders of either. Default: configs and results.",
            show_default=False,
        ),
    ] = None,
    results: Annotated[
        Path, option("FOLDER", "Where the configs' baselines are. Default: results.")
    ] = RESULTS_FOLDER,
    *,
    gate: GateOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Do the baselines still follow from their configs and data?

    Runs each from the start and writes nothing. Exits with 1 if any differs, is missing, has lost
    its config or breaks a claim under `expect`.
    """
    from trees.baselines import runs

    from ..render.changes import finish, print_comparisons
    from ..render.console import showing_progress

    found = runs.check(
        *paths or (),
        results=results,
        tolerance=gate.tolerance,
        fail_on=gate.fail_on,
        jobs=jobs,
        scheduler=scheduler,
        watcher=showing_progress,
    )
    print_comparisons(found, "reproduces", gate)
    finish(found)
