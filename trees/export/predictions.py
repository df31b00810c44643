"""A model's predictions as a table, with one row for each row that it was given."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import isfinite, isnan
from pathlib import Path

import numpy as np
import polars as pl

from ..arrays import Floats
from ..data.names import loosely
from ..data.table import holds_single_values
from ..errors import TreesError
from ..files import read_start
from ..models.model import Model
from ..models.questions import Question, ask
from ..outputs import Kind
from .rules import Clauses, follow


@dataclass(frozen=True)
class Extras:
    """The columns to add after the prediction."""

    probabilities: bool = False
    quantiles: tuple[float, ...] = ()
    reasons: bool = False

    def check(self, model: Model) -> None:
        if self.probabilities:
            model.require_classes()
        if self.quantiles:
            model.require_targets()
        if self.reasons and model.forest.n_trees > 1:
            raise TreesError(
                f"--explain follows one tree, and this forest has {model.forest.n_trees:,}.",
                "Fit a single tree, or explain the forest with trees.shap_values in Python.",
            )


def earlier_predictions(model: Model, kept: Sequence[str]) -> Kind:
    """Told by their header. A table with all the features is data, unless they are kept."""

    def holds(path: Path) -> bool:
        header = read_start(path, 1 << 20).decode(errors="replace").splitlines()
        names = next(csv.reader(header[:1]), [])
        while names and names[-1].startswith(("probability_", "quantile_", "explanation")):
            names.pop()
        copied = set(map(loosely, names[:-1])) - set(map(loosely, kept))
        is_data = model.schema.target == "prediction" and bool(copied)
        is_data = is_data or copied >= set(map(loosely, model.schema.names))
        return names[-1:] == ["prediction"] and not is_data

    return Kind("a file of predictions", holds)


def tabulate_predictions(
    model: Model, X: Floats, kept: Sequence[pl.Series], extras: Extras, jobs: int | None
) -> pl.DataFrame:
    """`X` is encoded already. The `kept` columns come first."""
    classes, outputs = model.schema.classes, model.forest.predict(X, model.voting, jobs)
    answers = pl.Series(classes).gather(outputs.argmax(axis=1)) if classes else outputs[:, 0]
    own = {"prediction": answers}
    if extras.probabilities:
        own |= {f"probability_{label}": outputs[:, k] for k, label in enumerate(classes)}
    if extras.quantiles:
        bounds = model.require_targets().predict(model.forest, X, extras.quantiles, jobs)
        own |= {f"quantile_{level}": bounds[:, k] for k, level in enumerate(extras.quantiles)}
    if extras.reasons:
        own["explanation"] = _give_reasons(model, X, jobs)

    copied = {}
    for column in kept:
        if not holds_single_values(column):
            cause = f"The column {column.name} holds lists, objects or bytes, which CSV cannot."
            raise TreesError(cause, "Keep another column.")
        name = column.name
        while name in own or name in copied:
            name = f"input_{name}"
        copied[name] = column
    return pl.DataFrame(copied | own)


def _give_reasons(model: Model, X: Floats, jobs: int | None) -> pl.Series:
    """What each row's path asks of it, with one clause for each column."""
    forest, nodes = model.forest, model.forest.nodes
    leaves, places = np.unique(forest.apply(X, jobs)[0], return_inverse=True)
    is_visited = nodes.sum_over_subtree(np.isin(np.arange(len(nodes)), leaves).astype(float)) > 0
    sort_column = cache(lambda column: np.sort(X[:, column]))
    reasons: dict[int, str] = {}
    waiting: list[tuple[int, Clauses]] = [(0, {})] if len(X) else []
    while waiting:
        node, path = waiting.pop()
        if nodes.is_leaf[node]:
            reasons[node] = " and ".join(text for _, text in path.values()) or "always"
            continue
        question = _true_of(sort_column(nodes.feature[node]), ask(forest, node, model.schema))
        for child, left in (nodes.left[node], True), (nodes.right[node], False):
            if is_visited[child]:
                waiting.append((child, follow(path, question, left)))
    return pl.Series([reasons[leaf] for leaf in leaves], dtype=pl.String).gather(places)


def _true_of(cells: Floats, question: Question) -> Question:
    """The question, in words that hold for these sorted cells as well as for those of training.

    They may be missing, or lie between a threshold and its rounding.
    """
    room, threshold = question.room, question.threshold
    if threshold is not None and isfinite(threshold):
        place = cells.searchsorted(threshold)
        for nearest in cells[max(0, place - 1) : place + 1].tolist():
            room = room if isnan(nearest) else min(room, abs(nearest - threshold))
    return replace(question, room=room, has_gaps=question.has_gaps or isnan(cells[-1]))
