"""Two common uses of a 64-bit word: as a pair of numbers, and as a set of up to 64 members."""

from .jit import inlined
from .lanes import lowest_bit


@inlined
def pack_pair(high: int, low: int) -> int:
    """(3, 5) becomes 0x3_0000_0005. `low` must be from 0 to 2**32 − 1."""
    return high << 32 | low


@inlined
def high_half(pair: int) -> int:
    return pair >> 32


@inlined
def low_half(pair: int) -> int:
    return pair & 0xFFFFFFFF


@inlined
def pop_bit(members: int) -> tuple[int, int]:
    """The lowest member of a set that is not empty, and the rest: 0b1100 gives (2, 0b1000)."""
    return lowest_bit(members), members & (members - 1)
