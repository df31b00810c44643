"""The one description of a tree's nodes, which every drawing and listing is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import exp, floor, log10, sqrt

import numpy as np

from trees.arrays import Floats
from trees.display.colours import BLUE, ORANGE, PAPER, hue, mix
from trees.errors import TreesError
from trees.models.combiners import Boosted
from trees.models.decisions import describe_threshold
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.questions import Branch, Question, ask, branches_of
from trees.text import count_leaves, counted, plain, shorten

CLASSES_LISTED = 6  # with more, a node names just its largest
_NAME_LENGTH = 60
_DARKEST_FILL = 0.42  # dark text stays readable on it
_SHARED_NOTE = (
    "A training row with a gap is shared among the branches, so counts have fractions. "
    "A new one takes the branch marked missing."
)
_LOGARITHM_NOTE = "Fitted on logarithms: a mean is geometric, and MSE is of the logarithms."
_WEIGHT_NOTES = {
    "draws": "The bootstrap drew some rows more than once, and each draw counts.",
    "weight": "Each row counts by its weight.",
}


@dataclass(slots=True, eq=False)
class Node:
    """`question` is None at a leaf, and where the view is cut: there `leaves` is above 1."""

    number: int
    depth: int
    parent: "Node | None" = field(repr=False)
    branch: Branch | None  # the one that leads here
    leaves: int
    rows: int
    weight: float
    impurity: float
    value: list[float]  # the share of each class, or the mean
    label: int  # the class that it answers with
    question: Question | None = None
    children: Sequence["Node"] = field(default=(), repr=False)

    @property
    def is_cut(self) -> bool:
        return self.question is None and self.leaves > 1

    @property
    def is_last(self) -> bool:
        """Among its parent's children."""
        return self.parent is None or self is self.parent.children[-1]

    @property
    def answer(self) -> str:
        """The words on the branch that leads here."""
        return self.branch.answer if self.branch else ""


class TreeView:
    """One tree of a model, down to `max_depth`, or as far as fits in `max_nodes`.

    In `nodes`, a parent is followed by its yes branch, then by its no branch. With `X`, the rows
    that the tree learnt from, a threshold has only the digits that its own node's rows call for.
    """

    def __init__(
        self,
        model: Model,
        tree: int = 0,
        max_depth: int | None = None,
        *,
        max_nodes: int | None = None,
        decimals: int = 3,
        X: Floats | None = None,
    ) -> None:
        forest = _pick(model.forest, tree)
        self.criterion, self._decimals = forest.criterion, decimals
        # A booster's leaves hold steps, whatever it predicts, and its weights are hessians.
        self.has_steps = isinstance(model.combiner, Boosted)
        self._has_logarithms = model.combiner.link == "exp" and not self.has_steps
        self.schema = replace(model.schema, classes=()) if self.has_steps else model.schema
        self.full_depth = int(forest.nodes.questions_above.max())
        wanted = self.full_depth if max_depth is None else min(max_depth, self.full_depth)
        sizes = np.bincount(forest.nodes.questions_above[~forest.nodes.is_link]).cumsum()
        self.depth = min(wanted, int(np.sum(sizes <= (max_nodes or sizes[-1]))) - 1)
        self.is_too_large = self.depth < wanted
        # A threshold is on the whole model's probability, so it holds only for a single tree.
        threshold = model.threshold if model.forest.n_trees == 1 and not self.has_steps else None
        self.nodes = _describe(replace(model, forest=forest, threshold=threshold), self.depth, X)
        self.root = self.nodes[0]
        # What the counts of classes add up to, if not to the rows.
        self.weight_name = ""
        if not self.has_steps and (forest.leaves.weight != forest.leaves.rows).any():
            self.weight_name = "draws" if forest.leaves.weight.dtype.kind == "u" else "weight"
        means = [node.value[0] for node in self.nodes]
        self.lowest, self.highest = min(means), max(means)
        spread = self.highest - self.lowest if self.has_steps else sqrt(self.root.impurity)
        spread *= exp(self.lowest) if self._has_logarithms else 1
        digits = f",.{max(0, decimals - floor(log10(spread)))}f" if 1e-5 < spread < 1e15 else ".6g"
        self._mean_format = f"{'+' * self.has_steps}z{digits}"
        # How to read the nodes' numbers. Empty if they are plain counts of rows.
        self.note = _WEIGHT_NOTES.get(self.weight_name, "")
        if self.has_steps:
            self.note = _describe_steps(model, tree)
        elif self.weight_name and forest.algorithm != "cart" and forest.has_gaps.any():
            self.note = _SHARED_NOTE
            self.weight_name *= round(self.root.weight) != self.root.rows
        if self._has_logarithms:
            self.note = f"{self.note} {_LOGARITHM_NOTE}".lstrip()
        if threshold is not None:
            self.note = f"{self.note} {describe_threshold(model.schema, threshold)}.".lstrip()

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
    def outcome(self) -> str:
        """What the leaves give."""
        return "step" if self.has_steps else self.schema.target

    @property
    def impurity_name(self) -> str:
        return "MSE" if self.criterion == "squared_error" else self.criterion

    def class_name(self, label: int) -> str:
        return shorten(plain(self.schema.classes[label]), _NAME_LENGTH)

    def prediction(self, node: Node) -> str:
        return self.class_name(node.label) if self.schema.classes else self.mean(node.value[0])

    def mean(self, value: float) -> str:
        """With the decimals that the spread of the target calls for."""
        return format(exp(value) if self._has_logarithms else value, self._mean_format)

    def impurity(self, node: Node) -> str:
        return self.as_impurity(node.impurity)

    def as_impurity(self, value: float) -> str:
        """In the form that suits the root's impurity."""
        largest = self.root.impurity
        if self.schema.classes or 0.01 <= largest < 1e4 or not value:
            return f"{value:z,.{self._decimals if largest < 1e4 else 0}f}"
        return f"{value:z,.0f}" if 1e4 <= largest < 1e7 else f"{value:.2e}"

    def amount(self, weight: float) -> str:
        if weight >= 100 or abs(weight - round(weight)) <= 1e-9 * weight:
            return str(round(weight))
        return f"{weight:.{self._decimals}g}"

    def _counts(self, node: Node) -> list[str]:
        """The weight of each class: its rows, unless rows are weighted or drawn twice."""
        return [self.amount(share * node.weight) for share in node.value]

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

    def support(self, node: Node) -> str:
        """A node's rows, with their draws or weight."""
        rows = counted(node.rows, "row")
        if self.weight_name == "draws":
            return f"{rows}, {counted(round(node.weight), 'draw')}"
        return f"{rows}, weight {self.amount(node.weight)}" if self.weight_name else rows

    def facts(self, node: Node) -> list[str]:
        if self.has_steps:
            return [self.support(node)]
        return [self.support(node), f"{self.impurity_name} {self.impurity(node)}"]

    def colour(self, node: Node) -> str:
        if self.schema.classes:
            return hue(node.label)
        return ORANGE if self.has_steps and node.value[0] < 0 else BLUE

    def fill(self, node: Node) -> str:
        """Darker the further the largest class leads the next, or the larger the mean or step."""
        if self.schema.classes:
            second, first = sorted((0.0, *node.value))[-2:]
            strength = (first - second) / (1 - second)
        elif self.has_steps:
            strength = abs(node.value[0]) / (max(self.highest, -self.lowest) or 1)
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


def _describe_steps(model: Model, tree: int) -> str:
    schema, width, link = model.schema, model.forest.width, model.combiner.link
    what = shorten(plain(schema.target), _NAME_LENGTH)
    if schema.classes:
        label = schema.classes[1 if link == "logistic" else tree % width]
        what += f" = {shorten(plain(label), _NAME_LENGTH)}"
    scale = {"identity": "prediction", "exp": "log", "logistic": "log-odds", "softmax": "raw score"}
    start = " In the first round it includes the starting score." * (tree < width)
    return f"A leaf's step is added to the {scale[link]} of {what}.{start}"


def _describe(model: Model, depth: int, X: Floats | None) -> list[Node]:
    forest, schema, table = model.forest, model.schema, model.forest.nodes
    is_shown = table.questions_above <= depth
    columns = table.leaves_below, table.rows, table.weight, table.impurity, table.value
    leaves, rows, weight, impurity, value = (column[is_shown].tolist() for column in columns)
    labels = model.decide(table.value[is_shown]).tolist()
    places = (is_shown.cumsum() - 1).tolist()

    def new_node(number: int, level: int, parent: Node | None, branch: Branch | None) -> Node:
        k = places[number]
        facts = leaves[k], rows[k], weight[k], impurity[k], value[k], labels[k]
        return Node(number, level, parent, branch, *facts)

    neighbours = None if X is None else _find_neighbours(forest, X)
    nodes, waiting = [], [new_node(0, 0, None, None)]
    while waiting:
        nodes.append(node := waiting.pop())
        if node.leaves > 1 and node.depth < depth:
            node.question = ask(forest, node.number, schema)
            if neighbours is not None:
                node.question = node.question.between(*neighbours[node.number].tolist())
            node.children = [
                new_node(number, node.depth + 1, node, branch)
                for number, branch in branches_of(forest, node.number, node.question)
            ]
            waiting += reversed(node.children)
    return nodes


def _find_neighbours(forest: Forest, X: Floats) -> Floats:
    """For each node, the values on either side of its threshold, among the rows that reach it."""
    table = forest.nodes
    below, above = np.full(len(table), -np.inf), np.full(len(table), np.inf)
    rows, at = np.arange(len(X)), forest.apply(X)[0].astype(np.intp)
    while (is_rising := at > 0).any():
        rows, at = rows[is_rising], table.parent[at[is_rising]]
        cells, threshold = X[rows, table.feature[at]], table.threshold[at]
        np.maximum.at(below, at, np.where(cells <= threshold, cells, -np.inf))
        np.minimum.at(above, at, np.where(cells > threshold, cells, np.inf))
    return np.column_stack([below, above])
