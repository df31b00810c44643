"""How kernels are compiled, and where the machine code is kept between runs."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize

from trees.errors import TreesError
from trees.files import user_folder, write_atomically

from .compiler import HelperCompiler, KernelCompiler

if numba.config.DISABLE_JIT:
    raise TreesError(
        "NUMBA_DISABLE_JIT is set, and the kernels of trees only run compiled.",
        "Unset it, or set it to 0.",
    )

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they do without Numba's reference counting.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_compile_callbacks: list[Callable[[], None]] = []


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def helper(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call."""
    options = {"forceinline": inline, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(pipeline_class=HelperCompiler, **options)(function))


def inlined(function: Function) -> Function:
    """A helper that is always copied into its callers, so that calling it costs nothing."""
    return helper(function, inline=True)


def on_compile(callback: Callable[[], None]) -> None:
    """Call back once, just before a long compile: the very first, the grower's or the twigs'."""
    _compile_callbacks.append(callback)


@cache
def _cache_folder() -> Path:
    """Numba sees changes to a kernel's own file only, so the name covers all of them."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return user_folder("XDG_CACHE_HOME", "~/.cache") / "kernels" / digest.hexdigest()[:16]


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """Machine code in our own folder. If that cannot be used, kernels compile on every run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        # A file for each signature, processor and Python: first runs at once cannot mix them up.
        variant = f"{signature} {codegen.magic_tuple()} {sys.version}"
        return _cache_folder() / f"{self._name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a missing or damaged file only costs a compile
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
            return compiler.CompileResult._rebuild(context, *stored)
        is_long = self._name.endswith((".grow_trees", ".cut_twigs")) or not _cache_folder().exists()
        while is_long and _compile_callbacks:
            _compile_callbacks.pop()()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(TreesError):
            content = serialize.dumps(compiled._reduce())
            write_atomically(self._path(signature, compiled.codegen), content)
