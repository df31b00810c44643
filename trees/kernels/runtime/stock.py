"""Compile kernels with Numba as it comes, through its public interface only."""

import pickle
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

from .cache import announce_compile, cache_folder

# Numba's cache raises these for a damaged file or a full disk. A running kernel never does.
_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)
_lock = threading.Lock()


def compile_kernel(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return _Kernel(function, options)


def compile_helper(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return register_jitable(**options)(function)


class _Kernel:
    """`numba.njit(cache=True)`, in our own cache folder. If that fails, it compiles uncached."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._compiled: Any = None  # made on first use, so that importing writes nothing

    def __call__(self, *arguments: Any) -> Any:
        with _lock:
            if self._compiled is None:
                self._compiled = self._with_cache() or self._without_cache()
        try:
            return self._compiled(*arguments)
        except _CACHE_ERRORS:
            shutil.rmtree(self._folder, ignore_errors=True)  # the next run fills it again
            self._compiled = self._without_cache()
            return self._compiled(*arguments)

    @property
    def stats(self) -> Any:
        """Numba's count of cache hits and misses."""
        return self._compiled.stats

    @property
    def _folder(self) -> Path:
        return cache_folder("stock") / f"{self._function.__module__}.{self._function.__name__}"

    def _without_cache(self) -> Any:
        return numba.njit(**self._options)(self._function)

    def _with_cache(self) -> Any:
        """None if Numba cannot keep the kernel in our folder."""
        folder, users_setting = self._folder, numba.config.CACHE_DIR
        try:
            if not any(folder.glob("*/*")):
                announce_compile(self._function.__name__, folder.parent)
            # Given a folder that it cannot write to, Numba would cache inside the package.
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            numba.config.CACHE_DIR = str(folder)  # read once, as a function is decorated
            compiled = numba.njit(cache=True, **self._options)(self._function)
        except OSError, RuntimeError:
            return None
        finally:
            numba.config.CACHE_DIR = users_setting
        return compiled if Path(compiled.stats.cache_path).is_relative_to(folder) else None
