"""A node's question in words, and a tree's nodes in the order in which they are read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import floor, inf, isfinite, ulp
from typing import NamedTuple

import numpy as np

from trees.arrays import Flags, Floats
from trees.data.schema import Feature, Schema
from trees.text import plain, shorten

from .forest import Forest
from .nodes import NodeTable

# A threshold that a decimal of this many digits matches, but for rounding, is that decimal.
_TYPED_DIGITS = 10
_ROUNDING = 1e-13
_FEWEST_DIGITS = 4
_DIGITS = [f".{count}g" for count in range(17)]
_SECONDS_PER_DAY = 86_400
_BRIEF_SET_LENGTH = 40
_LONGEST_ANSWER = 60


@dataclass(slots=True)
class Question:
    """A split: to the left go values up to `threshold`, or else those among `levels`.

    No training value lies within `room` of the threshold. `has_gaps` says that some were missing.
    A node that `is_many_way` has a branch for each level, and `levels` are those of one branch.
    """

    feature: Feature
    threshold: float | None
    levels: tuple[str, ...]
    missing_left: bool
    room: float
    has_gaps: bool
    is_many_way: bool = False
    _bound: str = field(default="", init=False, repr=False, compare=False)

    @property
    def asks_if_missing(self) -> bool:
        return self.threshold == inf or (self.threshold is None and not self.levels)

    @property
    def yes_is_left(self) -> bool:
        """Only "is missing", asked of numbers, has its yes on the right."""
        return self.threshold != inf

    @property
    def text(self) -> str:
        """The question on its own, with a long set of levels abridged."""
        if self.is_many_way:
            return self.feature.name
        return self.condition(self.yes_is_left, brief=True)

    @property
    def bound(self) -> str:
        """The threshold, as briefly as it can be written and still part the same values."""
        self._bound = self._bound or self._write_bound()
        return self._bound

    def _write_bound(self) -> str:
        assert self.threshold is not None
        if self.feature.kind == "category":
            return f'"{self.feature.levels[floor(self.threshold)]}"'
        if self.feature.kind == "date" and isfinite(self.threshold):
            return _write_date(self.threshold, self.room)
        if self.feature.clock and isfinite(self.threshold):
            return _write_clock(self.threshold, self.room)
        return _write_number(self.threshold, self.room)

    def heading(self, at_most: str = "<=") -> str:
        """The question in a drawing, whose branches say where missing values go."""
        if self.is_many_way:
            return self.feature.name
        if self.threshold is None or self.asks_if_missing:
            return self.comparison(self.yes_is_left, brief=True)
        return f"{self.feature.name} {at_most} {self.bound}"

    def condition(self, left: bool, brief: bool = False) -> str:
        """What holds for the rows that go left, or right."""
        return self.comparison(left, brief) + " or missing" * self.also_takes_missing(left)

    def comparison(self, left: bool, brief: bool = False) -> str:
        """The condition, less its word on where missing values go."""
        name = self.feature.name
        if self.asks_if_missing:
            return f"{name} is {'' if left == self.missing_left else 'not '}missing"
        if self.threshold is None:
            return write_membership(name, self.levels, left, brief)
        return f"{name} {'<=' if left else '>'} {self.bound}"

    def also_takes_missing(self, left: bool) -> bool:
        return self.has_gaps and left == self.missing_left and not self.asks_if_missing

    def goes_left(self, cells: Floats) -> Flags:
        if self.threshold is None:
            left = np.isin(cells, [self.feature.codes[level] for level in self.levels])
        else:
            left = cells <= self.threshold
        return np.where(np.isnan(cells), self.missing_left, left)

    def between(self, below: float, above: float) -> Question:
        """The same, with no more digits than it takes to part these two neighbouring values."""
        threshold, is_number = self.threshold, self.feature.kind == "number"
        if threshold is None or not (is_number and self.room and isfinite(above - below)):
            return self
        rounded = _round_while(threshold, lambda it: below < it < above or it == threshold)
        return replace(self, threshold=rounded, room=0.0)


def ask(forest: Forest, node: int, schema: Schema) -> Question:
    nodes = forest.nodes
    column, missing_left = nodes.feature.item(node), nodes.missing_left.item(node)
    feature, has_gaps = schema.features[column], forest.has_gaps.item(column)
    if nodes.is_set.item(node):
        levels = tuple(feature.levels[level] for level in nodes.left_levels(node))
        return Question(feature, None, levels, missing_left, 0.0, has_gaps, nodes.is_many_way)
    threshold, room = nodes.threshold.item(node), forest.spacing.item(column) / 2
    return Question(feature, threshold, (), missing_left, room, has_gaps)


class Branch(NamedTuple):
    """One side of a question."""

    question: Question
    is_left: bool

    @property
    def name(self) -> str:
        if self.question.is_many_way:
            return shorten(
                plain(", ".join(_write_levels(self.question.levels, True))), _LONGEST_ANSWER
            )
        return "yes" if self.is_left == self.question.yes_is_left else "no"

    @property
    def answer(self) -> str:
        return self.name + " or missing" * self.question.also_takes_missing(self.is_left)


def _branches_of(forest: Forest, node: int, question: Question) -> list[tuple[int, Branch]]:
    """A node's children in reading order, each with the branch that leads to it."""
    if question.is_many_way:
        return _branches_by_level(forest.nodes, node, question)
    left = forest.nodes.left.item(node)
    sides = [(left, Branch(question, True)), (left + 1, Branch(question, False))]
    return sides if question.yes_is_left else sides[::-1]


def _branches_by_level(nodes: NodeTable, node: int, question: Question) -> list[tuple[int, Branch]]:
    """The end of the chain takes whatever no link lists."""
    names = question.feature.levels
    found: list[tuple[list[int], int, bool]] = []  # levels, child, and whether it takes gaps
    while not found or nodes.is_link[node]:
        found.append(
            (nodes.left_levels(node), nodes.left.item(node), nodes.missing_left.item(node))
        )
        node = nodes.right.item(node)
    others = set(range(len(names))).difference(*(levels for levels, _, _ in found))
    found.append((sorted(others), node, not any(takes_gaps for _, _, takes_gaps in found)))
    return [
        (
            child,
            Branch(replace(question, levels=tuple(names[k] for k in own), missing_left=gaps), True),
        )
        for own, child, gaps in sorted(found)
    ]


def walk_tree(
    tree: Forest, question_at: Callable[[int, int], Question | None]
) -> Iterator[tuple[int, int, Branch | None, Question | None]]:
    """Each node with its depth, the branch that leads to it and its question, in reading order.

    That is a question, its yes branch, then its no branch. The walk goes no deeper where
    `question_at(node, depth)` is None, as it must be at a leaf.
    """
    waiting: list[tuple[int, int, Branch | None]] = [(0, 0, None)]
    while waiting:
        node, depth, branch = waiting.pop()
        question = question_at(node, depth)
        yield node, depth, branch, question
        if question:
            for child, branch in reversed(_branches_of(tree, node, question)):
                waiting.append((child, depth + 1, branch))


def write_membership(name: str, levels: Sequence[str], is_in: bool, brief: bool = False) -> str:
    """`sex = male` or `island not in {Biscoe, Dream}`. If `brief`, a long set is abridged."""
    words = _write_levels(levels, brief)
    if len(levels) == 1:
        return f"{name} {'=' if is_in else '!='} {words[0]}"
    return f"{name} {'in' if is_in else 'not in'} {{{', '.join(words)}}}"


def _write_levels(levels: Sequence[str], brief: bool) -> list[str]:
    words: list[str] = []
    length = 0
    for level in levels:
        left_over = len(levels) - len(words)
        length += len(level) + 2
        if brief and words and left_over > 1 and length > _BRIEF_SET_LENGTH:
            words.append(f"… {left_over:,} more")
            break
        is_clear = level and level == level.strip() and not set(level) & set(",{}")
        words.append(level if is_clear else f'"{level}"')
    return words


def _write_number(threshold: float, room: float) -> str:
    if not room:
        return _write_exactly(threshold)
    room = 0.99 * room - 2 * ulp(threshold)  # it is halfway only to within its last bit
    typed = float(format(threshold, _DIGITS[_TYPED_DIGITS]))
    if abs(typed - threshold) < min(room, _ROUNDING * abs(threshold)):
        return _write_exactly(typed)
    return _write_exactly(_round_while(threshold, lambda it: abs(it - threshold) < room))


def _round_while(number: float, is_near: Callable[[float], bool]) -> float:
    """To the fewest digits that stay near enough, but all those before the point."""
    whole_digits = len(str(round(abs(number)))) if isfinite(number) else 0
    too_few, enough = max(_FEWEST_DIGITS, whole_digits if whole_digits < 16 else 0) - 1, 17
    best = number
    while enough - too_few > 1:
        digits = (too_few + enough) // 2
        if is_near(rounded := float(format(number, _DIGITS[digits]))):
            best, enough = rounded, digits
        else:
            too_few = digits
    return best


def _write_exactly(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def _write_clock(seconds: float, room: float) -> str:
    if seconds < 0 or seconds % 1 > room:  # whole seconds would not part the same values
        return f"{_write_number(seconds, room)} s"
    minutes, rest = divmod(floor(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest:02}"


def _write_date(days: float, room: float) -> str:
    """In the coarsest unit that parts the same values. A date alone stands for its midnight."""
    for unit, per_day in ("D", 1), ("m", 1440), ("s", _SECONDS_PER_DAY):
        ticks = floor(days * per_day)
        # Midnight may be the training value just below, and that one still goes left.
        if days - ticks / per_day <= room + ulp(days):
            return str(np.datetime64(ticks, unit)).replace("T", " ")  # type: ignore[call-overload]
    return str(np.datetime64(floor(days * _SECONDS_PER_DAY * 1e6), "us")).replace("T", " ")
