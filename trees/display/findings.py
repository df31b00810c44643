"""A result in sentences: the notices that come before its tables, and the findings after them.

They may hold users' text, and are not wrapped.
"""

from collections.abc import Iterator
from itertools import pairwise

from trees.config.experiment import Config
from trees.config.model import TreeSettings
from trees.config.vary import DATA_KEYS
from trees.metrics.threshold import rule_of
from trees.models.textbook import criterion_notices
from trees.results.document import Result, Row, Verdict
from trees.text import counted, listed, quoted

from .bias_variance import part_findings
from .labels import (
    Scale,
    capitalised,
    cell_name,
    cell_of,
    count,
    key_words,
    number,
    rate_label,
    row_name,
    rows_by_condition,
    rows_by_rate,
    scale_of,
    share,
    summary_of,
)

_DRAWING_KEYS = ("forest.max_features", "forest.feature_sampling", "boost.max_features")
_MANY_REPEATED = 0.1  # of the test rows
_RARE = 0.3  # of an even share of the rows: 15% with two classes
_MOST_CONDITIONS = 10  # that get a sentence each

CRITERIA = {
    "gini": "Gini impurity",
    "entropy": "entropy",
    "squared_error": "mean squared error",
    "poisson": "half the Poisson deviance",
}
METHODS = {
    "fresh_samples": "a paired t test over {repeats} fresh samples",
    "resplits": "a paired t test over {repeats} splits, corrected for the rows that they share",
    "test_rows": "a paired test over the {rows} of one split",
}


def notices(result: Result) -> list[str]:
    data = result.data
    lines = [*(data.reading.lines() if data.reading else []), *_split(result)]
    lines += criterion_notices(_tree_settings(result))
    if data.repeated_test_rows >= _MANY_REPEATED * data.test_rows and data.repeated_test_rows > 10:
        can_group = not (data.split.group or data.split.time or result.config.split.test_source)
        advice = ", or keep them together with split.group" if can_group else ""
        lines.append(
            f"{share(data.repeated_test_rows / data.test_rows)} of the test rows "
            f"({data.repeated_test_rows:,}) repeat a training row, which flatters models that "
            f"memorise. If they are copies, remove them{advice}."
        )
    if rare := list(map(quoted, data.rare_classes)):
        subject = f"Class {rare[0]} has" if len(rare) == 1 else f"Classes {listed(rare)} have"
        lines.append(
            f"{subject} fewer training rows than the {result.folds} folds, so some lack it."
        )
    return lines


def _tree_settings(result: Result) -> list[TreeSettings]:
    config = result.config
    if result.command == "compare":
        return [model.resolve(config)[0] for model in config.compared_models.values()]
    cells = (row.settings or {} for row in result.rows)
    names = "algorithm", "criterion"
    varied = ({name: it[key] for name in names if (key := f"tree.{name}") in it} for it in cells)
    return [config.tree.model_copy(update=own) for own in varied]


def _split(result: Result) -> Iterator[str]:
    """Each choice that `auto` made, with the setting that undoes it."""
    data, asked, rule = result.data, result.config.split, result.data.split
    sides = "each fold" if asked.test_source else "the split"
    if asked.group == "auto" and (rule.group or rule.copies):
        by_column = [f"rows with the same {rule.group}"] * bool(rule.group)
        kinds = " and ".join(by_column + ["copies of a row"] * rule.copies)
        yield f"Kept {kinds} on one side of {sides}. To undo it, set split.group=none."
    if asked.time == "auto" and rule.time:
        yield (
            f"Rows close in {rule.time} have alike targets, so {sides} goes by time, and tests on "
            "later rows. To undo it, set split.time=none."
        )
    if rule.time and asked.stratify and not asked.test_source:
        yield "Time decides the test rows, so split.stratify cannot keep the classes' shares."
    is_thinned = max(result.config.vary.get("split.train_size", [asked.train_size])) < 1
    if (unused := data.rows - data.train_rows - data.test_rows) and not is_thinned:
        yield (
            f"Left {counted(unused, 'row')} unused, so that no group is on both sides of the cut "
            "in time."
        )


def findings(result: Result) -> list[str]:
    """The conclusion of a comparison comes last."""
    scale = scale_of(result)
    lines = [*_giveaways(result), *_against_baseline(result, scale)]
    if result.config.vary:
        lines += _grid(result, scale)
    elif result.rows[0].key == "depth":
        lines += _sweep(result, scale)
    lines += part_findings(result)
    if result.tree and (chosen := result.recommended):
        lines.append(_choice(result, result.rows, chosen, scale))
    if result.command == "boost":
        lines += _booster(result, scale)
    elif result.forest:
        lines += _forest(result, scale)
    lines += [*_threshold(result), *_rare_class(result), *_compared_boosters(result)]
    lines += _draws(result)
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


def _against_baseline(result: Result, scale: Scale) -> Iterator[str]:
    row, baseline, luck = result.summary, result.baseline, result.uncertainty
    if row is None or row.test is None or baseline is None:
        return
    answer = "the majority class" if result.data.classes else "the mean"
    facts = f"always answering with {answer} tests at {scale.score(baseline)}"
    name, score = (
        capitalised(row_name(row)) if row.model is None else row.model,
        scale.score(row.test),
    )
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
        name = capitalised(row_name(row)) if row.model is None else row.model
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
            f"{CRITERIA.get(root.criterion, root.criterion)}"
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


def _forest(result: Result, scale: Scale) -> Iterator[str]:
    full, split = result.rows[-1], result.data.split
    yield (
        f"{capitalised(row_name(full))} tests at {scale.score(full.test)}, and its average tree at "
        f"{scale.score(full.mean_tree_test)}."
    )
    if full.error_correlation is not None:
        yield (
            f"Two trees' errors on the test rows correlate at {full.error_correlation:z.2f} on "
            "average. Averaging cancels only what the trees do not share, so less is better, "
            "unless the average tree gets worse for it."
        )
    if full.oob is not None:
        part = "all" if full.oob_rows == result.data.train_rows else f"{count(full.oob_rows)} of"
        rows = counted(result.data.train_rows, "training row")
        yield f"Out of bag it scores {scale.score(full.oob)}, over {part} {rows}."
    elif result.config.forest.bootstrap and (split.group or split.copies or split.time):
        seen = "later rows" if split.time else "other rows of its group"
        yield f"There is no out-of-bag score: the trees that missed a row still saw {seen}."
    field, curve = ("test", "test") if full.oob is None else ("oob", "out-of-bag")
    if len(result.rows) > 1 and (final := getattr(full, field)) is not None:
        near = _small_gap(final, scale)
        scores = [getattr(row, field) for row in result.rows]
        short = (
            k
            for k, s in enumerate(scores, 1)
            if s is None or scale.metric.sign * (final - s) > near
        )
        enough = result.rows[max(short, default=0)]
        if enough is full:
            yield f"The {curve} score is still improving, so more trees may help."
        else:
            yield (
                f"From {counted(enough.n_trees or 0, 'tree')} on, more trees improve the {curve} "
                f"score by no more than {scale.gap(near)}."
            )


def _small_gap(score: float, scale: Scale) -> float:
    return 0.005 if scale.metric.sign > 0 else 0.01 * score


def _booster(result: Result, scale: Scale) -> Iterator[str]:
    row, last, n_classes = summary_of(result), result.rows[-1], len(result.data.classes)
    tests = f"tests at {scale.score(row.test)}{' on average' * bool(result.repeats)}"
    if result.config.boost.n_trees == "auto":
        whose = "the first repeat's" if result.repeats else "the"
        yield f"Early stopping on {whose} training rows recommends {row_name(row)}. It {tests}."
    elif row.recommended:
        yield _choice(result, result.rows, row, scale)
        if row != last:
            yield f"The importances and any confusion matrix are those of {row_name(last)}."
    else:
        yield (
            f"{capitalised(row_name(row))} {tests}. To choose the number of trees without looking "
            "at the test rows, use --n-trees auto."
        )
    yield from _overfitting(result, scale)
    if last.flipped:
        before = f"{count(row.memorised)} at {_trees(row)}, and " * (row != last)
        yield (
            f"Of the {count(last.flipped)} flipped training labels, it memorises {before}"
            f"{count(last.memorised)} at {_trees(last)}."
        )
    if n_classes > 2:
        yield f"Trees are counted in rounds, and a round has one for each of {n_classes:,} classes."


def _overfitting(result: Result, scale: Scale) -> Iterator[str]:
    """It starts after the last of the best test scores, if the curve ends clearly below that."""
    rows, last = result.rows[::-1], result.rows[-1]
    peak = rows[scale.metric.best(row.test for row in rows) or 0]
    if len(rows) < 2 or peak.test is None or last.test is None:
        return
    sign, near = scale.metric.sign, _small_gap(peak.test, scale)
    if scale.metric.is_share:  # one test row more or less shows nothing
        near = max(near, 1.5 / result.data.test_rows)
    if sign * (peak.test - last.test) > near:
        yield (
            f"Overfitting starts after about {_trees(peak)}. From there to {_trees(last)}, the "
            f"test score goes from {scale.score(peak.test)} to {scale.score(last.test)}, and the "
            f"training score from {scale.score(peak.train)} to {scale.score(last.train)}."
        )
    elif rows[1].test is not None and sign * (last.test - rows[1].test) > near:
        yield f"The test score is still improving at {_trees(last)}, so more may help."
    else:
        yield (
            f"No overfitting shows up to {_trees(last)}: the test score ends within "
            f"{scale.gap(near)} of its best."
        )


def _trees(row: Row) -> str:
    return counted(row.n_trees or 0, "tree")


def _compared_boosters(result: Result) -> Iterator[str]:
    for row in result.rows:
        if row.model is not None and row.rounds is not None:
            model = result.config.compared_models.get(row.model)
            if model and getattr(model.resolve(result.config)[1], "n_trees", None) == "auto":
                trees = counted(round(row.rounds), "tree") + " on average" * bool(result.repeats)
                yield f"Early stopping on the training rows gave {row.model} {trees}."


def _draws(result: Result) -> Iterator[str]:
    """What `max_features` came to, for the forests that share each setting."""
    config, columns = result.config, counted(len(result.data.features), "column")
    forests: dict[str, list[str]] = {}
    are_named = result.rows[0].key == "model"
    if any(key in config.vary for key in _DRAWING_KEYS):
        return
    for row in result.rows if are_named else result.rows[-1:]:
        if row.features_drawn:
            model = config.compare.get(row.model or "")
            settings = (model and model.resolve(config)[1]) or config.forest
            each = "split" if row.has("rounds") else getattr(settings, "feature_sampling", "split")
            draw = f"{row.features_drawn:,} of {columns} per {each}"
            forests.setdefault(draw, []).append(row.model or "")
    for draw, names in forests.items():
        owners = f" in {listed(names)}" if are_named else ""
        yield f"The trees{owners} draw {draw}."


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
        name = _trees(row) if result.command == "boost" else name
        name += "" if row.noise is None or row.settings else f", {rate_label(row.noise)} noise"
        yield (
            f"On {rows}, {scale.score(row.test)} ({name}) is uncertain: 95% interval "
            f"{scale.score(luck.low)} to {scale.score(luck.high)}."
        )
    elif not result.repeats:
        yield f"With {rows}, there is too little to tell how uncertain the test score is."


def _verdict(result: Result, verdict: Verdict, scale: Scale) -> Iterator[str]:
    if not verdict.pairs:
        return
    method = METHODS[verdict.method].format(
        repeats=f"{len(result.repeats):,}", rows=counted(result.data.test_rows, "test row")
    )
    pairs = f", allowing for {len(verdict.pairs):,} pairs" if len(verdict.pairs) > 1 else ""
    more = " Another split may differ: add --repeats 100." if not result.repeats else ""
    is_fixed = _has_fixed_test_rows(result)
    yield f"Leads are judged by {method}{pairs}.{'' if is_fixed else more}"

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
