"""An evaluation's tables and findings, for the terminal or a notebook."""

from collections.abc import Iterator

from trees.metrics.registry import METRICS
from trees.models.decisions import EVEN
from trees.results.document import Score
from trees.results.evaluation import Calibration, Coverage, Drift, Evaluation, Interval, Residuals
from trees.text import counted, listed, quoted

from .labels import Scale, count, share
from .tables import WIDTH, Column, TextTable, aligned, class_table, confusion_tables, fraction
from .terminal import Line, bullet_lines, table_lines

_SHOWN_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_MOST_COLUMNS = 12
_PERCENT = Scale(METRICS["accuracy"], "")


def evaluation_lines(evaluation: Evaluation, width: int = WIDTH) -> list[Line]:
    lines = [line for table in evaluation_tables(evaluation) for line in table_lines(table, width)]
    return lines + bullet_lines(evaluation_findings(evaluation), width)


def describe_rows(evaluation: Evaluation) -> str:
    """The rows and the threshold behind the scores, in a line."""
    parts = [counted(evaluation.rows, "row")]
    if evaluation.weight:
        parts.append(f"weighted by {evaluation.weight}")
    if evaluation.threshold is not None:
        parts.append(f"threshold {evaluation.threshold:g} on {quoted(evaluation.positive)}")
    return "; ".join(parts)


def scale_for(evaluation: Evaluation, name: str) -> Scale:
    return Scale.of(METRICS[name], evaluation.positive, evaluation.scores[name] or 0.0)


def evaluation_tables(evaluation: Evaluation) -> list[TextTable]:
    """The scores come first."""
    found = [_scores(evaluation)]
    if classes := evaluation.classes:
        labels, is_weighted = [it.label for it in classes], bool(evaluation.weight)
        note = "counts of rows" + ", unweighted" * is_weighted
        found += confusion_tables(labels, evaluation.confusion, note, "--json")
        precision, recall = [it.precision for it in classes], [it.recall for it in classes]
        rows = [it.rows for it in classes]
        found.append(class_table(labels, precision, recall, rows, "weighted" * is_weighted))
    if evaluation.thresholds:
        found.append(_thresholds(evaluation))
    if evaluation.calibration:
        found.append(_calibration(evaluation, evaluation.calibration))
    if evaluation.residuals:
        found.append(_residuals(evaluation, evaluation.residuals))
    if evaluation.coverage:
        found.append(_coverage(evaluation))
    if evaluation.drift:
        found.append(_drift(evaluation.drift))
    return found


def _intervals(intervals: list[Interval], scales: list[Scale]) -> Column:
    pairs = list(zip(intervals, scales, strict=True))
    lows = [scale.score(ends and ends[0]) for ends, scale in pairs]
    highs = [scale.score(ends[1]) if ends else "" for ends, scale in pairs]
    return Column("95% interval", aligned(lows, highs, " to "))


def _scores(evaluation: Evaluation) -> TextTable:
    scales = [scale_for(evaluation, name) for name in evaluation.scores]
    columns = [
        Column("metric", [it.label for it in scales], is_text=True),
        Column("score", [it.score(evaluation.scores[it.metric.name]) for it in scales]),
        _intervals(list(evaluation.intervals.values()), scales),
    ]
    return TextTable(f"Scores for {evaluation.target}", columns, describe_rows(evaluation))


def _thresholds(evaluation: Evaluation) -> TextTable:
    shown = (*_SHOWN_THRESHOLDS, evaluation.threshold)
    rows = [it for it in evaluation.thresholds if it.threshold in shown]
    columns = [
        Column("threshold", [f"{it.threshold:g}" for it in rows]),
        Column("flagged", [_PERCENT.score(it.flagged) for it in rows]),
        Column("precision", [fraction(it.precision) for it in rows]),
        Column("recall", [fraction(it.recall) for it in rows]),
        Column("F1", [fraction(it.f1) for it in rows]),
    ]
    marked = frozenset(k for k, it in enumerate(rows) if it.threshold == evaluation.threshold)
    note = f"a row is flagged as {quoted(evaluation.positive)} from this probability up"
    return TextTable("Precision and recall by threshold", columns, note, marked)


def calibrated_event(evaluation: Evaluation) -> str:
    """What the probabilities are of."""
    return "the likeliest class" if evaluation.positive is None else quoted(evaluation.positive)


def _calibration(evaluation: Evaluation, calibration: Calibration) -> TextTable:
    bins = calibration.bins
    columns = [
        Column("probability", [f"{it.low:.1f} to {it.high:.1f}" for it in bins]),
        Column("rows", [count(it.rows) for it in bins]),
        Column("predicted", [_PERCENT.score(it.predicted) for it in bins]),
        Column("observed", [_PERCENT.score(it.observed) for it in bins]),
        _intervals([it.interval for it in bins], [_PERCENT] * len(bins)),
        Column("", ["off" * it.off for it in bins], is_text=True),
    ]
    note = f"the mean probability of {calibrated_event(evaluation)}, and how often it came true"
    return TextTable("Calibration", columns, note)


def _amount(evaluation: Evaluation, value: Score) -> str:
    """In the target's unit, with as many decimals as the errors need."""
    return scale_for(evaluation, "rmse").number(value)


def _residuals(evaluation: Evaluation, residuals: Residuals) -> TextTable:
    bands = residuals.bands
    amounts = {
        "predicted": [it.predicted for it in bands],
        "actual": [it.actual for it in bands],
        "residual": [it.actual - it.predicted for it in bands],
        "MAE": [it.mae for it in bands],
    }
    columns = [Column(name, [_amount(evaluation, x) for x in it]) for name, it in amounts.items()]
    columns.append(Column("rows", [count(it.rows) for it in bands]))
    note = "means, from the lowest predictions to the highest; residual = actual − predicted"
    return TextTable("Residuals", columns, note)


def coverage_name(coverage: Coverage) -> str:
    return f"{'up' if coverage.low is None else format(coverage.low, 'g')} to {coverage.high:g}"


def _coverage(evaluation: Evaluation) -> TextTable:
    rows = evaluation.coverage
    columns = [
        Column("quantiles", list(map(coverage_name, rows)), is_text=True),
        Column("aim", [_PERCENT.score(it.aim) for it in rows]),
        Column("covered", [_PERCENT.score(it.covered) for it in rows]),
        _intervals([it.interval for it in rows], [_PERCENT] * len(rows)),
        Column("mean width", [_amount(evaluation, it.width) for it in rows]),
    ]
    return TextTable("Coverage", columns, "the share of targets within the predicted quantiles")


def _drift(drift: list[Drift]) -> TextTable:
    shown = drift[:_MOST_COLUMNS]
    columns = [
        Column("column", [it.column for it in shown], is_text=True),
        Column("rows", [share(it.share) for it in shown]),
        Column("what", [", ".join(_departures(it)) for it in shown], is_text=True),
    ]
    note = "a marked column has more such rows than chance explains"
    note += f"; {len(shown)} of {len(drift):,} columns shown" * (len(shown) < len(drift))
    marked = frozenset(k for k, it in enumerate(shown) if it.moved)
    return TextTable("Outside what training saw", columns, note, marked)


def _departures(drift: Drift) -> Iterator[str]:
    low, high = (f"{it:.10g}" if isinstance(it, float) else it for it in drift.trained or ("", ""))
    kinds = {
        f"below {low}": drift.below,
        f"above {high}": drift.above,
        "with a new level": drift.new_levels,
        "missing": drift.missing,
    }
    return (f"{rows:,} {kind}" for kind, rows in kinds.items() if rows)


def evaluation_findings(evaluation: Evaluation) -> list[str]:
    found = list(_about_classes(evaluation) if evaluation.classes else _about_numbers(evaluation))
    if moved := [it.column for it in evaluation.drift if it.moved]:
        found.append(
            f"{counted(len(moved), 'column')} moved outside what training saw: {listed(moved)}. "
            "Trees do not extrapolate, so consider fitting again on newer rows."
        )
    return found


def _about_classes(evaluation: Evaluation) -> Iterator[str]:
    present = [it.label for it in evaluation.classes if it.rows]
    accuracy, baseline = evaluation.scores["accuracy"] or 0.0, evaluation.baseline or 0.0
    is_likeliest = evaluation.threshold in (None, EVEN)  # another gives up accuracy on purpose
    if len(present) == 1:
        yield f"Every row is {quoted(present[0])}, so most scores say little."
    elif is_likeliest and (evaluation.intervals["accuracy"] or (accuracy,))[0] <= baseline:
        yield (
            f"Accuracy ({_PERCENT.score(accuracy)}) does not {'clearly ' * (accuracy > baseline)}"
            f"beat always answering with the majority class ({_PERCENT.score(baseline)})."
        )
    if evaluation.threshold is not None and evaluation.positive in present:
        k = [it.label for it in evaluation.classes].index(evaluation.positive)
        own, other = evaluation.confusion[k], evaluation.confusion[1 - k]
        hits, missed, alarms = own[k], own[1 - k], other[k]
        yield (
            f"At threshold {evaluation.threshold:g} the model finds {hits:,} of "
            f"{counted(hits + missed, 'row')} of {quoted(evaluation.positive)}, with "
            f"{counted(alarms, 'false alarm')}."
            + " A lower threshold finds more, and raises more false alarms."
            * (missed > hits)
        )
    if evaluation.calibration:
        yield _about_calibration(evaluation, evaluation.calibration)


def _about_calibration(evaluation: Evaluation, calibration: Calibration) -> str:
    gap = f"They are off by {_PERCENT.gap(calibration.error)} on average"
    if not (off := [it for it in calibration.bins if it.off]):
        return f"These rows show no clear fault in the probabilities. {gap}."
    worst = max(off, key=lambda it: it.rows * abs(it.predicted - it.observed))
    return (
        f"The probabilities are not calibrated. {gap}: where {calibrated_event(evaluation)} gets "
        f"about {share(worst.predicted)}, it comes true in {share(worst.observed)} of rows."
    )


def _about_numbers(evaluation: Evaluation) -> Iterator[str]:
    if (r2 := evaluation.scores["r2"]) is not None and r2 <= 0:
        yield "The model does not beat always answering with the mean of these rows."
    if residuals := evaluation.residuals:
        low, *_, high = (_amount(evaluation, it) for it in residuals.quantiles.values())
        yield f"Nine in ten residuals are from {low} to {high}."
        if residuals.interval and not residuals.interval[0] <= 0 <= residuals.interval[1]:
            size, side = _amount(evaluation, abs(residuals.mean)), residuals.mean > 0
            yield f"Predictions are too {'low' if side else 'high'} by {size} on average."
    for it in evaluation.coverage:
        if it.low is not None and it.interval:
            verdict = "so it is too narrow" if it.covered < it.aim else "so it is wider than needed"
            verdict = "as it should" if it.interval[0] <= it.aim <= it.interval[1] else verdict
            yield (
                f"The {100 * it.aim:g}% interval covers {_PERCENT.score(it.covered)} of targets, "
                f"{verdict}."
            )
