"""The questions that a node considered, as a figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from trees.display.colours import BLUE, INK, LINE, MUTED, ORANGE
from trees.display.splits import Splits
from trees.errors import TreesError
from trees.models.candidates import Candidates
from trees.models.questions import Question

from .canvas import WIDE, label_rows, name_label, new_figure, tick_label

_MOST_BARS, _MOST_DOTS = 20, 60


def draw_splits(splits: Splits) -> Figure:
    """For one column with an order, the cost of each threshold. Otherwise each question's gain."""
    if not splits.tables:
        raise TreesError(f"There is no question to draw {splits.place}.", "Choose another --node.")
    table = splits.tables[0]
    if splits.column and not splits.search.set_levels[table.column] and len(table) > 1:
        figure = new_figure(WIDE, 3.8, f"The cost of each threshold {splits.place}", splits.summary)
        _draw_costs(figure.add_subplot(), splits, table)
        return figure

    candidates = splits.candidates(_MOST_BARS)
    score = "gain ratio" if splits.has_ratios else "gain"
    title = f"The {score} of each {'question' if splits.column else 'column'} {splits.place}"
    figure = new_figure(WIDE, 0.8 + 0.36 * len(candidates), title, splits.summary)
    axes, gains = figure.add_subplot(), [max(0, it.score) for it in candidates]
    colours = [ORANGE if it.is_best else BLUE for it in candidates]
    bars = axes.barh(range(len(gains)), gains, 0.62, color=colours)
    labels = [splits.view.as_impurity(it.score) + "  best" * it.is_best for it in candidates]
    axes.bar_label(bars, labels, padding=5, size=9.5)
    label = score if splits.has_ratios else f"gain in {splits.view.impurity_name}"
    label_rows(axes, [it.question for it in candidates], WIDE)
    axes.set(xlim=(0, 1.25 * max(gains) or 1), xlabel=label)
    return figure


def _draw_costs(axes: Axes, splits: Splits, table: Candidates) -> None:
    view, thresholds = splits.view, table.thresholds
    feature, has_gaps = view.schema.features[table.column], table.missing_left.any()
    for missing_left, dashes, side in (False, "-", "no"), (True, "--", "yes"):
        if (own := (table.missing_left == missing_left) & np.isfinite(thresholds)).any():
            dots, label = "o" * (len(table) <= _MOST_DOTS), f"missing values answer {side}"
            axes.plot(thresholds[own], table.costs[own], dashes + dots, c=BLUE, ms=4, label=label)
    if has_gaps:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    axes.axhline(table.impurity, c=LINE, ls=":", lw=1.4)
    corner, unsplit = axes.get_yaxis_transform(), f"no split: {view.as_impurity(table.impurity)}"
    above = {"xytext": (0, 4), "textcoords": "offset points", "ha": "right", "size": 9}
    axes.annotate(unsplit, (1, table.impurity), xycoords=corner, c=MUTED, **above)  # type: ignore[arg-type]

    best = splits.describe(table, table.best)
    low, high = axes.get_xlim()
    x = min(thresholds[table.best], high)  # "is missing" has no threshold, and goes at the end
    axes.plot(x, best.cost, "o", ms=12, mfc="none", mec=ORANGE, mew=2.2, clip_on=False)
    scores = f"J {view.as_impurity(best.cost)}, gain {view.as_impurity(best.gain)}"
    scores += f"\nafter a penalty of {view.as_impurity(best.penalty)}" * bool(best.penalty)
    across = (x - low) / (high - low)
    axes.annotate(
        f"{name_label(best.question, 48)}\n{scores}",
        (x, best.cost),
        xytext=(0, -11),
        textcoords="offset points",
        ha="left" if across < 0.2 else "right" if across >= 0.8 else "center",
        va="top",
        c=INK,
    )
    span = max(0, table.impurity - best.cost) or table.impurity or 1
    axes.set(
        xlim=(low, high),
        ylim=(best.cost - (0.32 if best.penalty else 0.24) * span, table.impurity + 0.1 * span),
    )
    axes.set_yticks([it for it in axes.get_yticks()[1:-1] if it >= 0])
    axes.set_xlabel(f"threshold on {name_label(feature.name, 60)}")
    axes.set_ylabel(f"J: the branches' weighted {view.impurity_name}")
    axes.yaxis.set_major_formatter(lambda value, _: tick_label(value))
    axes.grid(axis="y")
    if feature.kind != "number" or feature.clock:
        ticks = MaxNLocator(5, integer=True).tick_values(low, high)
        ticks = [it for it in ticks if table.values[0] <= it <= np.nanmax(table.values)]
        names = (Question(feature, float(it), (), False, 0.5, False).bound for it in ticks)
        axes.set_xticks(ticks, [name_label(name, 16) for name in names])
