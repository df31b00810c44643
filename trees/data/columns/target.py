"""The column to predict: its task, its classes and its values."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from trees.arrays import Array, Floats
from trees.config.dataset import DatasetSettings
from trees.config.limits import MAX_CLASSES
from trees.data.names import words_of
from trees.data.schema import Feature
from trees.data.table import Table
from trees.errors import TreesError
from trees.text import choice, listed, quoted

from .apply import read_columns
from .decide import Column, decide_values, obvious_text, read_levels, require_values
from .levels import Levels, distinct_cells, similar_pair, with_later_cells
from .matching import level_finder

_FEW_CLASSES = 20
_CLASS_NAME = re.compile(r"(.* )?(class|classes|label|labels|category|cluster|digit|species|type)")
_TARGET_NAME = re.compile(r"(.* )?target")  # says classes only where there are few values


class Target(NamedTuple):
    """`y` holds class indices or numbers. `numbers` is what the classes spell, if they do."""

    y: Array
    classes: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    positive: str | None = None


def read_target(
    table: Table, test: Table | None, name: str, dataset: DatasetSettings, *, is_text: bool
) -> Target:
    """Drops the rows that have no target from both tables. The test rows decide nothing."""
    cells = None if dataset.task == "regression" else obvious_text(table, name)
    found = None if cells else _read_amounts(table, name, dataset, is_text=is_text)
    if found is None:
        levels = read_levels(table, name, cells, as_typed=True)
        _check_na_is_no_class(table, name, levels)
        return _read_classes(table, test, name, dataset, levels, None, is_text=is_text)
    feature, values = found
    parts = [_keep_rows_with_target(table, name, values)]
    if test:
        parts.append(_keep_rows_with_target(test, name, read_columns(test, [name], [feature])))
    y = np.concatenate(parts)
    is_number = feature.kind == "number" and not feature.clock
    if dataset.task == "classification" or (
        dataset.task == "auto" and is_number and _are_classes(table, name, parts[0])
    ):
        levels = read_levels(table, name, as_typed=True)
        return _read_classes(table, test, name, dataset, levels, y, is_text=is_text)
    if dataset.positive is not None:
        raise TreesError(
            f"dataset.positive names a class, but the target {quoted(name)} holds amounts.",
            "Leave it out, or use --task classification.",
        )
    return Target(y)


def _read_amounts(
    table: Table, name: str, dataset: DatasetSettings, *, is_text: bool
) -> Column | None:
    if dataset.task == "regression":
        return require_values(table, name, "regression")
    if is_text:
        return None
    if dataset.task == "classification" or name in table.declared_text:
        # Any text will do for a class, so cells that are no numbers raise no question.
        try:
            found = decide_values(table, name)
        except TreesError:
            if dataset.task == "auto" and table[name].n_unique() > _FEW_CLASSES:
                raise
            return None
        if found and name in table.declared_text and len(np.unique(found[1])) <= _FEW_CLASSES:
            has_markers = np.isnan(found[1]).sum() > table[name].null_count()
            return None if has_markers or found[0].kind == "date" else found  # NA is a class here
        return found
    return decide_values(table, name)


def _keep_rows_with_target(table: Table, name: str, values: Floats) -> Floats:
    values = values.ravel()
    check_finite(table, name, values, "the target", allow_missing=True)
    present = ~np.isnan(values)
    if not present.any():
        raise TreesError(
            f"{table.origin.name}: the target {quoted(name)} is missing in every row.",
            "Choose another --target, or give rows that have one.",
        )
    table.keep(present)
    return values if present.all() else values[present]


def check_finite(
    table: Table, name: str, values: Floats, role: str, *, allow_missing: bool = False
) -> None:
    bad = np.flatnonzero(np.isinf(values) if allow_missing else ~np.isfinite(values))
    if len(bad):
        state = "missing" if np.isnan(values[bad[0]]) else "infinite"
        cause = f"{table.place(bad[0], name)}: {role} is {state}."
        if len(bad) > 20:
            raise TreesError(cause, f"Correct the {len(bad):,} such cells.")
        raise TreesError(cause, "Correct the cell.", table.skip_choice(bad.tolist()))


def _are_classes(table: Table, name: str, y: Floats) -> bool:
    """Whether numbers are classes. Where both are likely, the user must say."""
    is_named = _CLASS_NAME.fullmatch(words_of(name)) is not None
    if not is_named and len(np.unique(y[:1000])) > _FEW_CLASSES:
        return False
    values = np.unique(y)
    is_few, is_whole = len(values) <= _FEW_CLASSES, bool(np.all(np.floor(values) == values))
    if len(values) == 2 or (len(values) == 1 and is_whole):
        return True
    if is_few and name in table.declared_text:
        return True
    if table.declares_classes:
        return False
    is_padded = table[name].dtype == pl.String and table[name].str.contains("^ *0[0-9]").any()
    are_codes = is_whole or is_padded
    if are_codes and is_few and (is_named or _TARGET_NAME.fullmatch(words_of(name))):
        return True
    if are_codes + is_few + is_named < 2:
        return False
    choices = [choice("For classes", task="classification")]
    choices.insert(len(values) <= 10, choice("For amounts", task="regression"))
    raise TreesError(
        f"{table.origin.name}: the target {quoted(name)} holds the numbers "
        f"{listed([f'{value:.15g}' for value in values], 8)}, which could be classes or amounts.",
        "",
        *choices,
    )


def _read_classes(
    table: Table,
    test: Table | None,
    name: str,
    dataset: DatasetSettings,
    levels: Levels,
    values: Floats | None,
    *,
    is_text: bool,
) -> Target:
    """Labels stay as typed. If they spell `values`, they are sorted by them, and else as text."""
    column = table[name]
    levels = _labelled_rows(table, name, levels)
    own_rows = len(levels.codes)
    if test:
        cells = distinct_cells(test[name])
        later = with_later_cells(levels, cells, dataset)
        kept = _labelled_rows(test, name, Levels(later.names, later.codes[own_rows:]))
        levels = Levels(later.names, np.concatenate([later.codes[:own_rows], kept.codes]))
    _check_class_count(table, name, levels, values, is_text=is_text)
    if dataset.similar_text == "auto" and (pair := similar_pair(levels)):
        raise _similar_classes_error(table, test, name, levels, pair)

    numbers: tuple[float, ...] = ()
    if values is not None:
        rows = (int(np.argmax(levels.codes == code)) for code in range(len(levels.names)))
        by_label = dict(zip(levels.names, (values[list(rows)] + 0.0).tolist(), strict=True))
        levels = levels.rename(levels.names, key=lambda label: (by_label[label], label))
        if len({*by_label.values()}) == len(by_label):
            numbers = tuple(sorted(by_label.values()))
    elif isinstance(column.dtype, pl.Enum) and not is_text:
        places = {label: k for k, label in enumerate(column.dtype.categories.to_list())}
        levels = levels.rename(levels.names, key=lambda it: (places.get(it, len(places)), it))
    positive = _choose_positive(Levels(levels.names, levels.codes[:own_rows]), dataset)
    return Target(levels.codes.astype(np.int32, copy=False), levels.names, numbers, positive)


def _labelled_rows(table: Table, name: str, levels: Levels) -> Levels:
    present = levels.codes < len(levels.names)
    if present.all():
        return levels
    _keep_rows_with_target(table, name, np.where(present, 0.0, np.nan))
    return Levels(levels.names, levels.codes[present])


def _check_na_is_no_class(table: Table, name: str, levels: Levels) -> None:
    are_codes = all(re.fullmatch("(?!YES|TRUE|FALSE)[A-Z]{2,5}", it) for it in levels.names)
    is_settled = "NA" in (*table.settings.missing, *levels.names)
    if are_codes and levels.names and not is_settled and table[name].dtype == pl.String:
        rows = (table[name].str.strip_chars() == "NA").arg_true()
        if len(rows):
            raise TreesError(
                f"{table.place(rows[0], name)}: 'NA' could be a class like "
                f"{quoted(levels.names[0])}, or a missing target.",
                "",
                choice("For a class", not_missing=["NA"]),
                choice("To drop its rows", missing=["NA"]),
            )


def _check_class_count(
    table: Table, name: str, levels: Levels, values: Floats | None, *, is_text: bool
) -> None:
    target, count = f"{table.origin.name}: the target {quoted(name)}", len(levels.names)
    if count == 1:
        raise TreesError(
            f"{target} has one class, so there is nothing to learn.",
            "Choose another --target, or add rows of another class.",
        )
    advice = "Choose another --target or, if it holds amounts, use --task regression."
    if count > MAX_CLASSES:
        raise TreesError(f"{target} has {count:,} classes; the limit is {MAX_CLASSES:,}.", advice)
    is_sparse = count > 10 and 2 * count > len(levels.codes)
    are_amounts = count > _FEW_CLASSES and values is not None and np.any(np.floor(values) < values)
    if not is_text and (is_sparse or are_amounts):
        raise TreesError(
            f"{target} has {count:,} different values in {len(levels.codes):,} rows, such as "
            f"{listed(list(map(quoted, levels.names[:2])))}, so they hardly seem to be classes.",
            advice,
            choice("If they are classes", categorical=[name]),
        )


def _similar_classes_error(
    table: Table, test: Table | None, name: str, levels: Levels, pair: tuple[str, str]
) -> TreesError:
    rows = [np.flatnonzero(levels.codes == levels.names.index(label)) for label in pair]
    rarer = int(len(rows[1]) <= len(rows[0]))
    row, own_rows = rows[rarer][0], len(table.rows)
    place = test.place(row - own_rows, name) if test and row >= own_rows else table.place(row, name)
    return TreesError(
        f"{place}: the class {quoted(pair[rarer])} differs from {quoted(pair[1 - rarer])} "
        "only in letter case or a final full stop.",
        "",
        choice("To make them one class", similar_text="merge"),
        choice("To keep both", similar_text="keep"),
    )


def _choose_positive(levels: Levels, dataset: DatasetSettings) -> str | None:
    """The class that was named or, of two, the rarer. Of two that tie, the second."""
    classes = levels.names
    if dataset.positive is None:
        counts = levels.count_rows()
        return classes[int(counts[1] <= counts[0])] if len(classes) == 2 else None
    label = level_finder(Feature("", "category", classes), dataset)(dataset.positive)
    if label not in classes:
        raise TreesError(
            f"dataset.positive: there is no class {quoted(dataset.positive)}.",
            f"The classes are {listed(list(map(quoted, classes)), 20)}.",
        )
    return label
