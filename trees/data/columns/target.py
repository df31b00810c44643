"""The column to predict: its task, its classes and its values."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from trees.arrays import Array, Flags, Floats
from trees.config.dataset import DatasetSettings
from trees.config.limits import MAX_CLASSES
from trees.data.names import words_of
from trees.data.schema import Feature
from trees.data.table import Table
from trees.errors import TreesError, choice
from trees.text import listed, quoted

from .apply import read_columns
from .decide import Column, decide_values, obvious_text, read_levels, require_values
from .levels import Levels, distinct_cells, similar_pair, with_later_cells
from .matching import match_levels

_FEW_CLASSES = 20
_CLASS_NAME = re.compile(r"(.* )?(class|classes|label|labels|category|cluster|digit|species|type)")
_TARGET_NAME = re.compile(r"(.* )?target")  # a weaker sign of classes than those


class Target(NamedTuple):
    """`y` holds class indices or amounts. `numbers` has each class's value, if they have one."""

    y: Array
    classes: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    positive: str | None = None


def read_target(
    table: Table, test: Table | None, name: str, dataset: DatasetSettings, *, is_text: bool
) -> Target:
    """Decide the task from `table` alone, and drop the rows with no target from both tables.

    `is_text` says that `dataset.categorical` names the target.
    """
    cells = None if dataset.task == "regression" else obvious_text(table, name)
    column = None if cells else _read_as_values(table, name, dataset, is_text=is_text)
    values = None
    if column is not None:
        feature, own = column
        parts = [_drop_missing(table, name, own)]
        if test:
            parts.append(_drop_missing(test, name, read_columns(test, [name], [feature])[:, 0]))
        values = np.concatenate(parts)
        if _is_regression(table, feature, parts[0], dataset):
            _check_no_positive(name, dataset)
            return Target(values)

    # Classes keep their labels as text, even if those are numbers.
    levels = read_levels(table, name, cells, are_labels=True)
    if values is None:
        _check_na_is_no_class(table, name, levels)
    levels = _drop_unlabelled(table, name, levels)
    if test:
        levels = _with_test_labels(levels, test, name, dataset)
    _check_class_count(table, name, levels, values, is_text=is_text)
    if dataset.similar_text == "auto" and (pair := similar_pair(levels)):
        raise _similar_classes_error(table, test, name, levels, pair)

    numbers: tuple[float, ...] = ()
    if values is not None:
        levels, numbers = _sort_by_value(levels, values)
    elif isinstance(dtype := table[name].dtype, pl.Enum) and not is_text:
        levels = _sort_as_declared(levels, dtype.categories.to_list())
    positive = _choose_positive(Levels(levels.names, levels.codes[: len(table.rows)]), dataset)
    return Target(levels.codes.astype(np.int32, copy=False), levels.names, numbers, positive)


def _read_as_values(
    table: Table, name: str, dataset: DatasetSettings, *, is_text: bool
) -> Column | None:
    """The target as numbers or dates, or None if it is text."""
    if dataset.task == "regression":
        return require_values(table, name, "regression")
    if is_text:
        return None
    is_declared = name in table.declared_text
    try:
        column = decide_values(table, name)
    except TreesError:
        # Any text will do for a class, so invalid numbers raise no question among likely classes.
        if dataset.task == "classification":
            return None
        if is_declared and table[name].n_unique() <= _FEW_CLASSES:
            return None
        raise
    if column and is_declared and len(np.unique(column[1])) <= _FEW_CLASSES:
        # Among a frame's few strings, a marker such as NA is a class, and so is a date.
        feature, values = column
        has_markers = np.isnan(values).sum() > table[name].null_count()
        if has_markers or feature.kind == "date":
            return None
    return column


def _drop_missing(table: Table, name: str, values: Floats) -> Floats:
    """Drop the rows in which `values` is NaN, from it and from the table."""
    check_finite(table, name, values, "the target", allow_missing=True)
    present = ~np.isnan(values)
    _keep_rows(table, name, present)
    return values if present.all() else values[present]


def _drop_unlabelled(table: Table, name: str, levels: Levels) -> Levels:
    """Drop the rows that have no level, from `levels` and from the table."""
    present = levels.codes < len(levels.names)
    if present.all():
        return levels
    _keep_rows(table, name, present)
    return Levels(levels.names, levels.codes[present])


def _keep_rows(table: Table, name: str, has_target: Flags) -> None:
    if not has_target.any():
        raise TreesError(
            f"{table.origin.name}: the target {quoted(name)} is missing in every row.",
            "Choose another --target, or give rows that have one.",
        )
    table.keep(has_target)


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


def _is_regression(table: Table, feature: Feature, y: Floats, dataset: DatasetSettings) -> bool:
    if dataset.task != "auto":
        return dataset.task == "regression"
    return feature.kind == "date" or feature.clock or not _are_classes(table, feature.name, y)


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
    if are_codes + is_few + is_named < 2:  # with two of the three signs, ask
        return False
    classes = choice("For classes", task="classification")
    amounts = choice("For amounts", task="regression")
    choices = [classes, amounts] if len(values) <= 10 else [amounts, classes]  # the likelier first
    raise TreesError(
        f"{table.origin.name}: the target {quoted(name)} holds the numbers "
        f"{listed([f'{value:.15g}' for value in values], 8)}, which could be classes or amounts.",
        "",
        *choices,
    )


def _check_no_positive(name: str, dataset: DatasetSettings) -> None:
    if dataset.positive is not None:
        raise TreesError(
            f"dataset.positive names a class, but the target {quoted(name)} holds amounts.",
            "Leave it out, or use --task classification.",
        )


def _with_test_labels(levels: Levels, test: Table, name: str, dataset: DatasetSettings) -> Levels:
    """`levels`, followed by the test rows that have a label. Those may add classes."""
    both = with_later_cells(levels, distinct_cells(test[name]), dataset)
    own, later = np.split(both.codes, [len(levels.codes)])
    later = _drop_unlabelled(test, name, Levels(both.names, later)).codes
    return Levels(both.names, np.concatenate([own, later]))


def _sort_by_value(levels: Levels, values: Floats) -> tuple[Levels, tuple[float, ...]]:
    """Put 9 before 10. Also gives the classes' values, unless two share one, as 1 and 01 do."""
    first_rows = [int(np.argmax(levels.codes == code)) for code in range(len(levels.names))]
    numbers = (values[first_rows] + 0.0).tolist()  # adding zero turns -0.0 into 0.0
    value_of = dict(zip(levels.names, numbers, strict=True))
    levels = levels.rename(levels.names, key=lambda label: (value_of[label], label))
    return levels, tuple(sorted(numbers)) if len(set(numbers)) == len(numbers) else ()


def _sort_as_declared(levels: Levels, order: list[str]) -> Levels:
    """In the order of an ordered categorical. Classes that only the test file has come last."""
    places = {label: place for place, label in enumerate(order)}
    return levels.rename(levels.names, key=lambda label: (places.get(label, len(places)), label))


def _check_na_is_no_class(table: Table, name: str, levels: Levels) -> None:
    """Among labels such as EU and APAC, NA may be a class as well as a missing value."""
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
    """Refuse one class, too many, or so many that the target is probably an amount or an ID."""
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
    [label] = match_levels(Feature("", "category", classes), [dataset.positive], dataset)
    if label not in classes:
        raise TreesError(
            f"dataset.positive: there is no class {quoted(dataset.positive)}.",
            f"The classes are {listed(list(map(quoted, classes)), 20)}.",
        )
    return label
