"""Memory for kernels, which allocate none themselves."""

import numpy as np
from numpy.typing import DTypeLike

from ..arrays import Array
from ..kernels.lanes import LANES


def empty_lanes(count: int, dtype: DTypeLike) -> Array:
    """Room for `count` lanes, none of which straddles two cache lines."""
    size = count * LANES * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(count, LANES)


def extend(array: Array, addition: Array) -> None:
    """Append in place. The system grows a large block without copying it."""
    size = len(array)
    array.resize(size + len(addition), refcheck=False)
    array[size:].view(np.uint8)[:] = addition.view(np.uint8)
