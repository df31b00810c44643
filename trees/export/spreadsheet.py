"""CSV that is safe to open in a spreadsheet."""

from typing import BinaryIO

import polars as pl

from ..text import plain

# A spreadsheet runs a cell that starts like this, unless it is only a sign or a number.
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^[+-]*$|^\s*[+-][0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?\s*$"
_CELLS_AT_ONCE = 2_000_000


def write_csv(table: pl.DataFrame, file: BinaryIO, for_terminal: bool = False) -> None:
    """Text that would run as a formula gets a leading apostrophe, which keeps it text."""
    header = _as_text(pl.Series(table.columns), for_terminal)
    file.write(_lines(pl.DataFrame([[name] for name in header], orient="col")))
    for rows in table.iter_slices(max(1, _CELLS_AT_ONCE // table.width)):
        file.write(_lines(pl.DataFrame([_as_text(column, for_terminal) for column in rows])))


def _lines(rows: pl.DataFrame) -> bytes:
    return rows.write_csv(include_header=False).encode()


def _as_text(column: pl.Series, for_terminal: bool) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    if for_terminal:
        distinct = text.drop_nulls().unique()
        text = text.replace(distinct, [plain(cell) for cell in distinct])
    runs = text.str.contains(_FORMULA)
    if runs.any():
        runs &= ~text.str.contains(_HARMLESS)
        text = ("'" + text).zip_with(runs.fill_null(False), text)
    return text.set(text.eq_missing(""), None).alias(column.name)
