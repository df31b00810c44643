"""Sorting with no branch that depends on the data."""

from .jit import inlined
from .lanes import LANES, lesser, spread, where, widen
from .spans import Span, flat

_RUN = 32
_LARGEST = 2**63 - 1


@inlined
def sort_distinct(sorting: Span, count: int) -> int:
    """Sort the first `count` numbers of `sorting`. Returns where in it they then start."""
    numbers = flat(sorting)
    for i in range(LANES):
        numbers[count + i] = _LARGEST
    source, target = count + LANES, 0

    # In a short run, a number's place is how many are below it.
    for i in range(count):
        first = i & -_RUN
        below = spread(0)
        for group in range(first // LANES, (lesser(first + _RUN, count) + LANES - 1) // LANES):
            below += widen(sorting[group] < numbers[i])
        numbers[source + first + below[0] + below[1] + below[2] + below[3]] = numbers[i]

    width = _RUN
    while width < count:
        for first in range(0, count, 2 * width):
            middle, end = lesser(first + width, count), lesser(first + 2 * width, count)
            left, right = first, middle
            for place in range(first, end):
                a = where(left < middle, numbers[source + left], _LARGEST)
                b = where(right < end, numbers[source + right], _LARGEST)
                numbers[target + place] = lesser(a, b)
                left += a < b
                right += b < a
        source, target, width = target, source, 2 * width
    return source
