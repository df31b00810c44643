"""Which settings a command uses. Its results record those, and no others count as a change."""

from typing import Any

from .boost import SHARED_WITH_TREES, BoostSettings
from .experiment import Config
from .model import ForestSettings, TreeSettings
from .settings import Settings

_FOR_SWEEP = {"depths", "sweep_forest", "sweep_boost"}
_SHARED = {f"tree.{name}" for name in SHARED_WITH_TREES}
_NOT_FOR_BOOST = {"forest", *(f"tree.{name}" for name in TreeSettings.model_fields)} - _SHARED
# A command that is not listed counts as using all of these.
_UNUSED = {
    "sweep": {"compare"},
    "forest": {"compare", *_FOR_SWEEP, "boost"},
    "boost": {"compare", *_FOR_SWEEP, *_NOT_FOR_BOOST},
    "prune": {"compare", *_FOR_SWEEP, "forest", "boost", "tree.ccp_alpha"},
    "compare": _FOR_SWEEP,
}


def used_settings(config: Config, command: str) -> dict[str, Any]:
    """The config as JSON values, without the settings that make no difference to `command`."""
    settings = config.model_dump(mode="json")
    for key in _unused_keys(config, command):
        group, _, name = key.rpartition(".")
        (settings.get(group, {}) if group else settings).pop(name, None)
    return {name: it for name, it in settings.items() if it != {} or name == "compare"}


def _unused_keys(config: Config, command: str) -> set[str]:
    keys = {"run", "expect", *_UNUSED.get(command, ())}
    if config.dataset.source != "apartments":
        keys.add("dataset.size")
    if command == "sweep":
        keys |= set(config.vary)
        if config.sweeps_depths:
            keys.add(config.depth_key)
        if not config.sweeps_forest:
            keys.add("forest")
        keys |= {"sweep_forest", *_NOT_FOR_BOOST} if config.sweeps_boost else {"boost"}
    else:
        keys.add("vary")
        config = config.at_cell({})
    if not config.vary:
        keys.add("sample")
    if not config.has_noise:
        keys.add("noise.rows")
    if config.split.test_source is None:
        keys.add("dataset.skip_test_rows")
    else:
        keys |= {"split.test_size", "split.stratify", "split.stable"}
    if command == "compare" and config.compare:
        keys |= _unused_by_compared(config)
    return keys


def _unused_by_compared(config: Config) -> set[str]:
    models = [model for model in config.compare.values() if not model.baseline]
    given = [model.model_fields_set for model in models]
    unboosted = [model.model_fields_set for model in models if not model.boost]
    return (
        _set_by_all(given, "tree", TreeSettings)
        | (_set_by_all(unboosted, "tree", TreeSettings) - _SHARED)
        | _set_by_all([names for names in given if "n_trees" in names], "forest", ForestSettings)
        | _set_by_all([set(it.own_boost) for it in models if it.boost], "boost", BoostSettings)
    )


def _set_by_all(given: list[set[str]], group: str, kind: type[Settings]) -> set[str]:
    """The keys of a group that no model takes from it, given the names that each sets itself."""
    return {f"{group}.{name}" for name in set(kind.model_fields).intersection(*given)}
