"""Arithmetic that gives the same bits on every machine, which libm's functions do not."""

import numpy as np

from trees.arrays import Floats

from .jit import inlined, kernel
from .lanes import Lanes, as_bits, as_float, greater, lesser, spread
from .spans import Span, spans

# Integers below 2**SUM_BITS in size are exact as floats, and `to_floats` converts them.
SUM_BITS = 51
PIVOT = 1.5 * 2.0**52  # adding it rounds a float, and leaves that integer in the last bits

_ROOT_HALF = 0.7071067811865476
_TWO_OVER_LN2 = 2.8853900817779268
_SHIFTED_INTEGERS = 2.0**52


@inlined
def to_floats(integers: Lanes) -> Lanes:
    """Integers as floats, by way of PIVOT: most processors cannot convert 64-bit lanes directly."""
    return as_float(integers + as_bits(PIVOT)) - PIVOT


@inlined
def bit_length(number: float) -> int:
    """The least e with number < 2**e."""
    return (as_bits(number) >> 52) - 1022


@inlined
def power_of_two(exponent: int) -> float:
    """2**exponent, kept finite and above zero."""
    return as_float((greater(lesser(exponent, 1000), -1000) + 1023) << 52)


@inlined
def log2_lanes(x: Lanes) -> Lanes:
    """The logarithm of positive normal floats, from + − × ÷ alone.

    Write x as m × 2**e with m near 1. Then log2(x) = e + 2 atanh(z) / ln 2 for z = (m − 1) / (m +
    1), and ten terms of atanh's series are enough.
    """
    biased = (as_bits(x) + (as_bits(1.0) - as_bits(_ROOT_HALF))) >> 52
    m = as_float(as_bits(x) - ((biased - 1023) << 52))
    exponent = as_float(biased + as_bits(_SHIFTED_INTEGERS)) - (_SHIFTED_INTEGERS + 1023)
    z = (m - 1.0) / (m + 1.0)
    z2 = z * z
    z4 = z2 * z2
    even = 1.0 + z4 * (1 / 5 + z4 * (1 / 9 + z4 * (1 / 13 + z4 * (1 / 17))))
    odd = 1 / 3 + z4 * (1 / 7 + z4 * (1 / 11 + z4 * (1 / 15 + z4 * (1 / 19))))
    return exponent + _TWO_OVER_LN2 * z * (even + z2 * odd)


@kernel
def _replace_by_log2(array: Span) -> None:
    numbers = spans(array)
    for i in range(len(numbers)):
        numbers[i] = log2_lanes(spread(numbers[i]))[0]


def log2(numbers: Floats) -> Floats:
    """The logarithms of positive numbers, with the same bits on every machine."""
    logarithms = np.array(numbers, np.float64, order="C")
    _replace_by_log2(logarithms.reshape(-1))
    return logarithms
