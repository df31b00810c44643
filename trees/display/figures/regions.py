"""Decision regions: what each of an experiment's models predicts at every point of a plane.

The training rows are drawn over them, with a ring round each label that noise changed.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from trees.arrays import Flags, Floats, Ints
from trees.data.dataset import Dataset
from trees.data.schema import Schema
from trees.display.colours import HUES, INK, MUTED, PAPER, hue
from trees.display.curves import thinned
from trees.display.dimensions import dimensions_of, fixed_phrases, is_grid
from trees.display.labels import Scale, rows_by_rate, subject_of, summary_of
from trees.display.refit import Refit
from trees.errors import TreesError
from trees.experiments.splits import Holdout
from trees.models.forest import Forest
from trees.models.spec import spec_of
from trees.results.document import Result, Row
from trees.text import counted

from .canvas import NARROW, name_label, new_figure, tick_label

_MOST_DEPTHS = 8
_MOST_CELLS = 9
_MOST_SIZES = 5
_CELLS_ACROSS = 240
_MOST_THRESHOLDS = 500

_MARKERS = "o^sDv"
_MOST_POINTS = 1_000
_PANELS_ACROSS = {4: 2, 7: 4, 8: 4}  # else three
_DEEPEST_TINT = 0.36
_SCALE = colormaps["YlGnBu"]


@dataclass(frozen=True)
class Regions:
    """`outputs[row, column]` holds the model's answer between consecutive edges."""

    title: str
    refit: Refit
    leaves: int
    scores: dict[str, float]
    x_edges: Floats
    y_edges: Floats
    outputs: Floats
    labels: Ints  # the class that is answered there


def has_regions(schema: Schema) -> bool:
    return [feature.kind for feature in schema.features] == ["number", "number"]


def check_regions(schema: Schema) -> None:
    if not has_regions(schema):
        numeric = sum(feature.kind == "number" for feature in schema.features)
        raise TreesError(
            "Decision regions need exactly two features, both numeric. This table has "
            f"{counted(len(schema.features), 'feature')}, {numeric} of them numeric.",
            "Name two in dataset.features.",
        )


def find_regions(result: Result, data: Dataset, jobs: int | None = None) -> list[Regions]:
    """A panel for each model of the experiment, or for a spread of them if it has many."""
    check_regions(data.schema)
    panels = [
        _map(Refit.of_row(result, row, data, jobs), title) for title, row in _titled_rows(result)
    ]
    if result.rows[0].key != "depth" or is_grid(result):
        return panels
    # Of the depths that give the same tree, only the greatest is kept.
    panels, config = list({panel.leaves: panel for panel in panels}.values()), result.config
    if config.swept_ensemble or config.tree.algorithm != "cart":
        return panels
    # A forest comes last, to compare with the single trees.
    forest = replace(panels[-1].refit, spec=spec_of(config.tree, config.forest), threshold=None)
    return [*panels, _map(forest, "Forest, ")]


def _titled_rows(result: Result) -> list[tuple[str, Row]]:
    if is_grid(result):
        dimensions = dimensions_of(result)
        placers = [one.placer() for one in reversed(dimensions)]
        cells = sorted(result.rows, key=lambda row: [placer(row) for placer in placers])
        return [
            ("".join(f"{one.phrase(row)}\n" for one in dimensions) + "★ " * row.recommended, row)
            for row in thinned(cells, _MOST_CELLS, keep=result.recommended)
        ]
    match result.rows[0].key:
        case "model":
            return [(f"{name_label(str(row.model), 18)}, ", row) for row in result.rows]
        case "alpha":
            return [("Pruned, ", summary_of(result)), ("Unpruned, ", result.rows[-1])]
        case "n_trees" if result.command == "boost":
            sizes = thinned(result.rows, _MOST_SIZES, keep=result.recommended)
            return [("★ " * row.recommended + "Booster, ", row) for row in sizes]
        case "n_trees":
            return [("Forest, ", result.rows[-1])]
    noisiest = thinned([*rows_by_rate(result).values()][-1], _MOST_DEPTHS)
    return [(f"Depth {row.depth}, " if row.depth else "No depth limit, ", row) for row in noisiest]


def _map(refit: Refit, title: str) -> Regions:
    """The model's size is added to `title`."""
    spec, model = refit.spec, refit.model()
    holdout, forest = refit.holdout.at(model.threshold), model.forest
    x_edges, y_edges = (_edges(holdout.X[:, column], forest, column) for column in (0, 1))
    x, y = np.meshgrid(*(edges[:-1] / 2 + edges[1:] / 2 for edges in (x_edges, y_edges)))
    grid = model.outputs(np.column_stack([x.ravel(), y.ravel()]), holdout.jobs)
    grid, leaves = grid.reshape(*x.shape, -1), int(forest.n_leaves.sum())
    scores = holdout.score(forest.outputs(holdout.X, spec.combiner, holdout.jobs))
    title += spec.size_in_words(forest)
    return Regions(title, refit, leaves, scores, x_edges, y_edges, grid, model.decide(grid))


def _edges(values: Floats, forest: Forest, column: int) -> Floats:
    """The model's own thresholds, so that no sliver is lost; or an even grid, if it has many."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    margin = 0.04 * (high - low) or max(1.0, 0.04 * abs(low))
    low, high = low - margin, high + margin
    if forest.n_leaves.sum() <= 100 * _MOST_THRESHOLDS:
        thresholds = np.unique(forest.nodes.threshold[forest.nodes.feature == column])
        if len(thresholds) <= _MOST_THRESHOLDS:
            return np.concatenate([[low], thresholds[np.isfinite(thresholds)], [high]])
    return np.linspace(low, high, _CELLS_ACROSS + 1)


class _Painter:
    """A panel's colours and points. `norm` puts a regression's panels on one scale."""

    def __init__(self, holdout: Holdout, norm: Normalize, is_narrow: bool) -> None:
        self.classes, self.norm = holdout.data.schema.classes, norm
        rows = holdout.fit_rows[np.isfinite(holdout.X[holdout.fit_rows]).all(axis=1)]
        self.rows: Ints = rows[:: -(-len(rows) // _MOST_POINTS) or 1]
        self.points, self.targets = holdout.X[self.rows], holdout.y[self.rows]
        self.is_flipped = self.targets != holdout.data.y[self.rows]
        area = float(np.clip(3_000 / max(1, len(self.rows)), 7, 21))  # the more dots, the smaller
        self.size = 0.7 * area if is_narrow else area

    def paint(self, axes: Axes, regions: Regions) -> None:
        x, y = regions.x_edges, regions.y_edges
        axes.pcolormesh(x, y, self._colours(regions.outputs, regions.labels), rasterized=True)
        if self.classes:
            self._outline(axes, regions)
            for label in np.unique(self.targets):
                is_its = self.targets == label
                self._dot(axes, is_its, color=hue(label), marker=_marker(label), edgecolor=PAPER)
        else:
            colours = _SCALE(self.norm(self.targets))
            self._dot(axes, np.full(len(self.rows), True), color=colours, edgecolor=MUTED)
        self._dot(axes, self.is_flipped, 3.6, facecolor="none", edgecolor=INK, linewidth=0.8)
        axes.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))

    def key(self) -> list[Line2D]:
        named = self.classes if len(self.classes) <= len(HUES) * len(_MARKERS) else ()
        key = [
            Line2D([], [], ls="", marker=_marker(label), color=hue(label), label=name_label(name))
            for label, name in enumerate(named)
        ]
        if self.is_flipped.any():
            label = "flipped label" if self.classes else "swapped target"
            key.append(Line2D([], [], ls="", marker="o", ms=9, mfc="none", c=INK, label=label))
        return key

    def _colours(self, outputs: Floats, labels: Ints) -> Floats:
        """The answer's colour, deeper the further its class leads; or the mean's."""
        if not self.classes:
            return np.asarray(1 - 0.7 * (1 - _SCALE(self.norm(outputs[..., 0]))[..., :3]))
        hues = to_rgba_array([hue(label) for label in range(len(self.classes))])[:, :3]
        ranked = np.sort(outputs, axis=2)
        lead = ranked[..., -1:] - ranked[..., -2:-1] if len(self.classes) > 1 else ranked
        lead = lead * (labels == outputs.argmax(axis=2))[..., np.newaxis]
        return np.asarray(1 - _DEEPEST_TINT * (0.2 + 0.8 * lead) * (1 - hues[labels]))

    def _outline(self, axes: Axes, regions: Regions) -> None:
        """A line wherever the answer changes."""
        labels, x, y = regions.labels, regions.x_edges, regions.y_edges
        row, column = np.nonzero(labels[:, 1:] != labels[:, :-1])
        upright = [x[column + 1], y[row], x[column + 1], y[row + 1]]
        row, column = np.nonzero(labels[1:] != labels[:-1])
        level = [x[column], y[row + 1], x[column + 1], y[row + 1]]
        x0, y0, x1, y1 = np.concatenate([upright, level], axis=1)
        gaps = np.full(len(x0), np.nan)
        xs, ys = np.ravel([x0, x1, gaps], "F"), np.ravel([y0, y1, gaps], "F")
        axes.plot(xs, ys, color=MUTED, linewidth=0.5, zorder=1, rasterized=True)

    def _dot(self, axes: Axes, which: Flags, area: float = 1, **look: Any) -> None:
        x, y = self.points[which].T
        look.setdefault("linewidth", 0.02 * self.size)
        axes.scatter(x, y, area * self.size, **look)


def draw_regions(result: Result, panels: list[Regions], width: float) -> Figure:
    holdouts, is_narrow = [panel.refit.holdout for panel in panels], width <= NARROW
    largest = max(holdouts, key=lambda holdout: len(holdout.fit_rows))
    schema, scale = largest.data.schema, Scale(largest.metric, largest.metric.label)
    norm = Normalize(*np.quantile(largest.y[largest.fit_rows], (0.01, 0.99)))
    painters = [_Painter(holdout, norm, is_narrow) for holdout in holdouts]
    across = min(len(panels), 2 if is_narrow else _PANELS_ACROSS.get(len(panels), 3))
    down, key = -(-len(panels) // across), max((one.key() for one in painters), key=len)
    has_spare = across * down > len(panels) and len(key) <= 8
    key_columns = 2 if is_narrow else 4 if len(key) <= 8 else 7
    key_height = 0 if has_spare else 0.22 * -(-len(key) // key_columns)
    title_height = 0.45 + 0.16 * max(panel.title.count("\n") for panel in panels)
    tallest = 2.5 if len(panels) > 2 else 4.5 / len(panels) ** 0.5
    height = down * (min(tallest, (width - 0.7) / across * 0.9) + title_height) + 0.5 + key_height
    subtitle = f"{_describe(result, panels, painters)} · {scale.label}"
    figure = new_figure(width, height + 0.6 * (not schema.classes), "Decision regions", subtitle)

    cells = figure.subplots(down, across, squeeze=False).ravel()
    for place, (axes, regions) in enumerate(zip(cells, panels, strict=False)):
        painters[place].paint(axes, regions)
        train, test = (scale.score(_defined(regions.scores[name])) for name in ("train", "test"))
        size = 7.5 if is_narrow or across > 3 else 9.5
        axes.set_title(regions.title, weight="bold", size=size, pad=size + 8)
        scores = f"train {train} · test {test}"
        axes.annotate(
            scores, (0, 1), (0, 5), "axes fraction", "offset points", size=size - 1, c=MUTED
        )
        _label_axes(axes, schema.names, place // across == down - 1, place % across == 0)
    for axes in cells[len(panels) :]:
        axes.set_axis_off()
    if not schema.classes:
        bar = ScalarMappable(norm, _SCALE)
        label = name_label(schema.target)
        figure.colorbar(bar, ax=list(cells), location="bottom", label=label, shrink=0.5, aspect=30)
    title = name_label(schema.target) if schema.classes else None
    if key and has_spare:
        cells[-1].legend(handles=key, loc="center", title=title, alignment="left", labelspacing=0.8)
    elif key:
        figure.legend(handles=key, loc="outside lower center", ncols=key_columns)
    return figure


def _describe(result: Result, panels: list[Regions], painters: list[_Painter]) -> str:
    """The table, the rows that the models learn from, and what is left out."""
    refit, drawn = panels[0].refit, len(painters[0].rows)
    if len({panel.refit.rows for panel in panels}) == 1:
        is_sampled = drawn < len(refit.holdout.fit_rows)
        rows = refit.rows + f", {drawn:,} of them drawn" * is_sampled
    else:
        is_sampled = any(len(panel.refit.holdout.fit_rows) > _MOST_POINTS for panel in panels)
        rows = "each model's training rows" + " in the first repeat" * (result.config.repeats > 1)
        rows += f", at most {_MOST_POINTS:,} of them drawn" * is_sampled
    parts = [subject_of(result.config, refit.holdout.data.schema.target), rows]
    if is_grid(result):
        parts += fixed_phrases(result) + ["★ recommended"] * bool(result.recommended)
        parts += [f"{len(panels)} of {len(result.rows):,} cells"] * (len(panels) < len(result.rows))
    elif result.command == "boost" and result.recommended:
        parts.append("★ recommended")
    return " · ".join(parts)


def _label_axes(axes: Axes, names: list[str], is_bottom: bool, is_left: bool) -> None:
    axes.spines[:].set_visible(False)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(lambda value, _: tick_label(value))
    axes.tick_params(length=0, labelsize=8, labelbottom=is_bottom, labelleft=is_left)
    axes.set_xlabel(name_label(names[0], 26) * is_bottom, size=9)
    axes.set_ylabel(name_label(names[1], 26) * is_left, size=9)


def _marker(label: int) -> str:
    return _MARKERS[label % len(_MARKERS)]


def _defined(score: float) -> float | None:
    return score if np.isfinite(score) else None
