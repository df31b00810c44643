"""A result's tables. Long ones are abridged; the results file always holds everything."""

from trees.data.wording import counted

from .document import ChosenTree, ForestSummary, Node, Pair, Result
from .grid import Column, Table, aligned, fits
from .scales import Scale, count, number, scale_of, share
from .score_tables import score_tables

MOST_IMPORTANCES, MOST_CLASSES, MOST_MISTAKES, MOST_PAIRS = 12, 10, 8, 15
BAR_WIDTH = 16


def tables(result: Result) -> list[Table]:
    """The scores come first."""
    found, scale = score_tables(result), scale_of(result)
    if result.tree:
        found.append(_chosen_tree(result, result.tree))
    if result.forest:
        if result.forest.confusion:
            found += _confusion(result, result.forest.confusion)
        found.append(_importances(result.forest, scale))
    if result.verdict and result.verdict.pairs:
        found.append(_pairs(result, result.verdict.pairs, scale))
    return found


def _chosen_tree(result: Result, tree: ChosenTree) -> Table:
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
    return Table(title, columns, f"tree.ccp_alpha={tree.ccp_alpha!r}")


def _branches(nodes: list[Node]) -> list[str]:
    lines = []
    on_yes: list[bool] = []  # at each level below the root: is this within a yes branch?
    for position, node in enumerate(nodes):
        is_yes = position > 0 and node.level > nodes[position - 1].level
        on_yes = [*on_yes[: node.level - 1], is_yes] if node.level else []
        text = node.question or "leaf"
        is_cut = position + 1 == len(nodes) or nodes[position + 1].level <= node.level
        if node.question and is_cut:
            text = f"… {node.leaves:,} leaves"
        guides = "".join("│  " if yes else "   " for yes in on_yes[:-1])
        lines.append(guides + ("├─ yes: " if is_yes else "└─ no: ") * bool(node.level) + text)
    return lines


def _confusion(result: Result, counts: list[list[int]]) -> list[Table]:
    """The whole matrix if it fits, or else the commonest mistakes."""
    classes = result.data.classes
    note = "test rows, summed over the repeats" if result.repeats else "test rows"
    recalls = [row[k] / sum(row) if sum(row) else None for k, row in enumerate(counts)]
    columns = [Column("actual", classes, is_text=True)]
    columns += [Column(name, [count(row[k]) for row in counts]) for k, name in enumerate(classes)]
    columns.append(Column("recall", [share(recall) for recall in recalls]))
    if len(classes) <= MOST_CLASSES and fits(columns):
        return [Table("Confusion matrix", columns, f"{note}; a column for each predicted class")]

    cells = ((n, a, p) for a, row in enumerate(counts) for p, n in enumerate(row) if n and a != p)
    mistakes = sorted(cells, key=lambda cell: -cell[0])[:MOST_MISTAKES]
    columns = [
        Column("actual", [classes[actual] for _, actual, _ in mistakes], is_text=True),
        Column("predicted", [classes[predicted] for _, _, predicted in mistakes], is_text=True),
        Column("rows", [count(n) for n, _, _ in mistakes]),
        Column("of its class", [share(n / sum(counts[actual])) for n, actual, _ in mistakes]),
    ]
    note += "; the results file has the whole confusion matrix"
    return [Table("The commonest mistakes", columns, note)] if mistakes else []


def _importances(forest: ForestSummary, scale: Scale) -> Table:
    ranked = forest.most_important_first
    shown = ranked[:MOST_IMPORTANCES]
    losses = [max(one.permutation or 0.0, 0.0) for one in shown]
    bars = ["█" * round(BAR_WIDTH * loss / (max(losses) or 1)) for loss in losses]
    columns = [
        Column("column", [one.feature for one in shown], is_text=True),
        Column("impurity", [f"{one.impurity:.1%}" for one in shown]),
        Column("permutation", [scale.number(one.permutation) for one in shown]),
        Column("", bars, is_text=True, is_drawing=True),
    ]
    title = "Importance of each column"
    if len(shown) < len(ranked):
        title = f"The {len(shown)} most important of {len(ranked):,} columns"
    change = f"{scale.label} {'lost' if scale.sign > 0 else 'added'}"
    change = f"points of {change}" if scale.is_percent else change
    rows = counted(forest.permuted_rows, "test row")
    return Table(title, columns, f"permutation: {change} by shuffling it in {rows}")


def _pairs(result: Result, pairs: list[Pair], scale: Scale) -> Table:
    if len(pairs) > MOST_PAIRS:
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
    return Table("Paired differences", columns, f"{unit}a real lead's interval stays above 0")
