"""Merging settings, before validation: an option beats a config, and that the one it extends."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from trees.errors import TreesError

from .experiment import Config
from .limits import MAX_CONFIG_NESTING
from .overrides import Option
from .paths import PATH_KEYS, absolute, is_file_source
from .settings import Key, alternatives, fields_of, type_at, type_inside
from .values import Unquoted, interpret_entry
from .vary import full_key


class Override(NamedTuple):
    """One setting. `origin` names the option or argument, for error messages."""

    key: Key
    value: Any
    origin: str


def read_overrides(overrides: Mapping[str, object]) -> list[Override]:
    """One override for each single setting, so that `tree={...}` keeps the group's other keys."""
    found = []
    for name, value in overrides.items():
        key: Key = tuple(name.split(".", MAX_CONFIG_NESTING))
        if key[0] == "vary" and len(key) > 1:  # its own keys hold dots
            key = ("vary", full_key(name.partition(".")[2]))
        if key == ("noise",) and isinstance(value, Option) and "{" not in value.text:
            key = ("noise", "rate")
        origin = value.name if isinstance(value, Option) else "Argument"
        found += _split(key, _read_value(key, value), origin)
    return found


def apply_overrides(settings: dict[str, Any], overrides: list[Override]) -> dict[str, Any]:
    for override in overrides:
        settings = _with_value(settings, override.key, override.value)
    return settings


def extend_settings(base: dict[str, Any], folder: Path, own: dict[str, Any]) -> dict[str, Any]:
    """`own` over the `base` config in `folder`. Groups merge key by key, and lists are replaced."""
    inherited = {name: dict(it) if isinstance(it, dict) else it for name, it in base.items()}
    for group, name in PATH_KEYS:
        settings = inherited.get(group)
        if isinstance(settings, dict) and is_file_source(settings.get(name)):
            settings[name] = absolute(settings[name], folder)
    theirs, ours = inherited.get("dataset"), own.get("dataset")
    if isinstance(theirs, dict) and isinstance(ours, dict) and "source" in ours:
        theirs.pop("skip_rows", None)  # row numbers suit only their own file
    if not inherited.get("run"):  # `run: []` only marks a base that is not to be run itself
        inherited.pop("run", None)
    if "run" in own and isinstance(claims := inherited.get("expect"), dict):
        commands = own["run"] or ()
        inherited["expect"] = {name: it for name, it in claims.items() if name in commands}
    return dict(_merged(_with_noise_group(inherited), _with_noise_group(own)))


def _with_noise_group(settings: dict[str, Any]) -> dict[str, Any]:
    """`noise: 0.1` written out, so that it merges with a group."""
    noise = settings.get("noise", {})
    return settings if isinstance(noise, dict) else settings | {"noise": {"rate": noise}}


def _merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {name: _merged(base.get(name), value) for name, value in own.items()}


def _read_value(key: Key, value: object) -> Any:
    if isinstance(value, Option):
        parsed = _parse_option(value, type_at(Config, key))
        return interpret_entry(str(key[-1]), parsed, type_at(Config, key[:-1]))
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays


def _parse_option(option: Option, annotation: Any) -> Any:
    """An option's text, parsed as YAML only if it is quoted or is a list or a group."""
    text = option.text
    if not text and type_inside(annotation, 0) is None:  # often an unset shell variable
        raise TreesError(
            f"{option.name}: the value is empty.", "Give one, or leave the option out."
        )
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    is_text = str in alternatives(annotation)
    if is_quoted or (not is_text and text.startswith(("[", "{"))):
        from .yaml_text import parse_yaml

        return parse_yaml(text.encode(errors="surrogatepass"), option.name).value
    return Unquoted(text)


def _split(key: Key, value: Any, origin: str) -> list[Override]:
    """An override for each setting inside `value`, with paths made absolute."""
    is_group = isinstance(value, Mapping) and fields_of(type_at(Config, key))
    if is_group and (value or len(key) == 1):  # an empty model in `compare` is still a model
        return [one for name in value for one in _split((*key, name), value[name], origin)]
    if isinstance(value, PathLike):
        value = absolute(fspath(value), Path())
    elif key in PATH_KEYS and is_file_source(value):
        value = absolute(value, Path())
    return [Override(key, value, origin)]


def _with_value(settings: dict[Any, Any], key: Key, value: Any) -> dict[Any, Any]:
    """A copy of `settings` with `value` at `key`."""
    name, rest = key[0], key[1:]
    if not rest:
        return settings | {name: value}
    if key == ("*", "n_trees"):  # `compare --n-trees`: every model that is a forest
        return settings | {
            model: own | {"n_trees": value}
            for model, own in settings.items()
            if isinstance(own, dict) and "n_trees" in own
        }
    inner = settings.get(name, {})
    if inner is None and name == "costs":
        inner = {}
    if not isinstance(inner, dict):
        if name != "noise":
            raise TreesError(
                f"Cannot set {rest[0]} inside {name}, which is not a group of settings.",
                f"Set {name} itself.",
            )
        inner = {"rate": inner}
    return settings | {name: _with_value(inner, rest, value)}
