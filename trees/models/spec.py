"""Kinds of model. Each says how its trees are fitted, and how their votes combine.

Experiments, `trees fit` and the estimators all fit through a `ModelSpec`, so none asks which kind
it has.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from trees.arrays import Flags, Floats, Ints
from trees.config.model import ForestSettings, TreeSettings
from trees.data.schema import Schema
from trees.text import count_leaves, counted

from .combiners import Average, Combiner
from .forest import Forest
from .grow import count_in_bag, grow_forest, grow_tree
from .training import TrainingSet, count_features


@dataclass(frozen=True)
class ModelSpec(ABC):
    """The settings of a model that is yet to be fitted."""

    tree: TreeSettings

    @property
    def n_trees(self) -> int:
        return 1

    @property
    def combiner(self) -> Combiner:
        return Average()

    @abstractmethod
    def fit(
        self, training: TrainingSet, seed: int, trees: range | None = None, jobs: int | None = 1
    ) -> Forest:
        """All its trees, or just those numbered `trees`."""

    @abstractmethod
    def size_in_words(self, fitted: Forest) -> str:
        """What tells most about its size, as in `12 leaves`."""

    def columns_per_split(self, schema: Schema) -> int:
        return len(schema.features)

    def row_fields(self, schema: Schema) -> dict[str, int]:
        """What its rows in the results say of it, beside their scores."""
        return {}

    def with_tree(self, **settings: Any) -> Self:
        """The same, with some of its tree settings changed."""
        return replace(self, tree=self.tree.model_copy(update=settings))


@dataclass(frozen=True)
class TreeSpec(ModelSpec):
    def fit(
        self, training: TrainingSet, seed: int, trees: range | None = None, jobs: int | None = 1
    ) -> Forest:
        return grow_tree(training, self.tree, jobs)

    def size_in_words(self, fitted: Forest) -> str:
        return count_leaves(int(fitted.n_leaves[0]))


@dataclass(frozen=True)
class ForestSpec(ModelSpec):
    forest: ForestSettings

    @property
    def n_trees(self) -> int:
        return self.forest.n_trees

    @property
    def combiner(self) -> Average:
        return Average(self.forest.voting)

    def fit(
        self, training: TrainingSet, seed: int, trees: range | None = None, jobs: int | None = 1
    ) -> Forest:
        return grow_forest(training, self.tree, self.forest, seed, trees, jobs)

    def size_in_words(self, fitted: Forest) -> str:
        return counted(fitted.n_trees, "tree")

    def columns_per_split(self, schema: Schema) -> int:
        return count_features(self.forest.max_features, len(schema.features), len(schema.classes))

    def row_fields(self, schema: Schema) -> dict[str, int]:
        return {"features_drawn": self.columns_per_split(schema)}

    def rows_out_of_bag(self, training: TrainingSet, seed: int, trees: range) -> Flags:
        """Shape (trees, rows of the table): the rows that each tree did not draw."""
        is_out: Flags = count_in_bag(training, self.tree, self.forest, seed, trees) == 0
        return is_out

    def vote_out_of_bag(
        self, fitted: Forest, leaves: Ints, training: TrainingSet, seed: int, trees: range
    ) -> tuple[Floats, Ints]:
        """For each row of the table, the votes of the trees that did not draw it, and their number.

        `fitted` holds the trees numbered `trees`, and `leaves` is where the rows end in them.
        """
        is_out = self.rows_out_of_bag(training, seed, trees)
        votes = fitted.sum_votes(leaves, self.combiner.voting, is_out)
        return votes, is_out.sum(axis=0, dtype=np.int32)


def spec_of(tree: TreeSettings, forest: ForestSettings | None) -> ModelSpec:
    """The one place where settings become a kind of model."""
    return TreeSpec(tree) if forest is None else ForestSpec(tree, forest)
