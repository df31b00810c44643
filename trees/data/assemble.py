"""From a table and the roles of its columns to a `Dataset`."""

import numpy as np

from ..arrays import Floats, Ints
from ..config.dataset import DatasetSettings
from ..errors import TreesError
from .columns import (
    as_category,
    holds_single_values,
    read_as,
    read_levels,
    read_values,
    type_column,
)
from .dataset import Dataset
from .identifiers import why_identifier
from .reading import Reading
from .roles import Roles
from .schema import Feature, Schema
from .table import Table
from .target import check_finite, read_target
from .wording import counted, listed, option, quoted


def assemble(table: Table, roles: Roles, dataset: DatasetSettings) -> Dataset:
    """Uses up the table: each column is let go once it is encoded, to halve the memory needed."""
    as_text = roles.target in roles.categorical
    classes, y, has_target = read_target(table, roles.target, dataset, as_text=as_text)
    table.keep(has_target)
    test_rows = int(np.count_nonzero(table.rows < 0))
    if table.test_origin and test_rows in (0, len(y)):
        origin = table.origin if test_rows else table.test_origin
        raise TreesError(
            f"{origin.name}: the target {quoted(roles.target)} is missing in every row.",
            "Both the data and split.test_source need targets.",
        )
    weight = _read_weight(table, roles.weight) if roles.weight else None
    group = _read_group(table, roles.group) if roles.group else None
    time = _read_time(table, roles.time) if roles.time else None
    features, X, left_out = _encode_features(table, roles, dataset, len(y) - test_rows)
    reading = Reading(
        rows=len(y),
        target=roles.target,
        classes=len(classes),
        kinds={feature.name: feature.kind for feature in features},
        missing_cells=sum(int(np.count_nonzero(np.isnan(column))) for column in X.T),
        left_out=left_out,
        dropped_rows=len(has_target) - len(y),
        notes=tuple(table.notes),
    )
    schema = Schema(tuple(features), roles.target, classes)
    return Dataset(schema, X, y, reading, weight, group, time, test_rows)


def _encode_features(
    table: Table, roles: Roles, dataset: DatasetSettings, own_rows: int
) -> tuple[list[Feature], Floats, dict[str, str]]:
    X = np.empty((len(table.rows), len(roles.candidates)), order="F")
    features: list[Feature] = []
    left_out: dict[str, str] = {}
    first, has_header = next(iter(table.columns)), table.has_header

    def why_useless(feature: Feature, values: Floats) -> str | None:
        is_first = feature.name == first
        if np.isnan(values[0]) and np.isnan(values).all():
            return "empty"
        if is_first and has_header and first in table.unnamed and feature.kind != "date":
            return "unnamed first column"
        is_alone = len(roles.candidates) == 1
        return why_identifier(feature, values, is_first=is_first, is_alone=is_alone)

    for name in roles.candidates:
        if name not in roles.chosen and not holds_single_values(table.columns[name]):
            left_out[name] = "lists or objects"
            continue
        if name in roles.categorical:
            feature, values = as_category(table, name)
        else:
            feature, values = type_column(table, name, dataset.categorical)
        del table.columns[name]
        # The rows of a test file have no say in what is left out.
        reason = None if name in roles.chosen else why_useless(feature, values[:own_rows])
        if reason:
            left_out[name] = reason
        else:
            X[:, len(features)] = values
            features.append(feature)
    if not features:
        raise _no_features_error(table, left_out)
    return features, X[:, : len(features)], left_out | roles.left_out


def _no_features_error(table: Table, left_out: dict[str, str]) -> TreesError:
    cause = f"{table.origin.name} has no column to learn from, beside the target."
    if not left_out:
        return TreesError(cause, "Check dataset.separator, dataset.features and dataset.drop.")
    reasons = listed([f"{name} ({reason})" for name, reason in left_out.items()])
    return TreesError(
        f"{cause} Left out: {reasons}.",
        f"To use them anyway: {option('features', list(left_out)[:20])}",
    )


def _read_weight(table: Table, name: str) -> Floats:
    weight = np.array(read_as(table, name, Feature(name)))
    check_finite(table, name, weight, "the weight")
    if (weight < 0).any():
        index = int(np.argmax(weight < 0))
        raise TreesError(
            f"{table.place(index, name)}: the weight {weight[index]:g} is negative.",
            "Weights must be 0 or more.",
        )
    if not weight.any():
        raise TreesError(
            f"{table.origin.name}: every weight in {quoted(name)} is 0.",
            "Choose another dataset.weight.",
        )
    return weight


def _read_group(table: Table, name: str) -> Ints:
    levels = read_levels(table, name)
    if unknown := int(np.count_nonzero(levels.codes == len(levels.names))):
        table.notes.append(f"Kept {counted(unknown, 'row')} with no {name} together as one group.")
    is_test = table.rows < 0
    if shared := int(np.isin(levels.codes[is_test], levels.codes[~is_test]).sum()):
        table.notes.append(
            f"split.test_source has {counted(shared, 'row')} whose {name} is in the training "
            "rows too, which flatters the test score."
        )
    return levels.codes


def _read_time(table: Table, name: str) -> Floats:
    found = read_values(table, name, None)
    if found is None:
        raise TreesError(
            f"{table.place(0, name)}: split.time needs dates or numbers, "
            f"and this is {quoted(table.columns[name][0])}.",
            "Choose another column, or give the dates' layout, as in "
            + option("date_format", "%d/%m/%Y"),
        )
    check_finite(table, name, found[1], "the time")
    return np.array(found[1])
