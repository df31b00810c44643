"""Binary search in a sorted stretch of a span."""

from .jit import inlined
from .spans import Span


@inlined
def first_above(ordered: Span, first: int, last: int, value: float) -> int:
    """The first place whose number is above `value` or is NaN, or else `last`."""
    while first < last:
        middle = (first + last) >> 1
        if ordered[middle] <= value:
            first = middle + 1
        else:
            last = middle
    return first
