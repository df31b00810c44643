"""Text as categories: each distinct cell is looked at once, and every row gets a code."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.dataset import ReadSettings
from trees.data.names import without_point_zero
from trees.data.schema import Feature

from .cells import FEW_WORDS, MOST_WORDS, NEARLY_ALL, VALUE_START, missing_markers
from .matching import all_normalized, folded, match_levels

if TYPE_CHECKING:
    import polars as pl

_REGIONS = re.compile(r"(?i)emea|apac|apj|latam|anz|mena|mea|row|eu|europe|asia|africa|oceania")
SHORT_COLUMN = 500  # up to here, a Python loop is quicker than a call to Polars
_FRACTION = re.compile(r"-?[0-9]*\.(?!0$)[0-9]+")


@dataclass(frozen=True)
class Levels:
    """Distinct `names`, and each row's index in them. `len(names)` stands for missing."""

    names: tuple[str, ...]
    codes: Ints

    def recode(self, values: Iterable[float]) -> Floats:
        """For each row the value of its level, or NaN."""
        return np.array([*values, np.nan]).take(self.codes)

    def as_feature(self, name: str, *, ordered: bool = False) -> tuple[Feature, Floats]:
        feature = Feature(name, "category", self.names, ordered, empty=not self.names)
        return feature, self.recode(range(len(self.names)))

    def count_rows(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.names))[: len(self.names)]

    def without_unused(self) -> Levels:
        used = compress(self.names, self.count_rows().tolist())
        return levels_in_order(list(used), self.names, self.codes)

    def rename(
        self, names: Sequence[str | None], key: Callable[[str], Any] | None = None
    ) -> Levels:
        """Give each level a new name, and sort them. Equal names merge, and None means missing."""
        distinct: dict[Any, None] = dict.fromkeys(names)
        distinct.pop(None, None)
        return levels_in_order(sorted(distinct, key=key), names, self.codes)


def levels_in_order(order: list[str], cells: Sequence[Any], codes: Ints) -> Levels:
    """The rows whose `codes` index `cells`. A cell that is not in `order` is missing."""
    if list(cells) != order:
        index: dict[Any, int] = dict(zip(order, count(), strict=False))
        places = map(index.get, [*cells, None], repeat(len(order)))
        codes = np.fromiter(places, np.int32, len(cells) + 1).take(codes)
    return Levels(tuple(order), codes)


def distinct_cells(column: pl.Series) -> Levels:
    """The cells as text, exactly as they are and in no order."""
    import polars as pl  # only here: a pandas frame is encoded without it

    if column.dtype == pl.String and len(column) <= SHORT_COLUMN:
        texts = column.to_list()
        names = tuple(text for text in dict.fromkeys(texts) if text is not None)
        index = {name: code for code, name in enumerate([*names, None])}
        return Levels(names, np.array([index[text] for text in texts], np.int32))
    column = column.fill_nan(None) if column.dtype.is_float() else column
    if column.dtype == pl.String:
        # The first rows mostly show every level, which spares a pass over the others. Sorting
        # them spares `rename` another.
        cells = column.head(10 * SHORT_COLUMN).unique().drop_nulls().sort()
        coded = column.cast(pl.Enum(cells), strict=False) if len(cells) < SHORT_COLUMN else None
        if coded is None or coded.count() < column.count():
            cells = column.unique().drop_nulls()
            coded = column.cast(pl.Enum(cells))
        codes = coded.to_physical()
    else:
        cells = column.unique().drop_nulls()
        indices = np.arange(len(cells))
        codes = column.replace_strict(cells, indices, default=None, return_dtype=pl.Int32)
    codes = codes.fill_null(len(cells)) if codes.has_nulls() else codes
    return Levels(tuple(cells.cast(pl.String).to_list()), codes.to_numpy().astype(np.int32))


def is_obvious_text(cells: Levels, settings: ReadSettings, takes_notes: bool = True) -> bool:
    """Whether words outweigh cells that start like values. Quicker than parsing every row.

    Many different words prove it even in a minority of the rows. But a table then gets a note,
    which only parsing gives, so that counts only without `takes_notes`.
    """
    markers = set(missing_markers(settings, among_numbers=True))
    if not any(map(VALUE_START.match, cells.names)):
        return not markers.issuperset(map(str.strip, cells.names))
    words = rows_of_words = 0
    rows = sum(counts := cells.count_rows().tolist())
    for name, own_rows in zip(cells.names, counts, strict=True):
        if VALUE_START.match(name):
            continue
        if name.strip() in markers:
            rows -= own_rows
        else:
            words, rows_of_words = words + 1, rows_of_words + own_rows
        # Later cells can only add words, or take away rows.
        if words > FEW_WORDS and 2 * rows_of_words >= rows:
            return True
        if words > MOST_WORDS and not takes_notes and 1 - rows_of_words / rows < NEARLY_ALL:
            return True
    return False


def find_levels(
    cells: Levels, settings: ReadSettings, *, is_declared: bool, are_labels: bool = False
) -> Levels:
    """Distinct cells as sorted levels, with missing markers removed.

    In text that `is_declared` as such, words such as NA are levels too. Otherwise 12.0 becomes 12
    if no cell has a fraction. Where the cells `are_labels`, it does so only if 12 also occurs.
    """
    names = all_normalized(cells.names)
    if is_declared:
        markers = {"", *settings.missing}
        names = names if len(set(names)) == len(names) else list(cells.names)
    else:
        markers = _text_markers(names, settings)
        if any(name.endswith(".0") for name in names) and not any(map(_FRACTION.fullmatch, names)):
            present = set(names)
            names = [
                n if are_labels and without_point_zero(n) not in present else without_point_zero(n)
                for n in names
            ]
    levels = cells.rename([None if name.strip() in markers else name for name in names])
    return merge_similar(levels) if settings.similar_text == "merge" else levels


def _text_markers(names: list[str], settings: ReadSettings) -> set[str]:
    """The missing markers, without NA where it seems to be Namibia or North America."""
    markers = set(missing_markers(settings, among_numbers=False))
    if "NA" in names and "NA" not in settings.missing:
        others = [name for name in names if name not in markers]
        are_codes = others and all(re.fullmatch("[A-Z]{2}", name) for name in others)
        if are_codes or 2 * sum(bool(_REGIONS.fullmatch(n)) for n in others) >= len(others) > 0:
            markers.discard("NA")
    return markers


def with_later_cells(levels: Levels, cells: Levels, settings: ReadSettings) -> Levels:
    """The rows of `levels`, then those of a test file's `cells`, which may add levels."""
    later = match_levels(Feature("", "category", levels.names), cells.names, settings)
    codes = np.concatenate([levels.codes, cells.codes + len(levels.names) + 1])
    return Levels((), codes).rename([*levels.names, None, *later])


def in_lower_case_if_boolean(levels: Levels) -> Levels:
    """TRUE and True become true, since the case depends on the program that saved the file."""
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
    """Merge each set of similar levels into the commonest of them."""
    counts = Counter(dict(zip(levels.names, levels.count_rows().tolist(), strict=True)))
    commonest = {folded(name): name for name, _ in reversed(counts.most_common())}
    return levels.rename([commonest[folded(name)] for name in levels.names])
