"""A result's findings, in sentences. They may hold users' text, and are not wrapped."""

from collections.abc import Iterator
from itertools import pairwise

from trees.config.experiment import Config
from trees.config.vary import DATA_KEYS
from trees.metrics.threshold import rule_of
from trees.results.document import Result, Row, Verdict
from trees.text import counted, listed, quoted

from .bias_variance import part_findings
from .ensemble_findings import booster_findings, column_draws, compared_boosters, forest_findings
from .labels import (
    Scale,
    capitalised,
    cell_name,
    cell_of,
    key_words,
    number,
    rate_label,
    row_name,
    rows_by_condition,
    rows_by_rate,
    scale_of,
    share,
)

_RARE = 0.3  # of an even share of the rows: 15% with two classes
_MOST_CONDITIONS = 10  # that get a sentence each

_CRITERIA = {
    "gini": "Gini impurity",
    "entropy": "entropy",
    "squared_error": "mean squared error",
    "poisson": "half the Poisson deviance",
}
_METHODS = {
    "fresh_samples": "a paired t test over {repeats} fresh samples",
    "resplits": "a paired t test over {repeats} splits, corrected for the rows that they share",
    "test_rows": "a paired test over the {rows} of one split",
}


def findings(result: Result) -> list[str]:
    """The conclusion of a comparison comes last."""
    scale = scale_of(result)
    lines = [*_giveaways(result), *_against_baseline(result, scale)]
    if result.config.vary:
        lines += _grid(result, scale)
    elif result.rows[0].key == "depth":
        lines += _sweep(result, scale)
    lines += part_findings(result)
    is_by_folds = result.tree or (
        result.command == "boost" and result.config.boost.n_trees != "auto"
    )
    if is_by_folds and (chosen := result.recommended):
        lines.append(_choice(result, result.rows, chosen, scale))
    if result.command == "boost":
        lines += booster_findings(result, scale)
    elif result.forest:
        lines += forest_findings(result, scale)
    lines += [*_threshold(result), *_rare_class(result), *compared_boosters(result)]
    lines += column_draws(result)
    lines += _luck(result, scale)
    if result.verdict:
        lines += _verdict(result, result.verdict, scale)
    return lines


def _giveaways(result: Result) -> Iterator[str]:
    if names := result.data.giveaways:
        subject = "The column" if len(names) == 1 else "Each of the columns"
        yield (
            f"{subject} {listed(names)} alone predicts "
            f"{result.data.target} almost perfectly. If it gives the target away, as a copy or a "
            "consequence of it would, leave it out with dataset.drop."
        )


def _as_subject(row: Row) -> str:
    """Its name at the start of a sentence. A model's is the user's, and keeps its case."""
    return capitalised(row_name(row)) if row.model is None else row.model


def _against_baseline(result: Result, scale: Scale) -> Iterator[str]:
    row, baseline, luck = result.summary, result.baseline, result.uncertainty
    if row is None or row.test is None or baseline is None:
        return
    answer = "the majority class" if result.data.classes else "the mean"
    facts = f"always answering with {answer} tests at {scale.score(baseline)}"
    name, score = (_as_subject(row), scale.score(row.test))
    if row.key == "model" and row.leaves == 1:
        yield f"No model beats the baseline: {facts}."
    elif scale.metric.sign * (row.test - baseline) <= 0:
        yield f"{name} ({score}) does not beat the baseline: {facts}."
    elif luck and result.rows[luck.row] == row and luck.low <= baseline <= luck.high:
        yield f"{name} ({score}) does not clearly beat the baseline: {facts}."


def chosen_for(config: Config) -> str:
    """The end of a sentence about a threshold: what chose it. Empty if it was given."""
    rule = rule_of(config)
    if rule.given is not None:
        return ""
    goal = rule.goal.label
    if costs := rule.costs:
        goal = f"costs of {costs.false_positive:g} a false alarm, {costs.false_negative:g} a miss"
    return f", a threshold chosen on the training rows for {goal}"


def _threshold(result: Result) -> Iterator[str]:
    if (row := result.summary) and row.threshold is not None:
        name = _as_subject(row)
        mean = " on average" * bool(result.repeats and chosen_for(result.config))
        yield (
            f"{name} answers {quoted(result.data.positive)} from a probability of "
            f"{row.threshold:.3g} up{mean}{chosen_for(result.config)}."
        )


def _rare_class(result: Result) -> Iterator[str]:
    config, present = result.config, [it for it in result.by_class if it.rows]
    is_heeded = config.costs or config.tree.class_weight or isinstance(config.threshold, float)
    if result.metric != "accuracy" or is_heeded or not present:
        return
    rarest = min(present, key=lambda it: it.rows)
    part = rarest.rows / result.data.test_rows
    if part < _RARE / len(present):
        advice = "--metric f1 or --metric balanced_accuracy, which also choose a threshold"
        if len(result.by_class) > 2:
            advice = "--metric balanced_accuracy and --set tree.class_weight=balanced"
        yield (
            f"Only {part:.1%} of the test rows are {quoted(rarest.label)}, so accuracy says little "
            f"about them: its recall is {rarest.recall or 0:.3f}. Use {advice}."
        )


def _sweep(result: Result, scale: Scale) -> Iterator[str]:
    if root := result.root:
        where = " in the first repeat" if result.repeats else ""
        if len(rates := result.config.noise.rates) > 1:
            where += f" at {rate_label(rates[0])} noise"
        yield (
            f"The root question{where} is {root.question}. It lowers "
            f"{_CRITERIA.get(root.criterion, root.criterion)}"
            f"{' of the logarithm' * result.config.log_target} from {number(root.impurity)} "
            f"by {number(root.decrease)}."
        )
    for rate, rows in rows_by_rate(result).items():
        start = "" if rate is None else f"At {rate_label(rate)} noise, "
        if chosen := next((row for row in rows if row.recommended), None):
            sentence = _choice(result, rows, chosen, scale)
            yield start + sentence[0].lower() + sentence[1:] if start else sentence
        elif len(rows) > 1 and (best := scale.metric.best(row.test for row in rows)) is not None:
            row = rows[best]
            often = f" on average, and came first in {share(row.first)} of the repeats"
            tail = often if result.repeats else f", at {scale.score(row.test)}"
            yield capitalised(f"{start}{row_name(row)} tests best{tail}.")
        dip = list(_dip(result, rows, "cv", scale)) or list(_dip(result, rows, "test", scale))
        yield from (capitalised(start + sentence) for sentence in dip)
    if not result.folds and not result.repeats and len(rows) > 1:
        choice = key_words(rows[0]).heading
        yield f"To choose a {choice} without looking at the test rows, add --folds 5."


def _grid(result: Result, scale: Scale) -> Iterator[str]:
    groups, on_average = rows_by_condition(result), " on average" * bool(result.repeats)
    if len(groups) == len(result.rows):  # one model, so there is nothing to choose
        if len(groups) > 1:
            (first, [start]), *_, (last, [end]) = groups.items()
            yield (
                f"From {first} to {last}, the test score goes from {scale.score(start.test)} to "
                f"{scale.score(end.test)}{on_average}."
            )
        return
    for condition, rows in list(groups.items())[:_MOST_CONDITIONS]:
        chosen = next((row for row in rows if row.recommended), None)
        row = chosen or rows[scale.metric.best(row.test for row in rows) or 0]
        name = cell_name({key: it for key, it in cell_of(row).items() if key not in DATA_KEYS})
        score = f"{scale.score(row.test)}{on_average}"
        if chosen:
            judge = "cross-validation" if result.folds else "the out-of-bag score"
            own = scale.score(row.cv if result.folds else row.oob)
            sentence = f"{judge} recommends {name}, at {own}. It tests at {score}."
        else:
            sentence = f"the model with {name} tests best, at {score}."
        yield f"At {condition}, {sentence}" if condition else capitalised(sentence)
    if result.recommended:
        yield "To fit the recommended model on all rows, give these results to `trees fit --best`."
    else:
        yield "To choose among them without looking at the test rows, add --folds 5."


def _choice(result: Result, rows: list[Row], chosen: Row, scale: Scale) -> str:
    best = rows[scale.metric.best(row.cv for row in rows) or 0]
    why = f"the simplest within one standard error of the best ({row_name(best)})"
    if best is chosen:
        why = "it has the best score, and nothing simpler is within one standard error"
    return (
        f"Cross-validation recommends {row_name(chosen)}: {why}. "
        f"It tests at {scale.score(chosen.test)}{' on average' if result.repeats else ''}."
    )


def _dip(result: Result, rows: list[Row], field: str, scale: Scale) -> Iterator[str]:
    """The curve's first drop, if it later climbs above where it fell from."""
    merits = [
        scale.metric.sign * score for row in rows if (score := getattr(row, field)) is not None
    ]
    if len(merits) < len(rows) or not (drop := _first_drop(merits)):
        return
    peak = max(range(drop, len(rows)), key=merits.__getitem__)
    if merits[peak] > merits[drop - 1]:
        curve = "cross-validated" if field == "cv" else "test"
        yield (
            f"the {curve} score dips at {row_name(rows[drop])} and recovers: stopping at the "
            f"first drop would choose {row_name(rows[drop - 1])} "
            f"({scale.score(getattr(rows[drop - 1], field))}) and miss {row_name(rows[peak])} "
            f"({scale.score(getattr(rows[peak], field))})."
        )
        if result.repeats:
            yield _count_drops(result, result.rows.index(rows[drop]), scale)


def _count_drops(result: Result, drop: int, scale: Scale) -> str:
    tests = ((repeat.rows[drop - 1].test, repeat.rows[drop].test) for repeat in result.repeats)
    changes = [scale.metric.sign * (b - a) for a, b in tests if a is not None and b is not None]
    worse, better = sum(c < 0 for c in changes), sum(c > 0 for c in changes)
    return (
        f"{row_name(result.rows[drop])} tested worse than "
        f"{row_name(result.rows[drop - 1])} in {share(worse / len(result.repeats))} of the "
        f"repeats, and better in {share(better / len(result.repeats))}."
    )


def _first_drop(merits: list[float]) -> int | None:
    return next((at for at, (a, b) in enumerate(pairwise(merits), 1) if b < a), None)


def _has_fixed_test_rows(result: Result) -> bool:
    return bool(result.data.split.time or result.config.split.test_source)


def _luck(result: Result, scale: Scale) -> Iterator[str]:
    rows = counted(result.data.test_rows, "test row")
    if all(row.test is None for row in result.rows):
        yield f"{capitalised(scale.label)} is undefined on these test rows: try another --metric."
    elif result.repeats and _has_fixed_test_rows(result):
        yield f"Every repeat has the same {rows}, so the spread leaves out the luck of those rows."
    elif luck := result.uncertainty:
        row = result.rows[luck.row]
        name = {"n_trees": "forest", "alpha": "chosen"}.get(row.key, row_name(row))
        name = counted(row.n_trees or 0, "tree") if result.command == "boost" else name
        name += "" if row.noise is None or row.settings else f", {rate_label(row.noise)} noise"
        yield (
            f"On {rows}, {scale.score(row.test)} ({name}) is uncertain: 95% interval "
            f"{scale.score(luck.low)} to {scale.score(luck.high)}.{_reminder(result, row)}"
        )
    elif not result.repeats:
        yield f"With {rows}, there is too little to tell how uncertain the test score is."


def _reminder(result: Result, measured: Row) -> str:
    """The interval can be that of the best test score, which must not read as a recommendation."""
    rivals = next(rows for rows in rows_by_condition(result).values() if measured in rows)
    chosen = next((row for row in rivals if row.recommended), measured)
    if chosen == measured:
        return ""
    return f" Test rows choose nothing, so the recommendation is still {row_name(chosen)}."


def _verdict(result: Result, verdict: Verdict, scale: Scale) -> Iterator[str]:
    if not verdict.pairs:
        return
    method = _METHODS[verdict.method].format(
        repeats=f"{len(result.repeats):,}", rows=counted(result.data.test_rows, "test row")
    )
    pairs = f", allowing for {len(verdict.pairs):,} pairs" if len(verdict.pairs) > 1 else ""
    can_resplit = not (result.repeats or _has_fixed_test_rows(result))
    more = " Another split may differ: add --repeats 100." * can_resplit
    yield f"Leads are judged by {method}{pairs}.{more}"

    if chosen := result.recommended:
        yield _verdict_on_choice(chosen, verdict, scale)
        return
    leader = verdict.pairs[0].better
    own = [pair for pair in verdict.pairs if pair.better == leader]
    splits = len(result.repeats)
    steady = [pair.worse for pair in own if not pair.different and pair.wins >= 0.9 * splits]
    if steady and verdict.method == "resplits" and splits >= 10:
        yield (
            f"{leader} scored above {listed(steady)} in at least 9 splits of 10. But they all come "
            f"from the same {result.data.rows:,} rows, too few to be sure of the same on new rows."
        )
    beaten = listed([pair.worse for pair in own if pair.different])
    close = listed([pair.worse for pair in own if not pair.different])
    if not close:
        yield (
            f"Verdict: {leader} wins. Its lead of {scale.gap(own[0].lead)} over {own[0].worse} "
            "is more than luck."
        )
    else:
        yield f"Verdict: no clear winner. {leader} cannot be told apart from {close}" + (
            f", though it does beat {beaten}." if beaten else "."
        )


def _verdict_on_choice(chosen: Row, verdict: Verdict, scale: Scale) -> str:
    """The folds name the leader. The test rows only say whether its lead holds."""
    name = chosen.model
    rivals: dict[str, list[str]] = {"beats": [], "cannot be told apart from": [], "loses to": []}
    for pair in verdict.pairs:
        if name in (pair.better, pair.worse):
            how = "beats" if pair.better == name else "loses to"
            other = pair.worse if pair.better == name else pair.better
            rivals[how if pair.different else "cannot be told apart from"].append(other)
    outcomes = "; it ".join(f"{how} {listed(names)}" for how, names in rivals.items() if names)
    return (
        f"Verdict: cross-validation recommends {name}, at {scale.score(chosen.cv)}. "
        f"On the test rows it {outcomes}."
    )
