"""`trees report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trees.errors import TreesError
from trees.files import is_stdout, write_atomically
from trees.outputs import REPORT, check_output, kind_of

from ..options import Force, Jobs, option
from . import COMMANDS

if TYPE_CHECKING:
    from trees.results.document import Result

DEFAULT_PAGE = Path("report.html")


def report(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT...", help="Results files, or folders of them.")
    ],
    out: Annotated[
        Path, option("FILE", "The page. Default: report.html.", "--out", "-o")
    ] = DEFAULT_PAGE,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Write one self-contained web page: findings, tables, figures and the tree."""
    from trees.config.paths import data_files, shortest_way
    from trees.results.files import find_damage

    from ..render.console import notice, showing_progress

    if not is_stdout(out):
        kind_of(out, ("html", "htm"))
    found = dict(pair for given in results for pair in _read_in_order(given))
    data = [path for result in found.values() for path in data_files(result.config)]
    check_output(out, REPORT, [*found, *data], force=force)
    for path, result in found.items():
        if damage := find_damage(result):
            raise TreesError(f"{path} is damaged: {damage}.", "Run its experiment again.")

    with showing_progress("report") as progress:
        from trees.display.report import Report

        page = Report(jobs)
        for done, (path, result) in enumerate(found.items(), start=1):
            section = page.add(shortest_way(path).as_posix(), result)
            if section.left_out:
                notice(f"{path}: {section.left_out}", style="yellow")
            if progress:
                progress(done, len(found))
    write_atomically(out, page.to_html().encode())
    if not is_stdout(out):
        notice(f"Wrote {out}")


def _read_in_order(given: Path) -> list[tuple[Path, Result]]:
    """A folder's results go table by table, each from its sweep to its comparison."""
    from trees.results.files import read_result, results_at

    pairs = [(path, read_result(path)) for path in results_at(given)]
    places = {name: place for place, name in enumerate(COMMANDS)}
    return sorted(pairs, key=lambda it: (it[1].config.dataset.source, places.get(it[1].command, 0)))
