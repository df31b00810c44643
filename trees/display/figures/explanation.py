"""An explanation as one figure: the ranking, then partial dependence, then some rows' reasons."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from trees.arrays import Floats
from trees.display.colours import BLUE, INK, MUTED, ORANGE, PAPER, mix
from trees.display.explanation import (
    importance_note,
    leading_reasons,
    mean_level,
    output_range,
    sample_notice,
    units_of,
    write_cell,
)
from trees.display.tables import MOST_IMPORTANCES
from trees.experiments.explanation import MOST_LEVELS
from trees.results.explanation import Dependence, Explanation, RowReasons

from .canvas import NARROW, WIDE, format_scores, label_rows, name_label, new_figure, tick_label

_MOST_CURVES, _MOST_ROWS = 8, 4
_OUTER, _INNER = mix(BLUE, PAPER, 0.87), mix(BLUE, PAPER, 0.68)
_REASON_LETTERS = 26
_LETTERS_ACROSS = 36  # of tick labels that fit side by side under one panel

Panel = Callable[[Axes], None]


def explanation_title(explanation: Explanation) -> str:
    return f"What drives the prediction of {name_label(explanation.target, 40)}"


def draw_explanation(explanation: Explanation, width: float = WIDE) -> Figure:
    across = 1 if width <= NARROW else 2
    curves = explanation.dependence
    rows = [row for row in explanation.reasons if leading_reasons(row)]
    n_bars = min(len(explanation.importances), MOST_IMPORTANCES)
    n_reasons = max((len(leading_reasons(row)) for row in rows), default=0)
    bands: list[tuple[float, list[Panel]]] = [
        (0.9 + 0.22 * n_bars, [partial(_draw_ranking, explanation, width)])
    ]
    for height, panels in (
        (2.3, [partial(_draw_curve, explanation, one) for one in curves[:_MOST_CURVES]]),
        (
            0.8 + 0.24 * n_reasons,
            [partial(_draw_reasons, explanation, row) for row in rows[:_MOST_ROWS]],
        ),
    ):
        bands += [(height, [*panels[k : k + across]]) for k in range(0, len(panels), across)]

    spread = (
        "Partial dependence: the mean prediction if every row had that value. The bands show how "
        "single rows move around it: half of them within the darker, and 80% within the paler."
    )
    is_cut = len(curves) > _MOST_CURVES or len(rows) > _MOST_ROWS
    subtitles = (
        f"Columns: {importance_note(explanation).replace('How', 'how', 1)}",
        spread * bool(curves),
        sample_notice(explanation),
        f"At most {_MOST_CURVES} columns' curves and {_MOST_ROWS} rows are drawn." * is_cut,
    )
    heights = [height for height, _ in bands]
    figure = new_figure(width, sum(heights), explanation_title(explanation), *subtitles)
    grid = figure.add_gridspec(len(bands), height_ratios=heights)
    for place, (_, band) in enumerate(bands):
        cells = grid[place].subgridspec(1, across if place else 1)
        for k in range(cells.ncols):
            draw = band[k] if k < len(band) else Axes.set_axis_off
            draw(figure.add_subplot(cells[k]))
    return figure


def _draw_ranking(explanation: Explanation, width: float, axes: Axes) -> None:
    shown, units = explanation.importances[:MOST_IMPORTANCES], units_of(explanation)
    sizes = [one.mean_abs_shap for one in shown]
    bars = axes.barh(range(len(shown)), sizes, 0.66, color=BLUE)
    axes.bar_label(bars, [units.shap(size, "") for size in sizes], padding=3, size=8.5, c=MUTED)
    axes.set_xlim(0, 1.15 * sizes[0] or 1)
    label_rows(axes, [one.column for one in shown], width)
    everything = len(explanation.importances)
    part = f", the top {len(shown)} of {everything:,}" * (len(shown) < everything)
    axes.set_title(f"Columns{part}", weight="bold")
    axes.set_xlabel(", in ".join(filter(None, ["mean absolute SHAP value", units.name])))
    format_scores(axes.xaxis, units.scale == "probability", are_gaps=True)


def _draw_curve(explanation: Explanation, dependence: Dependence, axes: Axes) -> None:
    points = dependence.points
    mean, moves = np.array([p.mean for p in points]), [(p.p10, p.p25, p.p75, p.p90) for p in points]
    least, most = output_range(explanation)
    p10, p25, p75, p90 = (mean_level(dependence) + np.array(moves).T).clip(least, most)
    x = _place_values(dependence, axes)
    on_line = np.array([dependence.kind != "category" and p.value is not None for p in points])
    on_line &= on_line.sum() > 1
    bar_width = 0.06 * np.ptp(x) if on_line.any() else 0.6
    for low, high, colour in (p10, p90, _OUTER), (p25, p75, _INNER):
        axes.fill_between(x[on_line], low[on_line], high[on_line], color=colour, linewidth=0)
        axes.bar(x[~on_line], (high - low)[~on_line], bar_width, low[~on_line], color=colour)
    axes.plot(x[on_line], mean[on_line], "o-", c=BLUE, lw=1.8, ms=2.5)
    axes.plot(x[~on_line], mean[~on_line], "o", c=BLUE, mec=PAPER, ms=7)
    margin = 0.05 * (most - least) or 0.05 * abs(most) or 0.05
    axes.set_ylim(least - margin, most + margin)
    part = f", {MOST_LEVELS} commonest" * bool(dependence.rarer_levels)
    axes.set_title(name_label(dependence.column, 30 - len(part)) + part, weight="bold")
    axes.set_ylabel(_outcome(explanation, dependence.label), size=9)
    axes.grid(axis="y")
    format_scores(axes.yaxis, units_of(explanation).is_probability)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))


def _outcome(explanation: Explanation, label: str | None) -> str:
    if label is None:
        return name_label(explanation.target, 22)
    return f"P({name_label(explanation.target, 10)} = {name_label(label, 10)})"


def _place_values(dependence: Dependence, axes: Axes) -> Floats:
    """Where each point goes along the axis, which gets its ticks. A gap goes after the rest."""
    values = [point.value for point in dependence.points]
    known = [value for value in values if value is not None]
    x = np.arange(len(known), dtype=float)
    ticks, labels = x.tolist(), [name_label(write_cell(value), 14) for value in known]
    step = 1.0
    if dependence.kind != "category" and len(known) > 1:
        if all(isinstance(value, float) for value in known):
            x = np.array(known)
            locator = MaxNLocator(4, integer=bool((x % 1 == 0).all()), steps=[1, 2, 5, 10])
            ticks = [it for it in locator.tick_values(x[0], x[-1]) if x[0] <= it <= x[-1]]
            labels = [tick_label(tick) for tick in ticks]
        else:  # dates and times go by their rank, which is even in rows
            ticks = sorted({0, len(known) // 2, len(known) - 1})
            labels = [write_cell(known[tick]).partition(" ")[0] for tick in ticks]
        step = 0.25 * (x[-1] - x[0])
    if None in values:
        x = np.append(x, x[-1] + step if known else 0)
        ticks, labels = [*ticks, x[-1]], [*labels, write_cell(None)]
    closest = max((len(first + second) / 2 for first, second in pairwise(labels)), default=0)
    if len(labels) * (closest + 1) > _LETTERS_ACROSS:
        axes.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor", size=8)
    else:
        axes.set_xticks(ticks, labels)
    return x


def _draw_reasons(explanation: Explanation, row: RowReasons, axes: Axes) -> None:
    """Each bar has its words across the axis from it, where there is room."""
    units, lines = units_of(explanation), leading_reasons(row, _REASON_LETTERS)
    reach = max(abs(shap) for one in explanation.reasons for _, shap in leading_reasons(one))
    write = partial(
        axes.annotate, textcoords="offset points", va="center", size=8.5, in_layout=False
    )
    for place, (words, shap) in enumerate(lines):
        axes.barh(place, shap, 0.66, color=ORANGE if shap > 0 else BLUE)
        side = 1 if shap > 0 else -1
        inner, outer = ("right", "left")[::side]
        write(name_label(words, _REASON_LETTERS), (0, place), (-4 * side, 0), ha=inner)
        write(units.shap(shap).replace("-", "−"), (shap, place), (3 * side, 0), ha=outer, c=MUTED)
    axes.axvline(0, color=INK, linewidth=1)
    axes.set_xlim(-1.45 * reach, 1.45 * reach)
    axes.set(ylim=(len(lines) - 0.4, -0.6), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    outcome = f"{_outcome(explanation, row.label)} = {units.prediction(row.output)}"
    axes.set_title(f"Row {row.row}: {outcome}", weight="bold", size=9.5)
    steps = "points" if units.scale == "probability" else "steps"
    axes.set_xlabel(f"{steps} from the average of {units.before_link(row.base)}", size=9)
