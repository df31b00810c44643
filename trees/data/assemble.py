"""Which column plays which part, from the names and positions in the settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trees.arrays import Floats
from trees.config.dataset import BUILT_IN, DatasetSettings, SplitSettings
from trees.config.paths import IN_MEMORY
from trees.data.columns.apply import read_columns
from trees.data.columns.decide import Column, as_category, decide_column, require_values
from trees.data.columns.identifiers import ROW_NUMBER, why_identifier
from trees.data.columns.levels import Levels, distinct_cells, with_later_cells
from trees.data.columns.target import Target, check_finite, read_target
from trees.data.readers.files import read_file
from trees.data.readers.frames import read_frame
from trees.data.readers.summary_rows import check_no_totals, check_no_units_row
from trees.errors import TreesError
from trees.text import choice, listed, quoted, shown_path
from trees.threads import ordered_map

from . import grouping
from .dataset import Dataset
from .leaks import tells_of_target
from .load import packaged_file
from .questions import Questions, read_or_ask
from .reading import Reading, SplitRule
from .schema import Feature, Schema
from .table import Origin, Request, Table, holds_single_values


@dataclass(frozen=True)
class Roles:
    """`candidates` may become features. Those in `chosen` were asked for, and always do."""

    target: str
    weight: str | None
    group: str | None
    time: str | None
    candidates: list[str]
    categorical: list[str]
    numeric: list[str]
    chosen: set[str]
    left_out: dict[str, str]

    @property
    def used(self) -> list[str]:
        special = [name for name in (self.target, self.weight, self.group, self.time) if name]
        return list(dict.fromkeys([*self.candidates, *special]))

    def with_group(self, name: str) -> "Roles":
        """A group that was found stays a feature only if it was asked for, or is the only one."""
        if name in self.chosen or name not in self.candidates or len(self.candidates) == 1:
            return replace(self, group=name)
        candidates = [other for other in self.candidates if other != name]
        left_out = self.left_out | {name: "identifier"}
        return replace(self, group=name, candidates=candidates, left_out=left_out)


def assign_roles(table: Table, dataset: DatasetSettings, split: SplitSettings) -> Roles:
    find = table.names.find
    if dataset.target is None:
        raise TreesError(
            f"{table.origin.name}: no target column was given.",
            f"Name the column to predict with --target. {table.names.choices()}",
        )
    target = find(dataset.target, "the target")
    asked = {
        "dataset.weight": dataset.weight,
        "split.group": split.group_column,
        "split.time": split.time_column,
    }
    special = {key: find(name, key) for key, name in asked.items() if name is not None}
    weight, group, time = map(special.get, asked)
    dropped = [find(name, "dataset.drop") for name in dataset.drop]
    categorical = [find(name, "dataset.categorical") for name in dataset.categorical]
    numeric = [find(name, "dataset.numeric") for name in dataset.numeric]
    features = [find(name, "dataset.features") for name in dataset.features or ()]

    for key, name in [*special.items(), *(("dataset.features", name) for name in features)]:
        if name == target or (name == weight and key == "dataset.features"):
            raise TreesError(
                f"{quoted(name)} is the {'target' if name == target else 'weight'}, "
                f"so it cannot be in {key} too.",
                f"Take it out of {key}.",
            )
    left_out = {name: "dataset.drop" for name in dropped if name != target}
    left_out |= {name: key for key, name in special.items() if name not in features}
    pool = features if dataset.features is not None else list(table.columns)
    candidates = [name for name in dict.fromkeys(pool) if name != target and name not in left_out]
    chosen = {*features, *categorical, *numeric}
    return Roles(target, weight, group, time, candidates, categorical, numeric, chosen, left_out)


# MERGED From a dataset's settings to a `Dataset`. Its own rows decide all, and a test file follows.

_ROWS_FOR_THREADS = 50_000


def read_dataset(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Dataset:
    return read_or_ask(lambda settings: _read(settings, split, frame), dataset)


def _read(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Dataset:
    table = _open_source(dataset, split, frame)
    roles = assign_roles(table, dataset, split)
    check_no_units_row(table, roles.candidates)
    check_no_totals(table, roles.categorical)
    test = _open_test(split.test_source, table, roles, dataset) if split.test_source else None
    rows_read = len(table.rows) + (len(test.rows) if test else 0)

    is_text = roles.target in roles.categorical
    target = read_target(table, test, roles.target, dataset, is_text=is_text)
    weight = _read_weight(table, test, roles.weight) if roles.weight else None
    time = grouping.read_time(table, test, roles.time) if roles.time else None
    group = grouping.read_group(table, test, roles.group) if roles.group else None
    special = (roles.target, roles.weight, roles.group, roles.time)
    others = [name for name in table.columns if name not in special]
    if split.group == "auto" and (found := grouping.find_group(table, test, others)):
        roles, group = roles.with_group(found[0]), found[1]
    candidates = set(roles.candidates)
    unused = [name for name in others if name not in candidates and split.time == "auto"]
    unused_times = grouping.unused_times(table, unused)
    features, X, left_out = _read_features(table, test, roles, target)

    test_notes = [f"{test.origin.name}: {note}" for note in test.notes] if test else []
    reading = Reading(
        rows=len(X),
        target=roles.target,
        classes=len(target.classes),
        kinds={feature.name: feature.kind for feature in features},
        missing_cells=sum(ordered_map(_count_gaps, X.T, _count_threads(table))),
        left_out=left_out | roles.left_out,
        dropped_rows=rows_read - len(X),
        notes=tuple(dict.fromkeys(table.notes + test_notes)),
    )
    data = Dataset(
        Schema(tuple(features), roles.target, target.classes, target.positive),
        X,
        target.y,
        reading,
        weight,
        group,
        time,
        given_test_rows=len(X) - len(table.rows),
        split_rule=SplitRule(group=roles.group, time=roles.time),
        class_numbers=target.numbers,
    )
    if split.group == "auto":
        data = grouping.with_copies_together(data)
    return grouping.with_found_time(data, unused_times) if split.time == "auto" else data


def _count_threads(table: Table) -> int:
    """As many as Polars has, which `--jobs` limits."""
    return pl.thread_pool_size() if len(table.rows) > _ROWS_FOR_THREADS else 1


def _count_gaps(column: Floats) -> int:
    return int(np.count_nonzero(np.isnan(column)))


def _open_source(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Table:
    if frame is not None:
        return _without_padding(read_frame(frame, dataset))
    if dataset.source == IN_MEMORY:
        raise TreesError(
            "The config came from a table in memory.",
            "Save the table to a file, and run the experiment on that; in Python, give it as data.",
        )
    path = packaged_file(dataset.source) if dataset.source in BUILT_IN else Path(dataset.source)
    origin = Origin(shown_path(dataset.source), dataset.skip_rows)
    classes = dataset.target if dataset.task == "classification" else None
    as_text = tuple(filter(None, [*dataset.categorical, split.group_column, classes]))
    labels = dataset.target if dataset.task == "auto" else None
    table = read_file(Request(path, origin, dataset, _expected_names(dataset), as_text, labels))
    table = _without_padding(table)
    table.columns = {name: table.columns[name] for name in table.filled_columns()}
    return table


def _open_test(source: str, table: Table, roles: Roles, dataset: DatasetSettings) -> Table:
    """The test file, with its columns under the names that they have in `table`."""
    origin = Origin(shown_path(source), dataset.skip_test_rows, "skip_test_rows")
    # What is text in the first file must not lose its spelling to a number in the second.
    as_text = tuple(name for name, it in table.columns.items() if not it.dtype.is_numeric())
    request = Request(Path(source), origin, dataset, _expected_names(dataset), as_text)
    test = _without_padding(read_file(request))
    check_no_totals(test, roles.categorical)
    # It may lack a column that turns out to be no feature.
    absent = {name for name in roles.candidates if test.has_header and not test.names.by_name(name)}
    names = [name for name in roles.used if name not in absent - roles.chosen]
    pairs = zip(names, test.match(names, list(table.columns)), strict=True)
    test.columns |= {name: test.columns[own].alias(name) for name, own in pairs}
    return test


def _expected_names(dataset: DatasetSettings) -> tuple[str, ...]:
    return tuple(filter(None, (dataset.target, *(dataset.features or ()))))


def _without_padding(table: Table) -> Table:
    table.keep(~table.empty_rows())
    if len(table.rows) == 0:
        raise TreesError(
            f"{table.origin.name} has no rows of data.",
            "Check that it was saved or exported in full.",
        )
    return table


class _Decision(NamedTuple):
    """A column's feature or why it is left out; neither, if it raises questions."""

    feature: Feature | None = None
    reason: str | None = None
    notes: Sequence[str] = ()
    questions: Sequence[TreesError] = ()


def _read_features(
    table: Table, test: Table | None, roles: Roles, target: Target
) -> tuple[list[Feature], Floats, dict[str, str]]:
    """Uses up the table: each column is let go once it is encoded, to halve the memory needed."""
    names, own_rows = roles.candidates, len(table.rows)
    X = np.empty((len(target.y), len(names)), order="F")
    first, has_header = next(iter(table.columns)), table.has_header

    def decide(index: int) -> _Decision:
        name, asked = names[index], Questions()
        own = replace(table, columns={name: table.columns.pop(name)}, notes=[])
        if name not in roles.chosen and not holds_single_values(own.columns[name]):
            return _Decision(reason="lists or objects")
        with asked.collecting():
            feature, values = _decide(own, name, roles)
            if name not in roles.chosen:
                is_index = name == first and has_header and name in table.unnamed
                if reason := why_useless(feature, values, is_index):
                    return _Decision(reason=reason)
            X[:own_rows, index] = values
            return _Decision(feature, notes=own.notes)
        return _Decision(questions=asked.errors)

    def why_useless(feature: Feature, values: Floats, is_index: bool) -> str | None:
        if feature.empty:
            return "empty"
        if is_index and feature.kind != "date":
            return "unnamed first column"
        is_first, is_alone = feature.name == first, len(names) == 1
        reason = why_identifier(feature, values, is_first=is_first, is_alone=is_alone)
        y, are_classes = target.y[:own_rows], bool(target.classes)
        if reason == ROW_NUMBER and tells_of_target(values, y, are_classes):
            raise _row_number_error(table, feature.name)
        return reason

    decisions = list(ordered_map(decide, range(len(names)), _count_threads(table)))
    table.notes += [note for decision in decisions for note in decision.notes]
    questions = Questions()
    questions.errors += [error for decision in decisions for error in decision.questions]
    questions.ask()
    left_out = {name: it.reason for name, it in zip(names, decisions, strict=True) if it.reason}
    kept = {index: it.feature for index, it in enumerate(decisions) if it.feature}
    if not kept:
        raise _no_features_error(table, left_out)
    start = min(kept)
    for place, index in enumerate(kept, start):  # close the gaps, without a second X
        if place < index:
            X[:, place] = X[:, index]
    features, X = list(kept.values()), X[:, start : start + len(kept)]
    return _add_test_rows(test, features, X) if test else features, X, left_out


def _row_number_error(table: Table, name: str) -> TreesError:
    return TreesError(
        f"{table.origin.name}, column {quoted(name)} looks like a row number, yet the target "
        "follows it. It may be a measurement, or the rows may be sorted.",
        "",
        choice("If it only numbers the rows", drop=[name]),
        choice("If it is a measurement", numeric=[name]),
    )


def _decide(table: Table, name: str, roles: Roles) -> Column:
    if name in roles.categorical:
        return as_category(table, name)
    if name in roles.numeric:
        return require_values(table, name, "dataset.numeric")
    return decide_column(table, name)


def _add_test_rows(test: Table, features: list[Feature], X: Floats) -> list[Feature]:
    """Fill the last rows of X. Gives the features with the levels that those rows add."""
    own_rows, features = len(X) - len(test.rows), list(features)
    names = [feature.name for feature in features]
    if not test.columns.keys() >= set(names):
        test.match(names, ())  # names those that it lacks
    X[own_rows:] = read_columns(test, names, features)
    for index, feature in enumerate(features):
        column = X[:, index]
        if feature.levels and (is_new := np.floor(column) < column).any():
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


def _read_weight(table: Table, test: Table | None, name: str) -> Floats:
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
