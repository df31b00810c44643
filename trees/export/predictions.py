"""A model's predictions as a table, and as CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import isfinite
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from trees.arrays import Floats, Ints
from trees.data.date_parts import source_columns
from trees.data.decode import decode_cell
from trees.data.names import loosely
from trees.data.table import holds_single_values
from trees.display.explanation import Units, write_reason
from trees.display.tree.rules import Clauses, follow
from trees.errors import TreesError
from trees.files import read_start
from trees.models.model import Model
from trees.models.questions import Question, ask, walk_tree
from trees.models.shapley import Progress, find_shap_values, shap_scale
from trees.outputs import Kind
from trees.text import plain

# A spreadsheet runs a cell that starts like this, unless it is only a sign or a number.
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^[+-]*$|^\s*[+-][0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?\s*$"
_CELLS_AT_ONCE = 2_000_000
_LEADING_REASONS = 3
_ROWS_EXPLAINED_AT_ONCE, _SHAP_VALUES_AT_ONCE = 4_096, 8_000_000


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


def earlier_predictions(model: Model, kept: Sequence[str]) -> Kind:
    """A file is earlier predictions if its header ends as ours do.

    Data may end so too. It is told by having every feature, or any other column if the target
    itself is called `prediction`; those in `kept` do not count.
    """

    def holds(path: Path) -> bool:
        header = read_start(path, 1 << 20).decode(errors="replace").splitlines()
        names = next(csv.reader(header[:1]), [])
        while names and names[-1].startswith(("probability_", "quantile_", "explanation")):
            names.pop()
        copied = set(map(loosely, names[:-1])) - set(map(loosely, kept))
        is_data = model.schema.target == "prediction" and bool(copied)
        needed = {loosely(column.name) for column in source_columns(model.schema.features)}
        is_data = is_data or copied >= needed
        return names[-1:] == ["prediction"] and not is_data

    return Kind("a file of predictions", holds)


def tabulate_predictions(
    model: Model,
    X: Floats,
    kept: Sequence[pl.Series],
    extras: Extras,
    jobs: int | None,
    progress: Progress | None = None,
) -> pl.DataFrame:
    """`X` is encoded already. The `kept` columns come first."""
    classes, outputs = model.schema.classes, model.outputs(X, jobs)
    predicted = model.decide(outputs)
    answers = pl.Series(classes).gather(predicted) if classes else outputs[:, 0]
    own = {"prediction": answers}
    if extras.probabilities:
        own |= {f"probability_{label}": outputs[:, k] for k, label in enumerate(classes)}
    if extras.quantiles:
        bounds = model.require_targets().predict(model.forest, X, extras.quantiles, jobs)
        own |= {f"quantile_{level}": bounds[:, k] for k, level in enumerate(extras.quantiles)}
    if extras.reasons and model.forest.n_trees == 1:
        own["explanation"] = _follow_paths(model, X, jobs)
    elif extras.reasons:
        own["explanation"] = _lead_reasons(model, X, predicted, jobs, progress)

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


def _lead_reasons(
    model: Model, X: Floats, predicted: Ints, jobs: int | None, progress: Progress | None
) -> pl.Series:
    """Each row's largest SHAP values for the output that was `predicted`, in words."""
    features, scale = model.schema.features, shap_scale(model)
    step = max(1, _SHAP_VALUES_AT_ONCE // (len(features) * max(1, len(model.schema.classes))))
    step, texts = min(step, _ROWS_EXPLAINED_AT_ONCE), []
    for first in range(0, len(X), step):
        rows = slice(first, first + step)
        values = find_shap_values(model, X[rows], jobs).values
        values = values[np.arange(len(values)), :, predicted[rows]]
        leading = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :_LEADING_REASONS]
        found = leading, *(np.take_along_axis(it, leading, axis=1) for it in (X[rows], values))
        for columns, codes, shaps in zip(*(it.tolist() for it in found), strict=True):
            units, reasons = Units(scale, abs(shaps[0])), []
            for column, code, shap in zip(columns, codes, shaps, strict=True):
                if shap:
                    words = write_reason(features[column].name, decode_cell(features[column], code))
                    reasons.append(f"{words} ({units.named(shap)})")
            texts.append("; ".join(reasons) or "always")
        if progress:
            progress(len(texts), len(X))
    return pl.Series(texts, dtype=pl.String)


def _follow_paths(model: Model, X: Floats, jobs: int | None) -> pl.Series:
    """What each row's path asks of it, with one clause for each column."""
    forest, nodes = model.forest, model.forest.nodes
    leaves, places = np.unique(forest.apply(X, jobs)[0], return_inverse=True)
    is_visited = nodes.sum_over_subtree(np.isin(np.arange(len(nodes)), leaves).astype(float)) > 0
    cells_of = cache(lambda column: _Cells.of(X[:, column]))

    def question_at(node: int, depth: int) -> Question | None:
        if nodes.is_leaf[node] or not is_visited[node]:
            return None
        return _reworded(ask(forest, node, model.schema), cells_of(nodes.feature.item(node)))

    reasons: dict[int, str] = {}
    paths: list[Clauses] = [{}]  # of the current node's ancestor at each depth
    for node, depth, branch, question in walk_tree(forest, question_at):
        if branch and is_visited[node]:
            paths[depth:] = [follow(paths[depth - 1], *branch)]
        if is_visited[node] and not question:
            reasons[node] = " and ".join(text for _, text in paths[depth].values()) or "always"
    return pl.Series([reasons[leaf] for leaf in leaves], dtype=pl.String).gather(places)


class _Cells(NamedTuple):
    """One column of the rows to explain."""

    known: Floats  # distinct, and in order
    has_gaps: bool
    has_fractions: bool  # as the code of a new level does

    @classmethod
    def of(cls, cells: Floats) -> _Cells:
        is_missing = np.isnan(cells)
        known = np.unique(cells[~is_missing])
        return cls(known, bool(is_missing.any()), bool((np.floor(known) < known).any()))


def _reworded(question: Question, cells: _Cells) -> Question:
    """The question, in words that hold for these cells as well as for those of training.

    They may be missing, lie between a threshold and its rounding, or be a level with no branch.
    """
    room, threshold = question.room, question.threshold
    if threshold is not None and isfinite(threshold):
        place = cells.known.searchsorted(threshold)
        for nearest in cells.known[max(0, place - 1) : place + 1].tolist():
            room = min(room, abs(nearest - threshold))
    return replace(
        question,
        room=room,
        has_gaps=question.has_gaps or cells.has_gaps,
        is_many_way=question.is_many_way and not cells.has_fractions,
    )


def write_csv(table: pl.DataFrame, file: BinaryIO, for_terminal: bool = False) -> None:
    """Text that would run as a formula gets a leading apostrophe, which keeps it text."""
    header = _as_text(pl.Series(table.columns), for_terminal)
    file.write(_lines(pl.DataFrame([[name] for name in header], orient="col")))
    for rows in table.iter_slices(max(1, _CELLS_AT_ONCE // table.width)):
        file.write(_lines(pl.DataFrame([_as_text(column, for_terminal) for column in rows])))


def _lines(rows: pl.DataFrame) -> bytes:
    return rows.write_csv(include_header=False).encode()


def _as_text(column: pl.Series, for_terminal: bool) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    if for_terminal:
        distinct = text.drop_nulls().unique()
        text = text.replace(distinct, [plain(cell) for cell in distinct])
    runs = text.str.contains(_FORMULA)
    if runs.any():
        runs &= ~text.str.contains(_HARMLESS)
        text = ("'" + text).zip_with(runs.fill_null(False), text)
    return text.set(text.eq_missing(""), None).alias(column.name)
