"""Scoring a fitted model on labelled rows. Nothing is fitted or chosen here."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints, ratio, total
from trees.config.dataset import ReadSettings
from trees.data.questions import read_or_ask
from trees.errors import TreesError
from trees.metrics.metric import Truth, assess_together, sum_by_bin, sum_by_class
from trees.metrics.registry import METRICS, tally_classes
from trees.models.decisions import EVEN, classify, flag, positive_of
from trees.models.model import Model
from trees.results.document import rounded
from trees.results.evaluation import (
    AtThreshold,
    Band,
    Calibration,
    Coverage,
    Evaluation,
    Interval,
    Reliability,
    Residuals,
)
from trees.text import listed, quoted

from .drift import find_drift
from .labelled import Roles, class_finder, read_labelled
from .statistics import (
    MAX_BLOCKS,
    RISK,
    critical_value,
    interval,
    score_each_class,
    standard_error,
    wilson,
)

_THRESHOLDS = (0.01, 0.02, *(step / 20 for step in range(1, 20)))
_RESIDUAL_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_BINS = 10
_LEAST_GAP = 0.02  # a probability that is off by less is good enough, however sure that is
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Request:
    """What `evaluate` was told. None leaves a choice to the model."""

    settings: ReadSettings
    roles: Roles
    positive: object = None
    threshold: float | str | None = None
    quantiles: tuple[float, ...] = ()


def evaluate_model(model: Model, source: object, request: Request, jobs: int | None) -> Evaluation:
    """What can be refused is refused before the table is read."""
    schema, n_classes = model.schema, len(model.schema.classes)
    model, positive = model.with_threshold(request.threshold), _choose_positive(model, request)
    threshold = _choose_threshold(model, request, positive)
    if levels := tuple(sorted(set(request.quantiles or model.quantiles))):
        model.require_targets()
    rows = read_or_ask(lambda it: read_labelled(model, source, it, request.roles), request.settings)
    if positive is None and n_classes == 2:  # an old model does not say which was the rarer
        positive = int(2 * np.count_nonzero(rows.y) <= len(rows.y))
    truth = Truth.of(rows.y, rows.weight, n_classes, positive)
    outputs = model.outputs(rows.X, jobs)

    parts: dict[str, Any]
    classes: Ints
    if n_classes:
        if threshold is None or positive is None:
            classes, parts = outputs.argmax(axis=1), {}
        else:
            is_own = request.threshold in (None, "auto")
            classes = model.decide(outputs) if is_own else classify(outputs, positive, threshold)
            parts = {"thresholds": _try_thresholds(truth, outputs, positive, threshold)}
        predictions = {"class": classes, "probabilities": outputs}
        parts |= _judge_classes(schema.classes, truth, classes)
        parts["calibration"] = _calibration(truth, outputs, classes)
    else:
        predictions = {"number": outputs[:, 0]}
        parts = _judge_numbers(truth, outputs[:, 0])
        if levels:
            bounds = model.require_targets().predict(model.forest, rows.X, levels, jobs)
            parts["coverage"] = _coverage(truth, levels, bounds)
    drift, notices = find_drift(model, rows.whole, len(rows.y))
    return Evaluation(
        rows=len(rows.y),
        threshold=threshold,
        **_score(truth, predictions, jobs),
        target=schema.target,
        task=schema.task,
        positive=None if positive is None else schema.classes[positive],
        weight=rows.weight_column,
        left_out=len(rows.whole.X) - len(rows.y),
        **parts,
        drift=drift,
        notices=rows.notices + notices,
    )


def _choose_threshold(model: Model, request: Request, positive: int | None) -> float | None:
    """The threshold behind every decision that is scored. Only two classes have one."""
    if model.threshold is None:
        return EVEN if len(model.schema.classes) == 2 else None
    if request.threshold in (None, "auto") and positive != positive_of(model.schema):
        return float(rounded(1 - model.threshold))  # the model's own, seen from the other class
    return model.threshold


def _choose_positive(model: Model, request: Request) -> int | None:
    schema, wanted = model.schema, request.positive
    if wanted is None:
        return None if schema.positive is None else schema.classes.index(schema.positive)
    if not schema.classes:
        raise TreesError(
            f"The positive label names a class, but {quoted(schema.target)} holds numbers.",
            "Leave out --positive.",
        )
    if (label := class_finder(schema, request.settings)(str(wanted))) not in schema.classes:
        raise TreesError(
            f"The model has no class {quoted(wanted)} to count as positive.",
            f"Its classes are {listed(list(map(quoted, schema.classes)), 20)}.",
        )
    return schema.classes.index(label)


def _score(truth: Truth, predictions: dict[str, Array], jobs: int | None) -> dict[str, Any]:
    """Every metric that applies, with its interval."""
    has_negatives = not truth.n_classes and min(truth.y.min(), predictions["number"].min()) < 0
    metrics = [
        metric
        for metric in METRICS.values()
        if metric.reads in predictions and (metric.takes_negatives or not has_negatives)
    ]
    found = assess_together(metrics, truth, predictions, _blocks(truth), jobs)
    scores, intervals = {}, {}
    for metric in metrics:
        score, influences = found[metric.name]
        n_rows = _rows_behind(metric.name, truth, predictions)
        scores[metric.name] = rounded(score)
        intervals[metric.name] = (
            _rounded(interval(score, influences, n_rows, metric)) if n_rows else None
        )
    return {"scores": scores, "intervals": intervals}


def _rows_behind(name: str, truth: Truth, predictions: dict[str, Array]) -> int:
    """How many rows a score rests on. Only this sets the interval of a share of 0 or 1."""
    if name == "accuracy" or not METRICS[name].is_share:
        return len(truth.y)
    counts = np.bincount(
        predictions["class"] if name == "precision" else truth.y, minlength=truth.n_classes
    )
    if METRICS[name].of_positive and truth.positive is not None:
        return int(counts[truth.positive])
    return int(counts[counts > 0].min() * np.count_nonzero(counts))


def _blocks(truth: Truth) -> Ints:
    return np.arange(len(truth.y)) % MAX_BLOCKS


def _rounded(ends: tuple[float, float]) -> Interval:
    low, high = ends
    return (rounded(low), rounded(high)) if math.isfinite(low + high) else None


def _share_interval(share: float, weight: float, squares: float, risk: float = RISK) -> Interval:
    """`weight` and `squares` sum the rows' weights and their squares: Kish's effective rows."""
    return _rounded(wilson(share, weight * weight / squares, critical_value(risk, MAX_BLOCKS)))


def _judge_classes(labels: tuple[str, ...], truth: Truth, classes: Ints) -> dict[str, Any]:
    shape = (truth.n_classes, truth.n_classes)
    counts = sum_by_class(classes, np.ones(len(classes)), truth.y, shape).astype(np.int64)
    (tally,) = tally_classes(truth, classes, np.zeros_like(classes), 1)
    _, actual, _ = np.split(tally, 3)
    return {
        "baseline": rounded(actual.max() / total(actual)),
        "classes": score_each_class(labels, tally, counts.sum(axis=1)),
        "confusion": counts.tolist(),
    }


def _try_thresholds(
    truth: Truth, outputs: Floats, positive: int, chosen: float
) -> list[AtThreshold]:
    thresholds = sorted({*_THRESHOLDS, chosen})
    by_column, reached = np.asfortranarray(outputs), np.zeros(len(outputs), np.uint8)
    for threshold in thresholds:
        reached += flag(by_column, positive, threshold)
    # A row is flagged at the first `reached` thresholds, so the sums run down from the last.
    weights = sum_by_class(truth.y, truth.weight, reached, (len(thresholds) + 1, 2))
    everything, *at_each = weights[::-1].cumsum(axis=0)[::-1]
    hits, flagged = np.array(at_each)[:, positive], np.sum(at_each, axis=1)
    actual = everything[positive]
    columns = {
        "flagged": flagged / total(everything),
        "precision": ratio(hits, flagged),
        "recall": ratio(hits, actual),
        "f1": ratio(2 * hits, actual + flagged),
    }
    return [
        AtThreshold(threshold=threshold, **{name: rounded(it[k]) for name, it in columns.items()})
        for k, threshold in enumerate(thresholds)
    ]


def _calibration(truth: Truth, outputs: Floats, classes: Ints) -> Calibration:
    if truth.positive is None:
        chances, is_hit = outputs[np.arange(len(classes)), classes], truth.y == classes
    else:
        chances, is_hit = outputs[:, truth.positive], truth.y == truth.positive
    bins, weight = np.minimum((chances * _BINS).astype(np.int64), _BINS - 1), truth.weight
    sums = sum_by_bin(bins, _BINS, weight, weight * weight, weight * chances, weight * is_hit)
    counts, rows = np.bincount(bins), []
    for k in np.flatnonzero(sums[:, 0]).tolist():
        size, squares, expected, hits = sums[k].tolist()
        predicted, observed = expected / size, hits / size
        # Any of the bins might stand out by luck, so they share the risk.
        low, high = _share_interval(predicted, size, squares, RISK / _BINS) or (0, 1)
        slack = squares / size / size / 2  # half a row, since counts move in steps
        is_off = not low - slack <= observed <= high + slack
        rows.append(
            Reliability(
                low=k / _BINS,
                high=(k + 1) / _BINS,
                rows=int(counts[k]),
                predicted=rounded(predicted),
                observed=rounded(observed),
                interval=_share_interval(observed, size, squares),
                off=is_off and abs(predicted - observed) > _LEAST_GAP,
            )
        )
    error = total(np.abs(sums[:, 2] - sums[:, 3])) / total(sums[:, 0])
    return Calibration(error=rounded(float(error)), bins=rows)


def _judge_numbers(truth: Truth, numbers: Floats) -> dict[str, Any]:
    residuals, weight = truth.y - numbers, truth.weight
    amounts, sizes = sum_by_bin(_blocks(truth), 0, weight * residuals, weight).T
    mean = float(total(amounts) / total(sizes))
    error = standard_error(mean - ratio(total(amounts) - amounts, total(sizes) - sizes))
    margin = error if math.isnan(error) else error * critical_value(RISK, len(sizes) - 1)
    quantiles = _quantiles(residuals, weight, _RESIDUAL_LEVELS)
    summary = Residuals(
        mean=rounded(mean),
        interval=_rounded((mean - margin, mean + margin)),
        quantiles=dict(zip(map(str, _RESIDUAL_LEVELS), map(rounded, quantiles), strict=True)),
        bands=_bands(truth, numbers),
    )
    step = -(-len(numbers) // _SAMPLE_ROWS)
    sample = zip(numbers[::step].tolist(), truth.y[::step].tolist(), strict=True)
    return {"residuals": summary, "sample": list(sample)}


def _quantiles(values: Floats, weight: Floats, levels: tuple[float, ...]) -> Floats:
    """Each is one of the values, so no rounding can differ between machines."""
    weights = None if weight.min() == weight.max() else weight  # much quicker without
    return np.asarray(np.quantile(values, levels, method="inverted_cdf", weights=weights))


def _bands(truth: Truth, numbers: Floats) -> list[Band]:
    weight = truth.weight
    edges = _quantiles(numbers, weight, tuple(k / _BINS for k in range(1, _BINS)))
    bins = np.searchsorted(edges, numbers)
    amounts = (weight * it for it in (numbers, truth.y, np.abs(truth.y - numbers)))
    sums, counts = sum_by_bin(bins, _BINS, weight, *amounts), np.bincount(bins, minlength=_BINS)
    return [
        Band(
            rows=rows,
            predicted=rounded(predicted / size),
            actual=rounded(actual / size),
            mae=rounded(errors / size),
        )
        for rows, (size, predicted, actual, errors) in zip(counts.tolist(), sums, strict=True)
        if size
    ]


def _coverage(truth: Truth, levels: tuple[float, ...], bounds: Floats) -> list[Coverage]:
    """The intervals from the outermost pair of levels inwards, and then each level alone."""
    weight = truth.weight
    size, squares = float(total(weight)), float(total(weight * weight))

    def measure(low: float | None, high: float, inside: Flags, width: float) -> Coverage:
        share = float(total(weight * inside)) / size
        return Coverage(
            low=low,
            high=high,
            aim=rounded(high - (low or 0)),
            covered=rounded(share),
            interval=_share_interval(share, size, squares),
            width=rounded(width),
        )

    found = []
    for k in range(len(levels) // 2):
        lows, highs = bounds[:, k], bounds[:, -1 - k]
        width = float(total(weight * (highs - lows))) / size
        inside = (lows <= truth.y) & (truth.y <= highs)
        found.append(measure(levels[k], levels[-1 - k], inside, width))
    alone = (measure(None, it, truth.y <= bounds[:, k], math.nan) for k, it in enumerate(levels))
    return [*found, *alone]
