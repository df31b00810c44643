"""Figures with a row for each name: models side by side, and a forest's most important columns."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trees.display.colours import BLUE, INK, LINE, MUTED, ORANGE, PAPER, RED
from trees.display.labels import Scale, describe_run, figure_title, importance_name, scale_of
from trees.results.document import ForestSummary, Pair, Result, Row

from .canvas import NARROW, format_scores, label_rows, new_figure

_MOST_DOTS = 200
_GOLDEN_RATIO = 0.618034  # its multiples scatter dots evenly, and the same way each time

_MOST_COLUMNS = 15


def draw_comparison(result: Result, width: float) -> Figure:
    scale, repeats = scale_of(result), result.config.repeats
    pairs = result.verdict.pairs if result.verdict else []
    chosen = result.recommended
    leader = chosen.model if chosen else pairs[0].better if pairs else None
    rows = sorted(
        result.rows,
        key=lambda row: (
            row.model != leader,
            row.test is None,
            -scale.metric.sign * (row.test or 0),
        ),
    )
    is_stacked = width <= NARROW and bool(pairs)
    height = (1.15 + 0.36 * len(rows)) * (1 + is_stacked)
    dots = "each one" if repeats <= _MOST_DOTS else f"the first {_MOST_DOTS}"
    subtitles = (
        describe_run(result),
        f"Means of {repeats:,} repeats, with {dots} faintly dotted." * (repeats > 1),
    )
    figure = new_figure(width, height, figure_title(result), *subtitles)
    shape = (2, 1) if is_stacked else (1, 1 + bool(pairs))
    panels = figure.subplots(*shape, sharey=True, squeeze=False).ravel()
    _draw_scores(panels[0], result, rows, scale)
    if pairs:
        _draw_leads(panels[1], _leads_of(leader, pairs), rows, scale)
    for axes in panels:
        label_rows(axes, [row.model or "" for row in rows], width)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.1)
    return figure


def _leads_of(leader: str | None, pairs: list[Pair]) -> list[Pair]:
    """Its pairs, with it first. The folds may have chosen a leader whose lead is below 0."""

    def turned(pair: Pair) -> Pair:
        low, high = (None if end is None else -end for end in (pair.high, pair.low))
        other = {"worse": pair.better, "lead": -pair.lead, "low": low, "high": high}
        return pair.model_copy(update={"better": leader} | other)

    own = (pair for pair in pairs if leader in (pair.better, pair.worse))
    return [pair if pair.better == leader else turned(pair) for pair in own]


def _draw_scores(axes: Axes, result: Result, rows: list[Row], scale: Scale) -> None:
    places = {row.model: place for place, row in enumerate(rows)}
    dots = [
        (row.test, places[row.model] + 0.5 * (number * _GOLDEN_RATIO % 1 - 0.5))
        for number, repeat in enumerate(result.repeats[:_MOST_DOTS])
        for row in repeat.rows
    ]
    if dots:
        alpha = max(0.1, min(0.35, 3 / len(result.repeats) ** 0.6))
        x, y = np.array(dots, float).T
        axes.scatter(x, y, s=9, color=BLUE, alpha=alpha, linewidth=0)
    train, test = np.array([(row.train, row.test) for row in rows], float).T
    axes.plot(train, range(len(rows)), "s", c=ORANGE, mfc="none", ms=9, mew=1.6, label="train")
    axes.plot(test, range(len(rows)), "o", c=BLUE, mec=PAPER, ms=8.5, label="test")
    axes.set_xlabel(scale.label)
    format_scores(axes.xaxis, scale.is_percent)


def _draw_leads(axes: Axes, pairs: list[Pair], rows: list[Row], scale: Scale) -> None:
    places = {row.model: place for place, row in enumerate(rows)}
    axes.axvline(0, color=INK, linewidth=1)
    axes.annotate("the leader", (0, 0), (6, 0), textcoords="offset points", va="center", c=MUTED)
    for different, colour, label in (True, RED, "more than luck"), (False, MUTED, "could be luck"):
        if group := [pair for pair in pairs if pair.different == different]:
            leads, lows, highs, y = np.array(
                [(pair.lead, pair.low, pair.high, places[pair.worse]) for pair in group], float
            ).T
            axes.hlines(y, lows, highs, color=RED if different else LINE, linewidth=2)
            face = colour if different else PAPER
            axes.plot(leads, y, "o", c=colour, mfc=face, ms=7, mew=1.5, label=label)
    axes.set_xlabel(f"{'points' if scale.is_percent else scale.label} behind, with 95% interval")
    format_scores(axes.xaxis, scale.is_percent, are_gaps=True)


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
    format_scores(shuffled.xaxis, scale.is_percent, are_gaps=True)
    split.barh(places, [one.impurity for one in shown], 0.66, color=ORANGE)
    split.set_title(f"By {importance_name(result)}", weight="bold")
    split.set_xlabel("share of the drop in training")
    format_scores(split.xaxis, is_percent=True)
    for axes in shuffled, split:
        label_rows(axes, [one.feature for one in shown], width)
    return figure
