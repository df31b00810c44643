"""`trees show`."""

import json as json_text
import sys
from pathlib import Path
from typing import Annotated

import typer

from trees.config.limits import MAX_NODES_IN_TERMINAL
from trees.errors import TreesError
from trees.outputs import check_figure
from trees.text import plain

from ..options import ConfigOptions, Force, Json, Text, option
from ..subject import Source, TreeOptions, cut_advice, find_subject


def show(
    source: Source = None,
    *,
    which: TreeOptions,
    rules: Annotated[bool, typer.Option("--rules", help="List the leaves as rules.")] = False,
    splits: Annotated[
        bool, typer.Option("--splits", help="List the questions that a node considered.")
    ] = False,
    node: Annotated[
        Text,
        option("ANSWERS", "For --splits: the way to the node, as in no,yes. Default: the root."),
    ] = None,
    column: Annotated[
        Text, option("NAME", "For --splits: every question about this column.")
    ] = None,
    plot: Annotated[
        Path | None, option("FILE", "For --splits: also draw a .png, .svg or .pdf figure.")
    ] = None,
    json: Json = False,
    options: ConfigOptions,
    force: Force = False,
) -> None:
    """Draw a tree in the terminal, or list the questions that one of its nodes considered."""
    depth, splits = which.read_depth(), splits or node is not None or column is not None
    if splits and (rules or which.max_depth is not None):
        cause = f"{'--rules' if rules else '--max-depth'} is for a tree, and --splits for one node."
        raise TreesError(cause, "Leave out one of them.")
    if (json or plot) and not splits:
        fix = "Add --splits, or write the tree with `trees export -o FILE`."
        raise TreesError(f"{'--json' if json else '--plot'} is for --splits.", fix)

    def check(inputs: list[Path]) -> None:
        if plot:
            check_figure(plot, inputs, force=force)

    subject = find_subject(source, which, options, check)

    from ..render.branches import print_branches, print_rules, print_splits
    from ..render.console import notice, out

    if splits:
        found = subject.splits(node or (), column)
        if json:
            sys.stdout.buffer.write(f"{json_text.dumps(found.to_dict(), indent=2)}\n".encode())
        else:
            print_splits(subject.title, found)
        if plot:
            from trees.export.showing import ShownSplits

            ShownSplits(found).save(plot, force)
            notice(f"Wrote {plot}")
        return

    view = subject.view(depth, None if rules else MAX_NODES_IN_TERMINAL, which.max_depth is None)
    out.print(plain(subject.title), style="bold")
    out.print(f"{view.size}\n", style="dim")
    (print_rules if rules else print_branches)(view)
    if notes := [plain(text) for text in (view.note, cut_advice(view, which.max_depth)) if text]:
        out.print("\n".join(["", *notes]), style="dim")
