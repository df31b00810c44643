"""Columns of a frame that need no reading: numbers stored as numbers, and text stored as text.

This spares a frame the way through a `Table`, which loads Polars and costs a millisecond a column.
A column is a Polars series, a NumPy array, or the array behind a pandas series.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from trees.arrays import Array, Floats, Ints


def is_frame(table: Any) -> bool:
    """Whether this is a pandas or a Polars data frame."""
    kind = type(table)  # asking a pandas frame itself would search its columns
    return hasattr(kind, "get_columns") or (hasattr(kind, "iloc") and table.ndim == 2)


def read_labels(frame: Any) -> list[Any]:
    labels = frame.columns
    return labels if isinstance(labels, list) else labels.tolist()


def read_header(table: Any) -> list[str]:
    """A frame's labels as text. An array has none."""
    return list(map(str, read_labels(table))) if is_frame(table) else []


def list_columns(frame: Any) -> list[Any]:
    if hasattr(frame, "_iter_column_arrays"):  # private, but ten times quicker than `items`
        return list(frame._iter_column_arrays())
    return [column.array for _, column in frame.items()] if hasattr(frame, "iloc") else list(frame)


def as_numbers(column: Any) -> Array | None:
    """A column of numbers or booleans, with NaN for its gaps; otherwise None."""
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind in "biuf" else None
    if _is_polars(column):
        is_number = column.dtype.is_numeric() or column.dtype.to_python() is bool
        return column.cast(float).to_numpy() if is_number else None
    return column.to_numpy(np.float64, na_value=np.nan) if column.dtype.kind in "biuf" else None


def as_matrix(table: Any) -> Floats | None:
    """An array or a pandas frame that holds only numbers, without a copy if that can be."""
    if isinstance(table, np.ndarray):
        if table.ndim == 2 and table.dtype.kind in "biuf":
            return np.asarray(table, np.float64)
    elif hasattr(table, "iloc") and table.ndim == 2:
        dtypes = set(table.dtypes.tolist())
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            return table.to_numpy(np.float64)  # type: ignore[no-any-return]
    return None


def list_cells(column: Any) -> list[Any]:
    if _is_polars(column):
        cells: list[Any] = column.to_list()
    elif getattr(column.dtype, "storage", None) == "pyarrow":
        cells = column.__arrow_array__().to_pylist()  # pandas is slow to fill in the gaps
    else:
        cells = np.asarray(column, object).tolist()
    return cells


def distinct_text(column: Any) -> tuple[list[str], Ints] | None:
    """The names and the codes of a column's `Levels`. None unless all its cells are text."""
    if _is_polars(column):
        from trees.data.columns.levels import distinct_cells

        if column.dtype.to_python() is not str:
            return None
        found = distinct_cells(column)
        return list(found.names), found.codes
    if column.dtype.kind == "O":
        with suppress(TypeError):  # a cell that cannot be hashed is no text
            codes, distinct = _factorize(column)
            if set(map(type, cells := distinct.tolist())) <= {str}:
                return cells, np.where(codes < 0, len(cells), codes) if codes.min(
                    initial=0
                ) else codes
    return None


def is_categorical(column: Any) -> bool:
    return str(column.dtype).lower().startswith(("categor", "enum", "dictionary"))


def _factorize(column: Any) -> tuple[Ints, Any]:
    import pandas as pd

    if not isinstance(column, np.ndarray | pd.arrays.NumpyExtensionArray):
        return column.factorize()  # type: ignore[no-any-return]
    # Equal cells are mostly one object, and telling addresses apart is ten times quicker than text.
    cells = np.asarray(column)
    objects, addresses = pd.factorize(np.frombuffer(cells.tobytes(), np.intp))
    row_of = np.empty(len(addresses), np.intp)
    row_of[objects] = np.arange(len(objects))
    codes, distinct = pd.factorize(cells.take(row_of))
    return codes.take(objects), distinct


def _is_polars(column: Any) -> bool:
    return hasattr(column, "to_physical")
