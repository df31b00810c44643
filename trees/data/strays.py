"""Cells that spoil a column of numbers or dates: telling them from plain text, and the fix."""

from collections.abc import Sequence

import polars as pl

from ..errors import TreesError
from .table import Table
from .wording import counted, option, quoted

NEARLY_ALL = 0.9
FEW_WORDS = 3
_FEW_UNITS = 5
_MOST_ADVISED = 10
CURRENCY_WORDS = r"USD|EUR|GBP|CHF|INR|JPY|Rs\.?|kr\.?"
_CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{CURRENCY_WORDS}"
_UNIT = r"[\p{L}\p{Sc}\p{So}%‰][\p{L}\p{So}²³/.%]{0,11}"
_AMOUNT = (
    rf"^[-+−(]?(?<before>{_CURRENCY})?\s?[-+−]?[.,]?[0-9](?:[0-9.,'\s]*[0-9])?"
    rf"(?<gap>\s?)(?<after>{_UNIT})?\)?$"
)


def is_spoiled(text: pl.Series, parsed: pl.Series) -> bool:
    """Whether a column is values with a few stray cells, and not text that has some values."""
    if parsed.sum() >= NEARLY_ALL * text.count():
        return True
    strays = text.filter(~parsed).drop_nulls()
    if not parsed.any() or strays.n_unique() > FEW_WORDS:
        return False
    # 0, 1, 2, 3+ is a scale of categories; many different numbers and one word are not.
    is_varied = text.filter(parsed).n_unique() > min(len(strays), 10)
    return is_varied or strays.str.contains(r"^#[A-Z/0]+[!?]$").all()


def stray_error(
    table: Table, text: pl.Series, parsed: pl.Series, kind: str, categorical: Sequence[str] | None
) -> TreesError:
    """`categorical` is that setting's value, or None where text is not an option."""
    is_stray = text.is_not_null() & ~parsed
    indices = is_stray.arg_true().head(_MOST_ADVISED + 1).to_list()
    words = text.filter(is_stray).unique(maintain_order=True).head(_MOST_ADVISED).to_list()
    count = int(is_stray.sum())
    others = f", like {counted(count - 1, 'other cell')}" if count > 1 else ""
    fixes = [f"To read it as missing: {option('missing', [*table.settings.missing, *words])}"]
    if count <= _MOST_ADVISED:
        skip = f"To leave the row out: {table.skip_option(indices)}"
        # A first or last row is most often units, totals or a footnote.
        fixes.insert(0 if {0, len(text) - 1}.issuperset(indices) else 1, skip)
    if kind == "date":
        fixes.append("If the dates have an unusual layout, give it in dataset.date_format.")
    return TreesError(
        f"{table.place(indices[0], text.name)}: {quoted(words[0])} is not a {kind}{others}, "
        f"in a column of {kind}s.",
        "\n".join(["Correct the cell, or choose:", *fixes, *_as_text(text.name, categorical)]),
    )


def check_no_units(
    table: Table, text: pl.Series, parsed: pl.Series, categorical: Sequence[str] | None
) -> None:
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
    strip = option("strip", [*table.settings.strip, *units])
    fix = f"To remove it: {strip}"
    if len(units) > 1:
        fix = f"Convert the column to one unit. If they mean the same, to remove them: {strip}"
    raise TreesError(
        f"{table.place(index, text.name)}: {quoted(text[index])} has a unit or a currency sign.",
        "\n".join([fix, *_as_text(text.name, categorical)]),
    )


def _as_text(name: str, categorical: Sequence[str] | None) -> list[str]:
    if categorical is None:
        return []
    return [f"To read the column as text: {option('categorical', [*categorical, name])}"]
