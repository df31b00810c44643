"""Invalid cells in a column of numbers or dates: telling that from text, and what to advise."""

import polars as pl

from trees.data.table import Table
from trees.errors import Choice, TreesError, choice
from trees.text import counted, quoted

from .cells import CURRENCY_WORDS, FEW_WORDS, MOST_WORDS, NEARLY_ALL

_FEW_UNITS = 5
_MOST_ROWS = 10
_CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{CURRENCY_WORDS}"
_UNIT = r"[\p{L}\p{Sc}\p{So}%‰][\p{L}\p{So}²³/.%]{0,11}"
_AMOUNT = (
    rf"^[-+−(]?(?<before>{_CURRENCY})?\s?[-+−]?[.,]?[0-9](?:[0-9.,'\s]*[0-9])?"
    rf"(?<gap>\s?)(?<after>{_UNIT})?\)?$"
)


def has_invalid_cells(text: pl.Series, parsed: pl.Series) -> bool:
    """Whether the cells not `parsed` are mistakes among values. If not, the column is text."""
    if parsed.sum() >= NEARLY_ALL * text.count():
        return True
    if not parsed.any():
        return False
    invalid = text.filter(~parsed).drop_nulls()
    words, values = invalid.n_unique(), text.filter(parsed).n_unique()
    if words > FEW_WORDS:
        return parsed.sum() > len(invalid) and words <= MOST_WORDS and values > max(words, 10)
    # 0, 1, 2, 3+ is a scale of categories; many different numbers and one word are not.
    return values > min(len(invalid), 10) or invalid.str.contains(r"^#[A-Z/0]+[!?]$").all()


def invalid_cells_error(table: Table, text: pl.Series, parsed: pl.Series, kind: str) -> TreesError:
    """Names the first invalid cell, and offers the likeliest fix first."""
    is_invalid = text.is_not_null() & ~parsed
    indices = is_invalid.arg_true().head(_MOST_ROWS + 1).to_list()
    words = text.filter(is_invalid).unique(maintain_order=True).head(MOST_WORDS + 1).to_list()
    count = int(is_invalid.sum())
    others = f", like {counted(count - 1, 'other cell')}" if count > 1 else ""
    choices = [as_text(text.name)]
    if len(words) <= MOST_WORDS:
        choices.insert(0, choice("To read such cells as missing", missing=words))
    if count <= _MOST_ROWS:
        # Skipping comes first for a first or last row (units, totals, a footnote), and for a cell
        # with the column's own name (a repeated header).
        is_not_data = {0, len(text) - 1}.issuperset(indices) or words == [text.name]
        choices.insert(0 if is_not_data else 1, table.skip_choice(indices))
    layout = ", or give an unusual layout in dataset.date_format" * (kind == "date")
    return TreesError(
        f"{table.place(indices[0], text.name)}: {quoted(words[0])} is not a {kind}{others}, "
        f"in a column of {kind}s.",
        f"Correct the cell{layout}.",
        *choices,
    )


def check_no_units(table: Table, text: pl.Series, parsed: pl.Series) -> None:
    """Refuse numbers with a unit or a currency sign, which would otherwise pass for text."""
    has_unit = text.str.contains(_AMOUNT).fill_null(False) & ~parsed
    if not has_unit.any() or (has_unit | parsed).sum() < NEARLY_ALL * text.count():
        return
    amounts = text.filter(has_unit).unique(maintain_order=True)
    parts = amounts.str.extract_groups(_AMOUNT).struct.unnest()
    units = pl.concat([parts["before"], parts["after"]]).drop_nulls().unique(maintain_order=True)
    if not 0 < len(units) <= _FEW_UNITS:
        return
    is_attached_word = parts["after"].str.contains(r"^\p{L}+$") & (parts["gap"] == "")
    if is_attached_word.fill_null(False).all():
        is_code = (
            len(units) > 1 or units[0] == "th" or (text.n_unique() <= FEW_WORDS < text.count())
        )
        if is_code:  # 1st and 2nd, seats 12A and 12B, 2wd and 4wd
            return
    index = has_unit.arg_true()[0]
    cause = f"{table.place(index, text.name)}: {quoted(text[index])} has a unit or a currency sign."
    if len(units) == 1:
        strip = choice("To remove it", strip=units.to_list())
        raise TreesError(cause, "", strip, as_text(text.name))
    strip = choice("To remove the units, if they mean the same", strip=units.to_list())
    raise TreesError(cause, "Convert the column to one unit.", as_text(text.name), strip)


def as_text(name: str) -> Choice:
    return choice("To read the column as text", categorical=[name])
