"""Which spellings of a cell are the same level."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from math import nan

from ..config.dataset import ReadSettings
from .cells import missing_markers
from .schema import Feature


def tidy(cell: str) -> str:
    """A cell as it is, but for spaces around it and how accents and 12.0 are stored."""
    cell = unicodedata.normalize("NFC", cell.strip().strip("\0")).replace("\r\n", "\n")
    return cell[:-2] if cell[-2:] == ".0" and re.fullmatch("-?[0-9]+", cell[:-2]) else cell


def folded(name: str) -> str:
    """Without letter case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def are_slips(names: Iterable[str]) -> bool:
    """Whether all similar names are words typed carelessly, and not codes such as Aa and aa."""
    names = list(names)
    counts = Counter(map(folded, names))
    return all(_is_word(name) for name in names if counts[folded(name)] > 1)


def _is_word(name: str) -> bool:
    spellings = (name.lower(), name.upper(), name.title(), name.capitalize())
    is_long = len(name) > 2 or name.lower() in ("no", "ok")
    return is_long and name in spellings and not re.search("[0-9]", name)


@lru_cache(maxsize=256)
def _index_folded(known: tuple[str, ...]) -> dict[str, int]:
    return {folded(name): code for code, name in enumerate(known)}


def level_encoder(feature: Feature, settings: ReadSettings) -> Callable[[str], float]:
    """Gives a tidy cell's index among the levels of training, as `Feature` lays down."""
    known, index, choice = feature.levels, feature.codes, settings.similar_text
    markers = set(missing_markers(settings, among_numbers=False))
    is_strict = choice == "keep" and not {"true", "false"}.issuperset(known)
    similar = {} if is_strict else _index_folded(known)
    if len(similar) < len(known):
        similar = {}

    def encode(name: str) -> float:
        if name in index:
            return index[name]
        if name in markers:
            return nan
        if similar and folded(name) in similar and (choice == "merge" or _is_word(name)):
            return similar[folded(name)]
        return bisect_left(known, name) - 0.25

    return encode
