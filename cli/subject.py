"""The tree that `show` and `export` are about: one of a saved model, or one grown from a config."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trees.config.limits import MAX_NODES_AT_A_GLANCE
from trees.errors import TreesError

from .options import ConfigOptions, Text, option

if TYPE_CHECKING:
    from trees.display.tree.view import TreeView
    from trees.models.model import Model

Source = Annotated[
    Text,
    typer.Argument(
        metavar="[MODEL_OR_CONFIG]",
        help="A saved model; or a config, whose tree is grown on its training rows.",
        show_default=False,
    ),
]
TreeNumber = Annotated[int | None, option("K", "Which tree of the forest, counting from 0.", min=0)]
ShownDepth = Annotated[Text, option("N", "Cut the tree at this depth; none keeps all of it.")]


@dataclass(frozen=True)
class Subject:
    model: "Model"
    tree: int
    title: str

    def view(self, max_depth: str | None, limit: int | None) -> "TreeView":
        """With a `limit` of nodes and no depth asked for, what can be taken in at a glance."""
        from trees.display.tree.view import TreeView

        if limit and max_depth is None:
            limit = MAX_NODES_AT_A_GLANCE
        return TreeView(self.model, self.tree, read_depth(max_depth), max_nodes=limit)


def read_depth(text: str | None) -> int | None:
    if text is None or text.lower() in ("none", "null"):
        return None
    if not (text.isdecimal() and len(text) < 10):
        raise TreesError(f"--max-depth {text}: this is no depth.", "Give a whole number, or none.")
    return int(text)


def is_model_file(source: str) -> bool:
    """A model file is a zip archive, whatever it is called."""
    from zipfile import is_zipfile

    from trees.config.dataset import BUILT_IN

    return source not in BUILT_IN and (source.endswith(".npz") or is_zipfile(source))


def open_model(source: str, options: ConfigOptions) -> "Model":
    from trees.models.model import load_model

    for name, value in vars(options).items():
        if value is not None:
            cause = f"--{name.replace('_', '-')} is for a config, but {source} is a fitted model."
            raise TreesError(cause, "Leave it out, or fit the model again with it.")
    return load_model(Path(source))


def find_subject(
    source: str | None,
    tree: int | None,
    options: ConfigOptions,
    check_output: Callable[[list[Path]], None] = lambda inputs: None,
) -> Subject:
    """`check_output` is given the input files, before a tree is grown."""
    from .render.console import announce_compiling

    announce_compiling()
    if source and is_model_file(source):
        check_output([Path(source)])
        model = open_model(source, options)
        return Subject(model, tree or 0, f"{_name(tree or 0, model.forest.n_trees)} in {source}")

    loaded = options.load(source, "show")
    check_output(loaded.inputs)

    from trees.display.refit import Refit

    from .render.console import notice

    refit = Refit.of_config(loaded.config, is_forest=tree is not None)
    for line in refit.holdout.data.reading.lines() if loaded.inputs != [loaded.path] else ():
        notice(line)
    model, name = refit.tree(tree or 0), _name(tree or 0, refit.spec.n_trees)
    return Subject(model, 0, f"{name} for {loaded.name}, from {refit.rows}")


def cut_advice(view: "TreeView", max_depth: str | None) -> str:
    """That the tree was cut, and how to see more of it."""
    if not view.is_too_large:
        return view.cut_notice
    if max_depth is None:
        return f"{view.cut_notice} --max-depth shows more."
    return f"{view.cut_notice} No more fits here; `trees export` to .dot or .txt holds it all."


def _name(tree: int, n_trees: int) -> str:
    return "The tree" if n_trees == 1 else f"Tree {tree} of {n_trees:,}"
