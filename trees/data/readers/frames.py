"""pandas and Polars frames, dictionaries of columns and arrays. None of them needs PyArrow."""

import operator
from collections.abc import Mapping
from functools import partial
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from ...arrays import Array
from ...config.dataset import ReadSettings
from ...errors import TreesError
from ..names import name_columns
from ..table import Origin, Table, check_size

_FRAME = "The table"
_WIDEST = {"b": np.bool_, "i": np.int64, "u": np.uint64}


def read_frame(frame: Any, settings: ReadSettings, origin: Origin | None = None) -> Table:
    origin = origin or Origin(_FRAME, settings.skip_rows)
    header, columns = take_apart(frame, origin.name)
    names = name_columns(header)
    pairs = zip(names, map(_as_series, columns), strict=True)
    table = Table(
        origin,
        {name: _simplify(column).alias(name) for name, column in pairs},
        np.arange(1, len(columns[0]) + 1),
        settings,
        frozenset(name for name, given in zip(names, header, strict=True) if not given.strip()),
    )
    table.keep(~np.isin(table.rows, origin.skipped))
    return table


def take_apart(frame: Any, name: str = _FRAME) -> tuple[list[str], list[Any]]:
    """The header and the columns, which have one length. Each is a series or an array."""
    header, columns = _list_columns(frame.collect() if isinstance(frame, pl.LazyFrame) else frame)
    columns = [
        column if isinstance(column, pl.Series) or hasattr(column, "iloc") else _as_array(column)
        for column in columns
    ]
    lengths = sorted({len(column) for column in columns})
    if len(lengths) != 1:
        raise TreesError(
            f"{name} has {'columns of different lengths' if columns else 'no columns'}.",
            "Give one or more columns, each with a value for every row.",
        )
    check_size(name, lengths[0], len(columns))
    return header, columns


def _list_columns(frame: Any) -> tuple[list[str], list[Any]]:
    if isinstance(frame, np.ndarray) and frame.dtype.names:
        frame = {name: frame[name] for name in frame.dtype.names}
    elif isinstance(frame, list) and frame and all(isinstance(row, dict) for row in frame):
        frame = pl.from_dicts(frame, strict=False, infer_schema_length=None)
    elif (
        not isinstance(frame, pl.DataFrame)
        and hasattr(frame, "__arrow_c_stream__")
        and not hasattr(frame, "iloc")
    ):
        frame = pl.DataFrame(frame)
    if isinstance(frame, pl.DataFrame):
        return frame.columns, frame.get_columns()
    if isinstance(frame, Mapping) or hasattr(frame, "columns"):
        pairs = list(frame.items())
        return [str(name) for name, _ in pairs], [column for _, column in pairs]
    array = frame if isinstance(frame, np.ndarray) else np.array(frame, dtype=object)
    if array.ndim != 2:
        raise TreesError(
            f"{_FRAME} must have rows and columns, but its shape is {array.shape}.",
            "Give a data frame, a dictionary of columns or a two-dimensional array.",
        )
    return [""] * array.shape[1], list(array.T)


def _as_array(column: Any) -> Array:
    values = column if isinstance(column, np.ndarray) else np.array(column, dtype=object)
    if values.ndim != 1 or values.dtype.kind == "c":
        raise TreesError(
            f"{_FRAME} has a column that is not a list of real numbers, dates or text.",
            "Give each column as one value for every row.",
        )
    return values


def _as_series(column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    if hasattr(column, "iloc"):
        return _from_pandas(column)
    values = _as_array(column)
    if values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype.kind in "biuf":
        native = np.float64 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
        return pl.Series(values.astype(native, copy=False))
    cells = (values.astype(str) if values.dtype.kind == "S" else values).tolist()
    if set(map(type, cells)) <= {str, NoneType}:
        return pl.Series(cells, dtype=pl.String)
    # Other objects are typed by their text, as a file's cells are.
    is_none = pl.Series(list(map(partial(operator.is_, None), cells)))
    return pl.Series(list(map(str, cells)), dtype=pl.String).set(is_none, None)


def _from_pandas(column: Any) -> pl.Series:
    if getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None) is not None:
        column = column.dt.tz_convert(None)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _as_series(column.to_numpy())
    if column.dtype.kind == "f":
        return _as_series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if column.dtype.kind in _WIDEST:
        widest = _WIDEST[column.dtype.kind]
        values = _as_series(column.to_numpy(dtype=widest, na_value=widest(0)))
        return values.set(pl.Series(column.isna().to_numpy()), None)
    series = _as_series(column.astype(object).to_numpy(na_value=None))
    return series.cast(pl.Categorical) if column.dtype.name == "category" else series


def _simplify(column: pl.Series) -> pl.Series:
    """Narrow the many types of a frame down to those that a `Table` holds."""
    dtype = column.dtype
    if dtype.is_float() or dtype.is_decimal():
        return column.cast(pl.Float64)
    if dtype == pl.Duration:
        return pl.Series(column.dt.total_microseconds().to_numpy() / 1e6)
    if dtype == pl.Time or dtype == pl.Null:
        return column.cast(pl.String)
    if dtype == pl.Object:
        return _as_series(column.to_numpy())
    return column
