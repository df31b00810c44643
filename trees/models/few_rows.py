"""A short cut for a few clean rows of a frame, as a service predicts them.

Taking a frame apart into columns costs more than looking at so few cells.
"""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from ..arrays import Floats
from ..data.schema import Feature

_MOST_CELLS = 500
_NUMBERS = (float, int, bool)


class FewRows:
    """Takes only what needs no reading: numbers, gaps, and levels spelled as in training."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features
        self._codes = [{level: code for code, level in enumerate(it.levels)} for it in features]

    def encode(self, frame: Any) -> Floats | None:
        """The rows as `encode_like` would give them, or None if it has to."""
        is_pandas = hasattr(frame, "iloc") and frame.ndim == 2
        is_frame = is_pandas or hasattr(frame, "get_columns")
        if not (is_frame and 0 < len(frame) * len(frame.columns) <= _MOST_CELLS):
            return None
        names = frame.columns.tolist() if is_pandas else frame.columns
        places = {name: place for place, name in enumerate(names)}
        if len(places) < len(names) or any(it.name not in places for it in self._features):
            return None
        rows = frame.to_numpy(dtype=object).tolist() if is_pandas else frame.rows()
        values: list[float] = []
        for row in rows:
            for feature, codes in zip(self._features, self._codes, strict=True):
                cell = row[places[feature.name]]
                if feature.kind == "number" and type(cell) in _NUMBERS:
                    values.append(cell)
                elif type(cell) is str and cell in codes:
                    values.append(codes[cell])
                elif cell is None or (type(cell) is float and cell != cell):
                    values.append(nan)
                else:
                    return None
        return np.array(values, np.float64).reshape(len(rows), -1)
