"""`vary`: the settings that a sweep tries in turn, each with its list of values."""

import reprlib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from .boost import BoostSettings
from .dataset import NoiseSettings, SplitSettings
from .limits import MAX_GRID_ROWS
from .model import ForestSettings, TreeSettings
from .overrides import SHORTHANDS
from .settings import Settings

Value = bool | int | float | str | None
Cell = dict[str, Value]  # one value for each of some varied keys

# These change what a model learns from. They are compared, but never chosen among.
DATA_KEYS = ("noise.rate", "noise.rows", "split.train_size")
_GROUPS: dict[str, type[Settings]] = {
    "tree": TreeSettings,
    "forest": ForestSettings,
    "boost": BoostSettings,
    "noise": NoiseSettings,
    "split": SplitSettings,
}
_MODEL_GROUPS = ("tree", "forest", "boost")
KEYS = (
    *(f"{group}.{name}" for group in _MODEL_GROUPS for name in _GROUPS[group].model_fields),
    *DATA_KEYS,
)
# A name that several groups have is short for the first's.
_SHORT_KEYS = {key.partition(".")[2]: key for key in KEYS[::-1]} | {"noise": SHORTHANDS["noise"]}


class VaryError(ValueError):
    """What is wrong with one entry. `failure` is the setting's own complaint about a value."""

    def __init__(
        self, name: str, cause: str = "", fix: str = "", failure: ValidationError | None = None
    ) -> None:
        super().__init__(cause)
        self.name, self.fix, self.failure = name, fix, failure


def full_key(name: str) -> str:
    """`max_features` is short for `forest.max_features`."""
    return _SHORT_KEYS.get(name, name)


def group_of(key: str) -> type[Settings]:
    return _GROUPS[full_key(key).partition(".")[0]]


def _read_entries(entries: object) -> object:
    if not isinstance(entries, Mapping):
        return entries
    found: dict[str, tuple[Value, ...]] = {}
    for name, values in entries.items():
        key = full_key(str(name))
        if key not in KEYS:
            raise VaryError(name, f"{reprlib.repr(str(name))} cannot vary", _suggest(key))
        if key in found:
            raise VaryError(name, f"{key} is listed twice", "Give all its values in one list.")
        found[key] = _read_values(name, values)
    return found


def _read_values(name: str, given: Any) -> tuple[Value, ...]:
    """Each as its own setting would hold it, in the order given and without repeats."""
    key = full_key(name)
    field, example = key.partition(".")[2], f"List its values, as in --vary {key}=A,B,C."
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    values: dict[str, Value] = {}
    for count, item in enumerate(given if is_list else [given]):
        if count == MAX_GRID_ROWS:
            raise VaryError(name, f"{key} has more than {MAX_GRID_ROWS:,} values", "List fewer.")
        value = item.tolist() if hasattr(item, "tolist") else item  # NumPy's numbers
        if not isinstance(value, Value):
            raise VaryError(name, f"{reprlib.repr(value)} is no value of {key}", example)
        if value is None and field == "max_features":
            value = "none"  # refused, as it is outside `vary`
        try:
            group = group_of(key)(**{field: value.lower() if isinstance(value, str) else value})
        except ValidationError as failure:
            raise VaryError(name, failure=failure) from None
        # repr tells 1 from 1.0, which as `max_features` are one column and all of them.
        values[repr(getattr(group, field))] = getattr(group, field)
    if not values:
        raise VaryError(name, f"{key} has no values", example)
    return tuple(values.values())


def _suggest(key: str) -> str:
    if key in _GROUPS:
        return f"Name one setting with a dot, as in {next(k for k in KEYS if k.startswith(key))}."
    own_options = {"seed": "--repeats 20", "depths": "--depths 1,2,3", "depth": "--depths 1,2,3"}
    if key in own_options:
        return f"Use {own_options[key]}."
    last = key[:100].rpartition(".")[2].replace("n_estimators", "n_trees")
    if near := get_close_matches(last, _SHORT_KEYS, n=1, cutoff=0.8):
        return f"Did you mean {_SHORT_KEYS[near[0]]}?"
    return f"All cells share their table, test rows and metric. These can vary: {', '.join(KEYS)}."


Vary = Annotated[dict[str, tuple[Any, ...]], BeforeValidator(_read_entries)]
