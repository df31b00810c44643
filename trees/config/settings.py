"""The base class of all settings, and lookups by key in their nested values and types."""

from collections.abc import Container, Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict

NONE_WORDS = ("none", "null", "~")

Key = tuple[str | int, ...]  # as in ("dataset", "features", 0)


class Settings(BaseModel):
    """An unknown key is an error, and nothing changes after validation."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def dotted(key: Key) -> str:
    parts = [f"[{part}]" if isinstance(part, int) else f".{part}" for part in key]
    return "".join(parts).removeprefix(".")


def flatten(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Each value inside nested dicts, with its key. A list counts as one value."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from flatten(inner, (*key, name))
    else:
        yield key, value


def by_dotted_key(
    settings: Settings | dict[str, Any], undivided: Container[str] = ()
) -> dict[str, Any]:
    """Every setting as a JSON value, as in `{"tree.max_depth": 3, "depths": [1, None]}`.

    A top-level group that is named in `undivided` stays one value.
    """
    values = settings if isinstance(settings, dict) else settings.model_dump(mode="json")
    flat = {}
    for name, value in values.items():
        if name in undivided:
            flat[name] = value
        else:
            flat |= {dotted(key): inner for key, inner in flatten(value, (name,))}
    return flat


def alternatives(annotation: Any) -> list[Any]:
    """The types that an annotation allows: `int | None` gives both."""
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in alternatives(member)]
    return [annotation]


def fields_of(annotation: Any) -> dict[str, Any]:
    """The type of each key in a group of settings. Anything else has none."""
    for kind in alternatives(annotation):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return {name: field.annotation for name, field in kind.model_fields.items()}
    return {}


def type_inside(annotation: Any, part: str | int) -> Any:
    """The type of one key or item of `annotation`, or None if it has no such thing."""
    for kind in alternatives(annotation):
        if get_origin(kind) is dict and isinstance(part, str):
            return get_args(kind)[1]
        if get_origin(kind) in (tuple, list) and isinstance(part, int):
            return get_args(kind)[0]
    return fields_of(annotation).get(str(part))


def type_at(annotation: Any, key: Key) -> Any:
    for part in key:
        annotation = type_inside(annotation, part)
    return annotation
