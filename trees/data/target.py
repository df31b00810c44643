"""The column to predict: its task, its classes and its values."""

import numpy as np

from ..arrays import Array, Flags, Floats
from ..config.dataset import DatasetSettings
from ..config.limits import MAX_CLASSES
from ..errors import TreesError
from .columns import read_levels, read_values
from .levels import Levels, similar_pair
from .table import Table
from .wording import listed, option, quoted

_MOST_NUMBERED_CLASSES = 20


def read_target(
    table: Table, name: str, dataset: DatasetSettings, *, as_text: bool
) -> tuple[tuple[str, ...], Array, Flags]:
    """The classes (none in regression), the targets that are present, and the rows they are in."""
    if is_regression := dataset.task == "regression":
        values = _read_amounts(table, name)
    elif found := None if as_text else read_values(table, name, dataset.categorical):
        values = found[1]
        if found[0] == "date" and dataset.task == "classification":
            return _text_classes(table, name, read_levels(table, name))
        is_regression = found[0] == "date"
    else:
        return _text_classes(table, name, read_levels(table, name))

    check_finite(table, name, values, "the target", allow_missing=True)
    present = ~np.isnan(values)
    y = values[present]
    _check_any(table, name, len(y))
    if is_regression or (dataset.task == "auto" and not _are_classes(table, name, y)):
        return (), y, present
    labels = np.unique(y) + 0.0
    if np.abs(labels).max() >= 2**53:
        raise TreesError(
            f"{table.origin.name}: the classes in {quoted(name)} are too long to be exact numbers.",
            f"To read them as text: {option('categorical', [*dataset.categorical, name])}",
        )
    if len(labels) > _MOST_NUMBERED_CLASSES and np.any(np.floor(labels) < labels):
        raise TreesError(
            f"{table.origin.name}: the target {quoted(name)} has {len(labels):,} different values "
            "with fractions among them, so it holds amounts and not classes.",
            "Use --task regression.\n"
            f"If they are codes: {option('categorical', [*dataset.categorical, name])}",
        )
    _check_class_count(table, name, len(labels))
    classes = tuple(repr(label).removesuffix(".0") for label in labels.tolist())
    return classes, np.searchsorted(labels, y).astype(np.int32), present


def _read_amounts(table: Table, name: str) -> Floats:
    if found := read_values(table, name, None):
        return found[1]
    raise TreesError(
        f"{table.origin.name}: regression needs numbers, and the target {quoted(name)} holds "
        f"{listed([quoted(level) for level in read_levels(table, name).names], 3)}.",
        "Use --task classification, or choose another --target.",
    )


def check_finite(
    table: Table, name: str, values: Floats, role: str, *, allow_missing: bool = False
) -> None:
    bad = np.flatnonzero(np.isinf(values) if allow_missing else ~np.isfinite(values))
    if len(bad):
        state = "missing" if np.isnan(values[bad[0]]) else "infinite"
        skip = f", or leave the row out with {table.skip_option(bad.tolist())}"
        raise TreesError(
            f"{table.place(bad[0], name)}: {role} is {state}.",
            f"Correct the cell{skip}"
            if len(bad) <= 20
            else f"Correct the {len(bad):,} such cells.",
        )


def _are_classes(table: Table, name: str, y: Floats) -> bool:
    is_whole = bool(np.all(np.floor(y) == y))
    if len(np.unique(y[:1000])) > _MOST_NUMBERED_CLASSES + 1:
        return False
    values = np.unique(y)
    if len(values) == 2 or (is_whole and values[0] in (0, 1) and y.max() <= _MOST_NUMBERED_CLASSES):
        return True
    if not is_whole or len(values) > _MOST_NUMBERED_CLASSES:
        return False
    raise TreesError(
        f"{table.origin.name}: the target {quoted(name)} holds the whole numbers "
        f"{listed([int(value) for value in values], 8)}, which could be classes or amounts.",
        "Say which, with --task classification or --task regression.",
    )


def _text_classes(table: Table, name: str, levels: Levels) -> tuple[tuple[str, ...], Array, Flags]:
    _check_any(table, name, len(levels.names))
    if table.settings.similar_text == "auto" and (pair := similar_pair(levels)):
        rows = [np.flatnonzero(levels.codes == levels.names.index(label)) for label in pair]
        rarer = int(len(rows[1]) <= len(rows[0]))
        raise TreesError(
            f"{table.place(rows[rarer][0], name)}: the class {quoted(pair[rarer])} differs from "
            f"{quoted(pair[1 - rarer])} only in letter case or a final full stop.",
            f"To make them one class: {option('similar_text', 'merge')}\n"
            f"To keep both: {option('similar_text', 'keep')}",
        )
    _check_class_count(table, name, len(levels.names))
    present = levels.codes < len(levels.names)
    return levels.names, levels.codes[present], present


def _check_any(table: Table, name: str, count: int) -> None:
    if count == 0:
        raise TreesError(
            f"{table.origin.name}: the target {quoted(name)} is missing in every row.",
            "Choose another --target.",
        )


def _check_class_count(table: Table, name: str, count: int) -> None:
    target = f"{table.origin.name}: the target {quoted(name)}"
    if count == 1:
        raise TreesError(
            f"{target} has one class, so there is nothing to learn.",
            "Choose another --target, or add rows of another class.",
        )
    if count > MAX_CLASSES:
        raise TreesError(
            f"{target} has {count:,} classes; the limit is {MAX_CLASSES:,}.",
            "Choose another --target or, if it holds amounts, use --task regression.",
        )
