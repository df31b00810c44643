"""scikit-learn's `export_graphviz`, `export_text` and `plot_tree`, for this package's estimators.

A threshold keeps as many digits as it needs to part the same training values, whatever `precision`
or `decimals` say.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import inf
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TextIO

import numpy as np
from sklearn.utils.validation import check_is_fitted

from trees.display.tree.view import Node, TreeView
from trees.errors import TreesError
from trees.export.tree_files import DotStyle, label_writer, to_dot
from trees.files import write_atomically
from trees.models.combiners import Boosted
from trees.models.model import Model
from trees.models.questions import Question
from trees.text import counted, plain

from .structure import number_depth_first

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

Names = Iterable[object] | None


def export_graphviz(
    decision_tree: Any,
    out_file: str | PathLike[str] | TextIO | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Names = None,
    class_names: Names | bool = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int = 3,
    fontname: str = "helvetica",
    fill_colors: Iterable[Any] | None = None,
) -> str | None:
    """The tree as DOT: returned, or written to `out_file`, a path or an open text file."""
    style = DotStyle(
        label=label,
        filled=filled,
        rounded=rounded,
        impurity=impurity,
        proportion=proportion,
        precision=precision,
        rotate=rotate,
        leaves_parallel=leaves_parallel,
        special_characters=special_characters,
        fontname=fontname,
    )
    dot = to_dot(
        *_styled(decision_tree, max_depth, feature_names, class_names, node_ids, fill_colors, style)
    )
    if out_file is None:
        return dot
    if isinstance(out_file, str | PathLike):
        write_atomically(Path(out_file), dot.encode())
    else:
        out_file.write(dot)
    return None


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Names = None,
    class_names: Names | bool = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int = 3,
    ax: "Axes | None" = None,
    fontsize: float | None = None,
    fill_colors: Iterable[Any] | None = None,
) -> "list[Annotation]":
    """Draw the tree on `ax`, or on the current axes. Returns an annotation for each node."""
    from matplotlib.axes import Axes

    from trees.display.tree.axes import draw_on_axes

    if not (fontsize is None or (isinstance(fontsize, Real) and 0 < float(fontsize) < inf)):
        raise TreesError(f"fontsize is {fontsize!r}.", "Use a number of points above 0, or None.")
    if not (ax is None or isinstance(ax, Axes)):
        raise TreesError(f"ax is a {type(ax).__name__}.", "Give one Matplotlib Axes, or None.")
    style = DotStyle(label=label, impurity=impurity, proportion=proportion, precision=precision)
    view, style = _styled(
        decision_tree, max_depth, feature_names, class_names, node_ids, fill_colors, style
    )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    write_label = label_writer(view, style)
    lines = {node: write_label(node).split("\n") for node in view.nodes}
    return draw_on_axes(view, lines, ax, filled=filled, rounded=rounded, fontsize=fontsize)


def _styled(
    estimator: Any,
    max_depth: int | None,
    feature_names: Names,
    class_names: Names | bool,
    node_ids: bool,
    fill_colors: Iterable[Any] | None,
    style: DotStyle,
) -> tuple[TreeView, DotStyle]:
    """The nodes to draw, and `style` with what depends on the tree filled in."""
    _check_whole_numbers(0, max_depth=max_depth, precision=style.precision)
    if style.label not in ("all", "root", "none"):
        raise TreesError(f"label is {style.label!r}.", "Use 'all', 'root' or 'none'.")
    names = None if isinstance(class_names, bool) else class_names
    model = _renamed(_model_of(estimator), feature_names, names)
    hues = () if fill_colors is None else _hues(fill_colors, len(model.schema.classes) or 1)
    view = TreeView(model, max_depth=_levels(max_depth), decimals=style.precision, hues=hues)
    return view, replace(
        style,
        node_ids=number_depth_first(model.forest).tolist() if node_ids else (),
        show_class=names is not None or class_names is True,
        lists_every_class=True,
    )


def export_text(
    decision_tree: Any,
    *,
    feature_names: Names = None,
    class_names: Names = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int = 2,
    show_weights: bool = False,
) -> str:
    """The tree as indented text."""
    _check_whole_numbers(0, max_depth=max_depth, decimals=decimals)
    _check_whole_numbers(1, spacing=spacing)
    model = _model_of(decision_tree)
    if feature_names is None and not hasattr(decision_tree, "feature_names_in_"):
        feature_names = [f"feature_{column}" for column in range(model.forest.n_features)]
    view = TreeView(_renamed(model, feature_names, class_names), max_depth=_levels(max_depth))
    table = model.forest.nodes
    deepest = table.depth.copy()
    np.maximum.at(deepest, table.ancestors_at(view.depth), table.depth)

    def indent(depth: int) -> str:
        return f"|{' ' * spacing}" * depth + f"|{'-' * spacing} "

    def conclude(node: Node) -> str:
        if node.is_cut:
            return f"truncated branch of depth {deepest[node.number] - node.depth + 1}"
        classes, value = view.schema.classes, view.values[node.place].tolist()
        amounts = [share * view.weights.item(node.place) for share in value] if classes else value
        listed = f"[{', '.join(f'{amount:.{decimals}f}' for amount in amounts)}]"
        if not classes:
            return f"value: {listed}"
        return f"weights: {listed} " * show_weights + f"class: {classes[view.labels[node.place]]}"

    lines = []
    for node in view.walk():
        if node.branch:
            lines.append(indent(node.depth - 1) + _step(*node.branch, decimals))
        if not node.question:
            lines.append(indent(node.depth) + conclude(node))
    return "".join(f"{plain(line)}\n" for line in lines)


def _step(question: Question, is_left: bool, decimals: int) -> str:
    if question.feature.kind != "number" or question.feature.clock or question.asks_if_missing:
        return question.condition(is_left)
    bound = question.bound
    if float(padded := f"{float(bound):.{decimals}f}") == float(bound):
        bound = padded
    missing = " or missing" * question.also_takes_missing(is_left)
    return f"{question.feature.name} {'<=' if is_left else '> '} {bound}{missing}"


def _levels(max_depth: int | None) -> int | None:
    """scikit-learn still shows the questions at `max_depth`."""
    return None if max_depth is None else max_depth + 1


def _model_of(estimator: Any) -> Model:
    check_is_fitted(estimator)
    model = getattr(estimator, "model_", None)
    if not isinstance(model, Model):
        fix = "Give a DecisionTreeClassifier or DecisionTreeRegressor imported from trees."
        raise TreesError(f"This {type(estimator).__name__} is not a tree of this package.", fix)
    if isinstance(model.combiner, Boosted):
        raise TreesError(
            "A booster cannot be drawn whole.", "Use trees.show(booster.model_, tree=0)."
        )
    if hasattr(estimator, "n_estimators"):
        raise TreesError("A forest cannot be drawn whole.", "Give one tree: forest.estimators_[0].")
    return model


def _renamed(model: Model, feature_names: Names, class_names: Names) -> Model:
    schema = model.schema
    if feature_names is not None:
        names = _names("feature_names", feature_names, len(schema.features))
        pairs = zip(schema.features, names, strict=True)
        schema = replace(schema, features=tuple(replace(old, name=name) for old, name in pairs))
    if class_names is not None and schema.classes:
        schema = replace(schema, classes=_names("class_names", class_names, len(schema.classes)))
    return replace(model, schema=schema)


def _names(parameter: str, given: Iterable[object], needed: int) -> tuple[str, ...]:
    names = tuple(map(str, given))
    if len(names) != needed:
        cause = f"{parameter} has {len(names)} names, but the tree was fitted with {needed}."
        raise TreesError(cause, "Give one name for each, in order.")
    return names


def _hues(colours: Iterable[Any], needed: int) -> list[str]:
    from matplotlib.colors import is_color_like, to_hex

    given = list(colours)
    if len(given) != needed or not all(map(is_color_like, given)):
        fix = f"Give a list of {counted(needed, 'Matplotlib colour')}."
        raise TreesError(f"fill_colors is {colours!r}.", fix)
    return list(map(to_hex, given))


def _check_whole_numbers(least: int, **parameters: Any) -> None:
    for name, value in parameters.items():
        is_whole = hasattr(value, "__index__")
        if not (value >= least if is_whole else value is None and name == "max_depth"):
            raise TreesError(f"{name} is {value!r}.", f"Use a whole number of at least {least}.")
