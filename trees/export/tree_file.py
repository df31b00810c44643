"""A tree as the bytes of each kind of file."""

from ..config.limits import MAX_NODES_IN_IMAGE, MAX_NODES_IN_SVG
from .dot import to_dot
from .rules import to_rules
from .view import TreeView

# The kinds that are pictures, and the most nodes that each can hold.
PICTURE_LIMITS = {"svg": MAX_NODES_IN_SVG, "png": MAX_NODES_IN_IMAGE, "pdf": MAX_NODES_IN_IMAGE}


def tree_bytes(view: TreeView, kind: str) -> bytes:
    if kind not in PICTURE_LIMITS:
        return (to_dot(view) if kind == "dot" else to_rules(view)).encode()

    from .drawing import draw_tree

    scene = draw_tree(view)
    if kind == "svg":
        return scene.to_svg().encode()

    from .canvas import render

    return render(scene.to_figure, kind)
