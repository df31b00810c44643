"""An evaluation as one figure, with a panel for each of its parts."""

from collections.abc import Callable
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trees.display.colours import BLUE, GREEN, INK, LINE, ORANGE, PAPER, RED, SKY
from trees.display.evaluation import calibrated_event, coverage_name, describe_rows
from trees.results.evaluation import Evaluation, Interval

from .canvas import WIDE, format_scores, label_rows, name_label, new_figure

_PANEL_HEIGHT = 3.1
_MOST_WRITTEN, _MOST_NAMED, _MOST_ROWS = 8, 26, 10


def draw_evaluation(evaluation: Evaluation) -> Figure:
    offered: list[tuple[Callable[[Axes, Evaluation], None], object]] = [
        (_confusion, evaluation.confusion),
        (_thresholds, evaluation.thresholds),
        (_classes, evaluation.classes),
        (_calibration, evaluation.calibration),
        (_scatter, evaluation.residuals),
        (_histogram, evaluation.residuals),
        (_coverage, evaluation.coverage),
        (_drift, any(it.moved for it in evaluation.drift)),
    ]
    panels = [draw for draw, has_content in offered if has_content]
    lines = ceil(len(panels) / 2)
    title = f"How well the model predicts {name_label(evaluation.target, 60)}"
    figure = new_figure(WIDE, _PANEL_HEIGHT * lines, title, describe_rows(evaluation))
    for place, draw in enumerate(panels, start=1):
        span = place, 2 * lines if place == len(panels) else place  # the last fills its line
        draw(figure.add_subplot(lines, 2, span), evaluation)
    return figure


def _name(axes: Axes, title: str, across: str, up: str = "") -> None:
    axes.set_title(title, weight="bold")
    axes.set(xlabel=across, ylabel=up)


def _confusion(axes: Axes, evaluation: Evaluation) -> None:
    """Shaded by the share of its actual class, so that a rare class shows as well."""
    counts = np.array(evaluation.confusion)
    shares, size = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), len(counts)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    every = ceil(size / _MOST_NAMED)
    names = [name_label(it.label, 12) for it in evaluation.classes[::every]]
    letters = 9 if size <= _MOST_WRITTEN else 6
    turn = 90 * (len(names) * max(map(len, names)) > 28)
    axes.set_xticks(range(0, size, every), names, size=letters, rotation=turn)
    axes.set_yticks(range(0, size, every), names, size=letters)
    for (y, x), rows in np.ndenumerate(counts) if size <= _MOST_WRITTEN else ():
        colour, letters = PAPER if shares[y, x] > 0.55 else INK, 9 if size <= 4 else 6
        axes.text(x, y, f"{rows:,}", ha="center", va="center", size=letters, c=colour)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    _name(axes, "Confusion matrix", "predicted", "actual")


def _thresholds(axes: Axes, evaluation: Evaluation) -> None:
    rows = evaluation.thresholds
    curves = ("precision", BLUE, "-"), ("recall", ORANGE, "--"), ("F1", GREEN, ":")
    for name, colour, dashes in curves:
        scores = np.array([getattr(it, name.lower()) for it in rows], np.float64)
        axes.plot([it.threshold for it in rows], scores, dashes, c=colour, label=name)
    axes.plot([evaluation.threshold or 0] * 2, [0, 1], c=LINE, lw=1, label="in use")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.2), yticks=np.arange(6) / 5)
    axes.legend(ncols=2, loc="upper center", borderaxespad=0, labelspacing=0.1)
    axes.grid(axis="y")
    _name(axes, "Precision and recall", "threshold")


def _classes(axes: Axes, evaluation: Evaluation) -> None:
    present = [it for it in evaluation.classes if it.rows]
    shown = sorted(present, key=lambda it: it.recall or 0)[:_MOST_ROWS]
    for name, colour, shape in ("precision", BLUE, "o"), ("recall", ORANGE, "x"):
        scores = np.array([getattr(it, name) for it in shown], np.float64)
        axes.plot(scores, range(len(shown)), shape, c=colour, label=name)
    label_rows(axes, [name_label(it.label, 14) for it in shown], WIDE)
    axes.set(xlim=(-0.04, 1.04))
    axes.legend(handletextpad=0)
    title = "Each class" if len(shown) == len(present) else f"The {len(shown)} lowest recalls"
    _name(axes, title, "score")


def _whiskers(values: list[float], intervals: list[Interval]) -> list[list[float]]:
    ends = np.array([it or (value, value) for value, it in zip(values, intervals, strict=True)])
    return list(np.abs(ends.T - values).tolist())


def _calibration(axes: Axes, evaluation: Evaluation) -> None:
    bins = evaluation.calibration.bins if evaluation.calibration else []
    observed = [it.observed for it in bins]
    axes.plot([0, 1], [0, 1], "--", c=LINE, lw=1, label="calibrated")
    whiskers = _whiskers(observed, [it.interval for it in bins])
    axes.errorbar([it.predicted for it in bins], observed, whiskers, fmt="o-", c=BLUE, ms=4, lw=1)
    axes.legend(loc="upper left")
    for axis in axes.xaxis, axes.yaxis:
        format_scores(axis, is_percent=True)
    event = name_label(calibrated_event(evaluation))
    _name(axes, "Calibration", f"probability of {event}", "how often it came true")


def _scatter(axes: Axes, evaluation: Evaluation) -> None:
    bands = evaluation.residuals.bands if evaluation.residuals else []
    predicted, actual = np.array(evaluation.sample).T
    axes.scatter(predicted, actual, s=6, c=SKY, alpha=0.5, lw=0)
    ends = [predicted.min(), predicted.max()]
    axes.plot(ends, ends, "--", c=INK, lw=1, label="perfect")
    means = [it.predicted for it in bands], [it.actual for it in bands]
    axes.plot(*means, "o", c=RED, ms=4, label="mean of a band")
    axes.legend(loc="upper left")
    for axis in axes.xaxis, axes.yaxis:
        format_scores(axis, is_percent=False)
    _name(axes, f"Predictions{_of_sample(evaluation)}", "predicted", "actual")


def _histogram(axes: Axes, evaluation: Evaluation) -> None:
    predicted, actual = np.array(evaluation.sample).T
    # Residuals that differ only by rounding leave no room for bins between them.
    residuals = actual - predicted
    margin = 1e-6 * np.abs(residuals).max() or 1.0
    ends = residuals.min() - margin, residuals.max() + margin
    axes.hist(residuals, min(50, 5 + len(residuals) // 10), range=ends, color=BLUE)
    axes.axvline(0, c=INK, lw=1, ls="--")
    format_scores(axes.xaxis, is_percent=False)
    _name(axes, f"Residuals{_of_sample(evaluation)}", "actual − predicted", "rows")


def _of_sample(evaluation: Evaluation) -> str:
    return f" of {len(evaluation.sample):,} rows" * (len(evaluation.sample) < evaluation.rows)


def _coverage(axes: Axes, evaluation: Evaluation) -> None:
    rows = evaluation.coverage[:_MOST_ROWS]
    covered, places = [it.covered for it in rows], range(len(rows))
    axes.plot([it.aim for it in rows], places, "|", c=INK, ms=14, label="aim")
    whiskers = _whiskers(covered, [it.interval for it in rows])
    axes.errorbar(covered, places, xerr=whiskers, fmt="o", c=BLUE, ms=4, label="covered")
    label_rows(axes, list(map(coverage_name, rows)), WIDE)
    axes.legend()
    format_scores(axes.xaxis, is_percent=True)
    _name(axes, "Coverage of the quantiles", "share of targets")


def _drift(axes: Axes, evaluation: Evaluation) -> None:
    rows = evaluation.drift[:_MOST_ROWS]
    colours = [RED if it.moved else LINE for it in rows]
    axes.barh(range(len(rows)), [it.share for it in rows], 0.6, color=colours)
    names = [name_label(it.column, 14) + " (moved)" * it.moved for it in rows]
    label_rows(axes, names, WIDE)
    axes.set(xlim=(0, max(0.05, 1.05 * rows[0].share)), ylim=(max(len(rows), 5) - 0.4, -0.6))
    format_scores(axes.xaxis, is_percent=True)
    _name(axes, "Outside what training saw", "share of rows")
