"""`trees run`."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import RESULTS_FOLDER, Force, Jobs, Json, Scheduler, option


def run(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH...]",
            help="Configs, or folders of them. Default: configs.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        Path, option("FOLDER", "Where the baselines go. Default: results.", "--out", "-o")
    ] = RESULTS_FOLDER,
    json: Json = False,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run what each config lists under `run`, and write the baselines.

    This is also how a change is accepted. Exits with 1 if a claim under `expect` is broken.
    """
    from trees.baselines import runs
    from trees.display.notices import notices
    from trees.text import plain

    from ..render.changes import describe_move, finish, print_as_json, print_remarks
    from ..render.console import notice, showing_progress

    found = runs.run(
        *paths or (), out=out, jobs=jobs, scheduler=scheduler, force=force, watcher=showing_progress
    )
    said = set()
    for one in found.experiments:
        if one.new is None:
            notice(f"{one.name} {one.problem}. Delete it, or `trees check` will fail.", "yellow")
            continue
        # Once for each table, and only where the baseline is new: they are no news otherwise.
        for line in notices(one.new)[1:] if one.differs else ():
            if (one.new.data.sha256, line) not in said:
                said.add((one.new.data.sha256, line))
                notice(f"{one.name}: {line}")
        if not json:
            cause = f"; cause: {' and '.join(one.causes)}" * bool(one.causes)
            print(plain(f"{one.name}: {describe_move(one)}{', new' * (one.old is None)}{cause}."))
            print_remarks(one)
    if json:
        print_as_json(found)
    finish(found)
