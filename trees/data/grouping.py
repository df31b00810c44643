"""The groups and times for a split: from the column that is named, or one that `auto` finds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from trees.arrays import Array, Floats, Ints
from trees.errors import TreesError
from trees.text import counted

from .columns import dates
from .columns.apply import read_columns
from .columns.cells import PLAIN_NUMBER
from .columns.decide import (
    Column,
    as_category,
    decide_column,
    decide_values,
    read_levels,
    require_values,
)
from .columns.identifiers import BIRTH_NAME, TIME_NAME, fewest_groups, why_identifier
from .columns.levels import Levels, distinct_cells, with_later_cells
from .columns.numbers import as_floats
from .columns.target import check_finite
from .dataset import Dataset
from .hashes import content_hashes, mixed
from .leaks import find_copies, follows_time, join_groups
from .names import words_of
from .table import Table, holds_single_values

_REPEATING = 0.02  # if a smaller share of rows repeat an identifier, they count as mistakes
_LARGEST_GROUP = 0.25  # a column with a commoner value is a category, whatever its name
_MOST_TIMES = 5


def read_group(table: Table, test: Table | None, name: str) -> Ints:
    levels = _read_identifiers(table, test, name)
    if unknown := int(np.count_nonzero(levels.codes == len(levels.names))):
        table.notes.append(f"Kept {counted(unknown, 'row')} with no {name} together as one group.")
    _note_shared_groups(table, name, levels.codes)
    return levels.codes


def find_group(table: Table, test: Table | None, names: list[str]) -> tuple[str, Ints] | None:
    """A column of identifiers that repeat, with each row's group, or None.

    Of several, prefer one that names people, and then the one with the most values.
    """
    found, rows = {}, len(table.rows)
    for name in names:
        column, fewest = table.columns[name], fewest_groups(name)
        if fewest is None or not holds_single_values(column):
            continue
        if column.dtype.is_float() and (column.floor() < column).any():
            continue
        if column.n_unique() > (1 - _REPEATING) * rows:
            continue  # too few repeats, as can be seen without numbering the groups
        codes, n_groups = _number_identifiers(table, None, name)
        counts = np.bincount(codes, minlength=n_groups)[:n_groups]
        repeats = counts.sum() - len(counts) >= max(2, _REPEATING * rows)
        if len(counts) >= fewest and repeats and counts.max() <= _LARGEST_GROUP * rows:
            found[-fewest, len(counts), name] = codes, n_groups
    if not found:
        return None
    name = max(found)[2]
    codes, n_groups = _number_identifiers(table, test, name) if test else found[max(found)]
    is_unknown = codes == n_groups  # each such row is a group of its own
    codes = codes + np.where(is_unknown, np.cumsum(is_unknown) - 1, 0)
    _note_shared_groups(table, name, codes)
    return name, codes


def _number_identifiers(table: Table, test: Table | None, name: str) -> tuple[Ints, int]:
    """Each row's group, and the number of groups. A row with no identifier gets that number.

    Numeric identifiers are sorted by value even if stored as text, so every format splits alike.
    """
    column = table[name]
    if test is None and column.dtype.is_numeric():
        values, codes = np.unique(as_floats(table, column), return_inverse=True)
        return codes, int(np.count_nonzero(~np.isnan(values)))
    levels = _read_identifiers(table, test, name)
    if all(map(PLAIN_NUMBER.match, levels.names)):
        levels = levels.rename(levels.names, key=lambda name: (float(name), name))
    return levels.codes, len(levels.names)


def _read_identifiers(table: Table, test: Table | None, name: str) -> Levels:
    levels = read_levels(table, name)
    if test is None:
        return levels
    later = test.columns.get(name, pl.repeat(None, len(test.rows), dtype=pl.String, eager=True))
    return with_later_cells(levels, distinct_cells(later), table.settings)


def _note_shared_groups(table: Table, name: str, codes: Ints) -> None:
    own, later = np.split(codes, [len(table.rows)])
    if len(later) and (shared := int(np.isin(later, own).sum())):
        table.notes.append(
            f"split.test_source has {counted(shared, 'row')} whose {name} is in the training "
            "rows too, which flatters the test score."
        )


def with_copies_together(data: Dataset) -> Dataset:
    """If many rows are copies, group them, unless that makes one group too large."""
    own_rows = len(data.y) - data.given_test_rows
    if not data.X.size or (copies := find_copies(data.X[:own_rows])) is None:
        return data
    group = np.concatenate([copies, np.arange(own_rows, len(data.y))])
    if data.group is not None:
        group = join_groups(data.group, group)
        sizes = np.bincount(group)
        is_same = np.count_nonzero(sizes) == len(np.unique(data.group))
        if is_same or sizes.max() > _LARGEST_GROUP * len(group):
            return data
    rule = data.split_rule.model_copy(update={"copies": True})
    return replace(data, group=np.unique(group, return_inverse=True)[1], split_rule=rule)


def read_time(table: Table, test: Table | None, name: str) -> Column:
    feature, values = read_values(table, test, name, "split.time")
    for part, own in zip((table, test), np.split(values, [len(table.rows)]), strict=True):
        if part:
            check_finite(part, name, own, "the time")
    return feature, values


def read_values(table: Table, test: Table | None, name: str, role: str) -> Column:
    """The numbers or dates of a column that is no feature, with those of the test file."""
    feature, values = require_values(table, name, role)
    later = read_columns(test, [name], [feature])[:, 0] if test else ()
    return feature, np.concatenate([values, later])


def read_unused_dates(table: Table, names: list[str], features: set[str]) -> dict[str, Floats]:
    """The columns of dates among `names`, other than the `features`."""
    times = {}
    for name in names:
        if name in features:
            continue
        column = table.columns[name]
        if dates.is_date(column) or (column.dtype == pl.String and dates.starts_with_dates(column)):
            with suppress(TreesError):  # a column that is left out raises no question
                if (found := decide_values(table, name)) and found[0].kind == "date":
                    times[name] = found[1]
    return times


def with_found_time(data: Dataset, unused: dict[str, Floats]) -> Dataset:
    """Split by the first column of dates in which close rows have similar targets, if any."""
    own_rows = len(data.y) - data.given_test_rows
    times = {
        feature.name: column
        for feature, column in zip(data.schema.features, data.X.T, strict=True)
        if feature.kind == "date"
        or (feature.kind == "number" and TIME_NAME.fullmatch(words_of(feature.name)))
    }
    names = [name for name in times | unused if not BIRTH_NAME.search(words_of(name))]
    for name in names[:_MOST_TIMES]:
        time = (times | unused)[name]
        if follows_time(data, time[:own_rows]):
            # A row with no date counts as the earliest, so that it is never tested.
            time = np.pad(time, (0, len(data.y) - len(time)), "edge")
            rule = data.split_rule.model_copy(update={"time": name})
            return replace(data, time=np.nan_to_num(time, nan=-np.inf), split_rule=rule)
    return data


def hash_contents(table: Table, target: str, group: str | None) -> Array:
    """A hash of each row's group if there is one, and else of all its cells but any row number.

    Columns that are no features count too, so that choosing others does not move any row.
    """
    first = next(iter(table.columns))

    def read(name: str) -> Iterator[Column]:
        own = replace(table, notes=[])
        try:
            feature, values = decide_column(own, name)
        except TreesError:  # whether that needs an answer is for the features to say
            feature, values = as_category(own, name)
        is_index = name == first and table.has_header and name in table.unnamed
        is_label = is_index or why_identifier(
            feature, values, is_first=name == first, is_alone=False
        )
        if name in (target, group) or not is_label:
            yield feature, values

    names = (
        [group] if group else [it for it in table.columns if holds_single_values(table.columns[it])]
    )
    return content_hashes((column for name in names for column in read(name)), len(table.rows))


def with_stable_keys(data: Dataset, contents: Array) -> Dataset:
    """Rows of one group share a key. Equal rows that are in no one group each get their own."""
    if data.split_rule.copies and not data.split_rule.group:
        contents = content_hashes(zip(data.schema.features, data.X.T, strict=True), len(data.y))
    group = np.arange(len(data.y)) if data.group is None else data.group
    keys = np.full(int(group.max()) + 1, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(keys, group, contents)
    order = np.argsort(keys, kind="stable")
    earlier_equals = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    keys[order] = mixed(keys[order]) + earlier_equals.astype(np.uint64)
    return replace(data, stable_keys=keys[group])
