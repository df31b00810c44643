"""Which spellings of a cell are the same level."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from math import nan

from trees.config.dataset import ReadSettings
from trees.data.names import without_point_zero
from trees.data.schema import Feature

from .cells import missing_markers

_DECIMAL = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?")
_TRUTH_VALUES = {"true": 1, "false": 0}


def normalized(cell: str) -> str:
    """A cell as it is, but for spaces around it and how accents and line ends are stored."""
    return unicodedata.normalize("NFC", cell.strip().strip("\0")).replace("\r\n", "\n")


def folded(name: str) -> str:
    """Without letter case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def differ_by_typos(names: Iterable[str]) -> bool:
    """Whether all similar names are words typed carelessly, and not codes such as Aa and aa."""
    names = list(names)
    counts = Counter(map(folded, names))
    return all(_is_word(name) for name in names if counts[folded(name)] > 1)


def _is_word(name: str) -> bool:
    spellings = (name.lower(), name.upper(), name.title(), name.capitalize())
    is_long = len(name) > 2 or name.lower() in ("no", "ok")
    return is_long and name in spellings and not re.search("[0-9]", name)


def _meaning(name: str) -> Decimal | int | str:
    """What is left of a cell once other programs have saved it: 01067 is 1067, and TRUE is 1."""
    if _DECIMAL.fullmatch(name):
        return Decimal(name)
    return _TRUTH_VALUES.get(name.lower(), folded(name))


@lru_cache(maxsize=256)
def _levels_by_meaning(levels: tuple[str, ...]) -> dict[Decimal | int | str, str]:
    """Levels that share their meaning are left out: only their spelling tells them apart."""
    meanings = [_meaning(normalized(level)) for level in levels]
    counts = Counter(meanings)
    return {key: level for key, level in zip(meanings, levels, strict=True) if counts[key] == 1}


def level_finder(feature: Feature, settings: ReadSettings) -> Callable[[str], str | None]:
    """Gives the level of training that a cell means, or else a new level, or None for a gap."""
    markers = set(missing_markers(settings, among_numbers=False))
    by_meaning, similar = _levels_by_meaning(feature.levels), settings.similar_text

    def find(cell: str) -> str | None:
        name = normalized(cell)
        for spelling in (cell, name, without_point_zero(name)):
            if spelling in feature.codes:
                return spelling
        if name in markers:
            return None
        meaning = _meaning(name)
        may_fold = similar == "merge" or (similar == "auto" and _is_word(name))
        if meaning in by_meaning and (may_fold or not isinstance(meaning, str)):
            return by_meaning[meaning]
        return without_point_zero(name)

    return find


def level_encoder(feature: Feature, settings: ReadSettings) -> Callable[[str], float]:
    """Gives a cell's code, as `Feature` lays down, but a fraction for any new level."""
    find = level_finder(feature, settings)

    def encode(cell: str) -> float:
        if (name := find(cell)) is None:
            return nan
        return feature.codes.get(name, bisect_left(feature.levels, name) - 0.25)

    return encode
