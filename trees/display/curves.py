"""An experiment's rows as curves, in plain numbers, for the terminal and for figures alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil, log10

from trees.results.document import Result, Row, Score

from .colours import BLUE, GREEN, ORANGE, PINK, RED, blend, hue
from .dimensions import TRAIN_SIZE, Dimension, dimensions_of, is_grid
from .labels import key_words

_LINEAR_LEAVES = 40  # past this, leaves go on a logarithmic axis
_RISING_COLOURS = (BLUE, PINK, RED)  # from the lowest value to the highest

COLUMN_NAMES = {
    "train": "train",
    "oob": "out of bag",
    "cv": "cross-validated",
    "mean_tree_test": "average tree",
    "test": "test",
}


@dataclass(frozen=True)
class Series:
    """`column` names the field of each row that is its score. A cell not sampled has no row."""

    name: str
    column: str
    colour: str
    rows: Sequence[Row | None]
    phrases: tuple[str, ...] = ()  # its value in each of `Curves.groups`

    @property
    def scores(self) -> list[Score]:
        return [getattr(row, self.column, None) for row in self.rows]

    @property
    def spreads(self) -> list[Score]:
        """The standard deviation over repeats; for cross-validation, the standard error."""
        name = "cv_se" if self.column == "cv" else f"{self.column}_sd"
        return [getattr(row, name, None) for row in self.rows]

    @property
    def recommended(self) -> int | None:
        return next((at for at, row in enumerate(self.rows) if row and row.recommended), None)


@dataclass(frozen=True)
class Curves:
    """Each series has a score at each of `positions`, which rise.

    With `groups`, each combination of their values has a series for each of two `columns`.
    """

    axis: str
    positions: list[float]
    labels: list[str]
    series: list[Series]
    groups: list[Dimension] = field(default_factory=list)
    is_log: bool = False

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(one.column for one in self.series))

    def of(self, column: str) -> list[Series]:
        return [one for one in self.series if one.column == column]

    @property
    def recommended(self) -> int | None:
        """Its place; None too if there is one for each noise rate or training size."""
        rows = (pair for one in self.of("test") for pair in enumerate(one.rows))
        places = [place for place, row in rows if row and row.recommended]
        return places[0] if len(places) == 1 else None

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
        if self.axis != "leaves" or not self.is_log:
            return ticks
        rounds = (step * 10**power for power in range(9) for step in (1, 2, 5))
        return [(log10(size), f"{size:,}") for size in rounds if log10(size) <= self.positions[-1]]


def thinned[Item](items: Sequence[Item], most: int, keep: Item | None = None) -> list[Item]:
    """At most `most` items, evenly spread from the first to the last. `keep` ousts its nearest."""
    places = {round(step * (len(items) - 1) / (most - 1)) for step in range(most)}
    if keep is not None:
        kept = items.index(keep)
        places = places - {min(sorted(places), key=lambda place: abs(place - kept))} | {kept}
    return [items[place] for place in sorted(places)]


def has_curves(result: Result) -> bool:
    """Named models come in no order, so no line may join them."""
    return result.rows[0].key != "model"


def curves_of(result: Result) -> Curves:
    dimensions = dimensions_of(result)
    if not dimensions:
        return replace(_axis(result.rows), series=_each_score(result.rows))
    across, *groups = dimensions
    curves = Curves(across.name, across.positions, across.labels, [], groups, across.is_log)
    if not groups:
        return replace(curves, series=_each_score(sorted(result.rows, key=across.placer())))
    # Beside the test score goes the one that chooses, unless overfitting is the question.
    can_choose = is_grid(result) and across.key != TRAIN_SIZE
    chooser = _choosing_column(result.rows) if can_choose else None
    columns = chooser or "train", "test"
    return replace(curves, series=_each_group(result.rows, across, groups, columns))


def _choosing_column(rows: list[Row]) -> str | None:
    return next((column for column in ("cv", "oob") if _any_has(rows, column)), None)


def _any_has(rows: list[Row], column: str) -> bool:
    return any(row.has(column) for row in rows)


def _each_score(rows: list[Row]) -> list[Series]:
    cv = RED if _any_has(rows, "oob") else GREEN
    colours = {"train": ORANGE, "oob": GREEN, "cv": cv, "mean_tree_test": PINK, "test": BLUE}
    return [
        Series(name, column, colours[column], rows)
        for column, name in COLUMN_NAMES.items()
        if _any_has(rows, column)
    ]


def _each_group(
    rows: list[Row], across: Dimension, groups: list[Dimension], columns: Sequence[str]
) -> list[Series]:
    """Lines that differ in only the first of `groups` come together, and it gives the colour."""
    place_of, placers = across.placer(), [group.placer() for group in reversed(groups)]
    lines: dict[tuple[int, ...], list[Row | None]] = {}
    phrases = {}
    for row in rows:
        key = tuple(placer(row) for placer in placers)
        lines.setdefault(key, [None] * len(across.values))[place_of(row)] = row
        phrases[key] = tuple(group.phrase(row) for group in groups)
    count = len(groups[0].values)
    colours = blend(_RISING_COLOURS, count) if groups[0].is_ordered else [*map(hue, range(count))]
    return [
        Series(", ".join(phrases[key]), column, colours[key[-1]], lines[key], phrases[key])
        for column in columns
        for key in sorted(lines)
    ]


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
    labels = [f"{size:,.0f}" for size in sizes]
    return Curves("trees" if is_forest else "leaves", positions, labels, [], is_log=is_log)
