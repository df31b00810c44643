"""Giving unquoted text the type that its key asks for.

`1` is a number as `max_depth`, but a column's name as `target`. Text from YAML and from options
arrives as `Unquoted`, and is converted here before validation.
"""

import re
from types import NoneType
from typing import Any, Literal, get_origin

from .settings import NONE_WORDS, alternatives, fields_of, type_inside

_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")
_FRACTION = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
# A target or a class may be called None. For `max_features` the word is refused, because to
# scikit-learn it means all columns, which is not the default.
_NONE_IS_A_WORD = ("target", "positive", "max_features")


class Unquoted(str):
    """Text typed without quotes: a name, a number or `none`, depending on its key."""


def interpret(value: Any, annotation: Any) -> Any:
    """`value` with all its unquoted text read. What does not fit is left for validation."""
    if annotation is None:
        return value
    if isinstance(value, dict):
        return {name: interpret_entry(name, item, annotation) for name, item in value.items()}
    if bare_key := _bare_key(annotation):
        return interpret(value, type_inside(annotation, bare_key))
    item_type = type_inside(annotation, 0)
    if isinstance(value, list):
        return [interpret(item, item_type) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if item_type is not None and "," in value and value.strip(", "):
        return [_scalar(word.strip(), item_type) for word in value.strip(", ").split(",")]
    if item_type is not None and not value and NoneType not in alternatives(annotation):
        return []
    if item_type is not None and not _is_none(value):
        item = _scalar(value, item_type)
        return item if len(alternatives(annotation)) > 1 else [item]
    return _scalar(value, annotation)


def interpret_entry(name: str, value: Any, group: Any) -> Any:
    """The same, for the value of the key `name` in a group of settings."""
    annotation = type_inside(group, name)
    if isinstance(value, Unquoted):
        if name in _NONE_IS_A_WORD and value.lower() == "none":
            return str(value)
        is_group = fields_of(annotation) or get_origin(annotation) is dict
        if is_group and _is_none(value):
            return {}  # a heading whose keys are all commented out
    return interpret(value, annotation)


def _bare_key(annotation: Any) -> str | None:
    """`noise: 0.1` is short for `noise: {rate: 0.1}`."""
    return "rate" if "rate" in fields_of(annotation) else None


def _scalar(text: str, annotation: Any) -> Any:
    """One word as None, a number or text, whichever `annotation` allows."""
    kinds = alternatives(annotation)
    if text and str in kinds and NoneType not in kinds:
        return str(text)
    if _is_none(text):
        return None
    if str not in kinds and _WHOLE.fullmatch(text):
        return int(text)
    if str not in kinds and _FRACTION.fullmatch(text):
        return float(text)
    is_choice = any(get_origin(kind) is Literal for kind in kinds)
    return text.lower() if is_choice else str(text)


def _is_none(text: str) -> bool:
    return not text or text.lower() in NONE_WORDS
