"""Which settings a command uses. Its results record those, and no others count as a change."""

from typing import Any

from .experiment import ComparedModel, Config
from .model import ForestSettings, TreeSettings

# A command that is not listed counts as using all of these.
_UNUSED = {
    "sweep": {"compare"},
    "forest": {"compare", "depths", "sweep_forest"},
    "prune": {"compare", "depths", "sweep_forest", "forest", "tree.ccp_alpha"},
    "compare": {"depths", "sweep_forest"},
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
        keys |= {*config.vary, *["tree.max_depth"] * config.sweeps_depths}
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
    if command == "sweep" and not config.sweeps_forest:
        keys.add("forest")
    if command == "compare" and config.compare:
        trees = [model for model in config.compare.values() if not model.baseline]
        forests = [model for model in trees if "n_trees" in model.model_fields_set]
        keys |= _set_by_all(trees, "tree", TreeSettings) | _set_by_all(
            forests, "forest", ForestSettings
        )
    return keys


def _set_by_all(
    models: list[ComparedModel], group: str, kind: type[TreeSettings | ForestSettings]
) -> set[str]:
    """The keys of a group that no compared model takes from it."""
    names = set(kind.model_fields).intersection(*(model.model_fields_set for model in models))
    return {f"{group}.{name}" for name in (names if models else kind.model_fields)}
