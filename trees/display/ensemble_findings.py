"""The findings that are about forests and boosters."""

from collections.abc import Iterator

from trees.results.document import Result, Row
from trees.text import counted, listed

from .labels import Scale, capitalised, count, row_name, summary_of

_DRAWING_KEYS = ("forest.max_features", "forest.feature_sampling", "boost.max_features")


def forest_findings(result: Result, scale: Scale) -> Iterator[str]:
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
    yield from _enough_trees(result, scale)


def _enough_trees(result: Result, scale: Scale) -> Iterator[str]:
    """The first size from which no row of the table is clearly beaten by any later one."""
    field, curve = ("test", "test") if result.rows[-1].oob is None else ("oob", "out-of-bag")
    rows = [row for row in result.rows if getattr(row, field) is not None]
    if len(rows) < 2:
        return
    near = _small_gap(getattr(rows[-1], field), scale)
    merits = [scale.metric.sign * getattr(row, field) for row in rows]
    is_beaten = [max(merits[k:]) - merit > near for k, merit in enumerate(merits)]
    enough = next(row for k, row in enumerate(rows) if not any(is_beaten[k:]))
    if enough is rows[-1]:
        yield f"The {curve} score is still improving, so more trees may help."
    else:
        yield (
            f"From {_trees(enough)} on, more trees improve the {curve} score by no more than "
            f"{scale.gap(near)}."
        )


def _small_gap(score: float, scale: Scale) -> float:
    return 0.005 if scale.metric.sign > 0 else 0.01 * score


def booster_findings(result: Result, scale: Scale) -> Iterator[str]:
    row, last, n_classes = summary_of(result), result.rows[-1], len(result.data.classes)
    tests = f"tests at {scale.score(row.test)}{' on average' * bool(result.repeats)}"
    if result.config.boost.n_trees == "auto":
        whose = "the first repeat's" if result.repeats else "the"
        yield f"Early stopping on {whose} training rows recommends {row_name(row)}. It {tests}."
    elif row.recommended:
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
            f"Up to {_trees(last)}, the test score does not clearly fall: it ends within "
            f"{scale.gap(near)} of its best."
        )


def _trees(row: Row) -> str:
    return counted(row.n_trees or 0, "tree")


def compared_boosters(result: Result) -> Iterator[str]:
    for row in result.rows:
        if row.model is not None and row.rounds is not None:
            model = result.config.compared_models.get(row.model)
            if model and getattr(model.resolve(result.config)[1], "n_trees", None) == "auto":
                trees = counted(round(row.rounds), "tree") + " on average" * bool(result.repeats)
                yield f"Early stopping on the training rows gave {row.model} {trees}."


def column_draws(result: Result) -> Iterator[str]:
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
