"""Where compiled kernels are kept between runs, and the notice given before a long compile."""

import hashlib
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numba

from trees.files import user_folder

# Each of these, with the kernels that follow it, takes seconds. The value says what they are for.
_SLOW_TO_COMPILE = {
    "grow_trees": "trees and forests",
    "grow_rounds": "boosting",
    "choose_crowns": "prediction",
    "cut_twigs": "prediction of many rows",
}
_compile_callbacks: list[Callable[[], None]] = []
_has_listener = False


@cache
def cache_folder(compiler: str) -> Path:
    """A folder in the user's cache, named by a hash of every kernel source.

    A kernel includes helpers from other files, and Numba would notice an edit to the kernel's own
    file only. Here any edit leads to a new folder, so stale machine code is never loaded.
    """
    settings = f"{compiler} {numba.__version__} {numba.config.BOUNDSCHECK} {sys.version}"
    digest = hashlib.sha256(settings.encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return user_folder("XDG_CACHE_HOME", "~/.cache") / "kernels" / digest.hexdigest()[:16]


def on_compile(callback: Callable[[], None]) -> None:
    """Have `callback` called once, just before the user has to wait for the compiler."""
    global _has_listener
    _has_listener = True
    _compile_callbacks.append(callback)


def announce_compile(kernel_name: str, folder: Path) -> None:
    """Run the callbacks if this kernel is slow to compile, or if nothing is cached yet.

    A program that gave none is told through its log, or on stderr if it has set none up.
    """
    if kernel_name in _SLOW_TO_COMPILE and not _has_listener:
        message = "Compiling %s for this machine. Later runs start at once."
        logging.getLogger("trees").warning(message, _SLOW_TO_COMPILE[kernel_name])
    if kernel_name in _SLOW_TO_COMPILE or not folder.exists():
        while _compile_callbacks:
            _compile_callbacks.pop()()
