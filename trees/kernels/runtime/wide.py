"""Vectors of other widths: eight numbers (*wide*), two (a pair), or four rows of ordinary lanes.

They take the operators of `lanes.py`, and are read from any index of a span of plain numbers.
"""

# mypy: allow-untyped-decorators

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .lanes import LANES, LanesType, pack
from .spans import item_address

WIDE = 8


def _define_access(count: int) -> tuple[Any, Any]:
    """Functions that read and write `count` items of a span at once."""

    def address(context: Any, builder: Any, span: Any, values: Any) -> Any:
        first = item_address(context, builder, span.dtype, values[0], values[1], count - 1)
        vector = context.get_value_type(LanesType(span.dtype, count))
        return builder.bitcast(first, vector.as_pointer())

    def read(_: Any, span: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
            return builder.load(address(context, builder, span, values), align=1)

        return LanesType(span.dtype, count)(span, types.int64), emit

    def write(_: Any, span: Any, index: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, _s: Any, values: Any) -> None:
            builder.store(values[2], address(context, builder, span, values), align=1)

        return types.none(span, types.int64, LanesType(span.dtype, count)), emit

    return intrinsic(read), intrinsic(write)


read_wide, write_wide = _define_access(WIDE)
read_pair, write_pair = _define_access(2)
read_rows, write_rows = _define_access(4 * LANES)  # four rows of ordinary lanes


@intrinsic
def spread_wide(_: Any, number: Any) -> Any:
    """One number in all eight lanes."""
    dtype = types.unliteral(number)
    return LanesType(dtype, WIDE)(dtype), lambda _c, builder, _s, one: pack(builder, [*one] * WIDE)


@intrinsic
def repeat_row(_: Any, lanes: Any) -> Any:
    """Ordinary lanes four times over, to go with what `read_rows` gives."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), 4 * LANES), [*range(LANES)] * 4)
    repeated = LanesType(lanes.dtype, 4 * LANES)
    return repeated(lanes), lambda _c, builder, _s, one: builder.shuffle_vector(*one, *one, mask)


def _define_shuffle(places: list[int]) -> Any:
    """A function of two wide lanes, which picks these places from their sixteen numbers."""

    def shuffle(_: Any, first: Any, second: Any) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), WIDE), places)
        return first(first, second), lambda _c, builder, _s, two: builder.shuffle_vector(*two, mask)

    return intrinsic(shuffle)


# From eight pairs to their first and their second members, and back.
firsts = _define_shuffle([0, 2, 4, 6, 8, 10, 12, 14])
seconds = _define_shuffle([1, 3, 5, 7, 9, 11, 13, 15])
low_pairs = _define_shuffle([0, 8, 1, 9, 2, 10, 3, 11])
high_pairs = _define_shuffle([4, 12, 5, 13, 6, 14, 7, 15])
