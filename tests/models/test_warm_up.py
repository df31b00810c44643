"""The process that shortens a first run compiles only kernels that its command uses."""

import subprocess
import sys

import pytest

from trees.kernels.runtime.jit import USES_STOCK_NUMBA
from trees.models.warm_up import _USES

LIST_KERNELS = """
import gc, numba.extending
loaded = [it for it in gc.get_objects() if numba.extending.is_jitted(it) and it.signatures]
print(*(it.__name__ for it in loaded if not it.targetoptions.get("no_cpython_wrapper")))
"""


def kernels_used_by(code):
    return set(subprocess.check_output([sys.executable, "-c", code + LIST_KERNELS]).split())


@pytest.mark.skipif(USES_STOCK_NUMBA, reason="it lists the trimmed compiler's kernels")
@pytest.mark.parametrize("command", _USES)
def test_nothing_is_compiled_in_vain(command):
    warmed = kernels_used_by(f"from trees.models import warm_up; warm_up.use_a_model({command!r})")
    assert b"walk_rows" in warmed
    assert warmed <= kernels_used_by(f"import trees; str(trees.{command}())")
