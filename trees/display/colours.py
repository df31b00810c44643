"""One palette for every picture. Its first seven hues are Okabe and Ito's colour-blind set.

Colour never works alone: a class is also named or shaped, and a curve has its own dashes.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil, floor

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
    r, g, b, to_r, to_g, to_b = bytes.fromhex(start[1:] + end[1:])
    mixed = (
        round(r + share * (to_r - r)),
        round(g + share * (to_g - g)),
        round(b + share * (to_b - b)),
    )
    return "#" + bytes(mixed).hex().upper()


def blend(stops: Sequence[str], count: int) -> list[str]:
    """`count` colours, two or more, that run evenly through `stops`."""
    places = (step * (len(stops) - 1) / (count - 1) for step in range(count))
    return [mix(stops[floor(place)], stops[ceil(place)], place % 1) for place in places]
