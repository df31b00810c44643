"""A forest's most important columns."""

import numpy as np
from matplotlib.figure import Figure

from ..results.document import ForestSummary, Result
from ..results.scales import SCALES, scale_of
from .canvas import NARROW, format_scores, label_rows, new_figure
from .captions import describe_run
from .colours import BLUE, ORANGE

_MOST_COLUMNS = 15


def draw_importances(result: Result, summary: ForestSummary, width: float) -> Figure:
    scale, everything = scale_of(result), summary.most_important_first
    shown = everything[:_MOST_COLUMNS]
    part = f"The top {len(shown)} of {len(everything):,} columns." * (len(shown) < len(everything))
    is_stacked = width <= NARROW
    height = (1.0 + 0.22 * len(shown)) * (1 + is_stacked)
    figure = new_figure(width, height, "Which columns matter", describe_run(result), part)
    shuffled, split = figure.subplots(*((2, 1) if is_stacked else (1, 2)), sharey=True)

    places = range(len(shown))
    shuffled.barh(places, np.array([one.permutation for one in shown], float), 0.66, color=BLUE)
    shuffled.set_title("By permutation", weight="bold")
    shuffled.set_xlabel(f"{'points' if scale.is_percent else scale.label} lost on test rows")
    format_scores(shuffled.xaxis, scale, are_gaps=True)
    split.barh(places, [one.impurity for one in shown], 0.66, color=ORANGE)
    split.set_title("By impurity", weight="bold")
    split.set_xlabel("share of the drop in training")
    format_scores(split.xaxis, SCALES["accuracy"])
    for axes in shuffled, split:
        label_rows(axes, [one.feature for one in shown], width)
    return figure
