"""Arithmetic that gives the same bits on every machine, which libm's functions do not."""

import numpy as np

from trees.arrays import Floats

from .jit import inlined, kernel
from .lanes import Lanes, as_bits, as_float, greater, lesser, spread
from .spans import Span, spans

# Integers below 2**SUM_BITS in size are exact as floats, and `to_floats` converts them.
SUM_BITS = 51
PIVOT = 1.5 * 2.0**52  # adding it rounds a float, and leaves that integer in the last bits

LN_2 = 0.6931471805599453
_ROOT_HALF = 0.7071067811865476
_TWO_OVER_LN2 = 2.8853900817779268
_SHIFTED_INTEGERS = 2.0**52
_LN2_HEAD, _LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10  # the head has 32 bits
LARGEST_EXPONENT = 340.0  # e to this is about 1e148, which can still be squared


@inlined
def to_floats(integers: Lanes) -> Lanes:
    """Integers as floats, by way of PIVOT: most processors cannot convert 64-bit lanes directly."""
    return as_float(integers + as_bits(PIVOT)) - PIVOT


@inlined
def to_integers(numbers: Lanes) -> Lanes:
    """The reverse: floats, rounded to the nearest integer."""
    return as_bits(numbers + PIVOT) - as_bits(PIVOT)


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


def log(numbers: Floats) -> Floats:
    return LN_2 * log2(numbers)


@inlined
def exp_lanes(x: Lanes) -> Lanes:
    """e**x for lanes or a plain number, from + − × alone. It is kept finite and above zero.

    Write x as k ln 2 + r with r near 0. Then e**x = 2**k e**r, and 14 terms of the series will do.
    """
    x = lesser(greater(x, -LARGEST_EXPONENT), LARGEST_EXPONENT)
    shifted = x * (_TWO_OVER_LN2 / 2) + PIVOT
    k = shifted - PIVOT
    r = x - k * _LN2_HEAD - k * _LN2_TAIL
    r2 = r * r
    even = 1 / 720 + r2 * (1 / 40320 + r2 * (1 / 3628800 + r2 * (1 / 479001600)))
    odd = 1 / 5040 + r2 * (1 / 362880 + r2 * (1 / 39916800 + r2 * (1 / 6227020800)))
    rest = 1 / 2 + r2 * (1 / 24 + r2 * even) + r * (1 / 6 + r2 * (1 / 120 + r2 * odd))
    return (1.0 + (r + r2 * rest)) * as_float((as_bits(shifted) + 1023) << 52)


@kernel
def _replace_by_exp(array: Span) -> None:
    numbers = spans(array)
    for i in range(len(numbers)):
        numbers[i] = exp_lanes(numbers[i])


def exp(numbers: Floats) -> Floats:
    """e to each number, with the same bits on every machine."""
    powers = np.array(numbers, np.float64, order="C")
    _replace_by_exp(powers.reshape(-1))
    return powers
