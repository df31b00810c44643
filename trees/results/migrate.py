"""Older results, with the choices that they were made under written into their config."""

from typing import Any

from trees.config.dataset import BUILT_IN
from trees.config.experiment import THRESHOLD_METRICS, Config
from trees.data.reading import SplitRule

from .document import Result

# The settings that `from_format_1` writes. Their defaults then were not what they are now.
PINNED = {
    "dataset.task",
    "dataset.features",
    "dataset.categorical",
    "dataset.numeric",
    "dataset.date_parts",
    "dataset.missing",
    "dataset.positive",
    "split.group",
    "split.time",
    "tree.text_splits",
    "forest.row_sampling",
    "threshold",
}
# What format 1 did not record, or worded otherwise.
NEW_FIELDS = {"summary", "test_hash", "baseline", "giveaways", "rare_classes", "left_out"}
NEW_ROW_FIELDS = {"error_correlation", "bias_squared", "variance", "noise_error", "probe_error"}

# In format 1 these were gaps in Parquet's text too.
_MARKERS = ["NA", "N/A", "n/a", "#N/A", "<NA>", "?", "NaN", "nan", "NULL", "null", "\\N"]


def name_old_columns(document: dict[str, Any]) -> None:
    """A column called auto or none keeps its role under another spelling of its name."""
    config = document.get("config")
    split = config.get("split") if isinstance(config, dict) else None
    if isinstance(split, dict):
        for key in ("group", "time"):
            name = split.get(key)
            split[key] = name.title() if name in ("auto", "none") else name


def from_format_1(result: Result) -> Result:
    """`format` stays 1, which tells `diff` what the file could not have held."""
    config, data = _with_old_text_splits(result.config), result.data
    if result.command == "compare":
        config = with_old_models(config)
    dataset, kinds = config.dataset, data.reading.kinds if data.reading else {}
    pins: dict[str, Any] = {"task": data.task, "date_parts": "none"}
    if len(data.classes) == 2:
        pins["positive"] = data.classes[1]
        if result.metric in THRESHOLD_METRICS:
            config = config.model_copy(update={"threshold": 0.5})
    if dataset.source not in BUILT_IN:
        text = [name for name, kind in kinds.items() if kind == "category"]
        pins["features"] = dataset.features or tuple(data.features)
        pins["categorical"] = tuple(dict.fromkeys([*dataset.categorical, *text]))
    if dataset.source.lower().endswith((".parquet", ".pq")):
        markers = [word for word in _MARKERS if word not in dataset.not_missing]
        pins["numeric"] = tuple(name for name, kind in kinds.items() if kind != "category")
        if data.reading and (data.reading.missing_cells or data.reading.dropped_rows):
            pins["missing"] = tuple(dict.fromkeys([*dataset.missing, *markers]))
    groups = {
        "dataset": dataset.model_copy(update=pins),
        "forest": config.forest.model_copy(update={"row_sampling": "even"}),
    }
    rule = SplitRule(group=config.split.group, time=config.split.time)
    facts = {"split": rule} | ({"positive": pins["positive"]} if "positive" in pins else {})
    return result.model_copy(
        update={"config": config.model_copy(update=groups), "data": data.model_copy(update=facts)}
    )


def with_old_defaults(config: Config, old: Result) -> Config:
    """A config as the release that wrote `old` read it: where it is silent, old defaults hold."""
    if old.format != 1:
        return config
    if config.threshold is None and not config.costs:
        config = config.model_copy(update={"threshold": old.config.threshold})
    # `with_old_models` sees to text_splits, whose other values a config could already give.
    for key in sorted(PINNED - {"threshold", "tree.text_splits"}):
        name, setting = key.split(".")
        group, pinned = getattr(config, name), getattr(getattr(old.config, name), setting)
        own = getattr(group, setting)
        # The migration adds to a list such as `categorical`, so the config's own is a part of it.
        is_part = setting in ("categorical", "missing") and set(own) <= set(pinned)
        if setting not in group.model_fields_set or own == "auto" or is_part:
            config = config.model_copy(update={name: group.model_copy(update={setting: pinned})})
    return with_old_models(config)


def with_old_models(config: Config) -> Config:
    """In format 1, `compare` had no booster, and forests split text as trees."""
    usual = {name: model for name, model in config.compared_models.items() if not model.boost}
    return _with_old_text_splits(config.model_copy(update={"compare": config.compare or usual}))


def _with_old_text_splits(config: Config) -> Config:
    """In format 1, `auto` meant for forests too what it still means for single trees."""
    old = {"text_splits": "sets_unless_rare"}
    tree = config.tree.model_copy(update=old) if config.tree.text_splits == "auto" else config.tree
    compare = {
        name: model.model_copy(update=old)
        if "text_splits" in model.model_fields_set and model.text_splits == "auto"
        else model
        for name, model in config.compare.items()
    }
    return config.model_copy(update={"tree": tree, "compare": compare})
