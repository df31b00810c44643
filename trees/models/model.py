"""A fitted tree or forest, with what it takes to read new rows."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import numpy as np

from ..arrays import Array, Floats
from ..config.dataset import ReadSettings
from ..config.model import Voting
from ..data.encode import encode_like
from ..data.schema import Schema
from ..data.wording import counted, listed
from ..errors import TreesError
from .forest import Forest
from .quantiles import LeafTargets, read_levels

_PLAIN_READING = ReadSettings()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Each `table` is a file's path, a pandas or Polars frame, a dict of columns or an array."""

    forest: Forest
    schema: Schema
    voting: Voting = "soft"
    read_settings: ReadSettings = _PLAIN_READING
    quantiles: tuple[float, ...] = ()  # the levels that it gives unless others are asked for
    leaf_targets: LeafTargets | None = None  # kept only with `quantiles`

    def __repr__(self) -> str:
        size, features = self.forest.n_trees, counted(self.forest.n_features, "feature")
        return f"<Model: {counted(size, 'tree')} predicting {self.schema.target} from {features}>"

    @cached_property
    def classes(self) -> Array:
        """In the order of `predict_proba`: numbers or booleans if all are such, else text."""
        labels = self.schema.classes
        if [label.lower() for label in labels] == ["false", "true"]:
            return np.array([False, True])
        for kind in np.int64, np.float64:
            try:
                numbers = np.array(labels, kind)
            except (ValueError, OverflowError):
                continue
            # 007 and 1.10 are names, which a number would spoil.
            pairs = zip(labels, map(repr, numbers.tolist()), strict=True)
            if all(label in (text, text.removesuffix(".0")) for label, text in pairs):
                return numbers
        return np.array(labels)

    def predict(self, table: object, jobs: int | None = None) -> Array:
        """The class or the number for each row."""
        outputs = self.forest.predict(self.encode(table), self.voting, jobs)
        return self.classes[outputs.argmax(axis=1)] if self.schema.classes else outputs[:, 0]

    def predict_proba(self, table: object, jobs: int | None = None) -> Floats:
        """For each row, the probability of each of `classes`."""
        self.require_classes()
        return self.forest.predict(self.encode(table), self.voting, jobs)

    def predict_quantiles(
        self, table: object, levels: Iterable[float] | None = None, jobs: int | None = None
    ) -> Floats:
        """For each row, a quantile of its target for each level, such as 0.05 and 0.95."""
        targets = self.require_targets()
        chosen = self.quantiles if levels is None else read_levels(levels)
        return targets.predict(self.forest, self.encode(table), chosen, jobs)

    def encode(self, table: object) -> Floats:
        """The table as the trees see it: a float64 column for each feature, as `Feature` says."""
        X, new_levels = encode_like(self.schema.features, table, self.read_settings)
        if new_levels:
            warnings.warn(describe_new_levels(new_levels), stacklevel=3)
        return X

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `trees.load`, `trees predict`, `trees show` and `trees export`."""
        from .model_file import save_model

        save_model(self, path)

    def require_classes(self) -> None:
        if not self.schema.classes:
            raise TreesError(
                f"This model predicts {self.schema.target} as a number, with no probabilities.",
                "Leave them out. For a range around each prediction, fit it with --quantiles.",
            )

    def require_targets(self) -> LeafTargets:
        if self.leaf_targets is None:
            raise TreesError(
                "This model was not fitted for quantiles.",
                "For classes, ask for probabilities."
                if self.schema.classes
                else "Fit it again with `trees fit --quantiles 0.05,0.95`.",
            )
        return self.leaf_targets


def describe_new_levels(counts: Mapping[str, int]) -> str:
    columns = [f"{name} ({counted(count, 'row')})" for name, count in counts.items()]
    return f"Categories that training never saw: {listed(columns)}."
