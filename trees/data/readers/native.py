"""The columns of a pandas or Polars frame, taken in the types that they are stored in.

Going through a `Table` loads Polars and takes up to a millisecond a column. Numbers stored as
numbers and text stored as text need no parsing, so `trees.data.encode` takes them from here.
A column is a Polars series, a pandas or NumPy array, or a list of cells.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count, pairwise
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from trees.arrays import Array, Floats, Ints

FRAME = "The table"  # its name in messages
FEW_CELLS = 4_000  # up to here, Python goes through text sooner than a library gets started
_NUMBER_KINDS = "biuf"  # NumPy's codes for booleans, integers, unsigned integers and floats
_NUMBER_TYPES = {NoneType, bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")}
# Short columns of text are factorized in batches. For longer ones, parting them again costs more.
_ROWS_TO_BATCH, _COLUMNS_PER_BATCH = 1_000, 32


class Factors(NamedTuple):
    """A column as its distinct `cells`, which may be of any type, and each row's index in them."""

    cells: list[Any]
    codes: Ints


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
        dtypes = table.dtypes.tolist()
        if all(isinstance(dtype, np.dtype) and dtype.kind in _NUMBER_KINDS for dtype in dtypes):
            return table.to_numpy(np.float64)  # type: ignore[no-any-return]
    return None


def list_columns(frame: Any) -> list[Any]:
    if not hasattr(type(frame), "iloc"):
        return frame.get_columns()  # type: ignore[no-any-return]
    from pandas.arrays import NumpyExtensionArray

    arrays = [series.array for _, series in frame.items()]
    return [np.asarray(it) if type(it) is NumpyExtensionArray else it for it in arrays]


def list_columns_of_one_row(frame: Any) -> list[Any] | None:
    """pandas hands over one row four times as fast as all its columns. None for other frames."""
    if len(frame) == 1 and hasattr(frame, "iloc"):
        with suppress(TypeError, ValueError):  # the type that pandas picks for the row may not fit
            return [[cell] for cell in frame.iloc[0].tolist()]
    return None


def as_numbers(column: Any) -> Array | None:
    """A column of numbers or booleans, with NaN where missing. None if it is anything else."""
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind in _NUMBER_KINDS else None
    if isinstance(column, list):
        return np.array(column, np.float64) if _NUMBER_TYPES.issuperset(map(type, column)) else None
    dtype = column.dtype
    if _is_polars(column):
        is_number = dtype.is_numeric() or dtype.to_python() is bool
        return column.cast(float).to_numpy() if is_number else None
    return column.to_numpy(np.float64, na_value=np.nan) if dtype.kind in _NUMBER_KINDS else None


def list_cells(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    cells: list[Any] = []
    if _is_polars(column):
        cells = column.to_list()
    elif chunks := _as_arrow_text(column):  # quicker than pandas' own conversion
        for chunk in chunks:
            cells += chunk.to_pylist()
    elif hasattr(column, "categories") and len(column.categories) <= FEW_CELLS:
        categories, codes = _factorize_pandas(column)
        cells = list(map(categories.__getitem__, codes.tolist()))
    else:
        cells = np.asarray(column, object).tolist()
    return cells


def is_missing(cell: Any) -> bool:
    """None, NaN, or pandas' NA or NaT, which go by name because pandas may not be installed."""
    is_nan = isinstance(cell, float | np.floating) and cell != cell
    return cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType")


def is_categorical(column: Any) -> bool:
    return hasattr(column.dtype, "categories")


def read_order(column: Any) -> list[Any] | None:
    """The levels of a categorical column, if they have an order."""
    dtype = column.dtype
    if _is_polars(column):
        return dtype.categories.to_list() if type(dtype).__name__ == "Enum" else None
    return dtype.categories.tolist() if dtype.ordered else None


def factorize(columns: Mapping[int, Any]) -> Iterator[tuple[int, Factors | None]]:
    """The factors of a frame's columns, by key and in no order. None if one cannot hold text."""
    n_rows = len(next(iter(columns.values()), ()))
    arrows = defaultdict[Any, dict[int, Any]](dict)  # by type
    for key, column in columns.items():
        if n_rows * len(columns) <= FEW_CELLS or isinstance(column, list):
            yield key, _factorize_cells(list_cells(column))
        elif chunks := _as_arrow_text(column):
            arrows[chunks[0].type][key] = chunks
        else:
            yield key, _factorize_objects(column)
    size = _COLUMNS_PER_BATCH if n_rows <= _ROWS_TO_BATCH else 1
    for alike in arrows.values():
        keys = list(alike)
        for first in range(0, len(keys), size):
            batch = keys[first : first + size]
            yield from zip(batch, _factorize_arrow([alike[key] for key in batch]), strict=True)


def _factorize_cells(cells: list[Any]) -> Factors | None:
    index = defaultdict[Any, int](count().__next__)
    with suppress(TypeError):  # a cell that cannot be hashed is not text
        codes = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
        return Factors(list(index), codes)
    return None


def _factorize_objects(column: Any) -> Factors | None:
    # To pandas, a column with no values at all holds floats.
    if not _is_polars(column) and column.dtype.kind in "Of":
        with suppress(TypeError):
            return _factorize_pandas(column)
    return None


def _factorize_pandas(column: Any) -> Factors:
    import pandas as pd

    if isinstance(column, pd.Categorical) and len(column.categories) <= max(len(column), FEW_CELLS):
        codes, cells = column.codes, column.categories
    else:
        codes, cells = pd.factorize(column)
    return Factors([None, *cells.tolist()], codes + 1)  # pandas gives a missing cell -1


def _factorize_arrow(columns: list[list[Any]]) -> list[Factors]:
    """Columns of text, each as its chunks. A call to Arrow takes long, so they share one."""
    import pyarrow as pa

    chunks = [chunk for column in columns for chunk in column]
    if len(columns) == 1:  # it may be too long to be joined first
        coded = pa.chunked_array(chunks).dictionary_encode("encode").combine_chunks()
        return [Factors(coded.dictionary.to_pylist(), coded.indices.to_numpy())]
    coded = pa.concat_arrays(chunks).dictionary_encode("encode")
    cells, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    # Part them again, through a grid of the columns by all their distinct cells.
    codes = codes.reshape(len(columns), -1) + np.arange(len(columns))[:, None] * len(cells)
    occurs = np.zeros((len(columns), len(cells)), bool)
    occurs.ravel()[codes] = True
    places = occurs.cumsum(1) - 1  # of each cell among those of its column
    own = [cells[code] for code in occurs.nonzero()[1].tolist()]
    bounds = pairwise([0, *(places[:, -1] + 1).cumsum().tolist()])
    return [
        Factors(own[a:b], rows) for (a, b), rows in zip(bounds, places.take(codes), strict=True)
    ]


def _as_arrow_text(column: Any) -> list[Any] | None:
    """The chunks of a column of text that is laid out as Arrow's. Otherwise None."""
    dtype = column.dtype
    if not _is_polars(column):
        is_text = getattr(dtype, "storage", None) == "pyarrow" and dtype.type is str
        return column.__arrow_array__().chunks if is_text else None
    if hasattr(dtype, "categories"):
        return [column.cast(str).to_arrow()]
    return [column.to_arrow()] if type(dtype).__name__ == "String" else None


def _is_polars(column: Any) -> bool:
    return hasattr(type(column), "to_physical")
