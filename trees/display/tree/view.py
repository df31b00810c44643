"""The one description of a tree's nodes, which every drawing and listing is made from."""

from dataclasses import dataclass, field
from math import floor, log10, sqrt

import numpy as np

from trees.data.schema import Schema
from trees.display.colours import BLUE, PAPER, hue, mix
from trees.errors import TreesError
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.questions import Question, walk_tree
from trees.text import count_leaves, counted, plain, shorten

CLASSES_LISTED = 6  # with more, a node names just its largest
_NAME_LENGTH = 60
_DARKEST_FILL = 0.42  # dark text stays readable on it


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """`question` is None at a leaf, and where the view is cut: there `leaves` is above 1."""

    number: int
    depth: int
    parent: "Node | None" = field(repr=False)
    is_left: bool
    question: Question | None
    leaves: int
    rows: int
    weight: float
    impurity: float
    value: tuple[float, ...]  # the share of each class, or the mean

    @property
    def label(self) -> int:
        """The largest class; the first among equals."""
        return self.value.index(max(self.value))

    @property
    def is_cut(self) -> bool:
        return self.question is None and self.leaves > 1

    @property
    def is_yes(self) -> bool:
        return self.is_left == self.parent_question.yes_is_left

    @property
    def answer(self) -> str:
        """The word on the branch that leads here."""
        missing = self.parent_question.also_takes_missing(self.is_left)
        return ("yes" if self.is_yes else "no") + " or missing" * missing

    @property
    def parent_question(self) -> Question:
        assert self.parent and self.parent.question
        return self.parent.question


class TreeView:
    """One tree of a model, down to `max_depth`, or as far as fits in `max_nodes`.

    In `nodes`, a parent is followed by its yes branch, then by its no branch.
    """

    def __init__(
        self,
        model: Model,
        tree: int = 0,
        max_depth: int | None = None,
        *,
        max_nodes: int | None = None,
        decimals: int = 3,
    ) -> None:
        forest = _pick(model.forest, tree)
        self.schema, self.criterion, self._decimals = model.schema, forest.criterion, decimals
        self.full_depth = int(forest.nodes.depth.max())
        wanted = self.full_depth if max_depth is None else min(max_depth, self.full_depth)
        sizes = np.bincount(forest.nodes.depth).cumsum()
        self.depth = min(wanted, int(np.sum(sizes <= (max_nodes or sizes[-1]))) - 1)
        self.is_too_large = self.depth < wanted
        self.nodes = _describe(forest, model.schema, self.depth)
        self.root = self.nodes[0]
        means = [node.value[0] for node in self.nodes]
        self.lowest, self.highest = min(means), max(means)

    @property
    def size(self) -> str:
        return f"{count_leaves(self.root.leaves)}, depth {self.full_depth:,}"

    @property
    def cut_notice(self) -> str:
        """Empty if the whole tree is here."""
        if self.depth == self.full_depth:
            return ""
        return f"Cut at depth {self.depth:,}; the whole tree has {self.size}."

    @property
    def impurity_name(self) -> str:
        return "MSE" if self.criterion == "squared_error" else self.criterion

    def class_name(self, label: int) -> str:
        return shorten(plain(self.schema.classes[label]), _NAME_LENGTH)

    def prediction(self, node: Node) -> str:
        return self.class_name(node.label) if self.schema.classes else self.mean(node.value[0])

    def mean(self, value: float) -> str:
        """With the decimals that the spread of the target calls for."""
        spread = sqrt(self.root.impurity)
        if not 1e-5 < spread < 1e15:
            return f"{value:z.6g}"
        return f"{value:z,.{max(0, self._decimals - floor(log10(spread)))}f}"

    def impurity(self, node: Node) -> str:
        largest = self.root.impurity
        if self.schema.classes or 0.01 <= largest < 1e4 or not node.impurity:
            return f"{node.impurity:z,.{self._decimals if largest < 1e4 else 0}f}"
        return f"{node.impurity:,.0f}" if 1e4 <= largest < 1e7 else f"{node.impurity:.2e}"

    def _counts(self, node: Node) -> list[str]:
        """The weight of each class: its rows, unless rows are weighted or drawn twice."""
        counts = [share * node.weight for share in node.value]
        if all(abs(count - round(count)) <= 1e-9 * count for count in counts):
            return [str(round(count)) for count in counts]
        return [
            f"{count:.{self._decimals}g}" if count < 100 else f"{count:.0f}" for count in counts
        ]

    def brief_counts(self, node: Node) -> str:
        """`[40, 41, 39]`, unless there are many classes."""
        return (
            self.all_counts(node)
            if len(node.value) <= CLASSES_LISTED
            else self.largest_counts(node, 3)
        )

    def all_counts(self, node: Node) -> str:
        return f"[{', '.join(self._counts(node))}]"

    def largest_counts(self, node: Node, listed: int) -> str:
        """`[A: 30, Q: 12, 24 more]`."""
        counts = self._counts(node)
        present = [label for label, share in enumerate(node.value) if share]
        present.sort(key=lambda label: -node.value[label])
        largest = [f"{self.class_name(k)}: {counts[k]}" for k in present[:listed]]
        others = len(present) - len(largest)
        return f"[{', '.join(largest + [f'{others} more'] * bool(others))}]"

    def facts(self, node: Node) -> list[str]:
        """A node's rows and impurity."""
        return [counted(node.rows, "row"), f"{self.impurity_name} {self.impurity(node)}"]

    def colour(self, node: Node) -> str:
        return hue(node.label) if self.schema.classes else BLUE

    def fill(self, node: Node) -> str:
        """Darker the further the largest class leads the next, or the higher the mean."""
        if self.schema.classes:
            second, first = sorted((0.0, *node.value))[-2:]
            strength = (first - second) / (1 - second)
        else:
            strength = (node.value[0] - self.lowest) / (self.highest - self.lowest or 1)
        return mix(PAPER, self.colour(node), _DARKEST_FILL * strength)


def _pick(forest: Forest, tree: int) -> Forest:
    check_tree_number(tree, forest.n_trees)
    return forest.select(range(tree, tree + 1))


def check_tree_number(tree: int, n_trees: int) -> None:
    if not 0 <= tree < n_trees:
        raise TreesError(
            f"There is no tree {tree}: the model has {counted(n_trees, 'tree')}.",
            f"Trees are numbered from 0, so the last is {n_trees - 1}.",
        )


def _describe(forest: Forest, schema: Schema, depth: int) -> list[Node]:
    table = forest.nodes
    nodes: list[Node] = []
    above: list[Node] = []  # the current node's ancestors, by depth
    for number, level, is_left, question in walk_tree(forest, schema, lambda _, at: at < depth):
        node = Node(
            number=number,
            depth=level,
            parent=above[level - 1] if level else None,
            is_left=is_left,
            question=question if level < depth else None,
            leaves=int(table.leaves_below[number]),
            rows=int(table.rows[number]),
            weight=float(table.weight[number]),
            impurity=float(table.impurity[number]),
            value=tuple(table.value[number].tolist()),
        )
        nodes.append(node)
        above[level:] = [node]
    return nodes
