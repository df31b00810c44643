"""A short cut for a short frame of clean cells, as a service predicts them.

Taking a frame apart into columns costs more than looking at so few rows.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from math import nan
from types import NoneType
from typing import Any

import numpy as np

from ..arrays import Floats
from ..config.dataset import ReadSettings
from .schema import Feature

_MOST_ROWS_WITH_TEXT, _MOST_CELLS_WITHOUT = 500, 500
_NUMBERS = {float, int, bool, NoneType, np.float64, np.int64, np.bool_}
_UNKNOWN = -1


class FewRows:
    """Takes only what needs no reading: numbers as numbers, and text as text."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features
        self._codes: list[dict[Any, float]] = [
            {None: nan, np.nan: nan} | {level: code for code, level in enumerate(feature.levels)}
            for feature in features
        ]
        has_text = any(feature.levels for feature in features)
        self._most_rows = _MOST_ROWS_WITH_TEXT if has_text else _MOST_CELLS_WITHOUT // len(features)

    def encode(self, frame: Any) -> tuple[Floats, dict[str, int]] | None:
        """What `encode_like` would give, or None if it has to be asked."""
        is_pandas = hasattr(frame, "iloc") and frame.ndim == 2
        if not ((is_pandas or hasattr(frame, "get_columns")) and 0 < len(frame) <= self._most_rows):
            return None
        names = frame.columns.tolist() if is_pandas else frame.columns
        columns = dict(zip(names, _list_cells(frame, is_pandas), strict=True))
        if len(columns) < len(names):
            return None

        encoded, new_levels = [], {}
        for feature, codes in zip(self._features, self._codes, strict=True):
            column = columns.get(feature.name)
            if column is None or feature.kind == "date":
                return None
            types = set(map(type, column))
            if feature.kind == "number" and types <= _NUMBERS:
                encoded.append(column)
            elif feature.kind == "category" and types <= {str, float, NoneType}:
                values = list(map(codes.get, column, repeat(_UNKNOWN)))
                if _UNKNOWN in values:
                    others = list(set(column) - codes.keys())
                    if set(map(type, others)) != {str}:
                        return None
                    values = list(
                        map((codes | _encode_others(feature, others)).__getitem__, column)
                    )
                    new_levels[feature.name] = sum(value % 1 > 0 for value in values)
                encoded.append(values)
            else:
                return None
        return np.array(encoded, np.float64).T, {name: n for name, n in new_levels.items() if n}


def _list_cells(frame: Any, is_pandas: bool) -> Iterable[Sequence[Any]]:
    """The cells of each column, by the quickest way that each library has."""
    if not is_pandas:
        return zip(*frame.rows(), strict=True)
    if len(frame) == 1:
        return zip(frame.iloc[0].tolist())
    return frame.to_numpy(dtype=object).T.tolist()  # type: ignore[no-any-return]


def _encode_others(feature: Feature, cells: list[str]) -> dict[str, float]:
    """Cells that are not spelled as a level of training."""
    from .levels import encode_as, tidy_cells

    codes = encode_as(feature.levels, tidy_cells(cells, np.arange(len(cells))), ReadSettings())
    return dict(zip(cells, codes.tolist(), strict=True))
