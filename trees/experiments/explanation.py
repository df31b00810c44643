"""Why a model predicts what it does: ranked columns, their partial dependence, rows' reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from trees.arrays import Floats, Ints, total
from trees.config.limits import MAX_ROWS, MAX_SEED
from trees.data.decode import Cell, decode_cell
from trees.data.names import Names
from trees.data.schema import Feature, Schema
from trees.data.streams import Purpose, random_stream
from trees.errors import TreesError
from trees.models.model import Model
from trees.models.shapley import Progress, find_shap_values, shap_scale
from trees.results.explanation import Dependence, Explanation, Importance, Point, Reason, RowReasons
from trees.text import listed, quoted

MOST_NUMBERS, MOST_LEVELS = 20, 12  # in one column's partial dependence


@dataclass(frozen=True)
class Choices:
    """What to explain. The fields are the command's options."""

    rows: Sequence[int] = ()
    columns: Sequence[str] = ()
    label: str | None = None
    top: int = 4
    sample: int = 1_000
    seed: int = 0

    def check(self, schema: Schema) -> None:
        limits = {"top": (0, MAX_ROWS), "sample": (1, MAX_ROWS), "seed": (0, MAX_SEED)}
        for name, (least, most) in limits.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                advice = f"Give --{name} a whole number from {least} to {most:,}."
                raise TreesError(f"{name} is {value!r}.", advice)
        self.find_columns(schema)
        if self.label is not None and self.label not in schema.classes:
            known = f"Its classes are {listed([quoted(it) for it in schema.classes], 20)}."
            raise TreesError(
                f"The model has no class {quoted(self.label)}.",
                known if schema.classes else "It predicts a number, so leave out --label.",
            )

    def find_columns(self, schema: Schema) -> list[int]:
        names = Names(schema.names, "The model")
        found = (schema.names.index(names.find(it, "--column")) for it in self.columns)
        return list(dict.fromkeys(found))


def explain_rows(
    model: Model,
    X: Floats,
    numbers: Ints,
    choices: Choices,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Explanation:
    """`X` is encoded, and `numbers` are what its rows are called. `choices` passed their check."""
    if not len(X):
        raise TreesError("The table has no rows to explain.", "Give one with at least one row.")
    schema, sampled = model.schema, _draw_sample(len(X), choices)
    label = choices.label
    if label is None and len(schema.classes) == 2:
        label = schema.positive or schema.classes[1]
    # With more classes and no label, each column and each row gets the class that suits it.
    focus = schema.classes.index(label) if label is not None else None if schema.classes else 0

    chosen = [_find_row(numbers, number) for number in dict.fromkeys(choices.rows)]
    chosen = chosen or sampled[_extremes(model.outputs(X[sampled], jobs), focus)].tolist()
    values, base = find_shap_values(model, X[np.append(sampled, chosen)], jobs, progress)
    cells, shap = X[sampled], values[: len(sampled)]

    sizes = total(np.abs(shap), axis=0) / len(sampled)
    outputs = sizes.argmax(axis=1) if focus is None else np.full(len(sizes), focus)
    overall = total(sizes) / sizes.shape[1] if focus is None else sizes[:, focus]
    order = np.argsort(-overall, kind="stable").tolist()
    importances = [
        Importance(
            schema.features[k].name,
            float(overall[k]),
            _label(schema, outputs[k]),
            *_directions(schema.features[k], cells[:, k], shap[:, k, outputs[k]]),
        )
        for k in order
    ]
    followed = choices.find_columns(schema) or [k for k in order[: choices.top] if overall[k]]
    dependence = [_partial_dependence(model, cells, k, outputs[k], jobs) for k in followed]
    reasons = [
        _give_reasons(model, X[row], int(numbers[row]), own, base, focus)
        for row, own in zip(chosen, values[len(sampled) :], strict=True)
    ]
    about = schema.target, schema.classes, label, shap_scale(model)
    counts = len(X), len(sampled), int(choices.seed)
    return Explanation(*about, *counts, importances, dependence, reasons)


def _label(schema: Schema, output: int) -> str | None:
    return schema.classes[output] if schema.classes else None


def _draw_sample(n_rows: int, choices: Choices) -> Ints:
    if n_rows <= choices.sample:
        return np.arange(n_rows)
    order = random_stream(choices.seed, Purpose.EXPLAIN).permutation(n_rows)
    return np.sort(order[: choices.sample])


def _find_row(numbers: Ints, number: int) -> int:
    if not (isinstance(number, Integral) and number in numbers):
        header = " A file's rows count as in a spreadsheet, with its header." * bool(numbers[0] > 1)
        raise TreesError(
            f"The table has no row of data numbered {number!r}.",
            f"Its rows are from {numbers[0]} to {numbers[-1]}.{header}",
        )
    return int(np.argmax(numbers == number))


def _extremes(outputs: Floats, focus: int | None) -> list[int]:
    """The rows of the highest and the lowest output; with no focus, the most and least sure."""
    scores = outputs.max(axis=1) if focus is None else outputs[:, focus]
    return list(dict.fromkeys([int(scores.argmax()), int(scores.argmin())]))


def _directions(
    feature: Feature, codes: Floats, shap: Floats
) -> tuple[tuple[Cell, Cell] | None, tuple[Cell, Cell] | None]:
    """The group of rows whose SHAP values have the highest sum, and that with the lowest.

    The groups are the levels, or else the thirds of the values, and the missing cells.
    """
    distinct, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    groups, is_known = np.arange(len(distinct)), ~np.isnan(distinct)
    if feature.kind != "category":
        middle_ranks = counts.cumsum() - counts / 2
        thirds = 3 * middle_ranks // max(1, int(counts[is_known].sum()))
        groups = np.where(is_known, thirds, 3).astype(np.intp)
    sums = np.bincount(groups[places], shap)

    def ends(sign: int) -> tuple[Cell, Cell] | None:
        group = (sign * sums).argmax()
        if sign * sums[group] <= 0:
            return None
        members = distinct[groups == group]
        return decode_cell(feature, members[0]), decode_cell(feature, members[-1])

    return ends(1), ends(-1)


def _grid(feature: Feature, codes: Floats) -> Floats:
    """Values that the rows have: the commonest levels, or evenly spaced quantiles; and a gap."""
    known = np.sort(codes[np.isfinite(codes)])
    if feature.kind == "category":
        levels, counts = np.unique(known[known % 1 == 0], return_counts=True)
        grid = np.sort(levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
    elif len(grid := np.unique(known)) > MOST_NUMBERS:
        quantiles = _evenly_spaced(known, MOST_NUMBERS)
        # If most rows share a value, such as 0, the other values get the points that are left.
        spare = MOST_NUMBERS - len(np.unique(quantiles))
        grid = np.union1d(quantiles, _evenly_spaced(grid, spare if spare > MOST_NUMBERS / 2 else 0))
    return np.append(grid, np.nan) if np.isnan(codes).any() or not len(grid) else grid


def _evenly_spaced(ordered: Floats, count: int) -> Floats:
    """The middle item of each of `count` equal parts."""
    return ordered[np.arange(1, 2 * count, 2) * len(ordered) // max(1, 2 * count)]


def _partial_dependence(
    model: Model, X: Floats, column: int, output: int, jobs: int | None
) -> Dependence:
    feature, codes, changed = model.schema.features[column], X[:, column], X.copy()
    grid, label = _grid(feature, codes), _label(model.schema, output)
    curves = np.empty((len(grid), len(X)))
    for place, code in enumerate(grid):
        changed[:, column] = code
        curves[place] = model.outputs(changed, jobs)[:, output]
    moves = np.sort(curves - total(curves, axis=0) / len(grid), axis=1)
    percentiles = moves[:, [len(X) * percent // 100 for percent in (10, 25, 75, 90)]]
    points = [
        Point(decode_cell(feature, code), float(mean), *spread.tolist())
        for code, mean, spread in zip(grid, total(curves) / len(X), percentiles, strict=True)
    ]
    if feature.kind != "category":
        return Dependence(feature.name, feature.kind, label, points, 0)
    if not feature.ordered:
        points.sort(key=lambda point: (point.value is None, -point.mean))
    rarer = np.setdiff1d(codes[np.floor(codes) == codes], grid)
    return Dependence(feature.name, feature.kind, label, points, len(rarer))


def _give_reasons(
    model: Model, codes: Floats, number: int, shap: Floats, base: Floats, focus: int | None
) -> RowReasons:
    schema, outputs = model.schema, model.outputs(codes[None], 1)
    predicted = int(model.decide(outputs)[0])
    output = predicted if focus is None else focus
    values = shap[:, output].tolist()
    reasons = [
        Reason(feature.name, decode_cell(feature, code), value)
        for feature, code, value in zip(schema.features, codes, values, strict=True)
    ]
    reasons.sort(key=lambda reason: -abs(reason.shap))
    prediction = schema.classes[predicted] if schema.classes else float(outputs[0, 0])
    found = float(outputs[0, output]), float(base[output])
    return RowReasons(number, prediction, _label(schema, output), *found, reasons)
