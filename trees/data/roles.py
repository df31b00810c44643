"""Which column plays which part, from the names and positions in the settings."""

from dataclasses import dataclass, replace

from ..config.dataset import DatasetSettings, SplitSettings
from ..errors import TreesError
from .table import Table
from .wording import quoted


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
