"""What differs between two results."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple

from trees.config.experiment import Config
from trees.config.paths import PATH_KEYS
from trees.config.settings import by_dotted_key, dotted
from trees.config.usage import used_settings
from trees.data.columns.cells import PLAIN_NUMBER

from .document import ROW_KEYS, Result
from .migrate import NEW_FIELDS, NEW_ROW_FIELDS, PINNED

# The fields that say which item of a list this is, so that an added depth shifts nothing.
_IDENTITY = ("noise", *ROW_KEYS, "seed", "feature", "label", "better", "worse")
_NO_FINDINGS = {"format", "command", "config_file", "overridden", "config"}
_SCORES = {"metric", "train", "test", "cv", "oob", "mean_tree_test", "clean_test"}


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
    """With a `tolerance`, findings other than scores are ignored. Config and data never are."""
    is_across = old.format != new.format
    changes = [Change("config", "command", old.command, new.command)] * (old.command != new.command)
    changes += setting_changes(old.config, new.config, new.command, PINNED if is_across else ())
    before, after = (result.model_dump(mode="json", exclude=_NO_FINDINGS) for result in (old, new))
    if is_across:
        before, after = (_as_format_1_has_it(one, old.command) for one in (before, after))
    about_data = list(_changes("data", "", before.pop("data"), after.pop("data")))
    if old.command != new.command:
        return changes + about_data  # their rows have nothing in common
    findings = (
        _score_changes(before, after, tolerance)
        if tolerance
        else _changes("results", "", before, after)
    )
    return [*changes, *about_data, *findings]


def _score_changes(old: dict[str, Any], new: dict[str, Any], tolerance: float) -> Iterator[Change]:
    tables = ({name: it.get(name) for name in ("metric", "summary", "rows")} for it in (old, new))
    for change in _changes("results", "", *tables):
        is_excused = change.amount is not None and abs(change.amount) <= Decimal(repr(tolerance))
        if change.where.rpartition(": ")[2] in _SCORES and not is_excused:
            yield change


def setting_changes(
    old: Config, new: Config, command: str, ignored: Iterable[str] = ()
) -> Iterator[Change]:
    """Of the settings that both use. Paths are left out: data is compared by its hash."""
    if bool(old.compare) != bool(new.compare):  # so that only the models that differ are shown
        old, new = (one.model_copy(update={"compare": one.compared_models}) for one in (old, new))
    before, after = (by_dotted_key(used_settings(one, command)) for one in (old, new))
    if command == "compare" and {*old.compare} == {*new.compare}:  # its rows are in this order
        before["compare"], after["compare"] = list(old.compare), list(new.compare)
    skipped = {*ignored, *map(dotted, PATH_KEYS)}
    for key in before | after:
        values = before.get(key, Presence.ABSENT), after.get(key, Presence.ABSENT)
        # If only one side uses a setting, another setting is why, and is the change to show.
        is_shared = key.startswith(("compare", "vary", "depths")) or Presence.ABSENT not in values
        differs = repr(values[0]) != repr(values[1])  # as `max_features`, 1 is not 1.0
        if is_shared and differs and key not in skipped:
            yield Change("config", key, *values)


def _as_format_1_has_it(document: dict[str, Any], command: str) -> dict[str, Any]:
    """Only what both formats record. Format 1 wrote the class 1.0 as 1."""
    data = document["data"]
    document.pop("by_class", None)
    for part in (document, data, data.get("reading") or {}):
        for name in NEW_FIELDS:
            part.pop(name, None)
    positive = data.pop("positive", None)
    data["positive"] = _as_number(positive) if document["metric"] == "f1" else None
    data["classes"] = list(map(_as_number, data.get("classes", ())))
    for node in (document.get("tree") or {}).get("nodes", ()):
        node["prediction"] = _as_number(node["prediction"])
    new_in_rows = NEW_ROW_FIELDS | ({"recommended", "chosen"} if command == "compare" else set())
    for part in (document, *document.get("repeats", ())):
        for row in part["rows"]:
            for name in new_in_rows:
                row.pop(name, None)
    return document


def _as_number(label: Any) -> Any:
    return float(label) if PLAIN_NUMBER.match(str(label)) else label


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
    fields = {name: item[name] for name in names}
    fields = (fields.pop("settings", None) or {}) | fields
    return ", ".join(f"{name} {'none' if it is None else it}" for name, it in fields.items())


def _summary(value: Any) -> Any:
    is_group = isinstance(value, dict) or (
        isinstance(value, list) and value and _holds_groups(value)
    )
    return Presence.PRESENT if is_group else value
