"""The columns of a pandas or Polars frame, taken in the types that they are stored in.

Going through a `Table` loads Polars and takes up to a millisecond a column. Numbers stored as
numbers and text stored as text need no parsing, so `trees.data.encode` takes them from here.
A column is a Polars series, a pandas array or a list of cells.
"""

from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np

from trees.arrays import Array, Floats, Ints

_NUMBER_KINDS = "biuf"  # NumPy's codes for booleans, integers, unsigned integers and floats
_NUMBER_TYPES = {NoneType, bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")}


def is_frame(table: Any) -> bool:
    """Whether this is a pandas or a Polars data frame."""
    kind = type(table)  # a pandas frame itself would look for a column of that name
    return hasattr(kind, "get_columns") or (hasattr(kind, "iloc") and table.ndim == 2)


def read_labels(frame: Any) -> list[Any]:
    labels = frame.columns
    return labels if isinstance(labels, list) else labels.tolist()


def read_header(table: Any) -> list[str]:
    """A frame's labels as text. An array has none."""
    return list(map(str, read_labels(table))) if is_frame(table) else []


def as_matrix(table: Any) -> Floats | None:
    """An array or a pandas frame of only numbers, without a copy if possible. Otherwise None."""
    if isinstance(table, np.ndarray):
        if table.ndim == 2 and table.dtype.kind in _NUMBER_KINDS:
            return np.asarray(table, np.float64)
    elif hasattr(table, "iloc") and table.ndim == 2:
        dtypes = set(table.dtypes.tolist())
        if all(isinstance(dtype, np.dtype) and dtype.kind in _NUMBER_KINDS for dtype in dtypes):
            return table.to_numpy(np.float64)  # type: ignore[no-any-return]
    return None


def list_columns(frame: Any) -> list[Any]:
    if not hasattr(frame, "iloc"):
        return list(frame)
    if len(frame) == 1:  # pandas hands over one row four times as fast as all the columns
        with suppress(TypeError, ValueError):  # the type that it picks for the row may not fit
            return [[cell] for cell in frame.iloc[0].tolist()]
    return [column.array for _, column in frame.items()]


def as_numbers(column: Any) -> Array | None:
    """A column of numbers or booleans as floats, with NaN where missing. Otherwise None."""
    if isinstance(column, list):
        return np.array(column, np.float64) if _NUMBER_TYPES.issuperset(map(type, column)) else None
    if _is_polars(column):
        is_number = column.dtype.is_numeric() or column.dtype.to_python() is bool
        return column.cast(float).to_numpy() if is_number else None
    is_number = column.dtype.kind in _NUMBER_KINDS
    return column.to_numpy(np.float64, na_value=np.nan) if is_number else None


def list_cells(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    if _is_polars(column):
        cells: list[Any] = column.to_list()
    elif _is_arrow(column):
        cells = column.__arrow_array__().to_pylist()  # quicker than pandas' own conversion
    else:
        cells = np.asarray(column, object).tolist()
    return cells


def factorize_text(column: Any) -> tuple[list[str], Ints] | None:
    """The distinct strings, and each row's index in them. None if any cell is not text.

    As in `Levels`, a missing cell gets the index after the last.
    """
    if isinstance(column, list):
        return None
    if _is_polars(column):
        from trees.data.columns.levels import distinct_cells

        if column.dtype.to_python() is not str:
            return None
        found = distinct_cells(column)
        return list(found.names), found.codes
    # To pandas, a column with no values at all holds floats.
    if column.dtype.kind in "Of":
        with suppress(TypeError):  # a cell that cannot be hashed is not text
            codes, cells = _factorize(column)
            if set(map(type, cells)) <= {str}:
                codes[codes < 0] = len(cells)
                return cells, codes
    return None


def is_categorical(column: Any) -> bool:
    return str(column.dtype).lower().startswith(("categor", "enum", "dictionary"))


def is_missing(cell: Any) -> bool:
    """None, NaN, or pandas' NA or NaT, which go by name because pandas may not be installed."""
    is_nan = isinstance(cell, float | np.floating) and cell != cell
    return cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType")


def _factorize(column: Any) -> tuple[Ints, list[Any]]:
    """Each row's index among the distinct cells, or -1 if it is missing; and those cells."""
    if _is_arrow(column):  # pandas would do the same, and then wrap the answer
        coded = column.__arrow_array__().dictionary_encode().combine_chunks()
        indices = coded.indices.fill_null(-1) if coded.null_count else coded.indices
        return indices.to_numpy().astype(np.intp), coded.dictionary.to_pylist()
    import pandas as pd

    is_wrapped = isinstance(column, pd.arrays.NumpyExtensionArray)
    # Unwrapping spares a search for missing cells.
    codes, distinct = pd.factorize(np.asarray(column)) if is_wrapped else column.factorize()
    return codes, distinct.tolist()


def _is_arrow(column: Any) -> bool:
    return getattr(column.dtype, "storage", None) == "pyarrow" and column.dtype.type is str


def _is_polars(column: Any) -> bool:
    return hasattr(column, "to_physical")
