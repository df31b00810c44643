"""The look that all Matplotlib figures share, and their bytes, which are the same on every run."""

import io
import warnings
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from trees.display.colours import FAINT, INK, LINE, MUTED
from trees.display.fonts import FAMILY, typeset, wrap
from trees.outputs import FIGURE_MARK
from trees.text import shorten

WIDE, NARROW = 7.6, 3.9  # inches: for a page, and for a phone
_EDGE = 0.16

# For Chinese, Japanese and Korean names, whichever of these the machine has.
_OTHER_FAMILIES = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": FIGURE_MARK},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None, "Creator": FIGURE_MARK, "Producer": None},
}
_STYLE = {
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.color": INK,
    "text.hinting": "none",
    "font.size": 10,
    "figure.dpi": 180,
    "figure.constrained_layout.w_pad": 0.14,
    "figure.constrained_layout.h_pad": 0.08,
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": LINE,
    "ytick.color": LINE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.hashsalt": "trees",
    "svg.fonttype": "none",  # text stays text, which any script's letters and a search need
    "pdf.fonttype": 42,
}


def render(draw: Callable[[], Figure], kind: str) -> bytes:
    """The figure that `draw` makes, as png, svg or pdf, whatever the user's own settings."""
    installed = set(font_manager.get_font_names())
    others = [name for name in _OTHER_FAMILIES if name in installed]
    fonts = {"font.family": ["sans-serif", *others], "font.sans-serif": [FAMILY, "Verdana"]}
    with (
        matplotlib.style.context(["default", _STYLE, fonts]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        content = io.BytesIO()
        figure = draw()
        figure.set_gid(FIGURE_MARK)  # how an SVG file is marked
        figure.savefig(content, format=kind, metadata=_METADATA[kind])
    if kind != "svg" and any("missing from" in str(warning.message) for warning in caught):
        warnings.warn("no installed font has some of these letters; .svg shows them.", stacklevel=2)
    return content.getvalue()


def new_figure(width: float, height: float, title: str, *subtitles: str) -> Figure:
    """`height` is in inches, and for what goes under the titles, which wrap to the width."""
    room = 72 * (width - 2 * _EDGE)
    lines = [(line, 13, INK, "bold") for line in wrap(typeset(title), room, 13, bold=True)]
    for subtitle in subtitles:
        lines += [(line, 9, MUTED, "normal") for line in wrap(typeset(subtitle), room, 9)]
    steps = [size * 1.5 / 72 for _, size, _, _ in lines]
    total = height + sum(steps) + 0.22
    figure = Figure((width, total))
    figure.set_layout_engine("constrained", rect=(0, 0, 1, height / total))
    for (line, size, colour, weight), drop in zip(lines, accumulate(steps), strict=True):
        figure.text(
            _EDGE / width, 1 - (drop + 0.1) / total, line, size=size, c=colour, weight=weight
        )
    return figure


def name_label(name: str, limit: int = 28) -> str:
    """A user's name for a column, a class or a model, short enough for an axis or a legend."""
    return shorten(typeset(name), limit)


def format_scores(axis: Axis, is_percent: bool, are_gaps: bool = False) -> None:
    """Shares as percentages, or their gaps as points; other scores with thousands set apart."""
    is_short = max(map(abs, axis.get_view_interval())) < 1e4
    ticks = 8 if isinstance(axis, YAxis) else 5 if is_short else 4
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    factor, unit = (100, "" if are_gaps else "%") if is_percent else (1, "")
    axis.set_major_formatter(lambda value, _: tick_label(factor * value) + unit)


def tick_label(value: float) -> str:
    return format(value, "z,.9g" if abs(value) >= 1e4 else "z.9g").replace("-", "−")


def label_rows(axes: Axes, names: list[str], width: float) -> None:
    """A row for each name, from the top down."""
    labels = [name_label(name, 16 if width <= NARROW else 28) for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, labelcolor=INK, labelsize=9.5)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
