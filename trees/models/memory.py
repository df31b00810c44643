"""Memory for kernels, which allocate none themselves."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from trees.arrays import Array
from trees.kernels.nodes import Trees
from trees.kernels.predict.walk import WALKS, Walks
from trees.kernels.runtime.lanes import LANES


def empty_lanes(count: int, dtype: DTypeLike) -> Array:
    """Room for `count` lanes, none of which straddles two cache lines."""
    return _aligned(np.empty, count * LANES, dtype).reshape(count, LANES)


def aligned_zeros(count: int, dtype: DTypeLike) -> Array:
    return _aligned(np.zeros, count, dtype)


def _aligned(allocate: Callable[[int, DTypeLike], Array], count: int, dtype: DTypeLike) -> Array:
    size = count * np.dtype(dtype).itemsize
    memory = allocate(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype)


def count_row_cells(trees: Trees, has_missing: bool) -> int:
    """How many cells `copy_row` in `kernels/predict/walk.py` makes of a row."""
    return (len(trees.levels) + 1) << has_missing


def make_walks(trees: Trees, n_rows: int, has_missing: bool) -> Walks:
    row_cells = count_row_cells(trees, has_missing)
    return Walks(
        cells=np.empty(n_rows * row_cells),
        row_cells=row_cells,
        ends=np.empty(WALKS, np.uint32),
        nodes=np.empty((WALKS // LANES + 1, LANES), np.int64),
        places=np.empty(WALKS + LANES, np.int64),
    )


def narrowed(numbers: Array) -> Array:
    """Whole numbers, none of them negative, in the smallest type that holds them."""
    if numbers.dtype.kind not in "iu":
        return numbers
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)), copy=False)


class Appender:
    """Joins arrays as they arrive. Room that is reserved but never written costs no memory."""

    def __init__(self, first: Array, times: float) -> None:
        """Expect about `times` as much as the `first` in all."""
        self.size, self._room = 0, np.empty(int(1.5 * times * len(first)), first.dtype)
        self.append(first)

    def append(self, addition: Array) -> Array:
        """Returns the addition in its new place. The type widens if that needs it."""
        start, self.size = self.size, self.size + len(addition)
        dtype = np.promote_types(self._room.dtype, addition.dtype)
        if self.size > len(self._room) or dtype != self._room.dtype:
            size = len(self._room) if self.size <= len(self._room) else 2 * self.size
            written, self._room = self._room[:start], np.empty(size, dtype)
            _copy(written, self._room[:start])
        return _copy(addition, self._room[start : self.size])

    def finish(self) -> Array:
        self._room.resize(self.size, refcheck=False)
        return self._room


def _copy(source: Array, target: Array) -> Array:
    # As bytes, since NumPy would copy records field by field.
    target.view(np.uint8)[:] = source.astype(target.dtype, copy=False).view(np.uint8)
    return target
