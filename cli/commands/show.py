"""`trees show`."""

from typing import Annotated

import typer

from trees.config.limits import MAX_NODES_IN_TERMINAL

from ..options import ConfigOptions
from ..subject import ShownDepth, Source, TreeNumber, cut_advice, find_subject, read_depth


def show(
    source: Source = None,
    max_depth: ShownDepth = None,
    tree: TreeNumber = None,
    rules: Annotated[bool, typer.Option("--rules", help="List the leaves as rules.")] = False,
    *,
    options: ConfigOptions,
) -> None:
    """Draw a tree in the terminal."""
    read_depth(max_depth)
    subject = find_subject(source, tree, options)

    from ..render.branches import print_branches, print_rules
    from ..render.console import out, plain

    view = subject.view(max_depth, None if rules else MAX_NODES_IN_TERMINAL)
    out.print(plain(subject.title), style="bold")
    out.print(f"{view.size}\n", style="dim")
    (print_rules if rules else print_branches)(view)
    if view.cut_notice:
        out.print(f"\n{cut_advice(view, max_depth)}", style="dim")
