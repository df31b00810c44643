"""A tree as a file: in Graphviz's DOT language, as rules, or as a picture."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from trees.config.limits import MAX_NODES_IN_IMAGE, MAX_NODES_IN_SVG
from trees.display.colours import INK, LINE, MUTED, PAPER
from trees.display.tree.rules import rules_file
from trees.display.tree.view import Node, TreeView
from trees.files import open_atomically, write_atomically
from trees.text import plain, shorten

# The kinds that are pictures, and the most nodes that each can hold.
PICTURE_LIMITS = {"svg": MAX_NODES_IN_SVG, "png": MAX_NODES_IN_IMAGE, "pdf": MAX_NODES_IN_IMAGE}

_LINE_LENGTH = 44
_LONGEST_LINE = 1_000  # dot refuses a string of 16,384 bytes


def save_tree(view: TreeView, kind: str, path: Path) -> None:
    """Text goes to the file as it is written, since the whole may be many megabytes."""
    if kind in PICTURE_LIMITS:
        write_atomically(path, tree_picture(view, kind))
        return
    with open_atomically(path) as file:
        file.writelines(
            map(str.encode, _dot_lines(view, DotStyle()) if kind == "dot" else rules_file(view))
        )


def tree_picture(view: TreeView, kind: str) -> bytes:
    from trees.display.tree.drawing import draw_tree

    scene = draw_tree(view)
    if kind == "svg":
        return scene.to_svg().encode()

    from trees.display.figures.canvas import render

    return render(scene.to_figure, kind)


@dataclass(frozen=True)
class DotStyle:
    """All but the last two are parameters of scikit-learn's `export_graphviz`."""

    label: Literal["all", "root", "none"] = "all"
    filled: bool = True
    rounded: bool = True
    impurity: bool = True
    node_ids: Sequence[int] = ()  # the number to show on each node, if any
    proportion: bool = False
    precision: int = 3
    rotate: bool = False
    leaves_parallel: bool = False
    special_characters: bool = False
    fontname: str = "helvetica"
    show_class: bool = True
    lists_every_class: bool = False


def to_dot(view: TreeView, style: DotStyle | None = None) -> str:
    return "".join(_dot_lines(view, style or DotStyle()))


def _dot_lines(view: TreeView, style: DotStyle) -> Iterator[str]:
    font = f"fontname={_quote(style.fontname)}"
    shape = ",".join(["filled", *["rounded"] * style.rounded])
    graph = [font, "ordering=out", f"rankdir={'LR' if style.rotate else 'TB'}"]
    if notes := "\n".join(filter(None, [view.note, view.cut_notice])):
        graph += [f"label={_quote(notes)}", f'fontcolor="{MUTED}"']
    yield (
        "digraph Tree {\n"
        f"graph [{', '.join(graph)}];\n"
        f'node [shape=box, style="{shape}", margin="0.16,0.1", color="{LINE}", '
        f'fontcolor="{INK}", {font}];\n'
        f'edge [color="{LINE}", fontcolor="{MUTED}", fontsize=12, arrowsize=0.7, {font}];\n'
    )
    fills = view.fills if style.filled else [PAPER] * len(view.rows)
    write_label, quote_answer = label_writer(view, style), cache(lambda it: _quote(f" {it} "))
    leaves = []
    for node in view.walk():
        number, label = node.number, _quote(write_label(node))
        text = f'{number} [label={label}, fillcolor="{fills[node.place]}"];\n'
        if node.parent:
            text += f"{node.parent.number} -> {number} [label={quote_answer(node.answer)}];\n"
        if style.leaves_parallel and not node.question:
            leaves.append(str(number))
        yield text
    if leaves:
        yield f"{{rank=same; {'; '.join(leaves)}}}\n"
    yield "}\n"


def label_writer(view: TreeView, style: DotStyle) -> Callable[[Node], str]:
    """Gives what a node's box says, in scikit-learn's words."""
    n_named = {"all": len(view.rows), "root": 1, "none": 0}[style.label]
    columns = [_as_lines(name, texts, n_named) for name, texts in _fields(view, style).items()]
    facts = list(map("\n".join, zip(*columns, strict=True)))
    at_most = "≤" if style.special_characters else "<="

    def write(node: Node) -> str:
        label, is_named = facts[node.place], node.place < n_named
        if node.question:
            label = f"{_wrap(node.question.heading(at_most))}\n{label}"
        elif view.has_steps:
            label += f"\n{'step = ' * is_named}{view.predictions[node.place]}"
        if style.node_ids:
            label = f"{'node ' * is_named}#{style.node_ids[node.number]}\n{label}"
        return f"{label}\n(cut: {node.leaves:,} leaves below)" if node.is_cut else label

    return write


def _fields(view: TreeView, style: DotStyle) -> dict[str, list[str]]:
    """The lines that every box has: by its name, each node's value."""
    if style.proportion:
        samples = [f"{rows / view.rows[0]:.1%}" for rows in view.rows]
    else:
        samples = list(map(cache(str), view.rows))
    if view.has_steps:
        return {"samples": samples}
    fields: dict[str, list[str]] = {view.criterion: view.impurities} if style.impurity else {}
    fields["samples"] = samples
    if view.weight_name and not style.proportion:
        fields[view.weight_name] = view.amounts
    if not (classes := view.schema.classes):
        return fields | {"value": view.predictions}
    if style.proportion:
        fields["value"] = list(map(str, np.round(view.values, style.precision).tolist()))
    else:
        fields["value"] = view.all_counts() if style.lists_every_class else view.brief_counts
    return fields | ({"class": [classes[it] for it in view.labels]} if style.show_class else {})


def _as_lines(name: str, values: list[str], n_named: int) -> Iterator[str]:
    start = f"{name} = "
    lines = chain((start + value for value in values[:n_named]), values[n_named:])
    is_short = len(start) + max(map(len, values)) <= _LINE_LENGTH
    return lines if is_short and "".join(values).isprintable() else map(cache(_wrap), lines)


def _wrap(text: str) -> str:
    if len(text) <= _LINE_LENGTH and text.isprintable():
        return text
    text = shorten(plain(text), _LONGEST_LINE)
    if len(text) <= _LINE_LENGTH:
        return text
    return textwrap.fill(text, _LINE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _quote(text: str) -> str:
    """Graphviz reads backslashes, and HTML entities too, in any label."""
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + text.replace("\n", "\\n") + '"'
