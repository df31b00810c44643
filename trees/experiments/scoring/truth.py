"""The right answers for some rows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from trees.arrays import Array, Floats
from trees.sums import total


@dataclass(frozen=True)
class Truth:
    """`y` holds class indices or, when `n_classes` is 0, numbers."""

    y: Array
    weight: Floats
    n_classes: int

    @classmethod
    def of(cls, y: Array, weight: Floats | None, n_classes: int) -> Self:
        """Weights are scaled to whole numbers, so that adding and removing them is exact."""
        if weight is None or not len(y):
            return cls(y, np.ones(len(y)), n_classes)
        _, exponent = math.frexp(total(weight))
        return cls(y, np.rint(np.ldexp(weight, 52 - exponent)), n_classes)

    def __getitem__(self, rows: Array) -> "Truth":
        return Truth(self.y[rows], self.weight[rows], self.n_classes)

    def tiled(self, times: int) -> "Truth":
        if times == 1:
            return self
        return Truth(np.tile(self.y, times), np.tile(self.weight, times), self.n_classes)
