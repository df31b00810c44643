"""Lanes: four numbers that the processor handles in one instruction.

The split search looks at four columns at once, one in each lane. Operators work lane by lane, a
plain number beside lanes stands for four copies of itself, and `lanes[k]` reads one lane. LLVM
turns this into whatever vector instructions the machine has, with the same results everywhere.
"""

# mypy: allow-untyped-decorators, allow-subclassing-any

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 4
Lanes = Any  # for annotations: lanes exist only in compiled code


class LanesType(types.Type):
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({count} {dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def pack(builder: Any, values: list[Any]) -> Any:
    """An LLVM vector of these LLVM values."""
    vector = ir.Constant(ir.VectorType(values[0].type, len(values)), ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """`value` as the type `target`, copying a plain number into every lane if need be."""
    if source == target:
        return value
    if isinstance(target, LanesType):
        return pack(builder, [context.cast(builder, value, source, target.dtype)] * target.count)
    return context.cast(builder, value, source, target)


def _common(first: Any, second: Any) -> Any:
    for operand in (first, second):
        if isinstance(operand, LanesType):
            return operand
    return types.float64 if types.float64 in (first, second) else types.int64


def _operands(context: Any, builder: Any, sources: Any, values: Any) -> tuple[Any, Any, bool]:
    """Two values brought to one type, and whether that holds floats."""
    common = _common(*sources)
    first, second = (
        _convert(context, builder, *pair, common) for pair in zip(values, sources, strict=True)
    )
    return first, second, getattr(common, "dtype", common) == types.float64


def _compare(builder: Any, symbol: str, first: Any, second: Any, floats: bool) -> Any:
    return (builder.fcmp_ordered if floats else builder.icmp_signed)(symbol, first, second)


def _define_operator(function: Any, instruction: str) -> None:
    """Let a Python operator take lanes. `instruction` is a method of the builder, or a symbol."""
    compares = not instruction.isalpha() and not instruction.endswith("_")

    def typer(first: Any, second: Any) -> Any:
        common = _common(first, second)
        if not isinstance(common, LanesType):
            return None
        return LanesType(types.boolean, common.count) if compares else common

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, floats = _operands(context, builder, signature.args, values)
        if compares:
            return _compare(builder, instruction, first, second, floats)
        return getattr(builder, "f" * floats + instruction)(first, second)

    type_callable(function)(lambda _: typer)
    for operands in (LanesType, types.Any), (types.Number, LanesType):
        lower_builtin(function, *operands)(emit)


for _name, _instruction in {
    **{"add": "add", "iadd": "add", "sub": "sub", "isub": "sub", "mul": "mul", "truediv": "div"},
    **{
        "and_": "and_",
        "or_": "or_",
        "ior": "or_",
        "xor": "xor",
        "ixor": "xor",
        "lshift": "shl",
        "rshift": "lshr",
    },
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="},
}.items():
    _define_operator(getattr(operator, _name), _instruction)


def _widened(dtype: Any) -> Any:
    return types.int64 if isinstance(dtype, types.Integer) else dtype


@type_callable(operator.getitem)
def _type_lane(_: Any) -> Any:
    return lambda lanes, lane: _widened(lanes.dtype) if isinstance(lanes, LanesType) else None


@lower_builtin(operator.getitem, LanesType, types.Integer)
def _read_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = builder.extract_element(*values)
    return context.cast(builder, value, signature.args[0].dtype, signature.return_type)


@intrinsic
def lanes_of(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four numbers as lanes of the first one's type."""
    dtype = types.unliteral(a)
    return LanesType(dtype)(*[dtype] * LANES), lambda _c, builder, _s, four: pack(builder, four)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """One number in every lane."""
    dtype = types.unliteral(number)
    return LanesType(dtype)(dtype), lambda _c, builder, _s, one: pack(builder, [*one] * LANES)


@intrinsic
def where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, for lanes or plain numbers, without a branch."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, _ = _operands(context, builder, signature.args[1:], values[1:])
        choice = builder.select(values[0], first, second)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return _common(yes, no)(condition, yes, no), emit


def _define_extreme(symbol: str) -> tuple[Any, Any]:
    """Minimum ("<") or maximum (">"): one function of two operands, and one across lanes."""

    def pick(builder: Any, first: Any, second: Any, floats: bool) -> Any:
        return builder.select(_compare(builder, symbol, first, second, floats), first, second)

    def of_two(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return pick(builder, *_operands(context, builder, signature.args, values))

        return _common(first, second)(first, second), emit

    def of_lanes(_: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vector = values[0]
            for order in [2, 3, 0, 1], [1, 0, 3, 2]:
                mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), order)
                swapped = builder.shuffle_vector(vector, vector, mask)
                vector = pick(builder, vector, swapped, lanes.dtype == types.float64)
            return _read_lane(context, builder, signature, (vector, ir.IntType(32)(0)))

        return _widened(lanes.dtype)(lanes), emit

    return intrinsic(of_two), intrinsic(of_lanes)


# `lesser(a, b)` and `greater(a, b)` take lanes or plain numbers; the others look across lanes.
lesser, least = _define_extreme("<")
greater, greatest = _define_extreme(">")


def define_conversion(instruction: str, dtype: Any) -> Any:
    """A function that converts a number or lanes to `dtype` with one LLVM instruction."""

    def convert(_: Any, source: Any) -> Any:
        by_lane = isinstance(source, LanesType) and not isinstance(dtype, LanesType)
        target = LanesType(dtype, source.count) if by_lane else dtype

        def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], context.get_value_type(target))

        return target(source), emit

    return intrinsic(convert)


widen = define_conversion("zext", types.int64)  # 32-bit or true/false lanes to 64 bits
narrow = define_conversion("trunc", types.int32)
as_bits = define_conversion("bitcast", types.int64)  # the same 64 bits, read as another type
as_float = define_conversion("bitcast", types.float64)
as_whole = define_conversion("fptosi", types.int64)  # `int`, for lanes too


@intrinsic
def lane_bits(_: Any, condition: Any) -> Any:
    """A number whose bit k says whether the condition holds in lane k. A plain one is lane 0."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(getattr(condition, "count", 1)))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(condition), emit


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, 2, 3."""
    numbers = ir.Constant(ir.VectorType(ir.IntType(64), LANES), list(range(LANES)))
    return LanesType(types.int64)(), lambda *_: numbers


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set. `bits` must not be 0."""
    return types.int64(types.int64), lambda _c, builder, _s, one: builder.cttz(
        *one, ir.IntType(1)(1)
    )
