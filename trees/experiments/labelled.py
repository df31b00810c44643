"""Reading a table that has its target, for a model that is already fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Floats
from trees.config.dataset import ReadSettings
from trees.data.assemble import read_weight
from trees.data.columns.cells import looks_like_value, missing_markers
from trees.data.columns.decide import require_values
from trees.data.columns.levels import distinct_cells
from trees.data.columns.matching import match_levels
from trees.data.columns.target import check_finite
from trees.data.date_parts import source_columns
from trees.data.encode import read_rows
from trees.data.names import Names, name_columns
from trees.data.readers import native
from trees.data.readers.frames import take_apart
from trees.data.readers.summary_rows import check_no_totals
from trees.data.schema import Feature, Schema
from trees.data.table import Table
from trees.errors import TreesError
from trees.models.model import Model, NewRows
from trees.text import counted, listed, quoted

_LARGEST_NUMBER = 1e70  # past this, the intervals of squared errors overflow


@dataclass(frozen=True)
class Roles:
    """The columns that hold the answers and the weights. By default, those of training."""

    target: str | None = None
    weight: str | None = None  # "none" weighs all rows alike
    skip_unseen: bool = False  # leave out the rows of a class that the model does not have


class LabelledRows(NamedTuple):
    """The rows to score, whose `y` holds class indices or numbers."""

    X: Floats
    y: Array
    weight: Floats | None
    weight_column: str | None
    whole: NewRows  # with those that were left out
    notices: list[str]


def read_labelled(
    model: Model, source: object, settings: ReadSettings, roles: Roles
) -> LabelledRows:
    """Rows with no target, or with a weight of 0, are left out."""
    schema, target = model.schema, roles.target or model.schema.target
    weight_column = roles.weight or (model.training and model.training.weight)
    wanted = [target] if weight_column in (None, "none") else [target, str(weight_column)]
    if isinstance(source, str | PathLike):
        as_text = [target] * bool(schema.classes)
        source = table = read_rows(Path(source), schema.features, settings, as_text)
        check_no_totals(table, [it.name for it in schema.features if it.kind == "category"])
    elif columns := _take_columns(source, wanted):
        table = read_rows(columns, (), settings)  # `model.read` is quicker for the features
    else:
        source = table = read_rows(source, (), settings)
    if not len(table.rows):
        raise TreesError(f"{table.origin.name} has no rows.", "Give rows that have a target.")
    target = _find_target(table, schema, roles)
    weight_column = _find_weight(table, wanted[1], roles) if wanted[1:] else None
    new = model.read(source, settings)

    if schema.classes:
        y = _read_classes(table, target, schema, roles.skip_unseen)
    else:
        y = _read_numbers(table, target)
    if not (kept := ~np.isnan(y)).any():
        raise TreesError(
            f"{table.origin.name}: no row has a value to score in the target {quoted(target)}.",
            "Give rows whose answers are known.",
        )
    weight = None
    if weight_column:
        table.keep(kept)
        weight = read_weight(table, None, weight_column)
        if weightless := np.count_nonzero(weight == 0):
            table.notes.append(f"Left out {counted(int(weightless), 'row')} of weight 0.")
            kept[kept], weight = weight > 0, weight[weight > 0]
    X, y = (new.X, y) if kept.all() else (new.X[kept], y[kept])
    y = y.astype(np.int64) if schema.classes else y
    return LabelledRows(X, y, weight, weight_column, new, table.notes)


def _take_columns(source: object, wanted: list[str]) -> dict[str, object]:
    """The `wanted` columns of a frame that has them all by name. Otherwise none."""
    if not native.is_frame(source):
        return {}
    header, columns = take_apart(source)
    by_name = dict(zip(name_columns(header), columns, strict=True))
    found = list(map(Names(list(by_name), "").by_name, wanted))
    return {name: it for name, it in by_name.items() if name in found and all(found)}


def _find_target(table: Table, schema: Schema, roles: Roles) -> str:
    if roles.target:
        return table.names.find(roles.target, "--target")
    # With no header, a table that is only as wide as the features holds just those.
    width = len(source_columns(schema.features))
    has_room = table.has_header or len(table.filled_columns()) > width
    if has_room and (found := table.names.by_name(schema.target)):
        return found
    raise TreesError(
        f"{table.origin.name} has no column {quoted(schema.target)}, the target, "
        "so there is nothing to score the predictions against.",
        f"Name the column of answers with --target COLUMN. {table.names.choices()} "
        "For rows with no answers, use `trees predict`.",
    )


def _find_weight(table: Table, name: str, roles: Roles) -> str | None:
    if roles.weight:
        return table.names.find(name, "--weight")
    if not (found := table.names.by_name(name)):
        table.notes.append(
            f"Training was weighted by {quoted(name)}, which {table.origin.name} lacks, "
            "so all rows count alike."
        )
    return found


def _read_numbers(table: Table, name: str) -> Floats:
    y = require_values(table, name, "regression")[1]
    check_finite(table, name, y, "the target", allow_missing=True)
    if (is_huge := np.abs(y) > _LARGEST_NUMBER).any():
        raise TreesError(
            f"{table.place(int(is_huge.argmax()), name)}: the target is too large to score.",
            f"Correct the cell. The limit is {_LARGEST_NUMBER:g}.",
        )
    _note_missing(table, name, y)
    return y


def class_finder(schema: Schema, settings: ReadSettings) -> Callable[[str], str | None]:
    """A function from a cell to its class, or a new label, or None if it is missing.

    Labels are matched as levels are, so 1, 1.0 and True are one class. A decimal comma, as in 1,0,
    is understood too.
    """
    classes = Feature("", "category", schema.classes)
    are_numbers = all(map(looks_like_value, schema.classes))
    markers = missing_markers(settings, among_numbers=are_numbers)

    def find(cell: str) -> str | None:
        return match_levels(classes, [cell], settings)[0]

    def find_class(cell: str) -> str | None:
        if (label := find(cell)) is None or label in schema.classes:
            return label
        if cell.endswith(",0") and (whole := find(cell[:-2])) in schema.classes:
            return whole
        return None if label in markers else label

    return find_class


def _read_classes(table: Table, name: str, schema: Schema, skip_unseen: bool) -> Floats:
    """Each row's class index, or NaN if it is to be left out."""
    cells, codes = distinct_cells(table[name]), Feature("", "category", schema.classes).codes
    labels = list(map(class_finder(schema, table.settings), cells.names))
    y = cells.recode(codes.get(label, -1) for label in labels)
    _note_missing(table, name, y)
    if len(rows := np.flatnonzero(y < 0)):
        first = quoted(labels[cells.codes[rows[0]]])
        unseen = sorted({label for label in labels if label not in codes}, key=str)
        which = f"{counted(len(rows), 'row')}: {listed(list(map(quoted, unseen)))}"
        if not skip_unseen:
            known = listed(list(map(quoted, schema.classes)), 20)
            others = f" Unseen labels are in {which}." if len(rows) > 1 else ""
            raise TreesError(
                f"{table.place(rows[0], name)}: the model never saw the label {first}, so it "
                f"cannot predict it. Its classes are {known}.{others}",
                "Correct the labels, fit the model again with them, "
                "or leave those rows out with --skip-unseen",
            )
        table.notes.append(f"Left out the labels that the model never saw, in {which}.")
        y[rows] = np.nan
    return y


def _note_missing(table: Table, name: str, y: Floats) -> None:
    if missing := int(np.count_nonzero(np.isnan(y))):
        table.notes.append(f"Left out {counted(missing, 'row')} with no value in {quoted(name)}.")
