"""A long delimited file read by Polars, with plain numbers parsed on the way.

Polars pads short rows without a word, and does not expect spaces around quotes. So its answer is
checked, and None sends the file to be read row by row.
"""

import gzip
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl

from trees.arrays import Flags, Ints
from trees.data.columns.cells import PLAIN_NUMBER, missing_markers
from trees.data.names import Names
from trees.data.table import Request

from .dialect import Dialect
from .header import Row

_ROWS_TO_JUDGE = 50
_MOST_LABELS = 50


@dataclass(frozen=True)
class BulkReader:
    """`above` holds the lines before the first row of data, and `sample` the first rows."""

    request: Request
    dialect: Dialect
    names: list[str]
    above: list[str]
    sample: list[Row]

    def read(self, *, parse_numbers: bool) -> tuple[list[pl.Series], Ints] | None:
        """The columns and each row's number, or None if Polars may have misread the file."""
        numeric = self._numeric_columns() if parse_numbers else {}
        frame = self._parse(numeric)
        if frame is None and numeric:  # some later cell is not a plain number
            numeric = {}
            frame = self._parse(numeric)
        if frame is None:
            return None
        may_be_short = frame.to_series(-1).has_nulls()
        separators, has_quotes = self._count_marks() if may_be_short else (0, True)
        quoted = frame.select(pl.col(pl.String)) if has_quotes else pl.DataFrame()
        if self._has_padded_quotes(quoted):
            return None
        numbers = self.sample[0][0] + np.arange(len(frame))
        kept = ~np.isin(numbers, self.request.origin.skipped)
        if may_be_short:
            blank = self._blank_lines(frame, quoted, separators, has_markers=any(numeric.values()))
            if blank is None:
                return None
            kept &= ~blank
        if not kept.all():
            frame, numbers = frame.filter(kept), numbers[kept]
        return frame.get_columns(), numbers

    def _numeric_columns(self) -> dict[str, str]:
        """The columns that start as numbers, each with the sample's commonest missing marker."""
        markers = set(missing_markers(self.request.settings, among_numbers=True))
        find = Names(self.names, "").get
        as_text, labels = set(map(find, self.request.as_text)), find(self.request.labels or "")
        by_column = zip(*(cells for _, cells in self.sample), strict=False)
        plain, used = [], Counter[str]()
        for name, cells in zip(self.names, by_column, strict=False):
            present = set(cells[:_ROWS_TO_JUDGE]) - markers
            is_text = name in as_text or (name == labels and len({*cells}) <= _MOST_LABELS)
            if present and not is_text and all(map(PLAIN_NUMBER.match, present)):
                plain.append(name)
                used.update(markers.intersection(cells) - {""})
        return dict.fromkeys(plain, max(sorted(used), key=used.__getitem__, default=""))

    def _parse(self, numeric: dict[str, str]) -> pl.DataFrame | None:
        read = partial(
            pl.read_csv,
            has_header=False,
            separator=self.dialect.separator,
            quote_char=self.dialect.quote,
            skip_lines=len(self.above),
            schema={name: pl.Float64 if name in numeric else pl.String for name in self.names},
            null_values=numeric if any(numeric.values()) else None,
        )
        try:
            # Given a path, Polars would expand patterns in it and follow URLs. It unzips by itself.
            with self._open(open) as file:
                return read(file)
        except pl.exceptions.PolarsError, OSError:
            return None

    def _open(self, opener: Callable[..., Any]) -> Any:
        """The file as bytes of UTF-8."""
        if self.request.is_utf8:
            return opener(self.request.path, "rb")
        with self.request.open_text() as text:
            return BytesIO(text.read().encode())

    def _count_marks(self) -> tuple[int, bool]:
        """How many separators the rows of data have, and whether the file has any quote."""
        mark, quote = self.dialect.separator, self.dialect.quote
        count, has_quotes = -"".join(self.above).count(mark), False
        with self._open(gzip.open if self.request.is_gzipped else open) as file:
            for block in iter(partial(file.read, 1 << 18), b""):
                count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(mark)))
                has_quotes = has_quotes or bool(quote and ord(quote) in block)
        return count, has_quotes

    def _has_padded_quotes(self, text: pl.DataFrame) -> bool:
        quote = self.dialect.quote
        return bool(quote) and any(
            is_padded.item() and text[is_padded.name].str.contains(f"^ +{quote}").any()
            for is_padded in text.select(pl.all().str.starts_with(" ").any())
        )

    def _blank_lines(
        self, frame: pl.DataFrame, quoted: pl.DataFrame, count: int, *, has_markers: bool
    ) -> Flags | None:
        """Which rows were blank lines, or None if some row was too short.

        Polars fills both with nulls. The `count` of the file's separators tells them apart, less
        those inside the columns that may be `quoted`.
        """
        inside = pl.all().str.count_matches(self.dialect.separator, literal=True)
        count -= sum(it.item() for it in quoted.select(inside.cast(pl.Int64).sum()))
        empty = frame.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()
        if count == (frame.width - 1) * np.count_nonzero(~empty):
            return empty
        # With markers, a row of bare separators cannot be told from one that says NA throughout.
        is_whole = count == (frame.width - 1) * len(frame) and not has_markers
        return np.zeros_like(empty) if is_whole else None
