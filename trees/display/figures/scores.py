"""A result's main figure: its scores against depth, forest size or leaves, or else its models."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trees.arrays import Floats
from trees.display.colours import BLUE, INK, LINE, PAPER, mix
from trees.display.curves import Curves, Series, curves_of, has_curves, thinned
from trees.display.labels import Scale, describe_run, figure_title, scale_of
from trees.results.document import Result
from trees.text import count_leaves

from .bars import draw_comparison
from .canvas import NARROW, WIDE, format_scores, new_figure

_DASHES = {"train": (4, 2), "oob": (1, 1.5), "cv": (6, 1.5, 1, 1.5), "mean_tree_test": (2, 1.5)}
_MARKERS = {"train": "s", "oob": "^", "cv": "D", "mean_tree_test": "v", "test": "o"}
_MOST_MARKERS = 30
_MOST_NAMES = 8
_CHARACTERS_PER_INCH = 12


def draw_result(result: Result, width: float = WIDE) -> Figure:
    return (draw_curves if has_curves(result) else draw_comparison)(result, width)


def draw_curves(result: Result, width: float) -> Figure:
    curves, scale = curves_of(result), scale_of(result)
    is_narrow = width <= NARROW
    height = 3.9 if not is_narrow else 5.4 if curves.is_by_noise else 3.3
    titles = figure_title(result), describe_run(result), _guide(result, curves)
    figure = new_figure(width, height, *titles)
    if not curves.is_by_noise:
        axes = figure.subplots()
        _draw_panel(axes, curves, curves.series, scale, width)
        _show_uncertainty(axes, result, curves)
        _mark_recommended(axes, curves)
        if is_narrow:
            figure.legend(loc="outside lower center", ncols=3, columnspacing=1.2)
        else:
            _name_lines(axes, curves.series)
        return figure

    panels = figure.subplots(*((2, 1) if is_narrow else (1, 2)), sharey=True)
    for axes, column in zip(panels, ("train", "test"), strict=True):
        series = [one for one in curves.series if one.column == column]
        _draw_panel(axes, curves, series, scale, width - 0.7 if is_narrow else width / 2)
        axes.set_title(column.title(), weight="bold")
    for one in series:
        if (place := one.recommended) is not None:
            _ring(axes, curves.positions[place], _numbers(one.scores)[place])
    _name_lines(axes, thinned(series, _MOST_NAMES))
    return figure


def _guide(result: Result, curves: Curves) -> str:
    """How to read the bands, the bar and the rings."""
    repeats, is_single = result.config.repeats, not curves.is_by_noise
    sentences = {
        f"Mean of {repeats:,} repeats ± standard deviation.": repeats > 1,
        f"Cross-validated: {result.folds} folds ± standard error.": result.folds and is_single,
        "Bar: 95% interval.": result.uncertainty and is_single,
        "Rings: recommended.": result.recommended and not is_single,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _numbers(scores: list[float | None]) -> Floats:
    return np.array(scores, np.float64)


def _draw_panel(
    axes: Axes, curves: Curves, series: list[Series], scale: Scale, width: float
) -> None:
    x = np.array(curves.positions)
    for one in series:
        scores, spreads = _numbers(one.scores), _numbers(one.spreads)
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
            marker=_MARKERS[one.column] if len(x) <= _MOST_MARKERS else "",
            markersize=5.5 if one.column in ("train", "cv") else 6.5,
            markeredgecolor=PAPER,
            markeredgewidth=0.8,
        )
    places, labels = zip(*curves.ticks((width - 1.2) * _CHARACTERS_PER_INCH, 1.5), strict=True)
    margin = 0.03 * (x[-1] - x[0]) or 1
    axes.set_xticks(places, labels)
    axes.set(xlabel=curves.axis, xlim=(x[0] - margin, x[-1] + margin))
    axes.grid(axis="y")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    format_scores(axes.yaxis, scale.is_percent)


def _show_uncertainty(axes: Axes, result: Result, curves: Curves) -> None:
    if interval := result.uncertainty:
        x, ends = curves.positions[interval.row], (interval.low, interval.high)
        axes.plot((x, x), ends, color=mix(PAPER, BLUE, 0.55), marker="_", linewidth=1.2, zorder=1.9)


def _mark_recommended(axes: Axes, curves: Curves) -> None:
    chooser = next((series for series in curves.series if series.column == "cv"), None)
    if chooser is None or (place := chooser.recommended) is None:
        return
    x, label = curves.positions[place], curves.labels[place]
    axes.axvline(x, color=LINE, linewidth=1, dashes=(2, 2), zorder=1)
    _ring(axes, x, _numbers(chooser.scores)[place])
    left, right = axes.get_xlim()
    across = (x - left) / (right - left)
    leaves = round(chooser.rows[place].leaves or 1)
    choices = {"trees": f"{label} trees", "leaves": count_leaves(leaves)}
    axes.annotate(
        f"recommended: {choices.get(curves.axis, curves.axis + ' ' + label)}",
        (across, 1.02),
        xycoords="axes fraction",
        ha="left" if across < 0.25 else "right" if across > 0.75 else "center",
        size=9,
        weight="bold",
    )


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
