"""Changing how a saved model reads one more file."""

from collections.abc import Mapping

from trees.errors import TreesError

from .dataset import ReadSettings
from .load import load_config


def change_reading(
    settings: ReadSettings, overrides: Mapping[str, object], command: str
) -> ReadSettings:
    """`settings` with the overrides, whose keys are dotted, as in `dataset.decimal`."""
    if not overrides:
        return settings
    keys = ReadSettings.model_fields
    for name in overrides:
        if name not in {f"dataset.{key}" for key in keys}:
            raise TreesError(
                f"--set {name}: {command} takes only the keys that say how a file is read.",
                f"They are dataset.{', dataset.'.join(keys)}.",
            )
    given = load_config(None, overrides, command).config.dataset
    changes = {key: getattr(given, key) for key in keys if f"dataset.{key}" in overrides}
    if "decimal" in changes or "thousands" in changes:  # the two marks only make sense together
        changes = {"decimal": "auto", "thousands": "auto"} | changes
    return settings.model_copy(update=changes)
