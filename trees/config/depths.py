"""Lists of depths, as people type them: `1,2,3,none`, `1-20,none` or `[1, 2, null]`."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from .base import NONE_WORDS
from .limits import MAX_SWEPT_DEPTHS
from .model import Depth

_RANGE = re.compile(r"(\d{1,9})\s*(?:-|–|\.\.)\s*(\d{1,9})")


def _expand(value: object) -> list[object]:
    depths: list[object] = []
    for depth in _each_depth(value):
        if len(depths) == MAX_SWEPT_DEPTHS:
            raise ValueError(f"a sweep takes at most {MAX_SWEPT_DEPTHS:,} depths")
        depths.append(depth)
    return depths


def _each_depth(value: object) -> Iterator[object]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]
    for item in items:
        if not isinstance(item, str):
            yield item
            continue
        for word in filter(None, map(str.strip, item.strip("[] ").split(","))):
            if word.lower() in NONE_WORDS:
                yield None
            elif ends := _RANGE.fullmatch(word):
                if int(ends[1]) > int(ends[2]):
                    raise ValueError(f"a range runs upwards, as in {ends[2]}-{ends[1]}")
                yield from range(int(ends[1]), int(ends[2]) + 1)
            else:
                yield word


def _in_order(depths: tuple[int | None, ...]) -> tuple[int | None, ...]:
    return tuple(sorted(set(depths), key=lambda depth: (depth is None, depth)))


# Always rising and without repeats. None, which is unlimited, comes last.
Depths = Annotated[
    tuple[Depth | None, ...],
    Field(min_length=1),
    BeforeValidator(_expand),
    AfterValidator(_in_order),
]
