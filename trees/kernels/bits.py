"""Exact arithmetic on the bits of floats."""

from .jit import inlined
from .lanes import Lanes, as_bits, as_float, greater, lesser

# Integers below 2**SUM_BITS in size are exact as floats, and `to_floats` converts them.
SUM_BITS = 51
PIVOT = 1.5 * 2.0**52  # adding it rounds a float, and leaves that integer in the last bits


@inlined
def to_floats(integers: Lanes) -> Lanes:
    """Convert by adding to a float's last bits: most processors have no instruction for it."""
    return as_float(integers + as_bits(PIVOT)) - PIVOT


@inlined
def bit_length(number: float) -> int:
    """The least e with number < 2**e."""
    return (as_bits(number) >> 52) - 1022


@inlined
def power_of_two(exponent: int) -> float:
    """2**exponent, kept finite and above zero."""
    return as_float((greater(lesser(exponent, 1000), -1000) + 1023) << 52)
