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
_listener: Callable[[], None] | None = None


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


def on_compile(listener: Callable[[], None]) -> None:
    """Have `listener` called before each long compile, and before the first on a machine."""
    global _listener
    _listener = listener


def announce_compile(kernel_name: str, folder: Path) -> None:
    """Tell the listener. A program with none is told through its log, by default on stderr."""
    if _listener and (kernel_name in _SLOW_TO_COMPILE or not folder.exists()):
        _listener()
    elif kernel_name in _SLOW_TO_COMPILE:
        message = "Compiling %s for this machine. Later runs start at once."
        logging.getLogger("trees").warning(message, _SLOW_TO_COMPILE[kernel_name])
