"""Shorts: vectors of sixteen 16-bit integers, with which a twig tests all its splits at once."""

# mypy: allow-untyped-decorators

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import inlined
from .lanes import Lanes, LanesType, define_conversion, pack, where
from .spans import Span, define_byte_access

SHORTS = 16
MOST_CHOICES = 64  # the most shorts that `choose_shorts` can choose among

_SHORTS, _BYTES = LanesType(types.int16, SHORTS), LanesType(types.int8, 2 * SHORTS)

read_shorts, write_shorts = define_byte_access(_SHORTS)
_read_sixteen_bytes, _ = define_byte_access(LanesType(types.int8, 16))
_as_bytes, _as_shorts = define_conversion("bitcast", _BYTES), define_conversion("bitcast", _SHORTS)


def _numbered(count: int, times: int = 1) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), count * times), [*range(count)] * times)


@intrinsic
def _shuffle(_: Any, sixteen: Any, places: Any) -> Any:
    """Look up 32 places in a table of 16 bytes (x86's PSHUFB). A negative place gives any byte."""

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        source, whole = values[0], values[1].type
        if "+avx2" in context.codegen().magic_tuple()[2]:
            kind = ir.FunctionType(whole, [whole, whole])
            shuffle = builder.module.declare_intrinsic("llvm.x86.avx2.pshuf.b", fnty=kind)
            twice = builder.shuffle_vector(source, source, _numbered(16, times=2))
            return builder.call(shuffle, [twice, values[1]])
        lowest = builder.and_(values[1], whole([15] * whole.count))
        each = [builder.extract_element(lowest, lane) for lane in _numbered(whole.count).constant]
        return pack(builder, [builder.extract_element(source, place) for place in each])

    return _BYTES(sixteen, _BYTES), emit


@inlined
def as_choice(number: int) -> int:
    """An index as `choose_shorts` takes it: short 3 is bytes 6 and 7, so it becomes 0x0706."""
    return 2 * number | 2 * number + 1 << 8


@inlined
def choose_shorts(span: Span, first: int, count: int, choices: Lanes) -> Lanes:
    """Gather: each lane gets the short that it chooses, of the `count` from byte `first` on.

    This may read up to 14 bytes past the last of them.
    """
    places = _as_bytes(choices)
    chosen = _shuffle(_read_sixteen_bytes(span, first), places)
    for passed in range(16, 2 * MOST_CHOICES, 16):
        if passed >= 2 * count:
            break
        places -= 16
        found = _shuffle(_read_sixteen_bytes(span, first + passed), places)
        chosen = where(places < 0, chosen, found)
    return _as_shorts(chosen)


@intrinsic
def both_lane_bits(_: Any, first: Any, second: Any) -> Any:
    """`lane_bits(first) | lane_bits(second) << SHORTS`, in half the instructions."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        both = builder.shuffle_vector(*values, _numbered(2 * SHORTS))
        return builder.zext(builder.bitcast(both, ir.IntType(2 * SHORTS)), ir.IntType(64))

    return types.int64(first, second), emit
