"""From a file or a frame to a `Dataset`. `_read` lists the steps.

Only the source's own rows decide how a column is read. The rows of a test file are encoded by those
decisions, and placed after them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trees.arrays import Floats
from trees.config.dataset import BUILT_IN, DatasetSettings, SplitSettings
from trees.config.paths import IN_MEMORY
from trees.errors import TreesError, choice
from trees.text import listed, quoted, shown_path
from trees.threads import ordered_map

from . import grouping
from .choose_parts import add_parts, choose_parts, read_date
from .columns.apply import read_columns
from .columns.dates import has_zone
from .columns.decide import Column, as_category, decide_column, require_values
from .columns.identifiers import ROW_NUMBER, why_identifier
from .columns.levels import Levels, distinct_cells, with_later_cells
from .columns.target import Target, check_finite, read_target
from .dataset import Dataset
from .leaks import target_follows
from .questions import Questions, read_or_ask
from .readers.files import read_file
from .readers.frames import read_frame
from .readers.summary_rows import check_no_totals, check_no_units_row
from .reading import Reading, SplitRule
from .roles import Roles, assign_roles
from .schema import Feature, Schema
from .table import Origin, Request, Table, holds_single_values

_BUILT_IN_TABLES = Path(__file__).parent / "tables"
_ROWS_FOR_THREADS = 50_000


def read_dataset(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Dataset:
    """Read `frame` or, if it is None, the source that the settings name."""
    return read_or_ask(lambda settings: _read(settings, split, frame), dataset)


def _read(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Dataset:
    table = _open_source(dataset, split, frame)
    roles = assign_roles(table, dataset, split)
    check_no_units_row(table, roles.candidates)
    check_no_totals(table, roles.categorical)
    test = _open_test(split.test_source, table, roles, dataset) if split.test_source else None
    rows_read = len(table.rows) + (len(test.rows) if test else 0)

    # The target comes first, because rows that lack it are dropped from both tables.
    is_text = roles.target in roles.categorical
    target = read_target(table, test, roles.target, dataset, is_text=is_text)
    weight = read_weight(table, test, roles.weight) if roles.weight else None
    time = grouping.read_time(table, test, roles.time) if roles.time else None
    group = grouping.read_group(table, test, roles.group) if roles.group else None

    # `auto` also looks at columns that are not features: dropping one does not stop its leak.
    others = [name for name in table.columns if name not in roles.special]
    if split.group == "auto" and (found := grouping.find_group(table, test, others)):
        name, group = found
        roles = roles.with_group(name)
    unused_dates = {}
    if split.time == "auto":
        unused_dates = grouping.read_unused_dates(table, others, set(roles.candidates))

    is_stable = split.stable and test is None
    contents = grouping.hash_contents(table, roles.target, roles.group) if is_stable else None

    # A date gives parts without being a feature if they are named, or if it orders the split.
    other_dates = {name: read_date(table, test, name, roles) for name in roles.dates_of_parts}
    other_dates |= {time[0].name: time} if time else {}
    zoned = {name for name, column in table.columns.items() if has_zone(column)}

    features, X, left_out = _read_features(table, test, roles, target)
    schema = Schema(tuple(features), roles.target, target.classes, target.positive)
    data = Dataset(
        schema,
        X,
        target.y,
        _summarise(table, test, schema, X, left_out | roles.left_out, rows_read),
        weight,
        group,
        time[1] if time else None,
        given_test_rows=len(X) - len(table.rows),
        split_rule=SplitRule(group=roles.group, time=roles.time),
        row_numbers=np.concatenate([it.rows for it in (table, test) if it], dtype=np.int64),
        class_numbers=target.numbers,
    )

    # These two signs of a leak show only in the encoded rows.
    if split.group == "auto":
        data = grouping.with_copies_together(data)
    if split.time == "auto":
        data = grouping.with_found_time(data, unused_dates)
    if contents is not None:
        data = grouping.with_stable_keys(data, contents)

    # Last, since the searches above would take the parts for columns that are free to differ.
    columns = {it[0].name: it for it in zip(features, X.T, strict=True)}
    columns |= {name: it for name, it in other_dates.items() if name not in columns}
    if parts := list(choose_parts(table, columns, roles, dataset)):
        data = add_parts(data, table, parts, columns, zoned)
    if not data.schema.features:
        raise _no_features_error(table, left_out)
    return data


def _open_source(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Table:
    if frame is not None:
        return _without_empty_rows(read_frame(frame, dataset))
    if dataset.source == IN_MEMORY:
        raise TreesError(
            "The config came from a table in memory.",
            "Save the table to a file, and run the experiment on that; in Python, give it as data.",
        )
    is_built_in = dataset.source in BUILT_IN
    path = _BUILT_IN_TABLES / f"{dataset.source}.csv" if is_built_in else Path(dataset.source)
    origin = Origin(shown_path(dataset.source), dataset.skip_rows)
    classes = dataset.target if dataset.task == "classification" else None
    as_text = tuple(filter(None, [*dataset.categorical, split.group_column, classes]))
    labels = dataset.target if dataset.task == "auto" else None
    table = read_file(Request(path, origin, dataset, _expected_names(dataset), as_text, labels))
    table = _without_empty_rows(table)
    table.columns = {name: table.columns[name] for name in table.filled_columns()}
    return table


def _open_test(source: str, table: Table, roles: Roles, dataset: DatasetSettings) -> Table:
    """The test file, with its columns under the names that they have in `table`."""
    origin = Origin(shown_path(source), dataset.skip_test_rows, "skip_test_rows")
    # A column of text in the first file is text here too, so that 007 does not become 7.
    as_text = tuple(name for name, it in table.columns.items() if not it.dtype.is_numeric())
    request = Request(Path(source), origin, dataset, _expected_names(dataset), as_text)
    test = _without_empty_rows(read_file(request))
    check_no_totals(test, roles.categorical)
    # It may lack a candidate, as long as that is later left out.
    absent = {name for name in roles.candidates if test.has_header and not test.names.by_name(name)}
    optional = absent - roles.chosen
    needed = dict.fromkeys(roles.candidates + roles.special + roles.dates_of_parts)
    names = [name for name in needed if name not in optional]
    pairs = zip(names, test.match(names, list(table.columns)), strict=True)
    test.columns |= {name: test.columns[own].alias(name) for name, own in pairs}
    return test


def _expected_names(dataset: DatasetSettings) -> tuple[str, ...]:
    return tuple(filter(None, (dataset.target, *(dataset.features or ()))))


def _without_empty_rows(table: Table) -> Table:
    table.keep(~table.empty_rows())
    if len(table.rows) == 0:
        raise TreesError(
            f"{table.origin.name} has no rows of data.",
            "Check that it was saved or exported in full.",
        )
    return table


class _Decision(NamedTuple):
    """What became of a column: a feature, a reason to leave it out, or questions for the user."""

    feature: Feature | None = None
    reason: str | None = None
    notes: Sequence[str] = ()
    questions: Sequence[TreesError] = ()


def _read_features(
    table: Table, test: Table | None, roles: Roles, target: Target
) -> tuple[list[Feature], Floats, dict[str, str]]:
    """The features, their matrix, and the reason for each column that is left out.

    Each column is removed from `table` as it is encoded, so that the data is not held twice.
    """
    names, own_rows = roles.candidates, len(table.rows)
    X = np.empty((len(target.y), len(names)), order="F")
    first = next(iter(table.columns))
    starts_with_labels = table.has_header and first in table.unnamed

    def decide(index: int) -> _Decision:
        name, asked = names[index], Questions()
        # A table for this column alone, so that notes keep their order whatever the threads do.
        own = replace(table, columns={name: table.columns.pop(name)}, notes=[])
        if name not in roles.chosen and not holds_single_values(own.columns[name]):
            return _Decision(reason="lists or objects")
        with asked.collecting():
            feature, values = _decide_kind(own, name, roles)
            if name not in roles.chosen and (reason := why_left_out(feature, values)):
                return _Decision(reason=reason)
            X[:own_rows, index] = values
            return _Decision(feature, notes=own.notes)
        return _Decision(questions=asked.errors)

    def why_left_out(feature: Feature, values: Floats) -> str | None:
        is_first = feature.name == first
        if feature.empty:
            return "empty"
        if is_first and starts_with_labels and feature.kind != "date":
            return "unnamed first column"
        reason = why_identifier(feature, values, is_first=is_first, is_alone=len(names) == 1)
        y, are_classes = target.y[:own_rows], bool(target.classes)
        if reason == ROW_NUMBER and target_follows(values, y, are_classes):
            raise _row_number_error(table, feature.name)
        return reason

    decisions = list(ordered_map(decide, range(len(names)), _count_threads(table)))
    table.notes += [note for decision in decisions for note in decision.notes]
    Questions(error for decision in decisions for error in decision.questions).ask()
    left_out = {name: it.reason for name, it in zip(names, decisions, strict=True) if it.reason}
    kept = {index: it.feature for index, it in enumerate(decisions) if it.feature}
    features, X = list(kept.values()), _keep_columns(X, list(kept))
    if test:
        features = _add_test_rows(test, features, X)
    return features, X, left_out


def _keep_columns(X: Floats, columns: list[int]) -> Floats:
    """`X[:, columns]` for rising `columns`, moved together in place to spare a second matrix."""
    start = min(columns, default=0)
    for place, column in enumerate(columns, start):
        if place < column:
            X[:, place] = X[:, column]
    return X[:, start : start + len(columns)]


def _row_number_error(table: Table, name: str) -> TreesError:
    return TreesError(
        f"{table.origin.name}, column {quoted(name)} looks like a row number, yet the target "
        "follows it. It may be a measurement, or the rows may be sorted.",
        "",
        choice("If it only numbers the rows", drop=[name]),
        choice("If it is a measurement", numeric=[name]),
    )


def _decide_kind(table: Table, name: str, roles: Roles) -> Column:
    if name in roles.categorical:
        return as_category(table, name)
    if name in roles.numeric:
        return require_values(table, name, "dataset.numeric")
    return decide_column(table, name)


def _add_test_rows(test: Table, features: list[Feature], X: Floats) -> list[Feature]:
    """Encode the test file into the last rows of X. Gives the features with its new levels."""
    own_rows, features = len(X) - len(test.rows), list(features)
    names = [feature.name for feature in features]
    if not test.columns.keys() >= set(names):
        test.match(names, ())  # raises an error that lists the absent columns
    X[own_rows:] = read_columns(test, names, features)
    for index, feature in enumerate(features):
        column = X[:, index]
        if feature.levels and (is_new := np.floor(column) < column).any():  # see `Feature`
            if feature.ordered:
                column[is_new] = np.nan
                continue
            codes = np.nan_to_num(column[:own_rows], nan=len(feature.levels)).astype(np.int32)
            cells = distinct_cells(test[feature.name])
            levels = with_later_cells(Levels(feature.levels, codes), cells, test.settings)
            features[index], X[:, index] = levels.as_feature(feature.name)
    return features


def _no_features_error(table: Table, left_out: dict[str, str]) -> TreesError:
    cause = f"{table.origin.name} has no column to learn from, beside the target."
    if not left_out:
        return TreesError(cause, "Check dataset.separator, dataset.features and dataset.drop.")
    reasons = listed([f"{name} ({reason})" for name, reason in left_out.items()])
    use = choice("To use them anyway", features=list(left_out)[:20])
    return TreesError(f"{cause} Left out: {reasons}.", "", use)


def read_weight(table: Table, test: Table | None, name: str) -> Floats:
    is_text = table[name].dtype.to_python() is str
    feature = require_values(table, name, "the weight")[0] if is_text else Feature(name)
    parts = []
    for part in filter(None, (table, test)):
        parts.append(weight := read_columns(part, [name], [feature])[:, 0])
        check_finite(part, name, weight, "the weight")
        if (weight < 0).any():
            index = int(np.argmax(weight < 0))
            raise TreesError(
                f"{part.place(index, name)}: the weight {weight[index]:g} is negative.",
                "Weights must be 0 or more.",
            )
    if not parts[0].any():
        raise TreesError(
            f"{table.origin.name}: every weight in {quoted(name)} is 0.",
            "Choose another dataset.weight.",
        )
    return np.concatenate(parts)


def _summarise(
    table: Table,
    test: Table | None,
    schema: Schema,
    X: Floats,
    left_out: dict[str, str],
    rows_read: int,
) -> Reading:
    test_notes = [f"{test.origin.name}: {note}" for note in test.notes] if test else []
    missing = ordered_map(lambda it: np.count_nonzero(np.isnan(it)), X.T, _count_threads(table))
    return Reading(
        rows=len(X),
        target=schema.target,
        classes=len(schema.classes),
        kinds={feature.name: feature.kind for feature in schema.features},
        missing_cells=sum(map(int, missing)),
        left_out=left_out,
        dropped_rows=rows_read - len(X),
        notes=tuple(dict.fromkeys(table.notes + test_notes)),
    )


def _count_threads(table: Table) -> int:
    """For a long table as many as Polars has, which `--jobs` limits."""
    return pl.thread_pool_size() if len(table.rows) > _ROWS_FOR_THREADS else 1
