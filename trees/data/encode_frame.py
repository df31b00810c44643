"""New rows in a frame whose columns have the names and the kinds that they had in training."""

from collections.abc import Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..config.dataset import ReadSettings
from .columns.spelling import level_encoder
from .names import name_columns
from .readers import plain
from .schema import Feature

# Up to here, looking at each cell is quicker than finding the distinct ones.
_FEW_ROWS = 800
_NUMBERS = {float, int, bool, NoneType, np.float64, np.int64, np.bool_}

# A column's codes, or None if it is not text; and whether any cell is not spelled as in training.
_Codes = tuple[Floats | None, bool]


def encode_frame(
    features: Sequence[Feature], frame: Any, settings: ReadSettings
) -> tuple[Floats, list[int]] | None:
    """The encoded rows, and the columns that may hold new levels. None if any needs reading."""
    names = name_columns(plain.read_header(frame))
    columns = dict(zip(names, plain.list_columns(frame), strict=True))
    X, doubtful = np.empty((len(features), len(frame))), []
    is_short = len(frame) <= _FEW_ROWS
    for index, feature in enumerate(features):
        if (column := columns.get(feature.name)) is None or feature.kind == "date":
            return None
        if feature.empty:
            values: Array | None = np.full(len(frame), np.nan)
        elif feature.kind == "number":
            values = _read_numbers(column, is_short)
        else:
            values, has_others = _read_text(feature, column, is_short, settings)
            doubtful += [index] * has_others
        if values is None:
            return None
        X[index] = values
    return X.T, doubtful


def _read_numbers(column: Any, is_short: bool) -> Array | None:
    numbers = plain.as_numbers(column)
    if numbers is None and is_short:  # a gap in a single row leaves its column without a type
        cells = plain.list_cells(column)
        return np.array(cells, np.float64) if set(map(type, cells)) <= _NUMBERS else None
    return numbers


def _read_text(feature: Feature, column: Any, is_short: bool, settings: ReadSettings) -> _Codes:
    if is_short:
        codes, has_others = _look_up(feature, plain.list_cells(column), settings)
        if codes is not None:
            return codes, has_others
    if distinct := plain.distinct_text(column):
        cells, rows = distinct
        codes, has_others = _look_up(feature, [*cells, None], settings)
        return None if codes is None else codes.take(rows), has_others
    numbers = plain.as_numbers(column)  # pandas takes a column of gaps for numbers
    return numbers if numbers is not None and np.isnan(numbers).all() else None, False


def _look_up(feature: Feature, cells: list[Any], settings: ReadSettings) -> _Codes:
    try:
        with suppress(KeyError):
            return _translate(cells, feature.codes), False
        codes = dict.fromkeys(cells, np.nan)
    except TypeError:  # a cell that cannot be hashed is no text
        return None, False
    encode = level_encoder(feature, settings)
    for cell in codes:
        if isinstance(cell, str):
            codes[cell] = feature.codes[cell] if cell in feature.codes else encode(cell)
        elif not (cell is None or (isinstance(cell, float) and cell != cell)):
            return None, False
    return _translate(cells, codes), True


def _translate(cells: list[Any], codes: dict[Any, float]) -> Floats:
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))
