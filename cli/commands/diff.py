"""`trees diff`."""

from pathlib import Path
from typing import Annotated

import typer

from trees.errors import TreesError

from ..options import Markdown, Tolerance


def diff(
    old: Annotated[
        Path, typer.Argument(metavar="OLD", help="A results file, or a folder of them.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The one to compare it with.")],
    tolerance: Tolerance = 0.0,
    markdown: Markdown = False,
) -> None:
    """Do two results files, or two folders of them, agree?

    Exits with 1 if their config, data or results differ.
    """
    if old.is_dir() and new.is_dir():
        agree = _diff_folders(old, new, tolerance, markdown)
    else:
        # As with diff(1), a folder beside a file stands for the file of that name in it.
        files = (old / new.name if old.is_dir() else old, new / old.name if new.is_dir() else new)
        agree = _diff_files(*files, tolerance, markdown)
    raise typer.Exit(0 if agree else 1)


def _diff_folders(old: Path, new: Path, tolerance: float, markdown: bool) -> bool:
    from trees.results.files import find_results

    from ..render.changes import print_verdict

    in_old, in_new = set(find_results(old)), set(find_results(new))
    if not in_old | in_new:
        raise TreesError(f"Neither {old} nor {new} holds a results file.", "Check the paths.")
    agree = in_old == in_new
    for name in sorted(in_old | in_new):
        if name in in_old and name in in_new:
            agree &= _diff_files(old / name, new / name, tolerance, markdown)
        else:
            print_verdict(f"{name} is only in {old if name in in_old else new}.", markdown)
    return agree


def _diff_files(old: Path, new: Path, tolerance: float, markdown: bool) -> bool:
    from trees.results.diff import diff_results
    from trees.results.files import read_result

    from ..render.changes import print_changes, print_verdict

    changes = diff_results(read_result(old), read_result(new), tolerance)
    if changes:
        print_changes(f"{old} and {new}", changes, markdown)
    else:
        within = f" within {tolerance:g}" if tolerance else ""
        print_verdict(f"{old} and {new} agree{within}.", markdown)
    return not changes
