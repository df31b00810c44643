"""A tree in the terminal: a line for each node, with its numbers in columns."""

from itertools import islice

from rich.cells import cell_len
from rich.segment import Segments
from rich.text import Text

from trees.display.labels import TRUNK, branch_guides
from trees.display.splits import Splits
from trees.display.tree.rules import rule_texts
from trees.display.tree.view import CLASSES_LISTED, Node, TreeView
from trees.text import plain, shorten

from .console import out
from .results import STYLES

_ASCII = str.maketrans("├─└│…■", "|-`|~*")
_ASCII_SUMS = _ASCII | str.maketrans(
    {"−": "-", "×": "*", "²": "^2", "₂": "2", "Σ": "sum", "▸": ">"}
)
_NARROWEST_TEXT, _NARROWEST_COUNTS = 18, 12
_SHARE_FOR_NUMBERS = 0.55
_LONGEST_HEADING = 300
_RULES_AT_ONCE = 1_000


def print_branches(view: TreeView) -> None:
    numbers = _number_lines(view)
    room = out.width - max(map(cell_len, numbers))
    levels = max(2, (room - _NARROWEST_TEXT) // len(TRUNK))
    rows = [[Text(_legend(view), "dim")]]
    guides = branch_guides(((it.depth, not it.is_last) for it in view.nodes), levels)
    for node, (first, later) in zip(view.nodes, guides, strict=True):
        later += TRUNK * bool(node.parent and node.question)
        words, width = _words(view, node), max(_NARROWEST_TEXT, room - len(later))
        parts = [words] if words.cell_len <= width else words.wrap(out, width)
        rows.append([Text.assemble((later if k else first, "dim"), w) for k, w in enumerate(parts)])
    for row in rows:
        for line in row:
            line.rstrip()
    if rows[0][0].cell_len > room:
        out.print(rows[0][0])
        rows[0] = [Text()]

    width = min(room, max(line.cell_len for row in rows for line in row))
    for place, ((first_line, *_), tail) in enumerate(zip(rows, numbers, strict=True)):
        first_line.pad_right(width - first_line.cell_len)
        first_line.append(tail, "none" if place else "dim")
    lines = [line for row in rows for line in row]
    if out.options.ascii_only:
        for line in lines:
            line.plain = line.plain.translate(_ASCII)
    # As segments, which Rich does not lay out a second time.
    out.print(Segments(it for line in lines for it in line.render(out, "\n")), crop=False)


def print_rules(view: TreeView) -> None:
    """Straight to the stream and in batches, as there may be a million lines."""
    texts = rule_texts(view)
    while batch := "".join(islice(texts, _RULES_AT_ONCE)):
        out.file.write(batch)


def print_splits(title: str, splits: Splits) -> None:
    out.print(f"{plain(title)}\n", style="bold")
    for text, role in splits.lines(out.width):
        shown = text.translate(_ASCII_SUMS) if out.options.ascii_only else text
        out.print(shown, style=STYLES[role], soft_wrap=True)


def _legend(view: TreeView) -> str:
    target, n_classes = plain(view.outcome), len(view.schema.classes)
    if not n_classes or n_classes > CLASSES_LISTED:
        return target
    return f"{target}: [{', '.join(map(view.class_name, range(n_classes)))}]"


def _number_lines(view: TreeView) -> list[str]:
    """The headings, then each node's rows, impurity, and class counts or mean."""
    places = [node.place for node in view.nodes]
    columns = [["rows", *(f"{view.rows[it]:,}" for it in places)]]
    if view.weight_name:
        columns.append([view.weight_name, *(view.amounts[it] for it in places)])
    if not view.has_steps:
        columns.append([view.impurity_name, *(view.impurities[it] for it in places)])
    if not (view.schema.classes or view.has_steps):
        columns.append(["mean", *(view.predictions[it] for it in places)])
    widths = [max(map(len, column)) + 2 for column in columns]
    lines = [
        "".join(map(str.rjust, cells, widths, strict=True)) for cells in zip(*columns, strict=True)
    ]
    room = int(out.width * _SHARE_FOR_NUMBERS) - sum(widths) - 2
    if not view.schema.classes or room < _NARROWEST_COUNTS:
        return lines
    fitted = _fit_counts(view, room)
    counts = ["counts", *(fitted[it] for it in places)]
    return [f"{line}  {text}" for line, text in zip(lines, counts, strict=True)]


def _fit_counts(view: TreeView, room: int) -> list[str]:
    """Every class, if they are few and fit; or else as many of the largest as there is room for."""
    if len(view.schema.classes) <= CLASSES_LISTED and len(view.brief_counts[0]) <= room:
        return view.brief_counts
    return [
        next((text for text in choices if cell_len(text) <= room), shorten(choices[-1], room))
        for choices in zip(*map(view.largest_counts, (3, 2, 1)), strict=True)
    ]


def _words(view: TreeView, node: Node) -> Text:
    words = Text()
    if node.parent:
        words.append(f"{node.answer}: ", "dim")
    if node.question:
        return words.append(f"{shorten(plain(node.question.heading()), _LONGEST_HEADING)}?", "bold")
    words.append("■ ", view.colours[node.place]).append(view.predictions[node.place])
    return words.append(f" … {node.leaves:,} leaves", "dim") if node.is_cut else words
