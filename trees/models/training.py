"""The rows that a model learns from, and how its settings apply to them."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import get_args

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.config.model import Criterion, ForestSettings, MaxFeatures, TreeSettings
from trees.data.names import Names
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.kernels.grow.criteria import CRITERIA
from trees.kernels.grow.state import SLOT_BITS, TrainingData, Urn
from trees.kernels.nodes import CUT_LEVELS
from trees.text import listed, quoted

from .ranks import RankedTable

# Sets of levels overfit a column with more levels than this, if it also has few rows for each.
MANY_LEVELS = 16
FEW_ROWS_PER_LEVEL = 10

# Of a target or a weight. Past this, squared errors overflow.
LARGEST_TARGET = 1e140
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
        self._draws: dict[str, tuple[Urn, Floats | None]] = {}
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
        _check_size("target", self.targets)
        _check_size("weight", self.weight)

    def for_grower(self, tree: TreeSettings, forest: ForestSettings | None = None) -> TrainingData:
        """The training set as the grower kernel takes it, under these settings."""
        ranked = self.ranked
        # Item 0 is unused, so that a start of 0 can mean that a column has no order.
        order_starts, trained = np.zeros(len(ranked.level_counts), np.int32), [np.zeros(1, bool)]
        if forest is not None and tree.text_splits == "auto":
            levels = ranked.level_counts * (ranked.level_counts <= CUT_LEVELS)
            for column in np.flatnonzero(levels).tolist():
                order_starts[column] = sum(map(len, trained))
                trained.append(self._count_levels(column) > 0)
        else:
            levels = self.set_levels(tree.text_splits)
        urn, weights = self.sampling(tree, forest)
        return TrainingData(
            ranks=ranked.ranks.packed,
            rank_bytes=ranked.ranks.rank_bytes,
            n_rows=len(self.targets),
            levels=levels,
            gaps=(ranked.ranks.has_gaps & (levels == 0)).view(np.uint8),
            order_starts=order_starts,
            is_trained=np.concatenate(trained).view(np.uint8),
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
        if forest and forest.bootstrap and forest.row_sampling == "auto":
            if (name := repr(tree.class_weight)) not in self._draws:
                weight = self._weights_to_draw_by(tree, forest)
                self._draws[name] = _fill_urn(self.rows, weight, self.group)
            urn, weight = self._draws[name]
        else:
            urn, weight = (
                _fill_urn(self.rows, None, None)[0],
                self._weights_to_draw_by(tree, forest),
            )
        return urn._replace(draws=_count_draws(forest, urn)) if forest else urn, weight

    def weights(self, tree: TreeSettings) -> Floats | None:
        """The weight of each row of the table under `class_weight`. None if all weigh 1."""
        if not tree.class_weight:
            return self.weight
        self._require_classes()
        if isinstance(tree.class_weight, str):
            return self.balance(self.weight)
        by_class, classes = np.ones(self.n_classes), self._named.classes
        for name, weight in tree.class_weight.items():
            by_class[_find(name, classes, "tree.class_weight", "class")] = weight
        weights = by_class[self._labels] * (1 if self.weight is None else self.weight)
        _check_size("weight", weights)
        return weights

    def balance(self, weight: Floats | None, draws: Array | int = 1) -> Floats:
        """`weight`, scaled so that every class weighs the same in a sample of the training rows.

        `draws` is how often each of those rows is in the sample.
        """
        weight = np.ones(len(self.targets)) if weight is None else weight
        totals = np.bincount(self._labels[self.rows], weight[self.rows] * draws, self.n_classes)
        share = math.fsum(totals) / np.count_nonzero(totals)
        return weight * (share / np.where(totals > 0, totals, 1))[self._labels]

    def directions(self, tree: TreeSettings) -> Array:
        """Per column: 1 if the prediction may only rise with it, -1 if only fall, else 0.

        Of two classes, the prediction is here the second's probability. The settings speak of the
        positive class, which may be the first.
        """
        directions = np.zeros(self.ranked.X.shape[1], np.int8)
        for name, direction in (tree.monotonic or {}).items():
            column = _find(name, self._named.names, "tree.monotonic", "feature")
            if direction:
                self._require_order(column)
            directions[column] = direction
        if not (directions.any() and self.n_classes):
            return directions
        if self.n_classes > 2:
            raise TreesError(
                f"Monotonic constraints need amounts or two classes, not {self.n_classes}.",
                "Remove the constraints, or predict one class against the rest.",
            )
        return -directions if self._named.positive == self._named.classes[0] else directions

    def require_counts(self) -> None:
        """Refuse the targets that have no Poisson deviance."""
        targets = self.targets[self.rows]
        if targets.min() < 0 or not targets.any():
            found = f"one is {targets.min():g}" if targets.any() else "all are 0"
            raise TreesError(
                f"Poisson needs training targets of 0 or more, and some above 0, but {found}.",
                "Use squared_error.",
            )

    @property
    def _named(self) -> Schema:
        assert self.schema, "settings that name a column or a class need a schema"
        return self.schema

    @cached_property
    def _labels(self) -> Ints:
        return self.targets.astype(np.intp)

    def _require_order(self, column: int) -> None:
        name = self._named.features[column].name
        if self.ranked.level_counts[column]:
            raise TreesError(
                f"The column {quoted(name)} cannot be monotonic: it is text, with no order.",
                "Leave it unconstrained, or give it as numbers.",
            )
        if any(feature.part_of == name for feature in self._named.features):
            raise TreesError(
                f"The date {quoted(name)} cannot be monotonic while its parts, such as the "
                "weekday, are features too.",
                "Use --set dataset.date_parts=none.",
            )

    def _require_classes(self) -> None:
        if not self.n_classes:
            raise TreesError(
                "class_weight needs classes, but this is a regression.",
                "Remove tree.class_weight, or weight the rows with dataset.weight.",
            )

    def _weights_to_draw_by(
        self, tree: TreeSettings, forest: ForestSettings | None
    ) -> Floats | None:
        if not balances_each_tree(tree, forest):
            return self.weights(tree)
        self._require_classes()
        return self.weight

    def set_levels(self, text_splits: str) -> Ints:
        """Per column, its number of levels if each node chooses a set of them, else 0."""
        levels = self.ranked.level_counts * (text_splits != "ordered")
        if text_splits in ("auto", "sets_unless_rare"):
            for column in np.flatnonzero(levels > MANY_LEVELS).tolist():
                counts = self._count_levels(column)[1:]
                seen = np.count_nonzero(counts)
                if seen > MANY_LEVELS and counts.sum() < FEW_ROWS_PER_LEVEL * seen:
                    levels[column] = 0
        return levels

    def _count_levels(self, column: int) -> Ints:
        """How many training rows are missing in a text column, then how many have each level."""
        ranks = np.fmax(self.ranked.X[self.rows, column] + 1, 0).astype(np.intp)
        return np.bincount(ranks, minlength=self.ranked.level_counts[column] + 1)


def balances_each_tree(tree: TreeSettings, forest: ForestSettings | None) -> bool:
    """Whether classes are weighed anew in each bootstrap. Without one, all rows are the sample."""
    return tree.class_weight == "balanced_subsample" and forest is not None and forest.bootstrap


def _check_size(name: str, numbers: Floats | None) -> None:
    if numbers is not None and not np.abs(numbers).max() <= LARGEST_TARGET:
        raise TreesError(
            f"A {name} is missing, infinite or larger than {LARGEST_TARGET:g}.",
            f"Remove that row, or give the {name}s in a larger unit.",
        )


def _find(wanted: str, names: Sequence[str], key: str, noun: str) -> int:
    """The place among `names` of the one that the setting `key` means."""
    if (name := Names(names, key).by_name(wanted)) is None:
        raise TreesError(
            f"{key}: there is no {noun} {quoted(wanted)}.",
            f"Choose from {listed(list(map(quoted, names)), 20)}.",
        )
    return names.index(name)


def _count_draws(forest: ForestSettings, urn: Urn) -> int:
    """How many rows, or groups, a tree's bootstrap draws."""
    wanted, units = forest.max_samples, "groups" if len(urn.unit_of) else "rows"
    if wanted is None:
        return urn.size
    if not forest.bootstrap:
        raise TreesError(
            "max_samples needs a bootstrap: without one, every tree takes all the rows.",
            "Turn bootstrap on, or remove max_samples.",
        )
    if isinstance(wanted, float):
        return max(1, int(wanted * urn.size))
    if wanted > urn.size:
        raise TreesError(
            f"max_samples is {wanted:,}, but there are only {urn.size:,} {units} to draw from.",
            f"Use at most {urn.size}, or a share such as 0.5.",
        )
    return wanted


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
        return Urn(size, size, _NONE, _NONE, unit_of), None
    running = np.cumsum(chances)
    ends = np.rint(running / running[-1] * (size << SLOT_BITS)).astype(np.int64)
    firsts = np.searchsorted(ends, np.arange(size) << SLOT_BITS, side="right")
    return Urn(size, size, ends, firsts, unit_of), left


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
