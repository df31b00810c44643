"""pandas, Polars and Arrow tables, dictionaries of columns and arrays. Their types are believed."""

import json
import os
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from trees.arrays import Array
from trees.config.dataset import ReadSettings
from trees.data.dataset import check_size
from trees.data.names import name_columns
from trees.data.table import Origin, Table
from trees.errors import TreesError

from .native import FRAME, is_missing

_WIDEST = {"b": np.bool_, "i": np.int64, "u": np.uint64}
_PERIOD_UNITS = {"D": "M8[D]", "M": "M8[M]"}

# Polars would panic at a zone such as +05:30. A zone only says how a moment is shown.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


@cache
def _first_reader() -> int:
    return os.getpid()


def check_not_forked() -> None:
    """Polars' threads do not survive a fork, and a child that asks for them waits forever."""
    if _first_reader() != os.getpid():
        raise TreesError(
            "This process was forked from one that had read a table, and would hang on another.",
            'Start processes with spawn, as in multiprocessing.get_context("spawn").Pool().',
        )


def read_frame(frame: Any, settings: ReadSettings, origin: Origin | None = None) -> Table:
    check_not_forked()
    origin = origin or Origin(FRAME, settings.skip_rows)
    header, columns = take_apart(frame, origin.name)
    names = name_columns(header)
    unnamed = frozenset(
        name for name, given in zip(names, header, strict=True) if not given.strip()
    )
    table = Table(origin, {}, np.arange(1, len(columns[0]) + 1), settings, unnamed)
    declared = []
    for name, column in zip(names, columns, strict=True):
        series, is_declared = _as_series(column)
        table.columns[name] = _simplify(series).alias(name)
        declared += [name] * (is_declared and table.columns[name].dtype == pl.String)
    table.declared_text = frozenset(declared)
    table.keep(~np.isin(table.rows, origin.skipped))
    return table


def take_apart(frame: Any, name: str = FRAME) -> tuple[list[str], list[Any]]:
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
        frame = from_arrow(frame)
    if isinstance(frame, pl.DataFrame):
        return frame.columns, frame.get_columns()
    if isinstance(frame, Mapping) or hasattr(frame, "columns"):
        pairs = list(frame.items())
        return [str(name) for name, _ in pairs], [column for _, column in pairs]
    array = frame if isinstance(frame, np.ndarray) else np.array(frame, dtype=object)
    if array.ndim != 2:
        raise TreesError(
            f"{FRAME} must have rows and columns, but its shape is {array.shape}.",
            "Give a data frame, a dictionary of columns or a two-dimensional array.",
        )
    return [""] * array.shape[1], list(array.T)


def from_arrow(table: Any) -> pl.DataFrame:
    import pyarrow

    table = pyarrow.table(table)
    names = name_columns(table.column_names)  # Polars refuses a name that repeats
    table = table.rename_columns(names)
    return with_arrow_orders(pl.DataFrame(table), table)


def with_arrow_orders(frame: pl.DataFrame, table: Any) -> pl.DataFrame:
    """Polars drops the order of an ordered categorical, so take it from the same Arrow table."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if getattr(column.type, "ordered", False) and column.num_chunks:
            levels = column.unify_dictionaries().chunk(0).dictionary
            order = pl.Enum(pl.Series(levels).cast(pl.String).drop_nulls())
            frame = frame.with_columns(frame[name].cast(pl.String).cast(order))
    return frame


def _as_array(column: Any) -> Array:
    values = column if isinstance(column, np.ndarray) else np.array(column, dtype=object)
    if values.ndim != 1 or values.dtype.kind == "c":
        raise TreesError(
            f"{FRAME} has a column that is not a list of real numbers, dates or text.",
            "Give each column as one value for every row.",
        )
    return values


def _as_series(column: Any) -> tuple[pl.Series, bool]:
    """A Polars series, and whether its strings are declared text and not cells to be parsed."""
    if isinstance(column, pl.Series):
        return _from_objects(column.to_list()) if column.dtype == pl.Object else (column, True)
    if hasattr(column, "iloc"):
        return _from_pandas(column)
    values = _as_array(column)
    if values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]")), True
    if values.dtype.kind in "biuf":
        native = np.float64 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
        return pl.Series(values.astype(native, copy=False)), True
    if values.dtype.kind in "SU":  # NumPy makes text of every column if one is
        return pl.Series(values.astype(str).tolist(), dtype=pl.String), False
    return _from_objects(values.tolist())


def _from_objects(cells: list[Any]) -> tuple[pl.Series, bool]:
    """Strings, booleans or numbers keep their type. A mix becomes text to parse, as in a file."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds - {str}:
        cells = [None if is_missing(cell) else cell for cell in cells]
        kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(cells, dtype=pl.String), True
    if kinds <= {bool, np.bool_}:
        return pl.Series([cell if cell is None else bool(cell) for cell in cells]), True
    text = pl.Series([cell if cell is None else str(cell) for cell in cells], dtype=pl.String)
    if bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds):
        are_whole = all(issubclass(kind, Integral) for kind in kinds)
        numbers = text.cast(pl.Int64 if are_whole else pl.Float64, strict=False)
        if numbers.count() == text.count():
            return numbers, True
    return text, False


def _from_pandas(column: Any) -> tuple[pl.Series, bool]:
    dtype = column.dtype
    if dtype.name == "category":
        labels = _simplify(_as_series(dtype.categories.to_series())[0]).cast(pl.String)
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        kind = pl.Enum(labels.unique(maintain_order=True)) if dtype.ordered else pl.Categorical
        return labels.gather(codes).cast(kind), True
    if hasattr(dtype, "pyarrow_dtype"):
        return from_arrow({"column": column.array.__arrow_array__()}).to_series(), True
    if getattr(dtype, "tz", None) is not None:
        return _from_pandas(column.dt.tz_convert(None))[0].dt.replace_time_zone("UTC"), True
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _as_series(column.to_numpy())
    if dtype.kind == "f":
        return _as_series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if dtype.kind in _WIDEST:
        widest = _WIDEST[dtype.kind]
        values = pl.Series(column.to_numpy(dtype=widest, na_value=widest(0)))
        return values.set(pl.Series(column.isna().to_numpy()), None), True
    return _from_objects(column.astype(object).to_numpy(na_value=None).tolist())


def _simplify(column: pl.Series) -> pl.Series:
    """Narrow the many types of a frame down to those that a `Table` holds."""
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        stored = column.ext.storage()
        if dtype.ext_name() == "pandas.period":
            if unit := _PERIOD_UNITS.get(json.loads(dtype.ext_metadata() or "{}").get("freq")):
                return pl.Series(stored.to_numpy().astype(unit).astype("M8[us]"))
            return stored.to_frame().to_struct()  # left out, like any column of objects
        return _simplify(stored)
    if dtype.is_float() or dtype.is_decimal():
        return column.cast(pl.Float64)
    return column.cast(pl.String) if dtype == pl.Null else column
