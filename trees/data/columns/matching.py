"""Matching a cell to a level, when the two may differ in case, spaces or number format."""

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
    """A cell without surrounding spaces, and with one form for accents and line ends."""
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
    """Whether a name is an ordinary word, in which letter case carries no meaning."""
    usual_cases = (name.lower(), name.upper(), name.title(), name.capitalize())
    is_long = len(name) > 2 or name.lower() in ("no", "ok")
    return is_long and name in usual_cases and not re.search("[0-9]", name)


def _match_key(name: str) -> Decimal | int | str:
    """Equal for cells that other programs may turn into each other: 01067 and 1067, TRUE and 1."""
    if _DECIMAL.fullmatch(name):
        return Decimal(name)
    return _TRUTH_VALUES.get(name.lower(), folded(name))


@lru_cache(maxsize=256)
def _levels_by_key(levels: tuple[str, ...]) -> dict[Decimal | int | str, str]:
    """Levels that share a key are left out, and so can only be matched exactly."""
    keys = [_match_key(normalized(level)) for level in levels]
    counts = Counter(keys)
    return {key: level for key, level in zip(keys, levels, strict=True) if counts[key] == 1}


def level_finder(feature: Feature, settings: ReadSettings) -> Callable[[str], str | None]:
    """A function from a cell to its level in training, or a new level, or None if missing."""
    markers = set(missing_markers(settings, among_numbers=False))
    by_key, similar = _levels_by_key(feature.levels), settings.similar_text

    def find(cell: str) -> str | None:
        name = normalized(cell)
        for variant in (cell, name, without_point_zero(name)):
            if variant in feature.codes:
                return variant
        if name in markers:
            return None
        key = _match_key(name)
        may_fold = similar == "merge" or (similar == "auto" and _is_word(name))
        if key in by_key and (may_fold or not isinstance(key, str)):
            return by_key[key]
        return without_point_zero(name)

    return find


def level_encoder(feature: Feature, settings: ReadSettings) -> Callable[[str], float]:
    """A function from a cell to its code. A new level gets a fraction: see `Feature`."""
    find = level_finder(feature, settings)

    def encode(cell: str) -> float:
        if (name := find(cell)) is None:
            return nan
        return feature.codes.get(name, bisect_left(feature.levels, name) - 0.25)

    return encode
