"""Which parts of its dates a training table gets as features. `date_parts.py` works them out."""

from collections.abc import Iterator
from dataclasses import replace

from trees.config.dataset import DATE_PARTS, DatasetSettings
from trees.config.limits import MAX_COLUMNS
from trees.errors import TreesError, choice
from trees.text import listed, quoted

from . import date_parts, grouping
from .columns.decide import Column
from .columns.identifiers import BIRTH_NAME
from .dataset import Dataset
from .names import words_of
from .roles import Roles
from .schema import Feature
from .table import Table


def read_date(table: Table, test: Table | None, name: str, roles: Roles) -> Column:
    feature, days = grouping.read_values(table, test, name, "a part of a date")
    if feature.kind != "date" or name in roles.categorical:
        raise TreesError(
            f"dataset.features names a part of {quoted(name)}, which is not read as dates.",
            "Take it out, or give an unusual layout of dates in dataset.date_format.",
        )
    return feature, days


def choose_parts(
    table: Table, columns: dict[str, Column], roles: Roles, dataset: DatasetSettings
) -> Iterator[Feature]:
    """The parts that are named, and those that `date_parts` finds in the source's own rows."""
    for name, (date, days) in columns.items():
        is_used = name in roles.candidates or (name == roles.time and dataset.features is None)
        for part in DATE_PARTS if date.kind == "date" else ():
            feature, own = date_parts.part_feature(part, date), days[: len(table.rows)]
            if (part, name) in roles.parts:
                is_wanted = roles.parts[part, name]
            elif not is_used or table.names.by_name(feature.name):  # a column keeps its name
                is_wanted = False
            elif dataset.date_parts == "auto":
                is_wanted = not BIRTH_NAME.search(words_of(name)) and date_parts.recurs(part, own)
            else:
                is_wanted = part in dataset.date_parts and date_parts.varies(part, own)
            if is_wanted:
                yield feature


def add_parts(
    data: Dataset, table: Table, parts: list[Feature], columns: dict[str, Column], zoned: set[str]
) -> Dataset:
    schema = replace(data.schema, features=(*data.schema.features, *parts))
    if len(schema.features) > MAX_COLUMNS:
        raise TreesError(
            f"{table.origin.name} has {len(schema.features):,} features with the parts of its "
            f"dates; the limit is {MAX_COLUMNS:,}.",
            "",
            choice("To do without them", date_parts="none"),
        )
    note = f"Added {listed([it.name + ' (in UTC)' * (it.part_of in zoned) for it in parts])}."
    kinds = {feature.name: feature.kind for feature in schema.features}
    reading = data.reading.model_copy(update={"kinds": kinds, "notes": (*data.reading.notes, note)})
    X = date_parts.with_parts(schema.features, *zip(*columns.values(), strict=True))
    return replace(data, schema=schema, X=X, reading=reading)
