"""A result's tables as cells of text, for the terminal or a page to draw.

Long ones are abridged; the results file always holds everything.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from trees.results.document import ChosenTree, ForestSummary, Node, Pair, Result, Row, Score
from trees.text import counted

from .bias_variance import ERROR_MEANING, PARTS, has_parts
from .labels import (
    UNDEFINED,
    Scale,
    branch_guides,
    cell_of,
    count,
    counts,
    importance_name,
    key_label,
    key_words,
    number,
    rate_label,
    row_name,
    rows_by_condition,
    rows_by_rate,
    scale_of,
    setting,
    share,
    summary_of,
    title,
    value_label,
)

WIDTH = 80
GAP = 2  # between columns, and before the first, where a marked row has its mark
MARK = "▸"

BAR_WIDTH = 16
MOST_IMPORTANCES = 12

_MOST_ROWS = {"depth": 60, "alpha": 24}  # by row key. A longer table is cut to two thirds of this
_MOST_CELLS, _MOST_CLASSES, _MOST_MISTAKES, _MOST_PAIRS = 60, 10, 8, 15
_LEAST_NEEDED_FIRST = ("clean test", "oob rows", "memorised", "first", "leaves", "chosen", "train")

Cells = Callable[[list[Row]], list[str]]


@dataclass(frozen=True)
class Column:
    """Numbers are set flush right, and text flush left. A drawing keeps its spaces."""

    name: str
    cells: list[str]
    is_text: bool = False
    is_drawing: bool = False

    @property
    def cell_width(self) -> int:
        return max(map(len, self.cells))


@dataclass(frozen=True)
class TextTable:
    """`marked` holds the positions of the rows to stress. Cells may hold users' text."""

    title: str
    columns: list[Column]
    note: str = ""
    marked: frozenset[int] = field(default_factory=frozenset)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def fits(columns: list[Column]) -> bool:
    return sum(max(len(column.name), column.cell_width) + GAP for column in columns) <= WIDTH


def narrowed(columns: list[Column], optional: tuple[str, ...]) -> list[Column]:
    """Leave out the `optional` columns, one after another, until the table fits."""
    for name in optional:
        if not fits(columns):
            columns = [column for column in columns if column.name != name]
    return columns


def aligned(firsts: list[str], seconds: list[str], joint: str = " ± ") -> list[str]:
    """Pairs joined so that the joints line up. A pair with no second part stays single."""
    width = max(map(len, seconds))
    return [
        f"{first}{joint}{second:>{width}}" if second else first + " " * (len(joint) + width)
        for first, second in zip(firsts, seconds, strict=True)
    ]


def tables(result: Result) -> list[TextTable]:
    """The scores come first."""
    found, scale = _score_tables(result), scale_of(result)
    if has_parts(result):
        found.append(_error_parts(result))
    if result.tree:
        found.append(_chosen_tree(result, result.tree))
    if result.forest:
        if result.forest.confusion:
            found += _confusion(result, result.forest.confusion)
        found.append(_importances(result.forest, scale, importance_name(result)))
    elif result.by_class:
        found.append(_headline_classes(result))
    if result.verdict and result.verdict.pairs:
        found.append(_pairs(result, result.verdict.pairs, scale))
    return found


def _score_tables(result: Result) -> list[TextTable]:
    if len(result.config.noise.rates) > 1 and not result.config.vary:
        return _two_way_tables(result)
    scale = scale_of(result)
    if result.config.vary:
        rows = _leading_cells(result, scale)
    else:
        rows = _abridge(result.rows, _MOST_ROWS.get(result.rows[0].key, len(result.rows)), scale)
    columns = _columns(result, rows, scale, train_spread=True)
    if not fits(columns):
        columns = narrowed(_columns(result, rows, scale, train_spread=False), _LEAST_NEEDED_FIRST)
    note = setting(result)
    if len(rows) < len(result.rows):
        note += f"; {len(rows)} of {len(result.rows):,} rows shown"
        note += ", the best" * bool(result.config.vary)
    marked = frozenset(position for position, row in enumerate(rows) if row.recommended)
    return [TextTable(title(result), columns, note, marked)]


def _leading_cells(result: Result, scale: Scale) -> list[Row]:
    """Of a large grid, the recommended cells and then the best, in the grid's order."""
    rows = result.rows
    field = next(filter(rows[0].has, ("cv", "oob", "test")))

    def rank(place: int) -> tuple[bool, float]:
        score = getattr(rows[place], field)
        loss = math.inf if score is None else -scale.metric.sign * score
        return not rows[place].recommended, loss

    return [rows[place] for place in sorted(sorted(range(len(rows)), key=rank)[:_MOST_CELLS])]


def _abridge(rows: list[Row], limit: int, scale: Scale) -> list[Row]:
    """Both ends, the chosen row and its neighbours, the best, and others ever further apart."""
    if len(rows) <= limit:
        return rows
    chosen = next((position for position, row in enumerate(rows) if row.recommended), 0)
    best = [scale.metric.best(getattr(row, name) for row in rows) or 0 for name in ("cv", "test")]
    kept = {0, len(rows) - 1, chosen, max(chosen - 1, 0), min(chosen + 1, len(rows) - 1), *best}
    while len(kept) < limit * 2 // 3:
        ordered = sorted(kept)
        gaps = [(low, high) for low, high in pairwise(ordered) if high - low > 1]
        low, high = max(gaps, key=lambda gap: (gap[1] + 1) / (gap[0] + 1))
        kept.add(max(low + 1, math.isqrt((low + 1) * (high + 1)) - 1))
    return [rows[position] for position in sorted(kept)]


def _columns(result: Result, rows: list[Row], scale: Scale, train_spread: bool) -> list[Column]:
    def column(name: str, field: str, write: Callable[[Score], str]) -> list[Column]:
        cells = [write(getattr(row, field)) for row in rows]
        return [Column(name, cells)] if rows[0].has(field) else []

    def of_counts(name: str, field: str) -> list[Column]:
        cells = counts([getattr(row, field) for row in rows])
        return [Column(name, cells)] if rows[0].has(field) else []

    def with_spread(name: str, field: str, spread: str) -> list[Column]:
        if not rows[0].has(spread):
            return column(name, field, scale.score)
        return [Column(name, _spread_cells(rows, field, spread, scale))]

    is_forest, is_sweep = result.command == "forest", result.command in ("sweep", "boost")
    columns = _settings(rows) if rows[0].settings else [_names(rows)]
    columns += of_counts("rows", "train_rows")
    if _stops_early(result):
        columns += of_counts("trees", "rounds")
    columns += [] if rows[0].key == "n_trees" else of_counts("leaves", "leaves")
    if not isinstance(result.config.threshold, float):
        columns += column("threshold", "threshold", lambda it: f"{it or 0:#.3g}")
    columns += with_spread("train", "train", "train_sd" if train_spread else "")
    columns += with_spread("cv ± se", "cv", "cv_se")
    columns += with_spread("test", "test", "test_sd")
    columns += column("out-of-bag", "oob", scale.score)
    columns += of_counts("oob rows", "oob_rows")
    columns += column("mean tree", "mean_tree_test", scale.score)
    if not result.config.vary or len(rows_by_condition(result)) < len(result.rows):
        columns += column("first", "first", share) + column("chosen", "chosen", share)
    if is_sweep and rows[0].has("memorised"):
        columns.append(Column("memorised", _memorised_cells(rows)))
    if "all" in result.config.vary.get("noise.rows", [result.config.noise.rows]) and not is_forest:
        columns += column("clean test", "clean_test", scale.score)
    return columns


def _stops_early(result: Result) -> bool:
    """Whether it is a sweep in which boosters choose their own sizes."""
    sizes = result.config.vary.get("boost.n_trees", [result.config.boost.n_trees])
    return result.command == "sweep" and "auto" in sizes


def _names(rows: list[Row]) -> Column:
    words = key_words(rows[0])
    return Column(words.heading, list(map(words.cell, rows)), is_text=rows[0].key == "model")


def _settings(rows: list[Row]) -> list[Column]:
    cells = list(map(cell_of, rows))
    return [Column(key_label(key), [value_label(key, it[key]) for it in cells]) for key in cells[0]]


def _spread_cells(rows: list[Row], field: str, spread: str, scale: Scale) -> list[str]:
    scores = [scale.score(getattr(row, field)) for row in rows]
    return aligned(scores, [scale.number(getattr(row, spread)) for row in rows])


def _memorised_cells(rows: list[Row]) -> list[str]:
    memorised, flipped = counts([it.memorised for it in rows]), counts([it.flipped for it in rows])
    return [f"{part} of {whole}" for part, whole in zip(memorised, flipped, strict=True)]


def _two_way_tables(result: Result) -> list[TextTable]:
    scale, first = scale_of(result), result.rows[0]

    def test_cells(rows: list[Row]) -> list[str]:
        cells = [scale.score(row.test) for row in rows]
        if result.repeats:
            cells = _spread_cells(rows, "test", "test_sd", scale)
        return [f"{MARK} " * row.recommended + cell for row, cell in zip(rows, cells, strict=True)]

    def scores(field: str) -> Cells:
        return lambda rows: [scale.score(getattr(row, field)) for row in rows]

    views: dict[str, Cells] = {f"Test {scale.label} by depth and noise": test_cells}
    if result.config.noise.rows == "all":
        views[f"Test {scale.label} against the clean labels"] = scores("clean_test")
    views[f"Training {scale.label}"] = scores("train")
    if result.repeats:
        views["How often each depth tested best"] = lambda rows: [share(row.first) for row in rows]
    if first.has("memorised"):
        views["Flipped training labels memorised"] = _memorised_cells
    tables = [table for name, cells in views.items() for table in _by_rate(result, name, cells)]
    return [replace(tables[0], note=setting(result)), *tables[1:]]


def _by_rate(result: Result, name: str, cells: Cells) -> list[TextTable]:
    """A column for each rate, in as many tables as they need."""
    groups = rows_by_rate(result)
    depths = _names(next(iter(groups.values())))
    pages = [[depths]]
    for rate, rows in groups.items():
        column = Column(f"noise {rate_label(rate)}", cells(rows))
        if not fits([*pages[-1], column]):
            pages.append([depths])
        pages[-1].append(column)
    return [TextTable(name, page) for page in pages]


def _error_parts(result: Result) -> TextTable:
    rows = result.rows
    columns = [
        replace(it, name="noise rate") if it.name == "noise" else it for it in _settings(rows)
    ]
    for part, (name, _) in PARTS.items():
        columns.append(Column(name, [f"{getattr(row, part):.4f}" for row in rows]))
    return TextTable(
        "Bias and variance", columns, f"error = bias² + variance + noise: the {ERROR_MEANING}"
    )


def _chosen_tree(result: Result, tree: ChosenTree) -> TextTable:
    nodes = tree.nodes
    answers = [
        n.prediction if isinstance(n.prediction, str) else number(n.prediction) for n in nodes
    ]
    columns = [
        Column("question", _branches(nodes), is_text=True, is_drawing=True),
        Column("rows", [count(node.rows) for node in nodes]),
        Column(result.data.target, answers, is_text=bool(result.data.classes)),
    ]
    is_whole = sum(node.question is None for node in nodes) == nodes[0].leaves
    title = "The chosen tree" if is_whole else "The top of the chosen tree"
    title += " of the first repeat" if result.repeats else ""
    return TextTable(title, columns, f"tree.ccp_alpha={tree.ccp_alpha!r}")


def _branches(nodes: list[Node]) -> list[str]:
    """A yes branch comes right after its parent. A question with no such branch was cut."""
    levels = [node.level for node in nodes]
    are_yes = [False, *(later > level for level, later in pairwise(levels))]
    guides = branch_guides(zip(levels, are_yes, strict=True), len(nodes))
    lines = []
    for place, (node, (guide, _)) in enumerate(zip(nodes, guides, strict=True)):
        is_cut = node.question and are_yes[place + 1 : place + 2] != [True]
        answer = ("yes: " if are_yes[place] else "no: ") * bool(node.level)
        text = f"… {node.leaves:,} leaves" if is_cut else node.question or "leaf"
        lines.append(guide + answer + text)
    return lines


def _confusion(result: Result, matrix: list[list[int]]) -> list[TextTable]:
    classes = result.data.classes
    note = "test rows, summed over the repeats" if result.repeats else "test rows"
    note += ", unweighted" * bool(result.config.dataset.weight)
    actual, predicted = list(map(sum, matrix)), map(sum, zip(*matrix, strict=True))
    precision, recall = (
        [matrix[k][k] / rows if rows else None for k, rows in enumerate(side)]
        for side in (predicted, actual)
    )
    return [
        *confusion_tables(classes, matrix, note, "the results file"),
        class_table(classes, precision, recall, actual, note),
    ]


def _headline_classes(result: Result) -> TextTable:
    found, first = result.by_class, " of the first repeat" * bool(result.repeats)
    precision, recall = [it.precision for it in found], [it.recall for it in found]
    note = f"{row_name(summary_of(result))}, on the test rows{first}"
    return class_table(
        [it.label for it in found], precision, recall, [it.rows for it in found], note
    )


def class_table(
    classes: list[str], precision: list[Score], recall: list[Score], rows: list[int], note: str
) -> TextTable:
    """A row for every class, however many there are."""
    columns = [
        Column("class", classes, is_text=True),
        Column("precision", list(map(fraction, precision))),
        Column("recall", list(map(fraction, recall))),
        Column("rows", list(map(count, rows))),
    ]
    return TextTable("Precision and recall of each class", columns, note)


def fraction(value: Score) -> str:
    return UNDEFINED if value is None else f"{value:.3f}"


def confusion_tables(
    classes: list[str], matrix: list[list[int]], note: str, whole_in: str
) -> list[TextTable]:
    """The whole matrix if it fits, or else the commonest mistakes."""
    columns = [Column("actual", classes, is_text=True)]
    columns += [Column(name, [count(row[k]) for row in matrix]) for k, name in enumerate(classes)]
    if len(classes) <= _MOST_CLASSES and fits(columns):
        return [
            TextTable("Confusion matrix", columns, f"{note}; a column for each predicted class")
        ]

    cells = ((n, a, p) for a, row in enumerate(matrix) for p, n in enumerate(row) if n and a != p)
    mistakes = sorted(cells, key=lambda cell: -cell[0])[:_MOST_MISTAKES]
    columns = [
        Column("actual", [classes[actual] for _, actual, _ in mistakes], is_text=True),
        Column("predicted", [classes[predicted] for _, _, predicted in mistakes], is_text=True),
        Column("rows", [count(n) for n, _, _ in mistakes]),
        Column("of its class", [share(n / sum(matrix[actual])) for n, actual, _ in mistakes]),
    ]
    note += f"; {whole_in} has the whole confusion matrix"
    return [TextTable("The commonest mistakes", columns, note)] if mistakes else []


def _importances(forest: ForestSummary, scale: Scale, in_training: str) -> TextTable:
    ranked = forest.most_important_first
    shown = ranked[:MOST_IMPORTANCES]
    losses = [max(one.permutation or 0.0, 0.0) for one in shown]
    bars = ["█" * round(BAR_WIDTH * loss / (max(losses) or 1)) for loss in losses]
    columns = [
        Column("column", [one.feature for one in shown], is_text=True),
        Column(in_training, [f"{one.impurity:.1%}" for one in shown]),
        Column("permutation", [scale.number(one.permutation) for one in shown]),
        Column("", bars, is_text=True, is_drawing=True),
    ]
    title = "Importance of each column"
    if len(shown) < len(ranked):
        title = f"The {len(shown)} most important of {len(ranked):,} columns"
    change = f"{scale.label} {'lost' if scale.metric.sign > 0 else 'added'}"
    change = f"points of {change}" if scale.is_percent else change
    rows = counted(forest.permuted_rows, "test row")
    return TextTable(title, columns, f"permutation: {change} by shuffling it in {rows}")


def _pairs(result: Result, pairs: list[Pair], scale: Scale) -> TextTable:
    if len(pairs) > _MOST_PAIRS:
        pairs = [pair for pair in pairs if pair.better == pairs[0].better]
    before = [None, *(pair.better for pair in pairs)]
    leaders = ["" if p.better == last else p.better for p, last in zip(pairs, before, strict=False)]
    lows = [scale.number(pair.low) for pair in pairs]
    highs = ["" if pair.high is None else scale.number(pair.high) for pair in pairs]
    columns = [
        Column("model", leaders, is_text=True),
        Column("against", [pair.worse for pair in pairs], is_text=True),
        Column("lead", [scale.number(pair.lead) for pair in pairs]),
        Column("95% interval", aligned(lows, highs, " to ")),
        Column("", ["real" if pair.different else "" for pair in pairs], is_text=True),
    ]
    if result.repeats:
        wins, losses = ([count(getattr(p, side)) for p in pairs] for side in ("wins", "losses"))
        columns.insert(3, Column("won : lost", aligned(wins, losses, " : ")))
    unit = "in points; " if scale.is_percent else ""
    return TextTable("Paired differences", columns, f"{unit}a real lead's interval stays above 0")
