"""The tree that `show` and `export` are about: one of a saved model, or one grown from a config."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trees.errors import TreesError

from .options import ConfigOptions, Text, number_option, option

if TYPE_CHECKING:
    from trees.display.refit import Subject
    from trees.display.tree.view import TreeView
    from trees.models.model import Model

Source = Annotated[
    Text,
    typer.Argument(
        metavar="[MODEL_OR_CONFIG]",
        help="A saved model; or a config, whose tree is then grown.",
        show_default=False,
    ),
]


@dataclass(frozen=True)
class TreeOptions:
    """Which tree, and how much of it."""

    max_depth: Annotated[Text, option("N", "Cut the tree at this depth; none keeps all of it.")] = (
        None
    )
    tree: Annotated[
        int | None,
        number_option("K", "Which tree of the forest or booster, counting from 0.", least=0),
    ] = None
    boost: Annotated[
        bool, typer.Option("--boost", help="Take the tree from the config's booster.")
    ] = False
    all_rows: Annotated[
        bool | None,
        typer.Option(
            "--all-rows/--training-rows",
            help="The rows that a config's tree grows on. Default: all, if there are under 50.",
            show_default=False,
        ),
    ] = None

    def read_depth(self) -> int | None:
        text = self.max_depth
        if text is None or text.lower() in ("none", "null"):
            return None
        if not (text.isdecimal() and len(text) < 10):
            raise TreesError(
                f"--max-depth {text}: this is no depth.", "Give a whole number, or none."
            )
        return int(text)


def open_model(source: str, which: TreeOptions, options: ConfigOptions) -> Model:
    from trees.models.model import load_model

    rows_flag = "all_rows" if which.all_rows else "training_rows"
    for name, value in (
        vars(options) | {rows_flag: which.all_rows, "boost": which.boost or None}
    ).items():
        if value is not None:
            cause = f"--{name.replace('_', '-')} is for a config, but {source} is a fitted model."
            raise TreesError(cause, "Leave it out, or fit the model again with it.")
    return load_model(Path(source))


def find_subject(
    source: str | None,
    which: TreeOptions,
    options: ConfigOptions,
    check_output: Callable[[list[Path]], None],
) -> Subject:
    """`check_output` is given the input files, before a tree is grown."""
    from trees.display.refit import Subject, is_model_file

    from .render.console import announce_compiling, notice

    announce_compiling()
    if source and is_model_file(source):
        check_output([Path(source)])
        return Subject.of_model(open_model(source, which, options), which.tree, source)

    loaded = options.load(source, "boost" if which.boost else "show")
    check_output(loaded.inputs)
    subject = Subject.of_config(loaded, which.tree, which.all_rows, boost=which.boost)
    has_data_file = loaded.inputs != [loaded.path]  # only then is it news what was read
    for line in subject.notices if has_data_file else subject.notices[1:]:
        notice(line)
    return subject


def cut_advice(view: TreeView, max_depth: str | None) -> str:
    """That the tree was cut, and how to see more of it."""
    if not view.is_too_large:
        return view.cut_notice
    if max_depth is None:
        return f"{view.cut_notice} --max-depth shows more."
    return f"{view.cut_notice} No more fits here; `trees export` to .dot or .txt holds it all."
