"""Spans: how kernels see arrays.

A Numba array is seven words, and every index into it is tested for being negative. A span is a
pointer and a length, indexed plainly (and checked under NUMBA_BOUNDSCHECK=1). Integers of any width
are read as int64. An array of shape (n, 4) becomes a span of n lanes.
"""

# mypy: allow-untyped-decorators, allow-subclassing-any

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .lanes import LANES, LanesType, pack

Span = Any  # for annotations: an array when Python makes it, a span in compiled code
Record = Any  # for annotations: one item of a structured array, held by reference


def record(integers: str, floats: str = "") -> np.dtype[np.void]:
    """The type of a record with these fields, 64 bits each."""
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


class SpanType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Span({dtype})")


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("start", types.voidptr), ("length", types.int64)])


def _span_type(source: Any) -> Any:
    if isinstance(source, types.Array):
        assert source.layout == "C"
        return SpanType(source.dtype if source.ndim == 1 else LanesType(source.dtype))
    if isinstance(source, types.BaseNamedTuple):
        return types.BaseTuple.from_types([*map(_span_type, source)], source.instance_class)
    return source


def _to_spans(context: Any, builder: Any, source: Any, value: Any) -> Any:
    if isinstance(source, types.Array):
        array = context.make_array(source)(context, builder, value)
        span = context.get_value_type(_span_type(source))(ir.Undefined)
        span = builder.insert_value(span, builder.bitcast(array.data, span.type.elements[0]), 0)
        return builder.insert_value(span, builder.extract_value(array.shape, 0), 1)
    if isinstance(source, types.BaseNamedTuple):
        fields = [(field, builder.extract_value(value, k)) for k, field in enumerate(source)]
        spans = [_to_spans(context, builder, *field) for field in fields]
        return context.make_tuple(builder, _span_type(source), spans)
    return value


@intrinsic
def spans(_: Any, source: Any) -> Any:
    """A contiguous array as a span, or a named tuple with each of its arrays as one."""

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        return _to_spans(context, builder, source, values[0])

    return _span_type(source)(source), emit


@intrinsic
def flat(_: Any, span: Any) -> Any:
    """A span of lanes as plain numbers: lane k of item i is at `LANES * i + k`."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        length = builder.extract_value(values[0], 1)
        return builder.insert_value(values[0], builder.mul(length, length.type(LANES)), 1)

    return SpanType(span.dtype.dtype)(span), emit


def item_address(
    context: Any, builder: Any, dtype: Any, span: Any, index: Any, extra: int = 0
) -> Any:
    """A pointer to an item. Bounds checks also require `extra` more items after it."""
    start, length = builder.extract_value(span, 0), builder.extract_value(span, 1)
    if context.enable_boundscheck:
        too_low = builder.icmp_signed("<", index, index.type(0))
        too_high = builder.icmp_signed(">=", index, builder.sub(length, length.type(extra)))
        with builder.if_then(builder.or_(too_low, too_high), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    items = builder.bitcast(start, context.get_data_type(dtype).as_pointer())
    return builder.gep(items, [index], inbounds=True)


def _item_type(span: SpanType) -> Any:
    return types.int64 if isinstance(span.dtype, types.Integer) else span.dtype


@type_callable(operator.getitem)
def _type_read(_: Any) -> Any:
    return lambda span, index: _item_type(span) if isinstance(span, SpanType) else None


@type_callable(operator.setitem)
def _type_write(_: Any) -> Any:
    return lambda span, index, item: types.none if isinstance(span, SpanType) else None


@type_callable(len)
def _type_length(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


def _indexed_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    return item_address(context, builder, signature.args[0].dtype, values[0], index)


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype, address = signature.args[0].dtype, _indexed_address(context, builder, signature, values)
    item = context.unpack_value(builder, dtype, address, align=1)  # a record stays a reference
    return context.cast(builder, item, dtype, signature.return_type)


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype, address = signature.args[0].dtype, _indexed_address(context, builder, signature, values)
    item = context.cast(builder, values[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, item, address, align=1)
    return context.get_dummy_value()


@lower_builtin(len, SpanType)
def _length(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


def _byte_address(context: Any, builder: Any, span_and_index: Any, item: Any) -> Any:
    """Where an item of any type starts in a span of bytes."""
    span, index = span_and_index
    address = item_address(
        context, builder, types.uint8, span, index, context.get_abi_sizeof(item) - 1
    )
    return builder.bitcast(address, item.as_pointer())


def define_byte_access(dtype: Any) -> tuple[Any, Any]:
    """Functions that read and write a `dtype` at any index of a span of bytes."""

    def read(_: Any, span: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
            address = _byte_address(context, builder, values, context.get_value_type(dtype))
            return builder.load(address, align=1)

        return dtype(span, types.int64), emit

    def write(_: Any, span: Any, index: Any, item: Any) -> Any:
        def emit(context: Any, builder: Any, _s: Any, values: Any) -> None:
            address = _byte_address(context, builder, values[:2], values[2].type)
            builder.store(values[2], address, align=1)

        return types.none(span, types.int64, dtype), emit

    return intrinsic(read), intrinsic(write)


read_int16, write_int16 = define_byte_access(types.int16)
read_int32, write_int32 = define_byte_access(types.int32)
read_float, write_float = define_byte_access(types.float64)


@intrinsic
def add_to_lanes(_: Any, span: Any, first: Any, indices: Any, amount: Any, used: Any) -> Any:
    """Add `amount` to lane k of `span[first + indices[k]]`: one row's update of four histograms.

    Lanes 2 and 3 are skipped if `used` is 2 or less.
    """

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        items, first, indices, amount, used = values
        word = amount.type
        # Indices leave their vector two at a time, which is about twice as fast as singly.
        scaled = builder.mul(indices, ir.Constant(indices.type, [LANES] * LANES))
        pairs = builder.bitcast(scaled, ir.VectorType(word, LANES // 2))
        start = builder.bitcast(
            item_address(context, builder, span.dtype, items, first), word.as_pointer()
        )

        def add(lane: int) -> None:
            pair = builder.extract_element(pairs, word(lane // 2))
            offset = builder.and_(builder.lshr(pair, word(lane % 2 * 32)), word(0xFFFFFFFF))
            item_address(  # called only for its bounds check
                context,
                builder,
                span.dtype,
                items,
                builder.add(first, builder.udiv(offset, word(LANES))),
            )
            cell = builder.gep(builder.gep(start, [offset]), [word(lane)])
            builder.store(builder.add(builder.load(cell), amount), cell)

        add(0)
        add(1)
        with builder.if_then(builder.icmp_signed(">", used, word(2))):
            add(2)
            add(3)

    return types.none(span, types.int64, indices, types.int64, types.int64), emit


def _each_lane(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_element(lanes, ir.IntType(32)(lane)) for lane in range(LANES)]


@intrinsic
def pick(_: Any, span: Any, indices: Any) -> Any:
    """The numbers at four indices, as lanes; or at a plain index, the one number."""
    item, are_lanes = _item_type(span), isinstance(indices, LanesType)

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        read = context.get_function(operator.getitem, item(span, types.int64))
        if not are_lanes:
            return read(builder, values)
        return pack(
            builder, [read(builder, (values[0], at)) for at in _each_lane(builder, values[1])]
        )

    return (LanesType(item) if are_lanes else item)(span, indices), emit


@intrinsic
def pick_halves(_: Any, span: Any, indices: Any) -> Any:
    """The 16-byte items at four indices: lanes of their first 64 bits, and of their last."""
    halves = types.UniTuple(LanesType(types.int64), 2)

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        def read(index: Any) -> Any:
            address = item_address(context, builder, span.dtype, values[0], index)
            return builder.load(builder.bitcast(address, pair.as_pointer()), align=1)

        def shuffle(first: Any, second: Any, places: list[int]) -> Any:
            mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), places)
            return builder.shuffle_vector(first, second, mask)

        pair = ir.VectorType(ir.IntType(64), 2)
        a, b, c, d = map(read, _each_lane(builder, values[1]))
        even, odd = shuffle(a, c, [0, 1, 2, 3]), shuffle(b, d, [0, 1, 2, 3])
        both = shuffle(even, odd, [0, 4, 2, 6]), shuffle(even, odd, [1, 5, 3, 7])
        return context.make_tuple(builder, halves, both)

    return halves(span, indices), emit


@intrinsic
def prefetch(_: Any, span: Any, index: Any) -> Any:
    """Start bringing an item into cache, without waiting for it. Any index is safe."""

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> None:
        size = values[1].type(context.get_abi_sizeof(context.get_data_type(span.dtype)))
        address = builder.gep(builder.extract_value(values[0], 0), [builder.mul(values[1], size)])
        for_reading, keep, as_data = map(ir.IntType(32), (0, 3, 1))
        arguments = [address, for_reading, keep, as_data]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)

    return types.none(span, types.int64), emit
