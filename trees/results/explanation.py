"""The document of `trees explain`: plain values, in the user's own names and units."""

from dataclasses import dataclass

from trees.data.decode import Cell
from trees.data.schema import Kind
from trees.models.shapley import Scale


@dataclass(frozen=True)
class Importance:
    """`raised_by` and `lowered_by` are the least and greatest cell of a group of rows."""

    column: str
    mean_abs_shap: float
    label: str | None  # the class that is raised and lowered
    raised_by: tuple[Cell, Cell] | None
    lowered_by: tuple[Cell, Cell] | None


@dataclass(frozen=True)
class Point:
    """The mean prediction if every row had this value, and percentiles of how the rows move.

    A row moves from its own mean over all the points, so the spread is this column's alone.
    """

    value: Cell
    mean: float
    p10: float
    p25: float
    p75: float
    p90: float


@dataclass(frozen=True)
class Dependence:
    column: str
    kind: Kind
    label: str | None
    points: list[Point]
    rarer_levels: int  # that the rows have, and that got no point


@dataclass(frozen=True)
class Reason:
    column: str
    value: Cell
    shap: float


@dataclass(frozen=True)
class RowReasons:
    """`output` is the number, or the probability of `label`. `base` and the reasons add up to it.

    For a model with a link, they add up to its log-odds or its logarithm.
    """

    row: int
    prediction: float | str
    label: str | None
    output: float
    base: float
    reasons: list[Reason]  # the strongest first


@dataclass(frozen=True)
class Explanation:
    target: str
    classes: tuple[str, ...]
    label: str | None  # the class that all of it is about, if there is one
    scale: Scale
    rows: int
    sampled_rows: int
    seed: int
    importances: list[Importance]  # the largest first
    dependence: list[Dependence]
    reasons: list[RowReasons]
