"""How each metric is read: its name in words, which way is better, and how a score is written."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from trees.config.experiment import Config, MetricName
from trees.config.load import load_config
from trees.data.schema import Task
from trees.results.document import Count, Result, Row, Score
from trees.text import counted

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


# MERGED Names for rows and experiments, shared by the tables, the findings and the figures.


def depth_label(depth: int | None) -> str:
    return "none" if depth is None else str(depth)


def alpha_label(alpha: float | None) -> str:
    return f"{alpha:,.0f}" if alpha and 1e3 <= alpha < 1e12 else f"{alpha or 0:.3g}"


def rate_label(rate: float | None) -> str:
    return f"{100 * (rate or 0):g}%"


def row_name(row: Row) -> str:
    """How a sentence refers to a row."""
    if row.model is not None:
        return row.model
    if row.n_trees is not None:
        return f"the forest of {counted(row.n_trees, 'tree')}"
    if row.alpha is not None:
        leaves = "1 leaf" if row.leaves == 1 else f"{count(row.leaves)} leaves"
        is_mean = row.has("test_sd")
        return (
            f"alpha {alpha_label(row.alpha)}, with {leaves}" if is_mean else f"the tree of {leaves}"
        )
    return "unlimited depth" if row.depth is None else f"depth {row.depth}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def rows_by_rate(result: Result) -> dict[float | None, list[Row]]:
    """The rows at each noise rate. Only a two-way sweep has more than one."""
    groups: dict[float | None, list[Row]] = {}
    for row in result.rows:
        groups.setdefault(row.noise, []).append(row)
    return groups


def title(result: Result) -> str:
    forest = counted(result.config.forest.n_trees, "tree")
    subject = {
        "sweep": f"by depth, in a forest of {forest}" if result.config.sweep_forest else "by depth",
        "forest": "by the size of the forest",
        "prune": "along the pruning path",
        "compare": "by model",
    }
    return f"{capitalised(scale_of(result).label)} {subject[result.command]}"


def setting(result: Result) -> str:
    """The rows, noise, folds and repeats behind the scores, in a line."""
    config, data = result.config, result.data
    parts = [f"{data.train_rows:,} rows train, {data.test_rows:,} test"]
    if any(rates := config.noise.rates):
        rate = f"{rate_label(rates[0])} " if len(rates) == 1 else ""
        parts.append(f"{rate}noise on {'all' if config.noise.rows == 'all' else 'training'} rows")
    if result.folds:
        parts.append(counted(result.folds, "fold"))
    if result.repeats:
        parts.append(f"mean ± sd of {len(result.repeats):,} repeats")
    return "; ".join(parts)


# MERGED The words that say which experiment a figure is about.


def subject_of(config: Config, target: str) -> str:
    """`iris · target species`."""
    return f"{load_config(config).name} · target {target}"


def describe_run(result: Result) -> str:
    data, rates = result.data, result.config.noise.rates
    parts = [
        subject_of(result.config, data.target),
        f"{data.train_rows:,} rows train, {data.test_rows:,} test",
        f"{rate_label(rates[0])} noise" if len(rates) == 1 and rates[0] else "",
    ]
    return " · ".join(filter(None, parts))


def figure_title(result: Result) -> str:
    return title(result) + " (lower is better)" * (scale_of(result).sign < 0)
