"""Threads that share tasks of a few microseconds, from inside one kernel.

Member 0 leads. It offers each other member a task, does its own, and then does any that is still
on offer. So it never waits for a thread that is asleep or has no core, only for one that is in the
middle of a task. Whoever waits spins for some tens of microseconds, and then sleeps.

The *board* is a span with `SEAT` words for each member. The first holds the member's state:

    IDLE -> OFFERED -> TAKEN -> IDLE; or straight back to IDLE; and at the end DISMISSED
"""

# mypy: allow-untyped-decorators

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import helper, inlined
from .lanes import lesser
from .spans import Span, item_address

SEAT = 16  # two cache lines, so that members do not write to the same one
IDLE, OFFERED, TAKEN, DISMISSED = range(4)

_SPINS = 1_500
_FIRST_NAP, _LONGEST_NAP = 20, 2_000  # microseconds
_MOST_DOUBLINGS = 5  # of the first nap
_WORD, _INT, _POINTER = ir.IntType(64), ir.IntType(32), ir.IntType(8).as_pointer()


def _state_address(context: Any, builder: Any, values: Any) -> Any:
    return item_address(
        context, builder, types.int64, values[0], builder.mul(values[1], _WORD(SEAT))
    )


@intrinsic
def _state(_: Any, board: Any, member: Any) -> Any:
    """Whatever was written before this state was set can be read after."""

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        return builder.load_atomic(_state_address(context, builder, values), "acquire", 8)

    return types.int64(board, types.int64), emit


@intrinsic
def _set_state(_: Any, board: Any, member: Any, state: Any) -> Any:
    def emit(context: Any, builder: Any, _s: Any, values: Any) -> None:
        builder.store_atomic(values[2], _state_address(context, builder, values), "release", 8)

    return types.none(board, types.int64, types.int64), emit


@intrinsic
def _swap(_: Any, board: Any, member: Any, old: Any, new: Any) -> Any:
    """Change a member's state if it is `old`. Of two threads that try, just one gets True."""

    def emit(context: Any, builder: Any, _s: Any, values: Any) -> Any:
        address = _state_address(context, builder, values)
        swap = builder.cmpxchg(address, values[2], values[3], "acquire", "acquire")
        return builder.extract_value(swap, 1)

    return types.boolean(board, *[types.int64] * 3), emit


@intrinsic
def _pause(_: Any) -> Any:
    """Leave the core to its other thread for a moment, on processors that can."""

    def emit(_c: Any, builder: Any, _s: Any, _v: Any) -> None:
        if builder.module.triple.startswith("x86_64"):
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(builder.module.declare_intrinsic("llvm.x86.sse2.pause", fnty=kind), [])

    return types.none(), emit


@intrinsic
def _nap(_: Any, microseconds: Any) -> Any:
    """Sleep, by waiting for a lock that is held. Python's locks need no GIL, and run anywhere."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> None:
        def call(name: str, result: Any, *arguments: Any) -> Any:
            kind = ir.FunctionType(result, [argument.type for argument in arguments])
            function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
            return builder.call(function, arguments)

        lock = call("PyThread_allocate_lock", _POINTER)
        with builder.if_then(builder.icmp_unsigned("!=", lock, _POINTER(None))):
            for wait in _WORD(0), values[0]:
                call("PyThread_acquire_lock_timed", _INT, lock, wait, _INT(0))
            call("PyThread_release_lock", ir.VoidType(), lock)
            call("PyThread_free_lock", ir.VoidType(), lock)

    return types.none(types.int64), emit


@helper
def _wait(board: Span, member: int, first: int, second: int, nap: int) -> bool:
    """Wait until a member is in either of two states. Returns whether spinning was enough."""
    spins = 0
    while True:
        state = _state(board, member)
        if (state == first) | (state == second):
            return spins <= _SPINS
        spins += 1
        if spins <= _SPINS:
            _pause()
        else:
            _nap(nap)
            nap = lesser(2 * nap, _LONGEST_NAP)


@inlined
def offer_tasks(board: Span, members: int) -> None:
    for member in range(1, members):
        _set_state(board, member, OFFERED)


@inlined
def takes_back(board: Span, member: int) -> bool:
    """Whether the leader is to do this member's task itself."""
    return member == 0 or _swap(board, member, OFFERED, IDLE)


@inlined
def wait_for_members(board: Span, members: int) -> None:
    for member in range(1, members):
        _wait(board, member, IDLE, IDLE, _FIRST_NAP)


@inlined
def finish_task(board: Span, member: int) -> None:
    _set_state(board, member, IDLE)


@inlined
def wait_for_task(board: Span, member: int, are_short: bool) -> bool:
    """True once the member has taken a task, and False once it is dismissed.

    If tasks `are_short` and yet spinning keeps failing, the leader has no core while this thread
    does. So each failure doubles the next nap. Their count is the second word of the seat.
    """
    while _state(board, member) != DISMISSED:
        failures = board[member * SEAT + 1]
        has_spun = _wait(board, member, OFFERED, DISMISSED, _FIRST_NAP << failures)
        board[member * SEAT + 1] = 0 if has_spun else lesser(failures + are_short, _MOST_DOUBLINGS)
        if _swap(board, member, OFFERED, TAKEN):
            return True
    return False
