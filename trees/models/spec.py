"""Kinds of model. Each says how its trees are fitted, and how their votes combine.

Experiments, `trees fit` and the estimators all fit through a `ModelSpec`, so none asks which kind
it has.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from trees.arrays import Flags, Floats, Ints
from trees.config.boost import Auto, BoostSettings
from trees.config.model import ForestSettings, TreeSettings
from trees.data.schema import Schema
from trees.text import count_leaves, counted

from .boosting.defaults import MOST_ROUNDS, count_columns
from .boosting.fit import Boosting
from .boosting.losses import choose_loss, combiner_of
from .combiners import Average, Combiner
from .forest import Forest
from .grow import count_in_bag, grow_forest, grow_tree
from .textbook import check_algorithm, grow_textbook_tree
from .training import TrainingSet, count_features


@dataclass(frozen=True)
class ModelSpec(ABC):
    """The settings of a model that is yet to be fitted."""

    noun: ClassVar[str]
    tree: TreeSettings

    def __post_init__(self) -> None:
        check_algorithm(self.tree, is_one_tree=isinstance(self, TreeSpec))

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

    def describe(self, fitted: Forest) -> str:
        """As in `a forest of 9 trees, averaging 12 leaves,`, for the middle of a sentence."""
        leaves = count_leaves(round(fitted.n_leaves.mean()))
        return f"a {self.noun} of {self.size_in_words(fitted)}, averaging {leaves},"

    def columns_per_split(self, schema: Schema) -> int:
        return len(schema.features)

    def row_fields(self, schema: Schema) -> dict[str, int]:
        """What its rows in the results say of it, beside their scores."""
        return {"features_drawn": self.columns_per_split(schema)}

    def with_tree(self, **settings: Any) -> Self:
        """The same, with some of its tree settings changed."""
        return replace(self, tree=self.tree.model_copy(update=settings))

    def with_depth(self, depth: int | None) -> Self:
        return self.with_tree(max_depth=depth)


@dataclass(frozen=True)
class TreeSpec(ModelSpec):
    noun = "tree"

    def fit(
        self, training: TrainingSet, seed: int, trees: range | None = None, jobs: int | None = 1
    ) -> Forest:
        if self.tree.algorithm != "cart":
            return grow_textbook_tree(training, self.tree)
        return grow_tree(training, self.tree, jobs, seed)

    def size_in_words(self, fitted: Forest) -> str:
        return count_leaves(int(fitted.n_leaves[0]))

    def describe(self, fitted: Forest) -> str:
        return f"a tree of {self.size_in_words(fitted)}"

    def row_fields(self, schema: Schema) -> dict[str, int]:
        return {}


@dataclass(frozen=True)
class ForestSpec(ModelSpec):
    noun = "forest"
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


@dataclass(frozen=True)
class BoostSpec(ModelSpec):
    """Its link, and how many trees make a round, follow from `n_classes`. 0 is a regression."""

    noun = "booster"
    boost: BoostSettings
    n_classes: int

    @property
    def width(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def n_trees(self) -> int:
        """With early stopping, the most that it may come to."""
        return self.width * (MOST_ROUNDS if self.boost.n_trees == "auto" else self.boost.n_trees)

    @property
    def combiner(self) -> Combiner:
        return combiner_of(choose_loss(self.boost, self.n_classes))

    def fit(
        self, training: TrainingSet, seed: int, trees: range | None = None, jobs: int | None = 1
    ) -> Forest:
        if trees is None:
            return self.fit_sizes(training, seed, [self.boost.n_trees], jobs)[0]
        # Each round rests on all those before it.
        return self.fit_sizes(training, seed, [-(-trees.stop // self.width)], jobs)[0].select(trees)

    def fit_sizes(
        self, training: TrainingSet, seed: int, sizes: Sequence[int | Auto], jobs: int | None = 1
    ) -> tuple[Forest, list[int]]:
        """The booster of the largest of these values of `n_trees`, and the rounds of each."""
        boosting = self._prepare(training, seed, jobs)
        rounds = [boosting.count_rounds() if size == "auto" else size for size in sizes]
        return boosting.fit(max(rounds)), rounds

    def stop_early(self, training: TrainingSet, seed: int, jobs: int | None = 1) -> int:
        """The rounds that `n_trees: auto` comes to."""
        return self._prepare(training, seed, jobs).count_rounds()

    def size_in_words(self, fitted: Forest) -> str:
        trees = counted(fitted.n_trees // self.width, "tree")
        return trees + " a class" * (self.width > 1)

    def columns_per_split(self, schema: Schema) -> int:
        return count_columns(self.boost, len(schema.features))

    def with_boost(self, **settings: Any) -> Self:
        return replace(self, boost=self.boost.model_copy(update=settings))

    def with_depth(self, depth: int | None) -> Self:
        return self.with_boost(max_depth=depth)

    def _prepare(self, training: TrainingSet, seed: int, jobs: int | None) -> Boosting:
        assert training.n_classes == self.n_classes
        return Boosting(training, self.tree, self.boost, seed, jobs)


def spec_of(
    tree: TreeSettings, ensemble: ForestSettings | BoostSettings | None, n_classes: int = 0
) -> ModelSpec:
    """The one place where settings become a kind of model. Only a booster needs `n_classes`."""
    if isinstance(ensemble, BoostSettings):
        return BoostSpec(tree, ensemble, n_classes)
    return TreeSpec(tree) if ensemble is None else ForestSpec(tree, ensemble)
