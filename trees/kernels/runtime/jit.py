"""The decorators that compile kernels, and the choice between two compilers.

    @kernel    called from Python; compiled on first use and cached on disk
    @helper    called only from compiled code
    @inlined   a helper that is copied into its callers, so that calling it costs nothing

`trimmed.py` compiles sooner, but is built on Numba's internals, so it is imported only on versions
that it was tested with. Any other version, or TREES_STOCK_NUMBA=1, gets `stock.py`. Both give the
same results. Kernels must suit the trimmed one: no allocation, slices, closures or tuple indexing.
"""

import os
import sys
from collections.abc import Callable
from typing import Any, cast

import numba

from trees.errors import TreesError

from .cache import on_compile

__all__ = ["helper", "inlined", "kernel", "on_compile"]


# Add a version once the tests pass on it with the trimmed compiler.
_TESTED_NUMBAS = ("0.68",)
_TESTED_PYTHONS = ((3, 14), (3, 15))

USES_STOCK_NUMBA = (
    os.environ.get("TREES_STOCK_NUMBA") == "1"
    or ".".join(numba.__version__.split(".")[:2]) not in _TESTED_NUMBAS
    or sys.version_info[:2] not in _TESTED_PYTHONS
)

if numba.config.DISABLE_JIT:
    raise TreesError(
        "NUMBA_DISABLE_JIT is set, and the kernels of trees only run compiled.",
        "Unset it, or set it to 0.",
    )

if USES_STOCK_NUMBA:
    from .stock import compile_helper, compile_kernel
else:
    from .trimmed import compile_helper, compile_kernel

# Threads run kernels side by side, and dividing by zero gives inf or NaN without raising.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, compile_kernel(function, _OPTIONS))


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, compile_helper(function, _OPTIONS))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, compile_helper(function, _OPTIONS | {"forceinline": True}))
