"""An explanation in words and tables, for the terminal or a page."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

from trees.data.decode import Cell
from trees.models.shapley import Scale
from trees.results.explanation import Dependence, Explanation, Point, RowReasons
from trees.text import counted, listed, shorten

from .labels import share, style_for
from .tables import BAR_WIDTH, MOST_IMPORTANCES, Column, TextTable, aligned, fits, narrowed
from .terminal import NARROWEST_TEXT

_MOST_REASONS = 6
_MOST_NUMBERS_LISTED = 7
_SHORT_NAME = 18
_LEADING_SHARE = 0.8
_RANGE_WIDTH, _REASON_WIDTH = 24, 48
_UNITS: dict[Scale, str] = {
    "target": "",
    "probability": "points",
    "log-odds": "log-odds",
    "log": "log units",
}


@dataclass(frozen=True)
class Units:
    """How predictions and SHAP values are written. `size` is that of a large SHAP value."""

    scale: Scale
    size: float

    @property
    def name(self) -> str:
        return _UNITS[self.scale]

    @property
    def is_probability(self) -> bool:
        """Whether predictions are."""
        return self.scale in ("probability", "log-odds")

    def shap(self, value: float, sign: str = "+") -> str:
        if self.scale == "probability":
            return format(100 * value, f"{sign}z.1f")
        style = {"log-odds": ".2f", "log": ".3f"}.get(self.scale) or style_for(self.size)
        return format(value, f"{sign}z{style}")

    def named(self, value: float, sign: str = "+") -> str:
        return f"{self.shap(value, sign)} {self.name}".rstrip()

    def prediction(self, value: float) -> str:
        if self.is_probability:
            return format(value, "z.1%")
        return self.shap(value, "") if self.scale == "target" else format(value, style_for(value))

    def move(self, value: float) -> str:
        """A difference between two predictions."""
        if self.is_probability:
            return format(100 * value, "+z.1f")
        return format(value, f"+z{style_for(self.size if self.scale == 'target' else value)}")

    def before_link(self, value: float) -> str:
        """A base value, or its sum with some SHAP values."""
        return self.prediction(value) if self.scale == "probability" else self.named(value, "")


def units_of(explanation: Explanation) -> Units:
    """A model that never splits has no SHAP value to go by, so its prediction serves."""
    size = explanation.importances[0].mean_abs_shap or explanation.reasons[0].output
    return Units(explanation.scale, size)


def write_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return format(cell, "z,.12g" if abs(cell) >= 1e4 else "z.6g")
    return "missing" if cell is None else cell


def write_reason(column: str, cell: Cell) -> str:
    return f"{column} is missing" if cell is None else f"{column} = {write_cell(cell)}"


def _subject(explanation: Explanation, label: str | None) -> str:
    """What is predicted, to follow `the`."""
    if label is not None:
        return f"probability that {explanation.target} = {label}"
    return "probability of a class" if explanation.classes else f"predicted {explanation.target}"


def sample_notice(explanation: Explanation) -> str:
    """Empty if every row was used."""
    if explanation.sampled_rows == explanation.rows:
        return ""
    drawn = f"{explanation.sampled_rows:,} of the {explanation.rows:,} rows"
    return f"Explained a sample of {drawn}, drawn with seed {explanation.seed}."


def importance_note(explanation: Explanation) -> str:
    unit, label = units_of(explanation).name, explanation.label
    rows = counted(explanation.sampled_rows, "row")
    note = f"How far each moves the {_subject(explanation, label)}{f', in {unit}' * bool(unit)}"
    has_many = label is None and bool(explanation.classes)
    return f"{note}: its mean absolute SHAP value over {rows}{' and all classes' * has_many}."


def explanation_findings(explanation: Explanation) -> list[str]:
    ranked = explanation.importances
    sums = list(accumulate(one.mean_abs_shap for one in ranked))
    if not sums[-1]:
        return ["No column moves the prediction of these rows."]
    count = next(k for k, part in enumerate(sums, 1) if part >= _LEADING_SHARE * sums[-1])
    names, part = listed([one.column for one in ranked[:count]]), share(sums[count - 1] / sums[-1])
    moved = units_of(explanation).named(ranked[0].mean_abs_shap, "")
    what = _subject(explanation, explanation.label)
    sentences = [f"{ranked[0].column} matters most: it moves the {what} by {moved} on average."]
    if count < len(ranked):
        verb = "has" if count == 1 else "have"
        few = f"{count:,} of the {len(ranked):,} columns"
        sentences.append(f"{few} {verb} {part} of the effect: {names}.")
    return [*sentences, "This is what the model relies on, which need not be a cause."]


def explanation_tables(explanation: Explanation) -> list[TextTable]:
    return [
        importance_table(explanation),
        *(_dependence_table(explanation, one) for one in explanation.dependence),
        *(_reasons_table(explanation, row) for row in explanation.reasons),
    ]


def importance_table(explanation: Explanation) -> TextTable:
    ranked, units = explanation.importances, units_of(explanation)
    shown, largest = ranked[:MOST_IMPORTANCES], ranked[0].mean_abs_shap or 1
    bars = ["█" * round(BAR_WIDTH / 2 * one.mean_abs_shap / largest) for one in shown]
    columns = [
        Column("column", [one.column for one in shown], is_text=True),
        Column("effect", [units.shap(one.mean_abs_shap, "") for one in shown]),
        Column("", bars, is_text=True, is_drawing=True),
        Column("raised by", [_write_group(one.raised_by) for one in shown], is_text=True),
        Column("lowered by", [_write_group(one.lowered_by) for one in shown], is_text=True),
    ]
    if explanation.label is None and explanation.classes:
        labels = [one.label or "" for one in shown]
        columns.insert(3, Column("class most moved", labels, is_text=True))
    part = f" The top {len(shown)} of {len(ranked):,} columns." * (len(shown) < len(ranked))
    note = importance_note(explanation) + part
    columns = narrowed(columns, ("",))
    if not fits(columns):  # better a short name than half a date
        columns[0] = replace(columns[0], cells=[shorten(one.column, _SHORT_NAME) for one in shown])
    return TextTable("What the model relies on", columns, note)


def _write_group(ends: tuple[Cell, Cell] | None) -> str:
    return " to ".join(dict.fromkeys(map(write_cell, ends or ())))


def _dependence_table(explanation: Explanation, dependence: Dependence) -> TextTable:
    units, points = units_of(explanation), _listed_points(dependence)
    (low, high), middle = output_range(explanation), mean_level(dependence)

    def place(value: float) -> int:
        return max(0, round((_RANGE_WIDTH - 1) * (min(value, high) - low) / (high - low or 1)))

    ranges = []
    for point in points:
        first, dot, last = map(place, (middle + point.p10, point.mean, middle + point.p90))
        line = (" " * first).ljust(last + 1, "─").ljust(_RANGE_WIDTH)
        ranges.append(f"{line[:dot]}●{line[dot + 1 :]}")
    lows, highs = [units.move(it.p10) for it in points], [units.move(it.p90) for it in points]
    columns = [
        Column(dependence.column, [write_cell(it.value) for it in points], is_text=True),
        Column("mean", [units.prediction(it.mean) for it in points]),
        Column("rows move by", aligned(lows, highs, " to ")),
        Column("", ranges, is_text=True, is_drawing=True),
    ]
    note = (
        f"The {_subject(explanation, dependence.label)} if every row had this value, and how far "
        f"80% of the rows move from their own mean{', in points' * units.is_probability}."
    )
    if dependence.rarer_levels:
        note += f" Not shown: {counted(dependence.rarer_levels, 'rarer level')}."
    return TextTable(f"Partial dependence on {dependence.column}", narrowed(columns, ("",)), note)


def _listed_points(dependence: Dependence) -> list[Point]:
    """Every level, or a few of the numbers; and the gap."""
    known = [point for point in dependence.points if point.value is not None]
    if dependence.kind == "category" or len(known) <= _MOST_NUMBERS_LISTED:
        return dependence.points
    step = (len(known) - 1) / (_MOST_NUMBERS_LISTED - 1)
    few = [known[round(k * step)] for k in range(_MOST_NUMBERS_LISTED)]
    return few + dependence.points[len(known) :]


def mean_level(dependence: Dependence) -> float:
    """The rows' moves are drawn from here, which puts them around the mean curve."""
    return math.fsum(point.mean for point in dependence.points) / len(dependence.points)


def output_range(explanation: Explanation) -> tuple[float, float]:
    """One scale for all columns, so that their effects can be compared."""
    ends = [
        end
        for one in explanation.dependence
        for point in one.points
        for end in (mean_level(one) + point.p10, point.mean, mean_level(one) + point.p90)
    ]
    if units_of(explanation).is_probability:
        return max(min(ends), 0.0), min(max(ends), 1.0)
    return min(ends), max(ends)


def leading_reasons(row: RowReasons, room: int = _REASON_WIDTH) -> list[tuple[str, float]]:
    """The strongest in words, and then all the others as one. A name gives way to its value."""
    moving = [reason for reason in row.reasons if reason.shap]
    count = len(moving) if len(moving) <= _MOST_REASONS + 1 else _MOST_REASONS
    lines = []
    for reason in moving[:count]:
        limit = max(NARROWEST_TEXT, room - len(write_reason("", reason.value)))
        lines.append((write_reason(shorten(reason.column, limit), reason.value), reason.shap))
    if rest := moving[count:]:
        lines.append((counted(len(rest), "other column"), math.fsum(it.shap for it in rest)))
    return lines


def _row_title(explanation: Explanation, row: RowReasons) -> str:
    answer = row.prediction
    words = answer if isinstance(answer, str) else units_of(explanation).prediction(answer)
    return f"Row {row.row}: predicted {explanation.target} = {words}"


def _row_note(explanation: Explanation, row: RowReasons) -> str:
    units = units_of(explanation)
    end = units.before_link(row.base + math.fsum(reason.shap for reason in row.reasons))
    if units.scale in ("log-odds", "log"):
        rivals = " against the other classes" * (len(explanation.classes) > 2)
        end += f", which{rivals} gives {units.prediction(row.output)}"
    start = units.before_link(row.base)
    return f"The {_subject(explanation, row.label)} goes from {start}, the average, to {end}."


def _reasons_table(explanation: Explanation, row: RowReasons) -> TextTable:
    units, lines = units_of(explanation), leading_reasons(row) or [("no column moves it", 0.0)]
    largest, half = max(abs(shap) for _, shap in lines) or 1, BAR_WIDTH // 2
    bars = []
    for _, shap in lines:
        bar = "█" * round(half * abs(shap) / largest)
        bars.append(f"{bar * (shap < 0):>{half}}│{bar * (shap > 0)}")
    columns = [
        Column("because", [words for words, _ in lines], is_text=True),
        Column(units.name or "effect", [units.shap(shap) for _, shap in lines]),
        Column("", bars, is_text=True, is_drawing=True),
    ]
    return TextTable(_row_title(explanation, row), columns, _row_note(explanation, row))
