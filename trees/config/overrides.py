"""Settings given outside the config file, as options or keyword arguments.

This module imports no Pydantic, so that `trees --help` starts quickly. `merge` applies them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from trees.errors import TreesError

# Short names for the most used keys: options on the command line, keywords in Python.
SHORTHANDS = {
    "data": "dataset.source",
    "target": "dataset.target",
    "task": "dataset.task",
    "positive": "dataset.positive",
    "noise": "noise.rate",
    "test_size": "split.test_size",
    "criterion": "tree.criterion",
    "max_depth": "tree.max_depth",
    "min_samples_leaf": "tree.min_samples_leaf",
    "n_trees": "forest.n_trees",
    "max_features": "forest.max_features",
}
# Where a booster is the only model, these name its settings.
_FOR_BOOST = ("n_trees", "learning_rate", "max_depth", "min_samples_leaf", "max_features")


class Option(NamedTuple):
    """A value as typed on the command line, and the option that carried it."""

    text: str
    name: str


def expand(command: str, options: Mapping[str, object]) -> dict[str, object]:
    """The overrides that `options` stand for. An option that is None was not given."""
    if options.get("vary") and command != "sweep":
        raise TreesError(f"{command} does not vary settings.", "Use trees.sweep(vary=...).")
    overrides = {}
    keys = SHORTHANDS | {name: f"boost.{name}" for name in _FOR_BOOST if command == "boost"}
    for name, value in options.items():
        if value is not None:
            # A whole group, as in `noise={"rate": 0.1, "rows": "all"}`, keeps its name.
            is_group = name == "noise" and isinstance(value, Mapping)
            overrides[name if is_group else keys.get(name, name)] = value
    if options.get("n_trees") is not None:
        if command == "sweep":
            overrides["sweep_forest"] = True
        elif command == "compare":
            overrides["compare.*.n_trees"] = options["n_trees"]
    return overrides
