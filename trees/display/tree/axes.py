"""A tree on the user's own Matplotlib axes, with an annotation for each node."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Annotation
from matplotlib.transforms import TransformedPatchPath

from trees.display.colours import INK, LINE, MUTED, PAPER
from trees.display.fonts import FAMILY, text_width

from .drawing import place
from .scene import Curve
from .view import Node, TreeView

# Lengths are in units of the font's size.
_PADDING, _LINE_HEIGHT, _GAP_ACROSS, _GAP_DOWN = 0.5, 1.25, 1.0, 2.6
_LARGEST_FONT = 16
_BRANCH_CODES = [Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO]


def draw_on_axes(
    view: TreeView,
    lines: Mapping[Node, list[str]],
    axes: Axes,
    *,
    filled: bool,
    rounded: bool,
    fontsize: float | None,
) -> list[Annotation]:
    """The tree fills the axes. Without `fontsize`, the text is as large as fits."""
    widths = {
        node: max(text_width(line, 1) for line in lines[node]) + 2 * _PADDING for node in lines
    }
    centres = place(view.nodes, widths, _GAP_ACROSS)
    left = min(centres[node] - widths[node] / 2 for node in lines) - _PADDING
    right = max(centres[node] + widths[node] / 2 for node in lines) + _PADDING
    heights = [0.0] * (view.depth + 1)
    for node, own in lines.items():
        heights[node.depth] = max(heights[node.depth], len(own) * _LINE_HEIGHT + 2 * _PADDING)
    tops = list(accumulate((height + _GAP_DOWN for height in heights), initial=_PADDING))
    bottom = tops[-1] - _GAP_DOWN + _PADDING

    if axes.has_data() or axes.texts:
        axes.clear()
    axes.set_axis_off()
    axes.set(xlim=(left, right), ylim=(bottom, 0))
    per_pixel = 72 / axes.figure.dpi
    across, down = (
        per_pixel * axes.bbox.width / (right - left),
        per_pixel * axes.bbox.height / bottom,
    )
    size = fontsize or max(1, min(across, down, _LARGEST_FONT))
    line_width = min(1.2, size / 10)

    def middle(node: Node) -> tuple[float, float]:
        return centres[node], tops[node.depth] + heights[node.depth] / 2

    def edge(node: Node, side: int) -> tuple[float, float]:
        x, y = middle(node)
        return x, y + side * min(1, size / down) * heights[node.depth] / 2

    style: dict[str, Any] = {
        "fontproperties": FontProperties(family=FAMILY, size=size),
        "horizontalalignment": "center",
        "verticalalignment": "center",
        "parse_math": False,
        "annotation_clip": False,
        "clip_on": False,
        "clip_path": TransformedPatchPath(axes.patch),  # or the axes would make one for each
    }

    def write(text: str, at: tuple[float, float], colour: str, **box: Any) -> Annotation:
        axes.add_artist(note := Annotation(text, at, color=colour, bbox=box, **style))
        return note

    shape = (BoxStyle.Round if rounded else BoxStyle.Square)(pad=_PADDING)
    cards, points = [], []
    for node in view.nodes:
        fill = view.fills[node.place] if filled else PAPER
        text = "\n".join(lines[node])
        cards.append(
            write(text, middle(node), INK, boxstyle=shape, fc=fill, ec=LINE, lw=line_width)
        )
        if parent := node.parent:
            # It runs on under both boxes, so that it still meets them if the figure is resized.
            branch = Curve(edge(parent, 1), edge(node, -1))
            points += [middle(parent), *branch.controls, middle(node)]
            if parent is view.root or node.answer not in ("yes", "no"):
                (start, top), (end, below) = branch
                halfway = (start + end) / 2, (top + below) / 2
                write(node.answer, halfway, MUTED, boxstyle="round,pad=0.2", fc=PAPER, lw=0)
    if points:
        path = Path(points, _BRANCH_CODES * (len(cards) - 1))
        axes.add_artist(PathPatch(path, fill=False, color=LINE, linewidth=line_width))
    return cards
