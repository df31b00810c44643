"""Steps of a kernel that are compiled only for the callers that need them.

Numba compiles a kernel once for each set of argument types, and None is a type. So

    gain = either(rules.extras, adjust, skip)(gain, node)

is `adjust(gain, node)` where `rules.extras` is given. Where it is None, the line is just `gain`,
and `adjust` costs no time, either to compile or to run.
"""

# mypy: allow-untyped-decorators

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def either(_: Any, option: Any, if_given: Any, if_none: Any) -> Any:
    """One of two functions, chosen while compiling."""
    chosen = if_none if isinstance(option, types.NoneType) else if_given
    return chosen(option, if_given, if_none), lambda context, *_: context.get_dummy_value()


@intrinsic
def skip(_: Any, *arguments: Any) -> Any:
    """The step that does nothing: it returns its first argument."""
    signature = arguments[0](types.StarArgTuple.from_types(arguments))
    return signature, lambda _c, builder, _s, values: builder.extract_value(values[0], 0)
