"""A tree as a picture, with no need for Graphviz: a card for each node, and yes to the left."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats
from trees.display.colours import HUES, INK, LINE, MUTED, PAPER, hue
from trees.display.fonts import text_width, typeset, wrap
from trees.text import shorten

from .scene import Box, Curve, Label, Scene
from .view import Node, TreeView

_HEADING_SIZE, _FACT_SIZE = 13, 11
_LINE_HEIGHT = 1.38
_WIDEST_TEXT = 236
_LONGEST_HEADING = 200
_PADDING, _MARGIN = 10, 22
_GAP_ACROSS, _GAP_DOWN = 16, 50
_BAR = 5
_SWATCH, _KEY_ROW = 12, 22


class _Line(NamedTuple):
    text: str
    size: float
    is_bold: bool = False

    @property
    def width(self) -> float:
        return text_width(*self)


class _Card:
    """The text of one node, and the room that it needs."""

    def __init__(self, view: TreeView, node: Node) -> None:
        has_classes, prediction = bool(view.schema.classes), view.predictions[node.place]
        heading = node.question.heading("≤") if node.question else prediction
        facts = [view.facts(node.place, " · ")]
        if has_classes:
            facts.append(view.brief_counts[node.place])
        if node.question and not view.has_steps:
            facts.append(f"{'class' if has_classes else 'mean'} {prediction}")
        if node.is_cut:
            facts.append(f"… {node.leaves:,} leaves below")
        self.lines = _wrapped(shorten(heading, _LONGEST_HEADING), _HEADING_SIZE, is_bold=True)
        self.lines += [line for fact in facts for line in _wrapped(fact, _FACT_SIZE)]
        self.width = max(line.width for line in self.lines) + 2 * _PADDING
        self.height = sum(line.size for line in self.lines) * _LINE_HEIGHT + 2 * _PADDING - 2
        self.height += (_BAR + 5) * has_classes
        # A level's name stands over its card, and may be the wider of the two.
        self.is_level = bool(node.branch and node.branch.question.is_many_way)
        self.room = max(self.width, self.is_level * text_width(typeset(node.answer), _HEADING_SIZE))


def draw_tree(view: TreeView) -> Scene:
    cards = {node: _Card(view, node) for node in view.nodes}
    centres = place(view.nodes, {node: card.room for node, card in cards.items()}, _GAP_ACROSS)
    left = min(centres[node] - card.room / 2 for node, card in cards.items())
    right = max(centres[node] + card.room / 2 for node, card in cards.items())
    room = max(right - left, 2 * _WIDEST_TEXT)
    notes = *wrap(typeset(view.note), room, _FACT_SIZE), view.cut_notice
    notices = [_Line(text, _FACT_SIZE) for text in notes if text]
    key = _key(view)
    width = max(right - left, *(it.width for it in notices), *map(_key_width, key)) + 2 * _MARGIN
    scene = Scene(typeset(f"A decision tree for {view.schema.target}"), width, 0)
    shift = scene.focus = (width - left - right) / 2

    heights = [0.0] * (view.depth + 1)
    for node, card in cards.items():
        heights[node.depth] = max(heights[node.depth], card.height)
    first = _add_key(scene, key, root=shift) + 16
    tops = list(accumulate((height + _GAP_DOWN for height in heights), initial=first))
    for node, card in cards.items():
        centre, top = centres[node] + shift, tops[node.depth]
        _add_card(scene, view, node, card, centre, top)
        if parent := node.parent:
            start = centres[parent] + shift + (14 if node.is_last else -14) * (not card.is_level)
            # A short card's branches run straight down until they are clear of its neighbours.
            bottom = tops[parent.depth] + cards[parent].height
            if bottom < top - _GAP_DOWN:
                scene.branches.append(Curve((start, bottom), (start, top - _GAP_DOWN)))
            add = _add_level if card.is_level else _add_branch
            add(scene, Curve((start, top - _GAP_DOWN), (centre, top)), node.answer)

    scene.height = tops[-1] - _GAP_DOWN + _MARGIN
    for notice in notices:
        scene.labels.append(Label(width / 2, scene.height + 6, notice.text, notice.size, MUTED))
        scene.height += _MARGIN if notice is notices[-1] else _FACT_SIZE * _LINE_HEIGHT
    return scene


def _wrapped(text: str, size: float, is_bold: bool = False) -> list[_Line]:
    lines = wrap(typeset(text), _WIDEST_TEXT, size, is_bold)
    return [_Line(line, size, is_bold) for line in lines]


def _add_card(
    scene: Scene, view: TreeView, node: Node, card: _Card, centre: float, top: float
) -> None:
    left, question = centre - card.width / 2, node.question
    edge = LINE if question else view.colours[node.place]
    tooltip = typeset(question.condition(question.yes_is_left)) if question else ""
    fill = view.fills[node.place]
    scene.boxes.append(Box(left, top, card.width, card.height, fill, edge, 9, node.is_cut, tooltip))
    baseline = top + _PADDING - 5
    for line in card.lines:
        baseline += line.size * _LINE_HEIGHT
        scene.labels.append(Label(centre, baseline, line.text, line.size, INK, line.is_bold))
    if view.schema.classes:
        x, y, length = (
            left + _PADDING,
            top + card.height - _PADDING - _BAR,
            card.width - 2 * _PADDING,
        )
        for label, share in enumerate(view.values[node.place].tolist()):
            if share:
                scene.boxes.append(Box(x, y, share * length, _BAR, hue(label)))
                x += share * length


def _add_branch(scene: Scene, branch: Curve, answer: str) -> None:
    """The answer goes halfway along, or further out if it would meet its sibling's."""
    scene.branches.append(branch)
    (start, top), (end, bottom) = branch
    width = text_width(answer, _FACT_SIZE) + 8
    x = start + (1 if end > start else -1) * max(abs(end - start) / 2, width / 2 - 12)
    y = (top + bottom) / 2
    scene.boxes.append(Box(x - width / 2, y - 8, width, 16, PAPER, radius=8))
    scene.labels.append(Label(x, y + 4, answer, _FACT_SIZE, MUTED))


def _add_level(scene: Scene, branch: Curve, answer: str) -> None:
    """Many branches leave one card, so each is named at its end."""
    (x, bottom), text = branch.end, typeset(answer)
    scene.branches += [Curve(branch.start, (x, bottom - 22)), Curve((x, bottom - 4), branch.end)]
    scene.labels.append(Label(x, bottom - 9, text, _HEADING_SIZE - 1, INK))


_KeyItem = tuple[str | None, _Line]


def _key(view: TreeView) -> list[list[_KeyItem]]:
    """Rows of swatches and words that say what the colours mean."""
    schema = view.schema
    items: list[tuple[str | None, str]] = []
    if not schema.classes:
        ends = (view.values.argmin(), view.values.argmax()) if view.lowest < view.highest else ()
        items = [(view.fills[place], view.predictions[place]) for place in ends]
    elif len(schema.classes) <= len(HUES):
        items = [(hue(label), view.class_name(label)) for label in range(len(schema.classes))]
    title = typeset(shorten(view.outcome, 60))
    rows: list[list[_KeyItem]] = [[(None, _Line(title, 12, True))]]
    for colour, name in items:
        if _key_width(rows[-1]) > 3 * _WIDEST_TEXT:
            rows.append([])
        rows[-1].append((colour, _Line(typeset(name), 12)))
    return rows


def _key_width(row: list[_KeyItem]) -> float:
    return sum(line.width + 16 + (_SWATCH + 6) * bool(colour) for colour, line in row) - 16


def _add_key(scene: Scene, rows: list[list[_KeyItem]], root: float) -> float:
    """Above the root, as far as the margins allow. Returns the height that it ends at."""
    for number, row in enumerate(rows):
        width, top = _key_width(row), _MARGIN + number * _KEY_ROW
        x = max(_MARGIN, min(root - width / 2, scene.width - _MARGIN - width))
        for colour, line in row:
            if colour:
                edge = LINE if colour not in HUES else "none"
                scene.boxes.append(Box(x, top - 2, _SWATCH, _SWATCH, colour, edge, radius=3))
                x += _SWATCH + 6
            scene.labels.append(
                Label(x + line.width / 2, top + 8, line.text, 12, INK, line.is_bold)
            )
            x += line.width + 16
    return _MARGIN + len(rows) * _KEY_ROW - 10


def place(nodes: Sequence[Node], widths: Mapping[Node, float], gap: float) -> dict[Node, float]:
    """Each node's centre, the root's being 0: a parent between its children, subtrees close up.

    A subtree's contour is how far left and right it reaches at each depth, from its root's centre.
    """
    contours: list[tuple[Floats, Floats]] = []
    offsets: dict[Node, float] = {}  # from the parent's centre
    for node in reversed(nodes):  # so that its children's contours are on top of the stack
        lefts = rights = np.empty(0)
        steps = []
        for _ in node.children:
            own_lefts, own_rights = contours.pop()
            shared = min(len(lefts), len(own_lefts))
            step = float((rights[:shared] - own_lefts[:shared]).max()) + gap if shared else 0.0
            lefts = np.concatenate([lefts, own_lefts[shared:] + step])
            rights = np.concatenate([own_rights + step, rights[shared:]])
            steps.append(step)
        middle, half = steps[-1] / 2 if steps else 0.0, widths[node] / 2
        offsets.update(zip(node.children, (step - middle for step in steps), strict=True))
        contours.append((np.append(-half, lefts - middle), np.append(half, rights - middle)))

    centres = {nodes[0]: 0.0}
    for node in nodes:
        if node.parent:
            centres[node] = centres[node.parent] + offsets[node]
    return centres
