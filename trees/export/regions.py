"""Decision regions: what each depth, and the forest, would answer at every point of the plane."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..data.schema import Schema
from ..data.wording import count_leaves, counted
from ..errors import TreesError
from ..experiments.contender import Contender
from ..models.forest import Forest
from .curves import thinned
from .regrow import Regrown

_MOST_DEPTHS = 8
_CELLS_ACROSS = 240
_MOST_THRESHOLDS = 500


@dataclass(frozen=True)
class Regions:
    """`outputs[row, column]` holds the model's answer between consecutive edges."""

    title: str
    is_forest: bool
    scores: dict[str, float]
    x_edges: Floats
    y_edges: Floats
    outputs: Floats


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


def find_regions(regrown: Regrown) -> list[Regions]:
    """A panel for each depth that gives another model, and one for the forest."""
    check_regions(regrown.data.schema)
    config = regrown.config
    forest = Contender(config.tree, config.forest)
    swept = forest if config.sweep_forest else Contender(config.tree)
    panels: dict[int, Regions] = {}  # by size: a depth that changes nothing replaces the last
    for depth in thinned(config.depths, _MOST_DEPTHS):
        title = f"Depth {depth}" if depth else "No depth limit"
        size, regions = _map(regrown, swept.but(max_depth=depth), title)
        panels[size] = regions
    if config.sweep_forest:
        return list(panels.values())
    return [*panels.values(), _map(regrown, forest, "Forest")[1]]


def _map(regrown: Regrown, contender: Contender, title: str) -> tuple[int, Regions]:
    holdout, voting = regrown.holdout, contender.voting
    forest = contender.grow(holdout, range(contender.n_trees))
    x_edges, y_edges = (_edges(holdout.X[:, column], forest, column) for column in (0, 1))
    x, y = np.meshgrid(*(edges[:-1] / 2 + edges[1:] / 2 for edges in (x_edges, y_edges)))
    outputs = forest.predict(np.column_stack([x.ravel(), y.ravel()]), voting, holdout.jobs)
    scores = holdout.score(forest.predict(holdout.X, voting, holdout.jobs))
    leaves = int(forest.n_leaves.sum())
    size = counted(forest.n_trees, "tree") if contender.forest else count_leaves(leaves)
    grid = outputs.reshape(*x.shape, -1)
    return leaves, Regions(
        f"{title}, {size}", bool(contender.forest), scores, x_edges, y_edges, grid
    )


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
