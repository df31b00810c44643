"""Text as categories: each distinct cell is tidied once, and every row gets a code."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..arrays import Floats, Ints
from ..config.dataset import ReadSettings
from .cells import missing_markers
from .schema import Feature
from .spelling import folded, tidy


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
    return tidy_cells(*number_cells(column))


def number_cells(column: pl.Series) -> tuple[list[str], Ints]:
    """The distinct cells as text, and each row's index in them or -1."""
    column = column.fill_nan(None) if column.dtype.is_float() else column
    cells = column.unique().drop_nulls()
    if column.dtype == pl.String:
        codes = column.cast(pl.Enum(cells)).to_physical().cast(pl.Int32)
    else:
        indices = np.arange(len(cells))
        codes = column.replace_strict(cells, indices, default=None, return_dtype=pl.Int32)
    codes = codes.fill_null(-1) if codes.has_nulls() else codes
    return cells.cast(pl.String).to_list(), codes.to_numpy()


def tidy_cells(cells: list[str], codes: Ints) -> Levels:
    """`codes` gives each row's index in the distinct `cells`, or -1 for none."""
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


def similar_pair(levels: Levels) -> tuple[str, str] | None:
    """Two levels that differ only in letter case, letter width or a final full stop."""
    seen: dict[str, str] = {}
    for name in levels.names:
        if (first := seen.setdefault(folded(name), name)) != name:
            return first, name
    return None


def merge_similar(levels: Levels) -> Levels:
    """Similar levels all take the commonest spelling."""
    counts = Counter(dict(zip(levels.names, np.bincount(levels.codes).tolist(), strict=False)))
    spelling = {folded(name): name for name, _ in reversed(counts.most_common())}
    return levels.rename([spelling[folded(name)] for name in levels.names])
