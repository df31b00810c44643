"""Short names for array types, and sums that come out the same on every machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def total(values: Array, axis: int = -1) -> Floats:
    """A sum from first to last. `np.sum` may regroup its terms, which changes the last bit."""
    return np.asarray(values.cumsum(axis, np.float64).take(-1, axis))


def ratio(above: Array, below: Array) -> Floats:
    """The quotient, and NaN (undefined) where `below` is not positive."""
    quotient: Floats = above / np.where(below > 0, below, np.nan)
    return quotient


def mean_of_defined(values: Floats, axis: int = -1) -> Floats:
    is_defined = ~np.isnan(values)
    return ratio(total(np.where(is_defined, values, 0.0), axis), total(is_defined, axis))


def are_tied(first: Floats, second: Floats) -> Flags:
    """Whether two numbers differ only by rounding."""
    return np.abs(first - second) <= 1e-12 * np.abs(second)
