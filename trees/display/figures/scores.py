"""A result's main figure: its scores against what it varied, or else its models."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from trees.arrays import Floats
from trees.display.bias_variance import ERROR_MEANING, has_parts, part_series
from trees.display.colours import BLUE, INK, LINE, PAPER, mix
from trees.display.curves import COLUMN_NAMES, Curves, Series, curves_of, has_curves, thinned
from trees.display.dimensions import dimensions_of, fixed_phrases, is_grid
from trees.display.labels import (
    Scale,
    capitalised,
    describe_run,
    figure_title,
    scale_of,
    swept_forest,
)
from trees.metrics.registry import find_metric
from trees.results.document import Result
from trees.text import count_leaves, listed

from .bars import draw_comparison
from .canvas import NARROW, WIDE, format_scores, new_figure
from .heat import draw_heat_map

_DASHES = {"train": (4, 2), "oob": (1, 1.5), "cv": (6, 1.5, 1, 1.5), "mean_tree_test": (2, 1.5)}
_MARKERS = {"train": "s", "oob": "^", "cv": "D", "mean_tree_test": "v", "test": "o"}
# The same for the parts of the error:
_DASHES |= {"noise_error": (1, 1.5)}
_MARKERS |= {"bias_squared": "v", "variance": "^", "noise_error": "", "probe_error": "o"}
_MOST_MARKERS = 30
_MOST_NAMES = 8
_LINE_MARKERS = "os^DvP"  # a grid with more lines than these in a panel is a heat map
_MOST_PANEL_ROWS = 4
_CHARACTERS_PER_INCH = 12


def draw_result(result: Result, width: float = WIDE) -> Figure:
    return (draw_curves if has_curves(result) else draw_comparison)(result, width)


def picture_title(result: Result) -> str:
    """It names what the figure's axes and lines stand for."""
    names = [one.name for one in dimensions_of(result)]
    if not (names and is_grid(result)):
        return figure_title(result)
    heading = f"{capitalised(scale_of(result).label)} by {listed(names, len(names))}"
    return figure_title(result, heading)


def draw_curves(result: Result, width: float) -> Figure:
    curves, scale = curves_of(result), scale_of(result)
    titles = picture_title(result), _describe(result)
    if curves.groups and is_grid(result):
        if _suits_lines(result, curves):
            return _draw_grid(curves, scale, width, *titles, _guide(result, curves))
        means = f"Mean of {result.config.repeats:,} repeats." * (result.config.repeats > 1)
        return draw_heat_map(curves, scale, width, *titles, means)

    is_narrow = width <= NARROW
    height = 3.9 if not is_narrow else 5.4 if curves.groups or has_parts(result) else 3.3
    figure = new_figure(width, height, *titles, _guide(result, curves))
    if not curves.groups and has_parts(result):
        _draw_with_parts(figure, result, curves, width)
        return figure
    if not curves.groups:
        axes = figure.subplots()
        _draw_panel(axes, curves, curves.series, scale, width)
        _show_uncertainty(axes, result, curves)
        _mark_recommended(axes, curves)
        if is_grid(result):
            _say_if_log(axes, curves)
        if is_narrow:
            figure.legend(loc="outside lower center", ncols=3, columnspacing=1.2)
        else:
            _name_lines(axes, curves.series)
        return figure

    panels = figure.subplots(*((2, 1) if is_narrow else (1, 2)), sharey=True)
    for axes, column in zip(panels, ("train", "test"), strict=True):
        series = curves.of(column)
        _draw_panel(axes, curves, series, scale, width - 0.7 if is_narrow else width / 2)
        axes.set_title(column.title(), weight="bold")
    _ring_recommended(axes, curves, series)
    _name_lines(axes, thinned(series, _MOST_NAMES))
    return figure


def _draw_with_parts(figure: Figure, result: Result, curves: Curves, width: float) -> None:
    """The scores, and beside them the bias and variance that explain their shape."""
    is_narrow = width <= NARROW
    scores, parts = figure.subplots(*((2, 1) if is_narrow else (1, 2)))
    room, lines = width - 0.7 if is_narrow else width / 2 - 0.3, part_series(curves)
    _draw_panel(scores, curves, curves.series, scale_of(result), room)
    _draw_panel(parts, curves, lines, Scale(find_metric("brier"), "error"), room)
    parts.set_title("Error = bias² + variance + noise", weight="bold")
    parts.set_ylim(bottom=0)
    for axes, series in (scores, curves.series), (parts, lines):
        _say_if_log(axes, curves)
        _name_lines(axes, series)
    _mark_recommended(scores, curves)


def _suits_lines(result: Result, curves: Curves) -> bool:
    """Few lines in few panels, and not so thin a sample that they would be scattered dots."""
    lines = curves.of("test")
    return (
        len(curves.groups[0].values) <= len(_LINE_MARKERS)
        and len({one.phrases[1:] for one in lines}) <= _MOST_PANEL_ROWS
        and 2 * len(result.rows) > len(lines) * len(curves.positions)
    )


def _draw_grid(curves: Curves, scale: Scale, width: float, *titles: str) -> Figure:
    """A line for each value of the second dimension, and a row of panels for the others'."""
    is_narrow = width <= NARROW
    lines = curves.of("test")
    colours = {one.phrases[0]: one.colour for one in lines}
    markers = dict(zip(colours, _LINE_MARKERS, strict=False))
    rests = [rest for rest, _ in groupby(one.phrases[1:] for one in lines)]
    down, across = (2 * len(rests), 1) if is_narrow else (len(rests), 2)
    key_columns = 1 if is_narrow else 3
    height = (3.4 if down == 1 else 2.4 * down) + 0.22 * -(-len(colours) // key_columns)
    figure = new_figure(width, height, *titles)
    panels = iter(figure.subplots(down, across, sharey=True).ravel())
    for rest in rests:
        for column in curves.columns:
            axes = next(panels)
            series = [one for one in curves.of(column) if one.phrases[1:] == rest]
            _draw_panel(axes, curves, series, scale, width / across, markers)
            _say_if_log(axes, curves)
            _ring_recommended(axes, curves, series)
            heading = " · ".join([COLUMN_NAMES[column].capitalize(), *rest[:1]])
            axes.set_title("\n".join([heading, *rest[1:]]), weight="bold", size=9.5)
    key = [
        Line2D([], [], c=colour, marker=markers[name], mec=PAPER, ms=7, label=name)
        for name, colour in colours.items()
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=key_columns)
    return figure


def _describe(result: Result) -> str:
    """The table, and for a grid what its cells share."""
    if not is_grid(result):
        return describe_run(result)
    parts = [describe_run(result), *fixed_phrases(result), swept_forest(result)]
    return " · ".join(filter(None, parts))


def _guide(result: Result, curves: Curves) -> str:
    """How to read the bands, the bar and the rings."""
    repeats, is_single = result.config.repeats, not curves.groups
    sentences = {
        f"Mean of {repeats:,} repeats ± standard deviation.": repeats > 1,
        f"Cross-validated: {result.folds} folds ± standard error.": "cv" in curves.columns,
        "Bar: 95% interval.": result.uncertainty and is_single,
        "Rings: recommended.": result.recommended and not is_single,
        f"The error is the {ERROR_MEANING}.": has_parts(result) and is_single,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _say_if_log(axes: Axes, curves: Curves) -> None:
    if curves.is_log:
        axes.set_xlabel(f"{curves.axis} (log scale)")


def _numbers(scores: list[float | None]) -> Floats:
    return np.array(scores, np.float64)


def _draw_panel(
    axes: Axes,
    curves: Curves,
    series: list[Series],
    scale: Scale,
    width: float,
    markers: dict[str, str] | None = None,
) -> None:
    """`markers` tells a grid's lines apart, by their first phrase."""
    for one in series:
        is_run = np.array([row is not None for row in one.rows])
        x = np.array(curves.positions)[is_run]
        scores, spreads = _numbers(one.scores)[is_run], _numbers(one.spreads)[is_run]
        marker = markers[one.phrases[0]] if markers else _MARKERS[one.column]
        low, high = scores - spreads, scores + spreads
        if scale.metric.is_share:
            low, high = low.clip(0, 1), high.clip(0, 1)
        axes.fill_between(x, low, high, color=one.colour, alpha=0.13, linewidth=0)
        axes.plot(
            x,
            scores,
            label=one.name,
            color=one.colour,
            linewidth=2.2 if one.column == "test" else 1.6,
            dashes=_DASHES.get(one.column, ()),
            marker=marker if len(x) <= _MOST_MARKERS else "",
            markersize=5.5 if one.column in ("train", "cv") else 6.5,
            markeredgecolor=PAPER,
            markeredgewidth=0.8,
        )
    places, labels = zip(*curves.ticks((width - 1.2) * _CHARACTERS_PER_INCH, 1.5), strict=True)
    first, last = curves.positions[0], curves.positions[-1]
    margin = 0.03 * (last - first) or 1
    axes.set_xticks(places, labels)
    axes.set(xlabel=curves.axis, xlim=(first - margin, last + margin))
    axes.grid(axis="y")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    format_scores(axes.yaxis, scale.is_percent)


def _show_uncertainty(axes: Axes, result: Result, curves: Curves) -> None:
    if interval := result.uncertainty:
        place = curves.series[0].rows.index(result.rows[interval.row])
        x, ends = curves.positions[place], (interval.low, interval.high)
        axes.plot((x, x), ends, color=mix(PAPER, BLUE, 0.55), marker="_", linewidth=1.2, zorder=1.9)


def _mark_recommended(axes: Axes, curves: Curves) -> None:
    if (place := curves.recommended) is None:
        return
    # Early stopping has no curve of its own, so its ring goes on the test score.
    chooser = (curves.of("cv") or curves.of("oob") or curves.of("test"))[0]
    x, label = curves.positions[place], curves.labels[place]
    axes.axvline(x, color=LINE, linewidth=1, dashes=(2, 2), zorder=1)
    _ring(axes, x, _numbers(chooser.scores)[place])
    left, right = axes.get_xlim()
    across = (x - left) / (right - left)
    leaves = round(getattr(chooser.rows[place], "leaves", None) or 1)
    choices = {"trees": f"{label} trees", "leaves": count_leaves(leaves)}
    axes.annotate(
        f"recommended: {choices.get(curves.axis, curves.axis + ' ' + label)}",
        (across, 1.02),
        xycoords="axes fraction",
        ha="left" if across < 0.25 else "right" if across > 0.75 else "center",
        size=9,
        weight="bold",
    )


def _ring_recommended(axes: Axes, curves: Curves, series: list[Series]) -> None:
    for one in series:
        for x, y, row in zip(curves.positions, _numbers(one.scores), one.rows, strict=True):
            if row and row.recommended:
                _ring(axes, x, y)


def _ring(axes: Axes, x: float, y: float) -> None:
    axes.plot(x, y, "o", ms=13, fillstyle="none", color=INK, mew=1.3, clip_on=False)


def _name_lines(axes: Axes, series: list[Series]) -> None:
    """Each line's name at its end, moved down as far as it takes to clear the one above."""
    bottom, top = axes.get_ylim()
    ends = [
        ((defined[-1] - bottom) / (top - bottom), one)
        for one in series
        if (defined := [score for score in one.scores if score is not None])
    ]
    ends.sort(key=lambda end: -end[0])
    height, step = 2.0, 0.065
    for place, (end, one) in enumerate(ends):
        height = max(min(end, height - step), step * (len(ends) - place - 0.5))
        colour = mix(one.colour, INK, 0.2)
        axes.annotate(
            one.name, (1.01, height), xycoords="axes fraction", va="center", c=colour, weight="bold"
        )
