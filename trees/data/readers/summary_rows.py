"""Finding a spreadsheet's rows of units and totals, which would otherwise be read as data."""

import math
import re

import polars as pl

from trees.data.columns.cells import looks_like_value, missing_markers
from trees.data.table import Table
from trees.errors import TreesError, choice
from trees.text import listed, quoted

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal) ?:?")
_AVERAGE = re.compile(r"(?i)(average|avg|mean) ?:?")
_SUBTOTAL = r"(?i)^\s*sub-?totals?\b"
_FEWEST_ROWS = 5
_LAST_ROWS = 3


def check_no_units_row(table: Table, names: list[str]) -> None:
    """A first row with words, and no numbers, in columns that go on as numbers."""
    markers = missing_markers(table.settings, among_numbers=True)
    words = []
    for column in map(table.columns.__getitem__, names):
        first, *below = (str(cell).strip() for cell in column.head(_FEWEST_ROWS + 1))
        if first not in markers and below and all(map(looks_like_value, below)):
            if looks_like_value(first) or column.dtype != pl.String:
                return
            words.append(quoted(first))
    if len(words) > 1:
        raise TreesError(
            f"{table.place(0)} looks like a row of units: it has {listed(words, 3)} above numbers.",
            "Delete it.",
            table.skip_choice([0]),
        )


def check_no_totals(table: Table, categorical: list[str]) -> None:
    """A column declared categorical may have any level, Total included."""
    labels = {row: name for row, name in _labelled_rows(table).items() if name not in categorical}
    if labels:
        rows = sorted(labels)
        name = labels[rows[0]]
        cause = f"It is labelled {quoted(table.columns[name][rows[0]])}."
        keep = [choice("If it is data", categorical=[name])]
    elif _last_row_adds_up(table):
        rows, cause, keep = [len(table.rows) - 1], "Its numbers are the sums of those above.", []
    else:
        return
    raise TreesError(
        f"{table.place(rows[0])} looks like a totals row. {cause}",
        "Delete it.",
        table.skip_choice(rows),
        *keep,
    )


def _labelled_rows(table: Table) -> dict[int, str]:
    """Rows labelled Subtotal, and last rows labelled Total or the like, with that column."""
    first = next(iter(table.columns.values()))
    found: dict[int, str] = {}
    if first.dtype == pl.String:
        found = dict.fromkeys(first.str.contains(_SUBTOTAL).arg_true(), first.name)
    for row in range(len(table.rows))[-_LAST_ROWS:]:
        cells = {name: column[row] for name, column in table.columns.items()}
        texts = {name: cell.strip() for name, cell in cells.items() if isinstance(cell, str)}
        name = next((n for n, text in texts.items() if text and not looks_like_value(text)), None)
        if name is None:
            continue
        # "Average" is also a rating, so it takes a gap in the row to make it a label.
        has_gap = "" in texts.values() or any(cell is None for cell in cells.values())
        is_label = _TOTAL.fullmatch(texts[name]) or (has_gap and _AVERAGE.fullmatch(texts[name]))
        if is_label and (table.columns[name] == cells[name]).sum() == 1:
            found[row] = name
    return found


def _last_row_adds_up(table: Table) -> bool:
    """Two of the last row's numbers are sums, or one is and the row holds nothing else."""
    if len(table.rows) <= _FEWEST_ROWS:
        return False
    sums = others = words = 0
    for column in table.numbers_first():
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
    numbers = above.cast(pl.Float64, strict=False)
    if math.isnan(found := float(numbers.sum())):
        found = float((numbers := numbers.drop_nans()).sum())
    return abs(found - total) <= 1e-6 * abs(total) and (numbers != 0).sum() >= _FEWEST_ROWS
