"""One palette for every picture. Its first seven hues are Okabe and Ito's colour-blind set.

Colour never works alone: a class is also named or shaped, and a curve has its own dashes.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil, floor

import numpy as np

from trees.arrays import Floats

ORANGE, BLUE, GREEN, PINK = "#E69F00", "#0072B2", "#009E73", "#CC79A7"
RED, SKY, YELLOW = "#D55E00", "#56B4E9", "#F0E442"
# The last four are from Paul Tol's muted scheme.
HUES = (ORANGE, BLUE, GREEN, PINK, RED, SKY, YELLOW, "#332288", "#999933", "#882255", "#44AA99")

INK, MUTED, FAINT, PAPER = "#1F2933", "#5F6B7A", "#E4E8EC", "#FFFFFF"
LINE = "#9AA5B1"


@cache
def hue(index: int) -> str:
    """The colour of a class. Past the last, they come round darker, then paler."""
    turn, place = divmod(index, len(HUES))
    return mix(HUES[place], (HUES[place], INK, PAPER)[turn % 3], 0.5)


def mix(start: str, end: str, share: float) -> str:
    """The colour that is `share` of the way from `start` to `end`."""
    return mix_each(start, [end], np.array([share]))[0]


def mix_each(start: str, ends: Sequence[str], shares: Floats) -> list[str]:
    """`mix`, for many ends at once."""
    channels = np.frombuffer(bytes.fromhex("".join([start, *ends]).replace("#", "")), np.uint8)
    first, others = np.vsplit(channels.reshape(-1, 3).astype(float), [1])
    mixed = np.rint(first + shares[:, np.newaxis] * (others - first)).astype(np.uint8)
    return ["#" + digits for digits in mixed.tobytes().hex(" ", 3).upper().split()]


def blend(stops: Sequence[str], count: int) -> list[str]:
    """`count` colours, two or more, that run evenly through `stops`."""
    places = (step * (len(stops) - 1) / (count - 1) for step in range(count))
    return [mix(stops[floor(place)], stops[ceil(place)], place % 1) for place in places]
