"""Student's t distribution from + − × ÷ and square roots, which agree on every processor."""

import math
from functools import cache


def p_value(t: float, freedom: int) -> float:
    """The chance of a value at least as far from 0 as `t`."""
    if math.isinf(t * t):
        return 0.0
    # This is the incomplete beta function I_x(freedom / 2, 1 / 2), summed as a power series.
    x, rest = freedom / (freedom + t * t), t * t / (freedom + t * t)
    front = _power(math.sqrt(x), freedom) * math.sqrt(rest) / _beta(freedom)
    if t * t < min(freedom, 16):  # near the centre, the series for the other side is quicker
        return 1 - 2 * front * _series(rest, (freedom + 1) / 2, 1.5)
    return 2 / freedom * front * _series(x, (freedom + 1) / 2, freedom / 2 + 1)


@cache
def critical_value(p: float, freedom: int) -> float:
    """The `t` whose p-value is `p`."""
    low, high = 0.0, 1.0
    while p_value(high, freedom) > p:
        low, high = high, 2 * high
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if p_value(middle, freedom) > p else (low, middle)
    return high


@cache
def _beta(freedom: int) -> float:
    """The beta function B(freedom / 2, 1 / 2)."""
    value, first = (math.pi, 1) if freedom % 2 else (2.0, 2)
    for step in range(first, freedom, 2):
        value *= step / (step + 1)
    return value


def _series(x: float, above: float, below: float) -> float:
    """1 + x·a/b + x²·a(a+1)/(b(b+1)) + ..., until the terms no longer change the sum."""
    result, term = 0.0, 1.0
    while result + term != result:
        result += term
        term *= x * above / below
        above, below = above + 1, below + 1
    return result


def _power(base: float, exponent: int) -> float:
    result = 1.0
    for bit in f"{exponent:b}":
        result *= result * base if bit == "1" else result
    return result
