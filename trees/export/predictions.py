"""A model's predictions as a table, with one row for each row that it was given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..arrays import Floats
from ..data.columns import holds_single_values
from ..errors import TreesError
from ..models.model import Model
from ..models.questions import ask
from .rules import Clause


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
    has_gaps = np.asarray(np.isnan(X).any(axis=0))  # a reason must hold for these rows too
    reasons: dict[int, str] = {}
    waiting: list[tuple[int, dict[str, tuple[Clause, str]]]] = [(0, {})] if len(X) else []
    while waiting:
        node, path = waiting.pop()
        if nodes.is_leaf[node]:
            reasons[node] = " and ".join(text for _, text in path.values()) or "always"
            continue
        question = ask(forest, node, model.schema)
        if has_gaps[nodes.feature[node]]:
            question = replace(question, has_gaps=True)
        name = question.feature.name
        for child, left in (nodes.left[node], True), (nodes.right[node], False):
            if is_visited[child]:
                clause = (path[name][0] if name in path else Clause()).narrowed(question, left)
                waiting.append((child, path | {name: (clause, clause.text(question))}))
    return pl.Series([reasons[leaf] for leaf in leaves], dtype=pl.String).gather(places)
