"""The document of `trees evaluate`. docs/decisions.md describes each field."""

from pydantic import Field

from trees.data.schema import Task

from .document import ClassScores, Score, Section

Interval = tuple[float, float] | None  # at 95%; None where it cannot be told


class AtThreshold(Section):
    """The decisions that one threshold would make. `flagged` is a share of the rows."""

    threshold: float
    flagged: float
    precision: Score
    recall: Score
    f1: Score


class Reliability(Section):
    """The rows whose probability is from `low` up to `high`: its mean, and how often it held."""

    low: float
    high: float
    rows: int
    predicted: float
    observed: float
    interval: Interval
    off: bool  # the two differ by more than luck explains


class Calibration(Section):
    """Of the positive class if there is one, and else of each row's likeliest class."""

    error: float  # the mean gap between `predicted` and `observed`
    bins: list[Reliability]


class Band(Section):
    """About a tenth of the rows, by their prediction. Each number is a mean."""

    rows: int
    predicted: float
    actual: float
    mae: float


class Residuals(Section):
    """The target less the prediction."""

    mean: float
    interval: Interval
    quantiles: dict[str, float]
    bands: list[Band]


class Coverage(Section):
    """The share of targets from one predicted quantile to another, or up to one alone."""

    low: float | None
    high: float
    aim: float
    covered: float
    interval: Interval
    width: Score


class Drift(Section):
    """A column's rows that are outside what training saw. Dates and times are given as text."""

    column: str
    below: int
    above: int
    new_levels: int
    missing: int
    trained: tuple[float | str | None, float | str | None] | None
    found: tuple[float | str | None, float | str | None] | None
    share: float
    moved: bool  # more of them than chance explains


class Evaluation(Section):
    """How good a model is on some labelled rows."""

    rows: int
    threshold: float | None
    scores: dict[str, Score]
    intervals: dict[str, Interval]
    target: str
    task: Task
    positive: str | None
    weight: str | None
    left_out: int

    # With classes.
    baseline: Score = None  # the accuracy of always answering the commonest class of these rows
    classes: list[ClassScores] = Field([])
    confusion: list[list[int]] = Field([])
    thresholds: list[AtThreshold] = Field([])
    calibration: Calibration | None = None

    # With numbers.
    residuals: Residuals | None = None
    coverage: list[Coverage] = Field([])

    drift: list[Drift]

    # For showing it, and not in the JSON.
    notices: list[str] = Field(exclude=True)
    sample: list[tuple[float, float]] = Field([], exclude=True)  # predictions with their targets
