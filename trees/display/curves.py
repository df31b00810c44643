"""An experiment's rows as curves, in plain numbers, for the terminal and for figures alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, log10
from typing import TypeVar

from trees.results.document import Result, Row, Score

from .colours import BLUE, GREEN, ORANGE, PINK, RED, blend
from .labels import key_words, rate_label, rows_by_rate

Item = TypeVar("Item")

_LINEAR_LEAVES = 40  # past this, leaves go on a logarithmic axis
_NOISE_COLOURS = (BLUE, PINK, RED)  # from the lowest rate to the highest


@dataclass(frozen=True)
class Series:
    """`column` names the field of each row that is its score."""

    name: str
    column: str
    colour: str
    rows: list[Row]

    @property
    def scores(self) -> list[Score]:
        return [getattr(row, self.column) for row in self.rows]

    @property
    def spreads(self) -> list[Score]:
        """The standard deviation over repeats; for cross-validation, the standard error."""
        name = "cv_se" if self.column == "cv" else f"{self.column}_sd"
        return [getattr(row, name, None) for row in self.rows]

    @property
    def recommended(self) -> int | None:
        return next((place for place, row in enumerate(self.rows) if row.recommended), None)


@dataclass(frozen=True)
class Curves:
    """Each series has a score at each of `positions`, which rise."""

    axis: str
    positions: list[float]
    labels: list[str]
    series: list[Series]
    is_by_noise: bool = False

    def ticks(self, room: float, gap: float) -> list[tuple[float, str]]:
        """The labels that fit in `room` characters, `gap` apart. The last always does."""
        first, last = self.positions[0], self.positions[-1]
        per_unit = room / (last - first or 1)
        kept: list[tuple[float, str]] = []

        def clear(one: tuple[float, str], other: tuple[float, str]) -> bool:
            return (other[0] - one[0]) * per_unit >= (len(one[1]) + len(other[1])) / 2 + gap

        *ticks, end = self._candidates()
        if self.axis == "depth":  # evenly spaced, so every nth
            widest = max((len(label) for _, label in ticks), default=0)
            ticks = ticks[:: ceil((widest + gap) / per_unit)]
        for tick in ticks:
            if (not kept or clear(kept[-1], tick)) and clear(tick, end):
                kept.append(tick)
        return [*kept, end]

    def _candidates(self) -> list[tuple[float, str]]:
        ticks = list(zip(self.positions, self.labels, strict=True))
        if self.axis != "leaves" or self.series[0].rows[-1].leaves == self.positions[-1]:
            return ticks
        rounds = (step * 10**power for power in range(9) for step in (1, 2, 5))
        return [(log10(size), f"{size:,}") for size in rounds if log10(size) <= self.positions[-1]]


def thinned(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` items, evenly spread, with the first and the last."""
    places = {round(step * (len(items) - 1) / (most - 1)) for step in range(most)}
    return [items[place] for place in sorted(places)]


def has_curves(result: Result) -> bool:
    """Named models come in no order, so no line may join them."""
    return result.rows[0].key != "model"


def curves_of(result: Result) -> Curves:
    groups = list(rows_by_rate(result).values())
    rows = groups[0]
    if len(groups) > 1:
        series = [
            Series(f"{rate_label(group[0].noise)} noise", column, colour, group)
            for column in ("train", "test")
            for group, colour in zip(groups, blend(_NOISE_COLOURS, len(groups)), strict=True)
        ]
    else:
        possible = [
            Series("train", "train", ORANGE, rows),
            Series("out of bag", "oob", GREEN, rows),
            Series("cross-validated", "cv", RED if rows[0].has("oob") else GREEN, rows),
            Series("average tree", "mean_tree_test", PINK, rows),
            Series("test", "test", BLUE, rows),
        ]
        series = [one for one in possible if rows[0].has(one.column)]
    return replace(_axis(rows), series=series, is_by_noise=len(groups) > 1)


def _axis(rows: list[Row]) -> Curves:
    """Sizes of trees and forests are drawn to scale. Any other rows are evenly spaced."""
    if rows[0].key not in ("n_trees", "alpha"):
        words = key_words(rows[0])
        return Curves(
            words.heading, list(map(float, range(len(rows)))), list(map(words.cell, rows)), []
        )
    is_forest = rows[0].key == "n_trees"
    sizes = [float((row.n_trees if is_forest else row.leaves) or 1) for row in rows]
    is_log = is_forest or sizes[-1] > _LINEAR_LEAVES
    positions = list(map(log10, sizes)) if is_log else sizes
    return Curves("trees" if is_forest else "leaves", positions, [f"{n:,.0f}" for n in sizes], [])
