"""`Request`, which a reader is given, and `Table`, which it returns."""

import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from trees.arrays import Flags, Ints
from trees.config.dataset import ReadSettings
from trees.errors import Choice, TreesError, choice
from trees.text import counted, listed, quoted

from .names import Names
from .schema import DecimalMark


@dataclass(frozen=True)
class Origin:
    """A table's name in messages, the rows to skip, and the setting for those."""

    name: str
    skipped: tuple[int, ...] = ()
    skip_key: str = "skip_rows"

    def skip_choice(self, rows: Iterable[int]) -> Choice:
        numbers = list(map(int, rows))
        label = f"To leave the {'row' if len(numbers) == 1 else 'rows'} out"
        return choice(label, **{self.skip_key: numbers})


@dataclass
class Table:
    """Named columns whose kinds are still to be decided.

    `rows` numbers each row as a spreadsheet would, for messages. `notes` collects what to tell the
    user about how the table was read.
    """

    origin: Origin
    columns: dict[str, pl.Series]
    rows: Ints
    settings: ReadSettings
    unnamed: frozenset[str] = frozenset()  # the columns whose names were made up
    declared_text: frozenset[str] = frozenset()  # the columns that a frame holds as strings
    declares_classes: bool = False  # ARFF: a numeric target is not a set of class codes
    decimal: DecimalMark | None = None  # the decimal mark, if the first rows leave no doubt
    may_group_with_points: bool = False  # 1.234 might mean 1234, as in a file with semicolons
    stores_numbers: bool = False  # a workbook: the text 1.234 came from a stored number
    notes: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> Names:
        return Names(list(self.columns), self.origin.name)

    @property
    def has_header(self) -> bool:
        return not self.unnamed.issuperset(self.columns)

    def __getitem__(self, name: str) -> pl.Series:
        if not holds_single_values(self.columns[name]):
            raise TreesError(
                f"{self.origin.name}, column {quoted(name)} holds lists, objects or bytes.",
                "Give each of its parts a column of its own, or leave it out.",
            )
        return self.columns[name]

    def place(self, index: int, column: str | None = None) -> str:
        """The start of a message about a row or a cell."""
        row = f"{self.origin.name}, row {self.rows[index]}"
        return row if column is None else f"{row}, column {quoted(column)}"

    def skip_choice(self, indices: Sequence[int]) -> Choice:
        return self.origin.skip_choice(self.rows[list(indices)])

    def keep(self, kept: Flags) -> None:
        if not kept.all():
            mask = pl.Series(kept)
            for name, column in self.columns.items():
                self.columns[name] = column.filter(mask)
            self.rows = self.rows[kept]

    def numbers_first(self) -> list[pl.Series]:
        """The columns, for a search that may end early: numbers are quicker to look at."""
        return sorted(self.columns.values(), key=lambda column: column.dtype == pl.String)

    def empty_rows(self) -> Flags:
        empty = np.ones(len(self.rows), dtype=bool)
        for column in self.numbers_first():
            empty &= _is_blank(column)
            if not empty.any():
                break
        return empty

    def filled_columns(self) -> list[str]:
        """The names, without the empty unnamed columns that trailing separators add."""
        names = list(self.columns)
        while names[1:] and names[-1] in self.unnamed and _is_blank(self.columns[names[-1]]).all():
            names.pop()
        return names

    def match(self, wanted: Sequence[str], layout: Sequence[str]) -> list[str]:
        """This table's name for each of the `wanted` columns.

        A table with no header is matched by position, if it is as wide as the names in `layout`.
        """
        own = list(self.columns)
        if not self.has_header and len(self.filled_columns()) <= len(layout) <= len(own):
            by_position = dict(zip(layout, own, strict=False))
            matches = [by_position[name] for name in wanted]
            if matches != list(wanted) and self.columns.keys() >= set(wanted):
                raise TreesError(
                    f"{self.origin.name} has no header, and its columns could be those of the "
                    "training file or only the features.",
                    f"Add a header that names them: {listed(wanted)}.",
                )
            return matches
        exact = set(wanted)
        found = {name: self.names.by_name(name) for name in wanted}
        # An inexact match must not take a column that is also wanted under its exact name.
        matches = [m for name, m in found.items() if m and (m == name or m not in exact)]
        if len(matches) < len(wanted):
            absent = [quoted(n) for n, m in found.items() if m != n and (not m or m in exact)]
            raise TreesError(
                f"{self.origin.name} lacks {counted(len(absent), 'column')}: {listed(absent, 20)}.",
                f"Add or rename them. It has {listed([quoted(n) for n in own], 20)}.",
            )
        return matches


def holds_single_values(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype == pl.Binary)


def _is_blank(column: pl.Series) -> Flags:
    if column.dtype == pl.String:
        return (column.str.strip_chars() == "").fill_null(True).to_numpy()
    return column.is_null().to_numpy()


@dataclass(frozen=True)
class Request:
    """A file to read, with hints for the reader.

    The `expected` names help to find the header. Columns in `as_text` are not parsed as numbers, so
    007 stays 007. Nor is the column `labels`, unless it has too many values to be classes.
    """

    path: Path
    origin: Origin
    settings: ReadSettings
    expected: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    labels: str | None = None

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def is_utf8(self) -> bool:
        return self.settings.encoding.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")

    def open_text(self, newline: str | None = "") -> TextIO:
        encoding = "utf-8-sig" if self.is_utf8 else self.settings.encoding
        if self.is_gzipped:
            return gzip.open(self.path, "rt", encoding=encoding, newline=newline)
        return self.path.open(encoding=encoding, newline=newline)
