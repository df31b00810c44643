"""Matching a cell to a level, when the two may differ in case, spaces or number format."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import compress, count

from trees.config.dataset import ReadSettings
from trees.data.names import without_point_zero
from trees.data.schema import Feature

from .cells import missing_markers

_DECIMAL = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?")
_TRUTH_VALUES = {"true": 1, "false": 0}
_TRUTH_OUTLINES = {"true": "1", "false": ""}


def normalized(cell: str) -> str:
    """A cell without surrounding spaces, and with one form for accents and line ends."""
    return unicodedata.normalize("NFC", cell.strip().strip("\0")).replace("\r\n", "\n")


def all_normalized(cells: Sequence[str]) -> list[str]:
    """Each cell `normalized`. Plain text only has spaces to lose."""
    text = "".join(cells)
    return list(map(str.strip if text.isascii() and text.isprintable() else normalized, cells))


def folded(name: str) -> str:
    """Without letter case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def differ_by_typos(names: Iterable[str]) -> bool:
    """Whether all similar names are words typed carelessly, and not codes such as Aa and aa."""
    names = list(names)
    counts = Counter(map(folded, names))
    return all(_is_word(name) for name in names if counts[folded(name)] > 1)


def _is_word(name: str) -> bool:
    """Whether a name is an ordinary word, in which letter case carries no meaning."""
    usual_cases = (name.lower(), name.upper(), name.title(), name.capitalize())
    is_long = len(name) > 2 or name.lower() in ("no", "ok")
    return is_long and name in usual_cases and not re.search("[0-9]", name)


def _match_key(name: str) -> Decimal | int | str:
    """Equal for cells that other programs may turn into each other: 01067 and 1067, TRUE and 1."""
    if _DECIMAL.fullmatch(name):
        return Decimal(name)
    return _TRUTH_VALUES.get(name.lower(), folded(name))


def _outlines(names: Sequence[str]) -> list[str]:
    """Names with the same match key have the same outline, which is far quicker to work out."""
    lowered = map(str.lower if "".join(names).isascii() else folded, names)
    bare = [name.strip("+-.0") for name in lowered]
    return list(map(_TRUTH_OUTLINES.get, bare, bare, strict=True))


@lru_cache(maxsize=256)
def _outlines_of_levels(levels: tuple[str, ...]) -> list[str]:
    return _outlines(all_normalized(levels))


def prepare_levels(feature: Feature) -> None:
    """Build what matching needs, which would otherwise slow down the first prediction."""
    if feature.levels and feature.codes:
        _outlines_of_levels(feature.levels)


def match_levels(
    feature: Feature, cells: Sequence[str], settings: ReadSettings
) -> list[str | None]:
    """For each cell its level in training, or a new level, or None if it is missing."""
    names, markers = all_normalized(cells), set(missing_markers(settings, among_numbers=False))
    found = [None if name in markers else without_point_zero(name) for name in names]
    # Only a cell and a level that share an outline need a closer look.
    outlines, of_levels = _outlines(names), _outlines_of_levels(feature.levels)
    if not (shared := set(outlines).intersection(of_levels)):
        return found
    by_key = defaultdict(list)
    for level in compress(feature.levels, map(shared.__contains__, of_levels)):
        by_key[_match_key(normalized(level))].append(level)
    similar = settings.similar_text
    for index in compress(count(), map(shared.__contains__, outlines)):
        name = names[index]
        variants = (cells[index], name, without_point_zero(name))
        if (same := next(filter(feature.codes.__contains__, variants), None)) is not None:
            found[index] = same
        elif name not in markers:
            key = _match_key(name)
            may_fold = similar == "merge" or (similar == "auto" and _is_word(name))
            # Levels that share a key can only be matched exactly.
            if len(by_key[key]) == 1 and (may_fold or not isinstance(key, str)):
                found[index] = by_key[key][0]
    return found


def encode_levels(feature: Feature, cells: Sequence[str], settings: ReadSettings) -> list[float]:
    """Each cell's code. That of a new level has a fraction: see `Feature`."""
    codes, levels = feature.codes, feature.levels
    return [
        codes[name] if name in codes else bisect_left(levels, name or "") - 0.25
        for name in match_levels(feature, cells, settings)
    ]
