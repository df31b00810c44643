"""How each metric is read: its name in words, which way is better, and how a score is written."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from trees.config.experiment import MetricName
from trees.data.schema import Task

from .document import Count, Result, Score

UNDEFINED = "–"


@dataclass(frozen=True)
class Scale:
    """`sign` is 1 where higher is better, else -1. A share runs from 0 to 1."""

    label: str
    task: Task
    sign: int = 1
    is_share: bool = False
    is_percent: bool = False
    style: str = ".3f"

    def best(self, scores: Iterable[Score]) -> int | None:
        """The position of the best score, the first among equals; None if none is defined."""
        ranked = [
            (-self.sign * score, position)
            for position, score in enumerate(scores)
            if score is not None and not math.isnan(score)
        ]
        return min(ranked)[1] if ranked else None

    def score(self, value: Score) -> str:
        """`85.0%` or `0.646`."""
        return self.number(value) + ("%" if self.is_percent and value is not None else "")

    def gap(self, value: float) -> str:
        """A difference of scores: `3.3 points` or `0.021`."""
        return self.number(value) + (" points" if self.is_percent else "")

    def number(self, value: Score) -> str:
        if value is None:
            return UNDEFINED
        return format(100 * value, "z.1f") if self.is_percent else format(value, f"z{self.style}")


SCALES: dict[MetricName, Scale] = {
    "accuracy": Scale("accuracy", "classification", is_share=True, is_percent=True),
    "balanced_accuracy": Scale(
        "balanced accuracy", "classification", is_share=True, is_percent=True
    ),
    "f1": Scale("F1", "classification", is_share=True),
    "roc_auc": Scale("ROC AUC", "classification", is_share=True),
    "log_loss": Scale("log loss", "classification", sign=-1),
    "r2": Scale("R²", "regression"),
    "rmse": Scale("RMSE", "regression", sign=-1),
    "mae": Scale("MAE", "regression", sign=-1),
}


def scale_of(result: Result) -> Scale:
    """The metric's scale, with as many decimals as this result's errors need."""
    scale = SCALES[result.metric]
    positive = result.data.positive
    if result.metric == "f1":
        return replace(scale, label="macro F1" if positive is None else f"F1 of {positive}")
    if result.metric in ("rmse", "mae"):
        errors = (error for row in result.rows for error in (row.train, row.test, row.cv, row.oob))
        return replace(scale, style=style_for(max(filter(None, errors), default=0.0)))
    return scale


def style_for(size: float) -> str:
    """A format that gives about four digits to numbers of this size."""
    if size and not 1e-3 <= abs(size) < 1e9:
        return ".3g"
    digits = int(f"{size:e}".split("e")[1]) + 1
    return f",.{max(0, 4 - digits)}f"


def number(value: float) -> str:
    return format(value, style_for(value))


def count(value: Count | None) -> str:
    """A whole count as it is, and a mean of counts to one decimal while it is small."""
    if value is None:
        return UNDEFINED
    return f"{value:,.1f}" if isinstance(value, float) and value < 1000 else f"{value:,.0f}"


def share(value: Score) -> str:
    """A whole percentage that says 0% or 100% only when it is exactly that."""
    if value is None:
        return UNDEFINED
    return "<1%" if 0 < value <= 0.005 else ">99%" if 0.995 <= value < 1 else f"{value:.0%}"
