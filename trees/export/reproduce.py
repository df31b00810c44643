"""The command line that runs a result's experiment again, with no config file."""

import json
import re
from pathlib import Path
from typing import Any

from ..config.dataset import BUILT_IN
from ..config.experiment import Config
from ..config.keys import dotted, flatten
from ..config.load import load_config
from ..config.overrides import Option
from ..config.paths import IN_MEMORY, with_relative_paths
from ..config.shorthands import SHORTHANDS
from ..errors import TreesError
from ..results.document import Result
from ..shell import assignment, quote

# The keys that every experiment has an option for.
_OPTIONS = {name: name for name in ("seed", "repeats", "folds", "metric")} | {
    key: name.replace("_", "-")
    for name, key in SHORTHANDS.items()
    if name not in ("max_depth", "n_trees", "max_features")
}
_OWN_OPTIONS = {"sweep": {"depths": "depths"}, "forest": {"forest.n_trees": "n-trees"}}


def command_for(result: Result) -> str | None:
    """From the packaged config if that can give the same settings, or else from the defaults."""
    config = result.config
    if config.dataset.source == IN_MEMORY:
        return None
    options = _OPTIONS | _OWN_OPTIONS.get(result.command, {})
    for base in [config.dataset.source, None] if config.dataset.source in BUILT_IN else [None]:
        changes = _changes(base, config)
        if _gives(base, changes, config):
            words = ["trees", result.command, *filter(None, [base])]
            for key, text in changes.items():
                words += (
                    [f"--{options[key]}", text] if key in options else ["--set", f"{key}={text}"]
                )
            return " ".join(map(quote, words))
    return None


def _changes(base: str | None, config: Config) -> dict[str, str]:
    before = _by_key(load_config(base).config if base else Config.model_validate({}))
    if not base:
        del before["dataset.source"]
    return {key: text for key, text in _by_key(config).items() if before.get(key) != text}


def _by_key(config: Config) -> dict[str, str]:
    settings = with_relative_paths(config, Path()).model_dump(mode="json")
    # The models are one value, since they replace those of a packaged config.
    models = {"compare": _typed(settings.pop("compare"))}
    return {dotted(key): _typed(value) for key, value in flatten(settings)} | models


def _typed(value: Any) -> str:
    """A value as a person would type it."""
    if isinstance(value, str) and re.fullmatch(r"[\w./][\w./ -]*", value):
        return value
    if isinstance(value, list) and value and not any(isinstance(item, str) for item in value):
        return ",".join(map(_typed, value))
    if isinstance(value, list) and value:
        return assignment("", value).removeprefix("=")
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def _gives(base: str | None, changes: dict[str, str], config: Config) -> bool:
    try:
        loaded = load_config(base, {key: Option(text, "--set") for key, text in changes.items()})
    except TreesError:
        return False
    return _by_key(loaded.config) == _by_key(config)
