"""The rows that a model learns from, and how its settings apply to them."""

import math
from typing import get_args

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.config.model import Criterion, ForestSettings, MaxFeatures, TreeSettings
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.kernels.grow.criteria import CRITERIA
from trees.kernels.grow.state import SLOT_BITS, TrainingData, Urn

from .ranks import RankedTable

# Sets of levels overfit a column with more levels than this, if it also has few rows for each.
MANY_LEVELS = 16
FEW_ROWS_PER_LEVEL = 10

# Past this, squared errors overflow.
_LARGEST_NUMBER = 1e140
_NONE = np.empty(0, np.int64)


class TrainingSet:
    """Some rows of a ranked table. `y`, `weight`, `group` and `time` cover the whole table.

    `schema` is for the settings that name a column or a class.
    """

    def __init__(
        self,
        ranked: RankedTable,
        y: Array,
        n_classes: int,
        rows: Ints | None = None,
        weight: Floats | None = None,
        group: Ints | None = None,
        time: Floats | None = None,
        schema: Schema | None = None,
    ) -> None:
        self.ranked = ranked
        self.n_classes = n_classes
        self.group, self.time, self.schema = group, time, schema
        self._draws: dict[str | None, tuple[Urn, Floats | None]] = {}
        self.targets = np.array(y, np.float64)
        self.weight = None if weight is None else np.array(weight, np.float64)
        # Ascending, so that the order in which rows are listed cannot matter.
        self.rows = (
            np.arange(len(y), dtype=np.int32) if rows is None else np.sort(rows).astype(np.int32)
        )
        if self.weight is not None:
            self.rows = self.rows[self.weight[self.rows] > 0]
        if not len(self.rows):
            raise TreesError("No training row has a weight above zero.", "Check the weights.")
        for name, numbers in ("target", self.targets), ("weight", self.weight):
            if numbers is not None and not np.abs(numbers).max() <= _LARGEST_NUMBER:
                raise TreesError(
                    f"A {name} is missing, infinite or larger than {_LARGEST_NUMBER:g}.",
                    f"Remove that row, or give the {name}s in a larger unit.",
                )

    def for_grower(self, tree: TreeSettings, forest: ForestSettings | None = None) -> TrainingData:
        """The training set as the grower kernel takes it, under these settings."""
        ranked, levels = self.ranked, self._set_levels(tree.text_splits)
        urn, weights = self.sampling(tree, forest)
        return TrainingData(
            ranks=ranked.packed,
            rank_bytes=ranked.rank_bytes,
            n_rows=len(self.targets),
            levels=levels,
            gaps=(ranked.has_gaps & (levels == 0)).view(np.uint8),
            rows=self.rows,
            targets=self.targets,
            weights=np.empty(0) if weights is None else weights,
            n_classes=self.n_classes,
            urn=urn,
        )

    def sampling(
        self, tree: TreeSettings, forest: ForestSettings | None
    ) -> tuple[Urn, Floats | None]:
        """What a bootstrap draws from, and the weights that the rows still have once drawn."""
        is_even = not (forest and forest.bootstrap and forest.row_sampling == "auto")
        if not is_even and tree.class_weight in self._draws:
            return self._draws[tree.class_weight]
        weight = self._balanced_weights() if tree.class_weight else self.weight
        if is_even:
            return Urn(len(self.rows), _NONE, _NONE, _NONE), weight
        return self._draws.setdefault(tree.class_weight, _fill_urn(self.rows, weight, self.group))

    def _balanced_weights(self) -> Floats:
        """Weights under which every class in the training rows weighs the same in all."""
        if not self.n_classes:
            raise TreesError(
                "class_weight needs classes, but this is a regression.",
                "Remove tree.class_weight, or weight the rows with dataset.weight.",
            )
        weight = np.ones(len(self.targets)) if self.weight is None else self.weight
        labels = self.targets.astype(np.intp)
        totals = np.bincount(labels[self.rows], weight[self.rows], self.n_classes)
        share = math.fsum(totals) / np.count_nonzero(totals)
        return weight * (share / np.where(totals > 0, totals, 1))[labels]

    def _set_levels(self, text_splits: str) -> Ints:
        """Per column, its number of levels if it splits into sets, else 0."""
        levels = self.ranked.level_counts * (text_splits != "ordered")
        if text_splits == "auto":
            for column in np.flatnonzero(levels > MANY_LEVELS):
                codes = self.ranked.X[self.rows, column]
                codes = codes[~np.isnan(codes)].astype(np.intp)
                seen = np.count_nonzero(np.bincount(codes))
                if seen > MANY_LEVELS and len(codes) < FEW_ROWS_PER_LEVEL * seen:
                    levels[column] = 0
        return levels


def _fill_urn(rows: Ints, weight: Floats | None, group: Ints | None) -> tuple[Urn, Floats | None]:
    """The urn of a bootstrap that draws rows by weight, and the weights that then remain.

    A group is drawn whole, by the mean weight of its rows, and each row keeps its weight relative
    to that mean. Without groups, drawing uses the weights up, and none remain.
    """
    chances, unit_of, left = None if weight is None else weight[rows], _NONE, None
    size = len(rows)
    if group is not None:
        _, first, inverse = np.unique(group[rows], return_index=True, return_inverse=True)
        size, unit_of = len(first), np.argsort(np.argsort(first))[inverse]
        if weight is not None:
            chances = np.bincount(unit_of, weight[rows]) / np.bincount(unit_of)
            left = np.ones(len(weight))
            left[rows] = weight[rows] / chances[unit_of]
    if chances is None:
        return Urn(size, _NONE, _NONE, unit_of), None
    running = np.cumsum(chances)
    ends = np.rint(running / running[-1] * (size << SLOT_BITS)).astype(np.int64)
    firsts = np.searchsorted(ends, np.arange(size) << SLOT_BITS, side="right")
    return Urn(size, ends, firsts, unit_of), left


def resolve_criterion(criterion: Criterion | None, n_classes: int) -> Criterion:
    """The criterion asked for, or by default the first in `Criterion` that suits the task."""
    names: tuple[Criterion, ...] = get_args(Criterion)
    suitable = [name for name in names if CRITERIA[name].is_for_classes == bool(n_classes)]
    if criterion is None:
        return suitable[0]
    if criterion not in suitable:
        task = "classification" if n_classes else "regression"
        raise TreesError(
            f"The criterion {criterion} does not suit {task}.", f"Use {' or '.join(suitable)}."
        )
    return criterion


def count_features(max_features: MaxFeatures | None, n_features: int, n_classes: int) -> int:
    """How many columns a forest draws at a time."""
    if max_features is None:
        max_features = "sqrt" if n_classes else "all"
    if isinstance(max_features, str):
        named = {"sqrt": math.isqrt(n_features), "log2": n_features.bit_length() - 1}
        return max(1, named.get(max_features, n_features))
    if isinstance(max_features, float):
        return max(1, int(max_features * n_features))
    if max_features > n_features:
        raise TreesError(
            f"max_features is {max_features}, but there are only {n_features} feature columns.",
            f"Use at most {n_features}, or all.",
        )
    return max_features
