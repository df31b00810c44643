"""The claims under `expect`, such as `pruned.test > forest.test`. They are parsed, never run."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_SIGN = re.compile(f"({'|'.join(COMPARISONS)})")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_REFERENCE = re.compile(r"(.+)\.([a-z_]+)")


class Reference(NamedTuple):
    row: str
    field: str

    def __str__(self) -> str:
        return f"{self.row}.{self.field}"


class Claim(NamedTuple):
    left: Reference
    comparison: str
    right: Reference | float

    @property
    def references(self) -> list[Reference]:
        return [side for side in (self.left, self.right) if isinstance(side, Reference)]


def parse_claim(text: str) -> Claim:
    parts = [part.strip() for part in _SIGN.split(text)]
    if len(parts) == 3 and (left := _REFERENCE.fullmatch(parts[0])):
        if _NUMBER.fullmatch(parts[2]):
            return Claim(Reference(*left.groups()), parts[1], float(parts[2]))
        if right := _REFERENCE.fullmatch(parts[2]):
            return Claim(Reference(*left.groups()), parts[1], Reference(*right.groups()))
    raise ValueError(
        f"{text!r} is no claim: write ROW.FIELD, one of {' '.join(COMPARISONS)}, and then "
        "ROW.FIELD or a number, as in summary.test >= 0.8"
    )
