"""`trees.show`: a tree, or the questions that one of its nodes considered."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from trees.config.load import Source, load_config, source_and_frame
from trees.config.overrides import expand
from trees.display.refit import Subject, is_model_file
from trees.display.splits import Splits
from trees.display.tree.rules import to_rules
from trees.display.tree.view import TreeView
from trees.errors import TreesError, TreesWarning
from trees.models.model import Model, load_model
from trees.outputs import EXPORTS, TREE_FILES, check_output, kind_of

from .tree_files import PICTURE_LIMITS, save_tree, tree_picture


@dataclass(frozen=True, repr=False)
class ShownTree:
    """It prints as rules, and a notebook draws it."""

    subject: Subject
    max_depth: int | None

    def __repr__(self) -> str:
        return f"{self.subject.title}\n\n{to_rules(self.subject.view(self.max_depth))}".rstrip()

    def _repr_svg_(self) -> str:
        return tree_picture(self._view("svg"), "svg").decode()

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write a .dot, .svg, .png, .pdf or .txt file, as `trees export` does."""
        kind = kind_of(Path(path), TREE_FILES)
        check_output(Path(path), EXPORTS[kind], force=force)
        save_tree(self._view(kind), kind, Path(path))

    def _view(self, kind: str) -> TreeView:
        return self.subject.view(self.max_depth, PICTURE_LIMITS.get(kind), self.max_depth is None)


@dataclass(frozen=True, repr=False)
class ShownSplits:
    """It prints as `trees show --splits` does."""

    splits: Splits

    def __repr__(self) -> str:
        return "\n".join(line.text for line in self.splits.lines())

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return self.splits.to_dict()

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write the figure of `--plot`, as a .png, .svg or .pdf file."""
        from trees.display.figures.splits import draw_splits

        from .figures import Plot

        Plot("splits", partial(draw_splits, self.splits)).save(path, force=force)


def show(
    config: Source | Model = None,
    *,
    data: object = None,
    tree: int | Mapping[str, Any] | None = None,
    boost: bool | Mapping[str, Any] = False,
    max_depth: int | None = None,
    all_rows: bool | None = None,
    splits: bool = False,
    node: str | Sequence[str] = (),
    column: str | None = None,
    set: dict[str, Any] | None = None,
    **options: Any,
) -> ShownTree | ShownSplits:
    """A tree of a model, or the one that a config grows; or, with `splits`, a node's questions.

    `config`, `data`, `target`, `set` and the other settings are as for `trees.sweep`. `tree` is the
    number of a forest's tree, or else the group of settings. `boost`, True or a group of settings,
    takes the tree from the config's booster. `max_depth` cuts only what is shown.
    `node` is the answers that lead to a node, such as `["no", "yes"]`.
    """
    if isinstance(tree, Mapping):
        options["tree"], tree = tree, None
    if isinstance(boost, Mapping):
        options["boost"], boost = boost, True
    for name, number in ("tree", tree), ("max_depth", max_depth):
        if not (number is None or (hasattr(number, "__index__") and number >= 0)):
            raise TreesError(f"{name} is {number!r}.", "Use a whole number of at least 0.")
    if isinstance(config, str | PathLike) and is_model_file(str(config)):
        config = load_model(config)
    if isinstance(config, Model):
        given = {"data": data, "all_rows": all_rows, "boost": boost or None, "set": set}
        for name, it in (given | options).items():
            if it is not None:
                cause = f"{name} is for a config, but this is a fitted model."
                raise TreesError(cause, "Leave it out, or fit the model again with it.")
        subject = Subject.of_model(config, tree, "the model")
    else:
        advice = "Give a table by name: trees.show(data=table, target=COLUMN)."
        options["data"], frame = source_and_frame(config, data, advice)
        command = "boost" if boost else "show"
        loaded = load_config(config, expand(command, options) | (set or {}), command)
        subject = Subject.of_config(loaded, tree, all_rows, frame, boost)
        for notice in subject.notices[1:]:  # the first only says what was read
            warnings.warn(notice, TreesWarning, stacklevel=2)
    if splits or node or column is not None:
        return ShownSplits(subject.splits(node, column))
    return ShownTree(subject, max_depth)
