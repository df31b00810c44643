"""A tree as a file: in Graphviz's DOT language, as rules, or as a picture."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trees.config.limits import MAX_NODES_IN_IMAGE, MAX_NODES_IN_SVG
from trees.display.colours import INK, LINE, MUTED, PAPER
from trees.display.tree.rules import to_rules
from trees.display.tree.view import Node, TreeView
from trees.text import plain, shorten

# The kinds that are pictures, and the most nodes that each can hold.
PICTURE_LIMITS = {"svg": MAX_NODES_IN_SVG, "png": MAX_NODES_IN_IMAGE, "pdf": MAX_NODES_IN_IMAGE}

_LINE_LENGTH = 44
_LONGEST_LINE = 1_000  # dot refuses a string of 16,384 bytes


def tree_bytes(view: TreeView, kind: str) -> bytes:
    if kind not in PICTURE_LIMITS:
        return (to_dot(view) if kind == "dot" else to_rules(view)).encode()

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
    style = style or DotStyle()
    font = f"fontname={_quote(style.fontname)}"
    shape = ",".join(["filled", *["rounded"] * style.rounded])
    graph = [font, "ordering=out", f"rankdir={'LR' if style.rotate else 'TB'}"]
    if notes := [text for text in (view.note, view.cut_notice) if text]:
        graph += [f"label={_quote(*notes)}", f'fontcolor="{MUTED}"']
    lines = [
        "digraph Tree {",
        f"graph [{', '.join(graph)}];",
        f'node [shape=box, style="{shape}", margin="0.16,0.1", color="{LINE}", '
        f'fontcolor="{INK}", {font}];',
        f'edge [color="{LINE}", fontcolor="{MUTED}", fontsize=12, arrowsize=0.7, {font}];',
    ]
    for node in view.nodes:
        fill = view.fill(node) if style.filled else PAPER
        label = _quote(*label_lines(view, node, style))
        lines.append(f'{node.number} [label={label}, fillcolor="{fill}"];')
        if node.parent:
            answer = _quote(f" {node.answer} ")
            lines.append(f"{node.parent.number} -> {node.number} [label={answer}];")
    if style.leaves_parallel:
        leaves = "; ".join(str(node.number) for node in view.nodes if not node.question)
        lines.append(f"{{rank=same; {leaves}}}")
    return "\n".join([*lines, "}", ""])


def label_lines(view: TreeView, node: Node, style: DotStyle) -> list[str]:
    """What a node's box says, in scikit-learn's words."""
    is_named = style.label == "all" or (style.label == "root" and not node.parent)
    lines = [f"{'node ' * is_named}#{style.node_ids[node.number]}"] if style.node_ids else []
    if node.question:
        lines.append(node.question.heading("≤" if style.special_characters else "<="))
    fields = _fields(view, node, style)
    lines += map(" = ".join, fields.items()) if is_named else fields.values()
    if node.is_cut:
        lines.append(f"(cut: {node.leaves:,} leaves below)")
    if max(map(len, lines)) <= _LINE_LENGTH and "".join(lines).isprintable():
        return lines
    return [part for line in lines for part in _wrap(line)]


def _fields(view: TreeView, node: Node, style: DotStyle) -> dict[str, str]:
    samples = f"{node.rows / view.root.rows:.1%}" if style.proportion else str(node.rows)
    if view.has_steps:
        return {"samples": samples} | ({} if node.question else {"step": view.prediction(node)})
    fields: dict[str, str] = {view.criterion: view.impurity(node)} if style.impurity else {}
    fields["samples"] = samples
    if view.weight_name and not style.proportion:
        fields[view.weight_name] = view.amount(node.weight)
    if not view.schema.classes:
        return fields | {"value": view.prediction(node)}
    if style.proportion:
        fields["value"] = str(np.round(node.value, style.precision).tolist())
    elif style.lists_every_class:
        fields["value"] = view.all_counts(node)
    else:
        fields["value"] = view.brief_counts(node)
    return fields | ({"class": view.schema.classes[node.label]} if style.show_class else {})


def _wrap(text: str) -> list[str]:
    text = shorten(plain(text), _LONGEST_LINE)
    if len(text) <= _LINE_LENGTH:
        return [text]
    return textwrap.wrap(text, _LINE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _quote(*lines: str) -> str:
    """Graphviz reads backslashes, and HTML entities too, in any label."""
    text = "\n".join(lines).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + text.replace("\n", "\\n") + '"'
