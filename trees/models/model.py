"""A fitted tree or forest, with what it takes to read new rows."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.config.dataset import ReadSettings
from trees.data.encode import encode_like, read_rows
from trees.data.schema import Feature
from trees.errors import TreesError, TreesWarning
from trees.outputs import MODEL, check_output
from trees.text import counted, listed

from .decisions import classify, likeliest, positive_of, read_threshold, require_two_classes
from .quantiles import LeafTargets, read_levels
from .storage import StoredModel, read_model, save_model


class NewRows(NamedTuple):
    X: Floats
    kept: list[Any]  # Polars series
    notices: list[str]
    new_levels: dict[str, int]  # by column, the rows with a level that training never saw
    new_gaps: dict[str, int]  # and those that are missing where training had no gaps


@dataclass(frozen=True, eq=False, repr=False)
class Model(StoredModel):
    """Each `table` is a file's path, a data frame, a dict of columns or an array."""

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
            except ValueError, OverflowError:
                continue
            # 007 and 1.10 are names, which a number would spoil.
            pairs = zip(labels, map(repr, numbers.tolist()), strict=True)
            if all(label in (text, text.removesuffix(".0")) for label, text in pairs):
                return numbers
        return np.array(labels)

    def outputs(self, X: Floats, jobs: int | None = None) -> Floats:
        """For each encoded row, its class probabilities or its one number."""
        return self.forest.outputs(X, self.combiner, jobs)

    def decide(self, outputs: Floats) -> Ints:
        """The index of each row's class, from its probabilities along the last axis."""
        if self.threshold is None:
            return likeliest(outputs)
        return classify(outputs, positive_of(self.schema), self.threshold)

    def with_threshold(self, threshold: float | str | None) -> Model:
        """The same trees, answering with the positive class from this probability up.

        None keeps its own threshold. So does `auto`, if it has one.
        """
        if threshold == "auto" and self.threshold is None:
            require_two_classes(self.schema)
            raise TreesError(
                "New rows cannot choose a threshold, and this model was fitted without one.",
                "Give a probability from 0 to 1, such as --threshold 0.3, "
                "or fit it again with `--threshold auto --metric f1`.",
            )
        if threshold in (None, "auto"):
            return self
        return replace(self, threshold=read_threshold(threshold, self.schema))

    def predict(
        self, table: object, jobs: int | None = None, *, threshold: float | str | None = None
    ) -> Array:
        """The class or the number for each row. `threshold` takes the place of its own."""
        decide = self.with_threshold(threshold).decide
        outputs = self.outputs(self.encode(table), jobs)
        return self.classes[decide(outputs)] if self.schema.classes else outputs[:, 0]

    def predict_proba(self, table: object, jobs: int | None = None) -> Floats:
        """For each row, the probability of each of `classes`."""
        self.require_classes()
        return self.outputs(self.encode(table), jobs)

    def predict_quantiles(
        self, table: object, levels: Iterable[float] | None = None, jobs: int | None = None
    ) -> Floats:
        """For each row, a quantile of its target for each level, such as 0.05 and 0.95."""
        targets = self.require_targets()
        chosen = self.quantiles if levels is None else read_levels(levels)
        return targets.predict(self.forest, self.encode(table), chosen, jobs)

    def encode(self, table: object) -> Floats:
        """The table as the trees see it: a float64 column for each feature, as `Feature` says."""
        try:
            rows = self.read(table, self.read_settings)
        except TreesError as error:
            if not error.choices:
                raise
            advice = "Correct the cells, or give a frame whose columns have the types of training."
            raise TreesError(error.cause, advice) from None
        for notice in rows.notices:
            warnings.warn(notice, TreesWarning, stacklevel=3)
        return rows.X

    def read(self, source: object, settings: ReadSettings, keep: Sequence[str] = ()) -> NewRows:
        """The encoded rows, and what there is to say of them. Only a file has columns to `keep`."""
        features, kept, notices = self.schema.features, [], []
        if settings is not self.read_settings:
            features = tuple(_as_told(it, settings, self.read_settings) for it in features)
        if isinstance(source, str | PathLike):
            from trees.data.readers.summary_rows import check_no_totals

            source = table = read_rows(Path(source), features, settings, keep)
            kept = [table.columns[table.names.find(name, "--keep")] for name in keep]
            notices = table.notes
            try:
                check_no_totals(table, [])
            except TreesError as doubt:
                notices.append(f"{doubt.cause} It gets a prediction like any other row.")
        X, new_levels = encode_like(features, source, settings)
        if new_levels:
            notices.append(f"Categories that training never saw: {_by_column(new_levels)}.")
        gaps: dict[str, int] = {}
        if X.size and np.isnan(X.min()):
            counts = np.count_nonzero(np.isnan(X), axis=0) * ~self.forest.has_gaps
            gaps = {
                feature.name: int(count) - feature.ordered * new_levels.get(feature.name, 0)
                for feature, count in zip(features, counts, strict=True)
            }
            if gaps := {name: count for name, count in gaps.items() if count > 0}:
                notices.append(f"Missing cells where training had none: {_by_column(gaps)}.")
        return NewRows(X, kept, notices, new_levels, gaps)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a model file. Only with `force` does it replace a file that is not one."""
        check_output(Path(path), MODEL, force=force)
        save_model(self, path)

    def require_classes(self) -> None:
        if not self.schema.classes:
            raise TreesError(
                f"This model predicts {self.schema.target} as a number, with no probabilities.",
                "Leave them out. For a range around each prediction, use `trees fit --quantiles`.",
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


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file that `trees fit` or `Model.save` wrote. No code in it can run."""
    return Model(**vars(read_model(path)))


def as_model(given: object, verb: str) -> Model:
    """From a model, its file or a fitted estimator. `verb` is what was to be done with it."""
    found = (
        load_model(given) if isinstance(given, str | PathLike) else getattr(given, "model_", given)
    )
    if not isinstance(found, Model):
        raise TreesError(
            f"Cannot {verb} a {type(given).__name__}.",
            "Give a model from trees.fit or trees.load, or a fitted estimator of this package.",
        )
    return found


def _as_told(feature: Feature, settings: ReadSettings, remembered: ReadSettings) -> Feature:
    """What is set for this file beats what training found."""
    if (settings.decimal, settings.thousands) != (remembered.decimal, remembered.thousands):
        feature = replace(feature, decimal=None)
    is_same = settings.date_format == remembered.date_format
    return feature if is_same else replace(feature, date_order=None)


def _by_column(counts: Mapping[str, int]) -> str:
    return listed([f"{name} ({counted(count, 'row')})" for name, count in counts.items()], 20)
