"""A model's settings, the work of growing it, and the batches in which a forest grows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

from trees.config.model import ForestSettings, TreeSettings, Voting
from trees.experiments.splits import Holdout, Study

from .forest import Forest
from .grow import grow_forest, grow_tree
from .training import count_features

# Each divides the round forest sizes from 50 up, so few batches are cut short by them.
BATCH_SIZES = (2, 5, 10, 25)
WORK_PER_BATCH = 500_000
WORK_PER_VOTE = 3  # a batch must also dwarf the cost of handing over its votes


@dataclass(frozen=True)
class Contender:
    """A forest or, without `forest`, one tree."""

    tree: TreeSettings
    forest: ForestSettings | None = None

    @property
    def n_trees(self) -> int:
        return self.forest.n_trees if self.forest else 1

    @property
    def voting(self) -> Voting:
        return self.forest.voting if self.forest else "soft"

    def but(self, **settings: Any) -> Self:
        """The same, with some of its tree settings changed."""
        return replace(self, tree=self.tree.model_copy(update=settings))

    def grow(self, holdout: Holdout, trees: range = range(1)) -> Forest:
        if self.forest is None:
            return grow_tree(holdout.training, self.tree, holdout.jobs)
        return grow_forest(
            holdout.training, self.tree, self.forest, holdout.seed, trees, holdout.jobs
        )

    def columns_per_split(self, study: Study) -> int:
        max_features = self.forest.max_features if self.forest else "all"
        return count_features(max_features, len(study.data.schema.features), study.n_classes)

    def describe(self, study: Study) -> dict[str, int]:
        """What its rows in the results say of it, beside their scores."""
        return {"features_drawn": self.columns_per_split(study)} if self.forest else {}

    def work_per_tree(self, study: Study) -> int:
        return len(study.data.y) * self.columns_per_split(study)

    def batches(self, study: Study, voted_rows: int, stops: Iterable[int] = ()) -> list[range]:
        """Even batches of trees, each handing over votes for `voted_rows`. Some end at `stops`."""
        work = self.work_per_tree(study)
        wanted = max(WORK_PER_BATCH, WORK_PER_VOTE * voted_rows * max(1, study.n_classes))
        size = next((size for size in BATCH_SIZES if size * work >= wanted), BATCH_SIZES[-1])
        edges = sorted({*range(0, self.n_trees, size), *stops, self.n_trees})
        return [range(*ends) for ends in pairwise(edges)]
