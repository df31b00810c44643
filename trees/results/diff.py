"""What differs between two results."""

from collections.abc import Iterator
from decimal import Decimal
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple

from trees.config.keys import dotted, flatten
from trees.config.paths import PATH_KEYS

from .document import Result

# The fields that say which item of a list this is, so that an added depth shifts nothing.
_IDENTITY = ("noise", "model", "depth", "n_trees", "alpha", "seed", "feature", "better", "worse")


class Presence(Enum):
    """Stands for a whole value, where only one side has it."""

    ABSENT = "absent"
    PRESENT = "present"


class Change(NamedTuple):
    """`part` is config, data or results."""

    part: str
    where: str
    old: Any
    new: Any

    @property
    def amount(self) -> Decimal | None:
        """New minus old, in the digits that the files show: 0.81 - 0.8 is exactly 0.01."""
        if {type(self.old), type(self.new)} <= {int, float}:
            return Decimal(repr(self.new)) - Decimal(repr(self.old))
        return None


def diff_results(old: Result, new: Result, tolerance: float = 0.0) -> list[Change]:
    """`tolerance` excuses a change in the findings' numbers, never in the config or the data."""
    before, after = (result.model_dump(mode="json", exclude={"format"}) for result in (old, new))
    changes = list(_setting_changes(_take_settings(before), _take_settings(after)))
    changes += _changes("data", "", before.pop("data"), after.pop("data"))
    if old.command != new.command:
        return changes  # their rows have nothing in common
    allowed = Decimal(repr(tolerance))
    for change in _changes("results", "", before, after):
        if change.amount is None or abs(change.amount) > allowed:
            changes.append(change)
    return changes


def _take_settings(document: dict[str, Any]) -> dict[str, Any]:
    """Paths are left out: data is compared by its hash, wherever it lies."""
    settings = {"command": document.pop("command"), **document.pop("config")}
    return {dotted(key): value for key, value in flatten(settings) if key not in PATH_KEYS}


def _setting_changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    for key in old | new:
        before, after = old.get(key, Presence.ABSENT), new.get(key, Presence.ABSENT)
        if repr(before) != repr(after):  # as `max_features`, 1 is not 1.0
            yield Change("config", key, before, after)


def _changes(part: str, where: str, old: Any, new: Any) -> Iterator[Change]:
    if old == new:
        return
    if isinstance(old, list) and isinstance(new, list) and _holds_groups(old + new):
        old, new = _by_identity(old, new)
        where = where.removesuffix("rows").removesuffix(": ")
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            inner = f"{where}: {name}" if where else name
            yield from _changes(
                part, inner, old.get(name, Presence.ABSENT), new.get(name, Presence.ABSENT)
            )
    else:
        yield Change(part, where, _summary(old), _summary(new))


def _holds_groups(items: list[Any]) -> bool:
    return all(isinstance(item, dict | list) for item in items)


def _by_identity(old: list[Any], new: list[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Items are paired by what they are, or failing that by position."""
    before, after = ({_identity(item): item for item in items} for items in (old, new))
    is_distinct = len(before) == len(old) and len(after) == len(new) and "" not in before | after
    is_reordered = before.keys() == after.keys() and before == after
    if is_distinct and not is_reordered:
        return before, after
    pairs = list(enumerate(zip_longest(old, new, fillvalue=Presence.ABSENT), 1))
    return {f"#{n}": pair[0] for n, pair in pairs}, {f"#{n}": pair[1] for n, pair in pairs}


def _identity(item: Any) -> str:
    names = [name for name in _IDENTITY if isinstance(item, dict) and name in item]
    if "alpha" in names and "leaves" in item:
        names = ["leaves"]  # an alpha is itself a finding, which the tolerance may excuse
    return ", ".join(f"{name} {'none' if item[name] is None else item[name]}" for name in names)


def _summary(value: Any) -> Any:
    is_group = isinstance(value, dict) or (
        isinstance(value, list) and value and _holds_groups(value)
    )
    return Presence.PRESENT if is_group else value
