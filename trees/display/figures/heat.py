"""A sweep with too many lines to draw, as a heat map with a row for each."""

from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from trees.display.colours import INK, PAPER, RED
from trees.display.curves import COLUMN_NAMES, Curves, Series
from trees.display.fonts import typeset, wrap
from trees.display.labels import Scale

from .canvas import NARROW, format_scores, new_figure

_MOST_ROWS = 30
_LABEL_SIZE = 8
_INCHES_PER_LETTER = 0.072


def draw_heat_map(curves: Curves, scale: Scale, width: float, title: str, *notes: str) -> Figure:
    """A map for each of the two scores, on one scale of colours, where deeper is better."""
    maps = {column: curves.of(column) for column in curves.columns}
    total, is_single = len(maps["test"]), len(curves.groups) == 1
    guide = "Outlined: recommended." * any(one.recommended is not None for one in curves.series)
    guide += " Blank: not sampled." * any(None in one.rows for one in curves.series)
    if total > _MOST_ROWS and not is_single:
        judge = "test" if curves.columns[0] == "train" else curves.columns[0]
        kept = _best_places(maps[judge], scale)
        maps = {column: [series[place] for place in kept] for column, series in maps.items()}
        guide += f" The {len(kept)} of {total:,} rows with the best {COLUMN_NAMES[judge]} score."

    room = 0.42 * width
    labels = (
        curves.groups[0].labels
        if is_single
        else ["\n".join(wrap(typeset(one.name), 72 * room, _LABEL_SIZE)) for one in maps["test"]]
    )
    lines = max(label.count("\n") + 1 for label in labels)
    margin = _INCHES_PER_LETTER * max(len(line) for it in labels for line in it.split("\n")) + 0.7
    is_stacked = width <= NARROW or (width - margin) / 2 < 0.42 * len(curves.labels)
    map_width = (width - margin) / (1 if is_stacked else 2) - 0.2
    height = (min(len(labels), _MOST_ROWS) * (0.13 + 0.14 * lines) + 0.9) * (1 + is_stacked) + 0.7
    figure = new_figure(width, height, title, *notes, guide.strip())
    panels = figure.subplots(*((2, 1) if is_stacked else (1, 2)), sharey=True)

    known = [
        it for series in maps.values() for one in series for it in one.scores if it is not None
    ]
    norm = Normalize(min(known, default=0.0), max(known, default=1.0))
    colours = colormaps["YlGnBu" if scale.metric.sign > 0 else "YlGnBu_r"]
    for axes, (column, series) in zip(panels, maps.items(), strict=True):
        scores = np.array([one.scores for one in series], np.float64)
        edges = (np.arange(count + 1) - 0.5 for count in scores.shape[::-1])
        mesh = axes.pcolormesh(*edges, scores, cmap=colours, norm=norm)
        axes.set_title(COLUMN_NAMES[column].capitalize(), weight="bold")
        cell_width = map_width / len(curves.labels)
        _write_cells(axes, series, scale, norm, cell_width)
        every = ceil((max(map(len, curves.labels)) + 1) * _INCHES_PER_LETTER / cell_width)
        axes.set_xticks(range(0, len(curves.labels), every), curves.labels[::every])
        every = ceil(len(labels) / _MOST_ROWS)
        axes.set_yticks(range(0, len(labels), every), labels[::every], size=_LABEL_SIZE)
        axes.set(xlabel=curves.axis, ylim=(len(labels) - 0.5, -0.5))
        if is_single and (is_stacked or axes is panels[0]):
            axes.set_ylabel(curves.groups[0].name)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    bar = figure.colorbar(mesh, ax=list(panels), location="bottom", shrink=0.6, aspect=30, pad=0.05)
    bar.set_label(scale.label)
    format_scores(bar.ax.xaxis, scale.is_percent)
    return figure


def _best_places(series: list[Series], scale: Scale) -> list[int]:
    """The rows with a recommended cell, then those with the best one, in their own order."""

    def merit(place: int) -> tuple[bool, float]:
        scores = (scale.metric.sign * it for it in series[place].scores if it is not None)
        return series[place].recommended is not None, max(scores, default=-np.inf)

    return sorted(sorted(range(len(series)), key=merit, reverse=True)[:_MOST_ROWS])


def _write_cells(
    axes: Axes, series: list[Series], scale: Scale, norm: Normalize, cell_width: float
) -> None:
    """Each cell's score, if all of them fit, and an outline round the recommended."""
    widest = max(len(scale.number(score)) for one in series for score in one.scores)
    do_fit = widest * _INCHES_PER_LETTER <= cell_width and len(series) <= _MOST_ROWS
    for y, one in enumerate(series):
        for x, (row, score) in enumerate(zip(one.rows, one.scores, strict=True)):
            if row and do_fit:
                is_deep = score is not None and scale.metric.sign * (norm(score) - 0.5) > 0.05
                colour = PAPER if is_deep else INK
                axes.text(x, y, scale.number(score), ha="center", va="center", size=8, c=colour)
            if row and row.recommended:
                corner = x - 0.5, y - 0.5
                axes.add_patch(Rectangle(corner, 1, 1, fill=False, ec=RED, lw=2.2, clip_on=False))
