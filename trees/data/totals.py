"""A spreadsheet's totals row, which would pass for one more example with huge values."""

import re

import numpy as np
import polars as pl

from ..errors import TreesError
from .table import Table, is_blank
from .wording import quoted

_LABEL = (
    r"(?i)^\s*(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|average|mean)\s*:?\s*$"
)
_SUBTOTAL = r"(?i)^\s*sub-?totals?\b"
_FEWEST_ROWS = 5
_LAST_ROWS = 3


def check_no_totals(table: Table, categorical: list[str]) -> None:
    """A column declared categorical may have any level, Total included."""
    found = _labelled_rows(table, categorical)
    if found:
        cause = f"It is labelled {quoted(next(iter(found.values())))}."
    elif _last_row_adds_up(table):
        found, cause = {len(table.rows) - 1: ""}, "Its numbers are the sums of those above."
    else:
        return
    indices = sorted(found)
    raise TreesError(
        f"{table.place(indices[0])} looks like a totals row. {cause}",
        f"Delete it, or leave it out with {table.skip_option(indices)}",
    )


def _labelled_rows(table: Table, categorical: list[str]) -> dict[int, str]:
    """Subtotals anywhere, and a label that comes once, near the end, in the first text column."""
    texts = (column for column in table.columns.values() if column.dtype == pl.String)
    found: dict[int, str] = {}
    blank_so_far = np.ones(min(_LAST_ROWS, len(table.rows)), dtype=bool)
    start = len(table.rows) - len(blank_so_far)
    for position, column in enumerate(texts):
        if column.name in categorical or not blank_so_far.any():
            break
        if position == 0:
            subtotals = column.str.contains(_SUBTOTAL).arg_true()
            found = dict(zip(subtotals, column.gather(subtotals), strict=True))
        last = column.tail(_LAST_ROWS)
        for offset, cell in enumerate(last):
            is_label = blank_so_far[offset] and re.match(_LABEL, cell or "")
            if is_label and (column == cell).sum() == 1:
                found[start + offset] = cell
        blank_so_far &= is_blank(last)
    return found


def _last_row_adds_up(table: Table) -> bool:
    """Two of the last row's numbers are sums, or one is and the row holds nothing else."""
    if len(table.rows) <= _FEWEST_ROWS:
        return False
    sums = others = words = 0
    for column in table.columns.values():
        cell = column[-1] if column.dtype == pl.String or column.dtype.is_numeric() else "other"
        if cell is None or not str(cell).strip():
            continue
        try:
            total = float(str(cell).replace(",", "."))
        except ValueError:
            words += 1
            continue
        is_sum = total != 0 and _is_sum(total, column[:-1])
        sums, others = sums + is_sum, others + (not is_sum)
        if others > sums + 3:
            return False
    return sums >= max(2, others) or (sums == 1 and others == words == 0)


def _is_sum(total: float, above: pl.Series) -> bool:
    if above.dtype == pl.String:
        above = above.str.strip_chars().str.replace(",", ".", literal=True)
    numbers = above.cast(pl.Float64, strict=False).fill_nan(None)
    is_close = abs(float(numbers.sum()) - total) <= 1e-6 * abs(total)
    return is_close and (numbers != 0).sum() >= _FEWEST_ROWS
