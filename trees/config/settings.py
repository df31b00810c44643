"""What every group of settings has in common."""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict

NONE_WORDS = ("none", "null", "~")


class Settings(BaseModel):
    """An unknown key is an error, and nothing changes after validation."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


# MERGED Finding one's way through nested settings: the keys of a value, and the type at a key.

Key = tuple[str | int, ...]  # as in ("dataset", "features", 0)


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
