"""Short names for the most used keys: options on the command line, keywords in Python."""

from collections.abc import Mapping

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


def expand(command: str, options: Mapping[str, object]) -> dict[str, object]:
    """The overrides that `options` stand for. An option that is None was not given."""
    overrides = {}
    for name, value in options.items():
        if value is not None:
            # A whole group, as in `noise={"rate": 0.1, "rows": "all"}`, keeps its name.
            is_group = name == "noise" and isinstance(value, Mapping)
            overrides[name if is_group else SHORTHANDS.get(name, name)] = value
    if options.get("n_trees") is not None:
        if command == "sweep":
            overrides["sweep_forest"] = True
        elif command == "compare":
            overrides["compare.*.n_trees"] = options["n_trees"]
    return overrides
