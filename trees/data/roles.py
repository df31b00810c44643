"""What the settings make of a table's columns: the target, a feature, a weight and so on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trees.config.dataset import DATE_PARTS, DatasetSettings, DatePart, SplitSettings
from trees.errors import TreesError
from trees.text import quoted

from .table import Table


@dataclass(frozen=True)
class Roles:
    """The part that each column plays.

    `candidates` become features unless they look useless, as an identifier does. Those in `chosen`
    were named in the settings, and are never left out. `left_out` gives a reason for each column.
    `parts` has the parts of dates that the settings name, as (part, column): True for those in
    `features`, and False for those in `drop`.
    """

    target: str
    weight: str | None
    group: str | None
    time: str | None
    candidates: list[str]
    categorical: list[str]
    numeric: list[str]
    chosen: set[str]
    left_out: dict[str, str]
    parts: dict[tuple[DatePart, str], bool]

    @property
    def dates_of_parts(self) -> list[str]:
        return list(dict.fromkeys(name for (_, name), is_used in self.parts.items() if is_used))

    @property
    def special(self) -> list[str]:
        return [name for name in (self.target, self.weight, self.group, self.time) if name]

    def with_group(self, name: str) -> Roles:
        """With the group that `auto` found. It stays a feature if it was chosen, or is alone."""
        if name in self.chosen or name not in self.candidates or len(self.candidates) == 1:
            return replace(self, group=name)
        candidates = [other for other in self.candidates if other != name]
        left_out = self.left_out | {name: "identifier"}
        return replace(self, group=name, candidates=candidates, left_out=left_out)


def assign_roles(table: Table, dataset: DatasetSettings, split: SplitSettings) -> Roles:
    """Find the columns that the settings name, by name or by position."""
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
    features, used_parts = _find_features(table, dataset.features or (), "dataset.features")
    dropped, dropped_parts = _find_features(table, dataset.drop, "dataset.drop")
    categorical = [find(name, "dataset.categorical") for name in dataset.categorical]
    numeric = [find(name, "dataset.numeric") for name in dataset.numeric]

    used = [*features, *(name for _, name in used_parts)]
    for key, name in [*special.items(), *(("dataset.features", name) for name in used)]:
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
    parts = dict.fromkeys(used_parts, True) | dict.fromkeys(dropped_parts, False)
    if time in dropped:
        parts = {(part, time): False for part in DATE_PARTS} | parts
    return Roles(
        target, weight, group, time, candidates, categorical, numeric, chosen, left_out, parts
    )


def _find_features(
    table: Table, names: Sequence[str], key: str
) -> tuple[list[str], list[tuple[DatePart, str]]]:
    """The columns that a setting names, and the parts of dates, such as `hour of pickup`."""
    columns, parts = [], []
    for name in names:
        start, _, rest = name.partition(" of ")
        if start in DATE_PARTS and not table.names.get(name) and (date := table.names.get(rest)):
            parts.append((start, date))
        else:
            columns.append(table.names.find(name, key))
    return columns, parts
