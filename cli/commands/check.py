"""`trees check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trees.errors import TreesError

from ..options import Jobs, Markdown, Scheduler, Tolerance

if TYPE_CHECKING:
    from trees.experiments.running import Execution

_RELEASE_CHANGED = (
    "An earlier release wrote it. Unless the data was edited, this release changed the result, by "
    "correcting how such a table is read: see the changelog, then run the experiment again."
)


def check(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT", help="Results files, or folders of them.")
    ],
    tolerance: Tolerance = 0.0,
    markdown: Markdown = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Does each results file still reproduce from the config inside it?

    Runs each from the start and writes nothing. Exits with 1 if any differs.
    """
    from trees.experiments.running import Execution

    from ..render.console import print_error

    paths = [path for result in results for path in files_of(result)]
    status = 0
    with Execution(jobs, scheduler) as execution:
        for path in paths:
            try:
                status = max(status, 0 if _reproduces(path, execution, tolerance, markdown) else 1)
            except TreesError as error:  # one bad file does not hide the state of the others
                print_error(error)
                status = 2
    raise typer.Exit(status)


def files_of(path: Path) -> list[Path]:
    from trees.results.files import find_results

    if not path.is_dir():
        return [path]
    if not (names := find_results(path)):
        raise TreesError(f"{path} holds no results file.", "Check the path.")
    return [path / name for name in names]


def _reproduces(path: Path, execution: "Execution", tolerance: float, markdown: bool) -> bool:
    from trees.results.diff import diff_results
    from trees.results.document import FORMAT
    from trees.results.files import read_result

    from ..render.changes import print_changes, print_verdict
    from ..render.console import print_error, showing_progress

    old = read_result(path)
    with showing_progress(path.name) as execution.progress:
        from trees.experiments.run import run_experiment

        try:
            new = run_experiment(old.command, old.config, execution)
        except TreesError as error:
            if old.format < FORMAT and error.choices:
                print_verdict(f"{path} does not reproduce. {_RELEASE_CHANGED}", markdown)
                print_error(error)
                return False
            raise TreesError(f"{path} cannot be run again. {error.cause}", error.fix) from None
    if changes := diff_results(old, new, tolerance):
        print_changes(f"{path} does not reproduce", changes, markdown)
        if old.format < FORMAT:
            print_verdict(_RELEASE_CHANGED, markdown)
    else:
        print_verdict(f"{path} reproduces.", markdown)
    return not changes
