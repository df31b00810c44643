"""A table as it was read: named columns of numbers, dates or text, and where each row came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..arrays import Flags, Ints
from ..config.dataset import ReadSettings
from ..config.limits import MAX_COLUMNS, MAX_ROWS
from ..errors import TreesError
from .names import Names
from .wording import counted, listed, option, quoted


@dataclass(frozen=True)
class Origin:
    """A file or a frame, with the setting that skips rows of it."""

    name: str
    skipped: tuple[int, ...] = ()
    skip_key: str = "skip_rows"

    def skip_option(self, rows: Sequence[int]) -> str:
        return option(self.skip_key, sorted({*self.skipped, *rows}))


@dataclass
class Table:
    """`rows` numbers each row as a spreadsheet would. A test file's rows follow, negated."""

    origin: Origin
    columns: dict[str, pl.Series]
    rows: Ints
    settings: ReadSettings
    unnamed: frozenset[str] = frozenset()
    decimal: str | None = None  # the mark that the first rows prove
    doubts_points: bool = False  # whether 1.234 might be a whole number
    notes: list[str] = field(default_factory=list)
    test_origin: Origin | None = None

    @cached_property
    def names(self) -> Names:
        return Names(list(self.columns), self.origin.name)

    @property
    def has_header(self) -> bool:
        return not self.unnamed.issuperset(self.columns)

    def origin_of(self, index: int) -> Origin:
        return self.test_origin if self.test_origin and self.rows[index] < 0 else self.origin

    def place(self, index: int, column: str | None = None) -> str:
        row = f"{self.origin_of(index).name}, row {abs(self.rows[index])}"
        return row if column is None else f"{row}, column {quoted(column)}"

    def skip_option(self, indices: Sequence[int]) -> str:
        """The option that skips these rows, or those of them in the same file as the first."""
        origin = self.origin_of(indices[0])
        same_file = [index for index in indices if self.origin_of(index) is origin]
        return origin.skip_option(np.abs(self.rows[same_file]).tolist())

    def keep(self, kept: Flags) -> None:
        if not kept.all():
            mask = pl.Series(kept)
            for name, column in self.columns.items():
                self.columns[name] = column.filter(mask)
            self.rows = self.rows[kept]

    def empty_rows(self) -> Flags:
        empty = np.ones(len(self.rows), dtype=bool)
        for column in self.columns.values():
            empty &= _is_blank(column)
            if not empty.any():
                break
        return empty

    def drop_unused_columns(self) -> None:
        """A trailing separator makes a column with no name and no cells. It is not a column."""
        for name in reversed(list(self.columns)[1:]):
            if name not in self.unnamed or not _is_blank(self.columns[name]).all():
                break
            del self.columns[name]

    def with_test_rows(self, test: "Table", names: Sequence[str]) -> "Table":
        """These columns of both tables, one below the other."""
        columns = {}
        names = sorted(names, key=list(self.columns).index)
        for name, match in zip(names, test.match(names, list(self.columns)), strict=True):
            parts = [self.columns[name], test.columns[match]]
            if parts[0].dtype != parts[1].dtype:
                parts = [part.cast(pl.String) for part in parts]
            columns[name] = pl.concat(parts)
        notes = self.notes + [f"{test.origin.name}: {note}" for note in test.notes]
        rows = np.concatenate([self.rows, -test.rows])
        return replace(self, columns=columns, rows=rows, notes=notes, test_origin=test.origin)

    def match(self, wanted: Sequence[str], layout: Sequence[str]) -> list[str]:
        """This table's name for each of `wanted`. With no header, it is laid out as `layout`."""
        if not self.has_header and len(self.columns) == len(layout):
            by_position = dict(zip(layout, self.columns, strict=True))
            return [by_position[name] for name in wanted]
        exact = set(wanted)
        found = {name: self.names.by_name(name) for name in wanted}
        # A loose spelling must not borrow a column that is wanted under its own name.
        matches = [m for name, m in found.items() if m and (m == name or m not in exact)]
        if len(matches) < len(wanted):
            absent = [quoted(n) for n, m in found.items() if m != n and (not m or m in exact)]
            raise TreesError(
                f"{self.origin.name} lacks {counted(len(absent), 'column')}: {listed(absent, 20)}.",
                f"Add or rename them. It has {listed([quoted(n) for n in self.columns], 20)}.",
            )
        return matches


def _is_blank(column: pl.Series) -> Flags:
    if column.dtype == pl.String:
        return (column.str.strip_chars() == "").fill_null(True).to_numpy()
    return column.is_null().to_numpy()


def check_size(origin: str, rows: int, columns: int) -> None:
    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise TreesError(
                f"{origin} has {count:,} {unit}; the limit is {limit:,}.", f"Use fewer {unit}."
            )
