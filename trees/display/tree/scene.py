"""A drawing as plain shapes, and those shapes as SVG or as a figure. Lengths are CSS pixels."""

from dataclasses import dataclass, field
from html import escape
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from trees.display.colours import INK, LINE, PAPER
from trees.display.fonts import FAMILY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = tuple[float, float]
_BRANCH_WIDTH = 1.4
_MOST_PIXELS = 30e6
_LONGEST_SIDE = 30_000


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    edge: str = "none"
    radius: float = 0
    is_dashed: bool = False
    tooltip: str = ""


class Label(NamedTuple):
    """`x` is its centre, and `y` its baseline."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    is_bold: bool = False


class Curve(NamedTuple):
    """A branch, or a stretch of one."""

    start: Point
    end: Point

    @property
    def controls(self) -> list[Point]:
        """A Bézier curve that leaves and arrives upright."""
        middle = (self.start[1] + self.end[1]) / 2
        return [self.start, (self.start[0], middle), (self.end[0], middle), self.end]


@dataclass
class Scene:
    """Branches lie under boxes, and boxes under labels."""

    title: str
    width: float
    height: float
    focus: float = 0  # how far across to start looking
    branches: list[Curve] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def to_svg(self, is_inline: bool = False) -> str:
        """As a file, or as part of a web page."""
        namespace = "" if is_inline else ' xmlns="http://www.w3.org/2000/svg"'
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        lines = [
            f'<svg{namespace} width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(self.title)}">',
            f'<rect width="100%" height="100%" fill="{PAPER}"/>',
            f'<g fill="none" stroke="{LINE}" stroke-width="{_BRANCH_WIDTH}">',
            *map(_svg_branch, self.branches),
            "</g>",
            *map(_svg_box, self.boxes),
            f'<g font-family="{FAMILY}, Verdana, sans-serif" text-anchor="middle" '
            'pointer-events="none" xml:space="preserve">',
            *map(_svg_label, self.labels),
            "</g>",
            "</svg>",
        ]
        return "\n".join([*lines, ""])

    def to_figure(self) -> Figure:
        """At two device pixels to one, or fewer if it is very large."""
        from matplotlib.figure import Figure
        from matplotlib.patches import FancyBboxPatch, PathPatch
        from matplotlib.path import Path

        scale = min(
            2,
            sqrt(_MOST_PIXELS / (self.width * self.height)),
            _LONGEST_SIDE / max(self.width, self.height),
        )
        figure = Figure((self.width / 72, self.height / 72), dpi=72 * scale)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        for branch in self.branches:
            path = Path(branch.controls, [Path.MOVETO, *[Path.CURVE4] * 3])
            axes.add_artist(PathPatch(path, fill=False, color=LINE, linewidth=_BRANCH_WIDTH))
        for box in self.boxes:
            patch = FancyBboxPatch(
                (box.x, box.y),
                box.width,
                box.height,
                f"round,pad=0,rounding_size={box.radius}" if box.radius else "square,pad=0",
                facecolor=box.fill,
                edgecolor=box.edge,
                linewidth=1.2,
                linestyle=(0, (4, 3)) if box.is_dashed else "solid",
            )
            axes.add_artist(patch)
        for x, y, text, size, colour, is_bold in self.labels:
            weight = "bold" if is_bold else "normal"
            axes.text(x, y, text, size=size, color=colour, weight=weight, ha="center")
        return figure


def _svg_branch(branch: Curve) -> str:
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in branch.controls)
    return f'<path d="M{start} C{" ".join(rest)}"/>'


def _svg_box(box: Box) -> str:
    shape = (
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" '
        f'rx="{box.radius:g}" fill="{box.fill}"'
    )
    if box.edge != "none":
        shape += f' stroke="{box.edge}" stroke-width="1.2"'
        shape += ' stroke-dasharray="5 4"' * box.is_dashed
    return f"{shape}><title>{escape(box.tooltip)}</title></rect>" if box.tooltip else f"{shape}/>"


def _svg_label(label: Label) -> str:
    weight = ' font-weight="bold"' * label.is_bold
    return (
        f'<text x="{label.x:.1f}" y="{label.y:.1f}" font-size="{label.size:g}" '
        f'fill="{label.colour}"{weight}>{escape(label.text, quote=False)}</text>'
    )
