"""The typeface of every picture: DejaVu Sans, which comes with Matplotlib."""

import unicodedata
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

from trees.text import plain

FAMILY = "DejaVu Sans"
_EM = 100


def typeset(text: str) -> str:
    """A user's text for a picture. Accents that were typed apart join their letters."""
    return unicodedata.normalize("NFC", plain(text))


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def wrap(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Lines no wider than `width`, broken at a space, or else after a hyphen or underscore."""
    lines = [""]
    for character in text:
        line = lines[-1] + character
        if text_width(line, size, bold) <= width:
            lines[-1] = line
        else:
            kept, space, moved = line.rpartition(" ")
            cut = max(line.rfind(mark, 1, -1) for mark in "-_") + 1 or -1
            lines[-1:] = [kept, moved] if space and kept else [line[:cut], line[cut:]]
    return [line for line in lines if line]


@cache
def _advance(character: str, bold: bool) -> float:
    font = _font(bold)
    if not font.get_char_index(ord(character)):
        return 1.0  # a viewer finds it in another font, and most such letters are square
    return float(font.load_char(ord(character)).linearHoriAdvance) / 65_536 / _EM


@cache
def _font(bold: bool) -> FT2Font:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)))
    font.set_size(_EM, 72)
    return font
