"""Text as categories: each distinct cell is tidied once, and every row gets a code."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from ..arrays import Floats, Ints
from ..config.dataset import ReadSettings
from .cells import missing_markers
from .schema import Feature


@dataclass(frozen=True)
class Levels:
    """Sorted `names`, and each row's index in them; `len(names)` stands for missing."""

    names: tuple[str, ...]
    codes: Ints

    def recode(self, values: Iterable[float]) -> Floats:
        """For each row the value of its level, or NaN."""
        return np.array([*values, np.nan]).take(self.codes)

    def as_feature(self, name: str) -> tuple[Feature, Floats]:
        return Feature(name, "category", self.names), self.recode(range(len(self.names)))

    def rename(self, names: Sequence[str | None]) -> "Levels":
        """Give each level a new name. Equal names merge, and None means missing."""
        if tuple(names) == self.names and names:
            return self
        distinct = sorted({name for name in names if name is not None})
        index = {name: code for code, name in enumerate(distinct)}
        new_codes = [len(distinct) if name is None else index[name] for name in [*names, None]]
        return Levels(tuple(distinct), np.array(new_codes, dtype=np.int32).take(self.codes))


def distinct_cells(column: pl.Series) -> Levels:
    column = column.fill_nan(None) if column.dtype.is_float() else column
    cells = column.unique().drop_nulls()
    if column.dtype == pl.String:
        codes = column.cast(pl.Enum(cells)).to_physical().cast(pl.Int32)
    else:
        indices = np.arange(len(cells))
        codes = column.replace_strict(cells, indices, default=None, return_dtype=pl.Int32)
    codes = codes.fill_null(-1) if codes.has_nulls() else codes
    return tidy_cells(cells.cast(pl.String).to_list(), codes.to_numpy())


def tidy_cells(cells: list[str], codes: Ints) -> Levels:
    """Distinct cells as they are, but for spaces around them and how accents and 12.0 are stored.

    `codes` gives each row's cell, or -1 for none.
    """

    def tidy(cell: str) -> str:
        cell = unicodedata.normalize("NFC", cell.strip().strip("\0")).replace("\r\n", "\n")
        return cell[:-2] if cell[-2:] == ".0" and re.fullmatch("-?[0-9]+", cell[:-2]) else cell

    return Levels((), codes).rename(list(map(tidy, cells)))


def find_levels(cells: Levels, settings: ReadSettings) -> Levels:
    markers = set(missing_markers(settings, among_numbers=False))
    others = [name for name in cells.names if name not in markers]
    if len(others) > 1 and all(re.fullmatch("[A-Z]{2}", name) for name in others):
        markers -= {"NA"} - set(settings.missing)  # among such codes: Namibia, North America
    levels = cells.rename([None if name in markers else name for name in cells.names])
    return merge_similar(levels) if settings.similar_text == "merge" else levels


def in_lower_case_if_boolean(levels: Levels) -> Levels:
    """TRUE, True and true depend only on the program that saved the file."""
    if all(name.lower() in ("true", "false") for name in levels.names):
        return levels.rename([name.lower() for name in levels.names])
    return levels


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def similar_pair(levels: Levels) -> tuple[str, str] | None:
    """Two levels that differ only in letter case, letter width or a final full stop."""
    seen: dict[str, str] = {}
    for name in levels.names:
        if (first := seen.setdefault(_folded(name), name)) != name:
            return first, name
    return None


def merge_similar(levels: Levels) -> Levels:
    """Similar levels all take the commonest spelling."""
    counts = Counter(dict(zip(levels.names, np.bincount(levels.codes).tolist(), strict=False)))
    spelling = {_folded(name): name for name, _ in reversed(counts.most_common())}
    return levels.rename([spelling[_folded(name)] for name in levels.names])


def are_slips(names: Iterable[str]) -> bool:
    """Whether all similar names are words typed carelessly, and not codes such as Aa and aa."""
    names = list(names)
    counts = Counter(map(_folded, names))
    return all(_is_word(name) for name in names if counts[_folded(name)] > 1)


def _is_word(name: str) -> bool:
    spellings = (name.lower(), name.upper(), name.title(), name.capitalize())
    is_long = len(name) > 2 or name.lower() in ("no", "ok")
    return is_long and name in spellings and not re.search("[0-9]", name)


@lru_cache(maxsize=256)
def _index_levels(known: tuple[str, ...]) -> tuple[dict[str, int], dict[str, int]]:
    """Each level's index by its name, and by its folded name."""
    index = {name: code for code, name in enumerate(known)}
    return index, {_folded(name): code for name, code in index.items()}


def encode_as(known: tuple[str, ...], cells: Levels, settings: ReadSettings) -> Floats:
    """Each row's index among the `known` levels, as `Feature` lays down."""
    index, similar = _index_levels(known)
    markers, choice = set(missing_markers(settings, among_numbers=False)), settings.similar_text
    if len(similar) < len(known) or (choice == "keep" and not index.keys() <= {"true", "false"}):
        similar = {}

    def encode(name: str) -> float:
        if name in index:
            return index[name]
        if name in markers:
            return np.nan
        if similar and _folded(name) in similar and (choice == "merge" or _is_word(name)):
            return similar[_folded(name)]
        return bisect_left(known, name) - 0.25

    return cells.recode([encode(name) for name in cells.names])
