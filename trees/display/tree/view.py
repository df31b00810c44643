"""The one description of a tree's nodes, which every drawing and listing is made from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import exp, floor, log10, sqrt
from typing import cast

import numpy as np

from trees.arrays import Array, Floats
from trees.display.colours import BLUE, ORANGE, PAPER, hue, mix_each
from trees.errors import TreesError
from trees.models.combiners import Boosted
from trees.models.decisions import describe_threshold
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.questions import Branch, Question, ask, walk_tree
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

    number: int  # in the model
    place: int  # in the view's lists
    depth: int
    leaves: int
    parent: Node | None = field(repr=False)
    branch: Branch | None  # the one that leads here
    question: Question | None
    children: Sequence[Node] = field(default=(), repr=False)  # only in `TreeView.nodes`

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

    A file may hold a million nodes, so their numbers are put into words a whole list at a time.
    With `X`, the rows that the tree learnt from, a threshold has only the digits that its own
    node's rows call for. `hues` replaces the palette: one for each class, or one for amounts.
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
        hues: Sequence[str] = (),
    ) -> None:
        check_tree_number(tree, model.forest.n_trees)
        forest = model.forest.select(range(tree, tree + 1))
        self._forest, self._X, self._decimals, self._hues = forest, X, decimals, hues
        self.criterion = forest.criterion
        # A booster's leaves hold steps, whatever it predicts, and its weights are hessians.
        self.has_steps = isinstance(model.combiner, Boosted)
        self._has_logarithms = model.combiner.link == "exp" and not self.has_steps
        self.schema = replace(model.schema, classes=()) if self.has_steps else model.schema
        # A threshold is on the whole model's probability, so it holds only for a single tree.
        if model.forest.n_trees > 1 or self.has_steps:
            model = replace(model, threshold=None)

        table = forest.nodes
        self.full_depth = int(table.questions_above.max())
        wanted = self.full_depth if max_depth is None else min(max_depth, self.full_depth)
        sizes = np.bincount(table.questions_above[~table.is_link]).cumsum()
        self.depth = min(wanted, int(np.sum(sizes <= (max_nodes or sizes[-1]))) - 1)
        self.is_too_large = self.depth < wanted

        # These, and the lists of texts below, have an item for each node shown, at its `place`.
        self._is_shown = shown = (table.questions_above <= self.depth) & ~table.is_link
        self.rows: list[int] = table.rows[shown].tolist()
        self.values = table.value[shown]  # the share of each class, or the mean
        self.labels: list[int] = model.decide(self.values).tolist()  # the class that it answers
        self.weights, self._impurities = table.weight[shown], table.impurity[shown]
        self.lowest, self.highest = float(self.values[:, 0].min()), float(self.values[:, 0].max())

        # What the counts of classes add up to, if not to the rows.
        self.weight_name = ""
        if not self.has_steps and (forest.leaves.weight != forest.leaves.rows).any():
            self.weight_name = "draws" if forest.leaves.weight.dtype.kind == "u" else "weight"
        # How to read the nodes' numbers. Empty if they are plain counts of rows.
        self.note = _WEIGHT_NOTES.get(self.weight_name, "")
        if self.has_steps:
            self.note = _describe_steps(model, tree)
        elif self.weight_name and forest.algorithm != "cart" and forest.has_gaps.any():
            self.note = _SHARED_NOTE
            if round(self.weights[0]) == self.rows[0]:  # rows were shared, but not weighted
                self.weight_name = ""
        if self._has_logarithms:
            self.note = f"{self.note} {_LOGARITHM_NOTE}".lstrip()
        if model.threshold is not None:
            self.note = f"{self.note} {describe_threshold(model.schema, model.threshold)}.".lstrip()

    def walk(self) -> Iterator[Node]:
        """In reading order: a parent, its yes branch, then its no branch. No node is kept."""
        forest, schema, X = self._forest, self.schema, self._X
        places, leaves = (self._is_shown.cumsum() - 1).tolist(), forest.nodes.leaves_below.tolist()
        below, above = ((), ()) if X is None else _find_neighbours(forest, X)

        def question_at(number: int, depth: int) -> Question | None:
            if leaves[number] == 1 or depth == self.depth:
                return None
            question = ask(forest, number, schema)
            return question if X is None else question.between(below[number], above[number])

        parents: dict[int, Node] = {}  # the latest at each depth
        for number, depth, branch, question in walk_tree(forest, question_at):
            parent = parents.get(depth - 1)
            node = Node(number, places[number], depth, leaves[number], parent, branch, question)
            parents[depth] = node
            yield node

    @cached_property
    def nodes(self) -> list[Node]:
        """Those of `walk`, with their children."""
        nodes = list(self.walk())
        for node in nodes:
            if node.parent:
                node.parent.children = [*node.parent.children, node]
        return nodes

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @property
    def size(self) -> str:
        return f"{count_leaves(int(self._forest.n_leaves[0]))}, depth {self.full_depth:,}"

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

    def mean(self, value: float) -> str:
        return format(exp(value) if self._has_logarithms else value, self._mean_format)

    def as_impurity(self, value: float) -> str:
        usual, of_zero = self._impurity_formats
        return format(value, usual if value else of_zero)

    @cached_property
    def _mean_format(self) -> str:
        """With the decimals that the spread of the target calls for."""
        spread = self.highest - self.lowest if self.has_steps else sqrt(self._impurities[0])
        spread *= exp(self.lowest) if self._has_logarithms else 1
        start = "+z" if self.has_steps else "z"
        if not 1e-5 < spread < 1e15:
            return f"{start}.6g"
        return f"{start},.{max(0, self._decimals - floor(log10(spread)))}f"

    @cached_property
    def _impurity_formats(self) -> tuple[str, str]:
        """One that suits the root's impurity, and one for 0, which needs no exponent."""
        largest = self._impurities[0]
        fixed = f"z,.{self._decimals if largest < 1e4 else 0}f"
        return fixed if self.schema.classes or 0.01 <= largest < 1e7 else ".2e", fixed

    def amount(self, weight: float) -> str:
        if weight >= 100 or abs(weight - round(weight)) <= 1e-9 * weight:
            return str(round(weight))
        return f"{weight:.{self._decimals}g}"

    @cached_property
    def predictions(self) -> list[str]:
        if self.schema.classes:
            return list(map(cache(self.class_name), self.labels))
        return list(map(self.mean, self.values[:, 0].tolist()))

    @cached_property
    def impurities(self) -> list[str]:
        return _write_each(self.as_impurity, self._impurities)

    @cached_property
    def amounts(self) -> list[str]:
        return _write_each(self.amount, self.weights)

    @cached_property
    def supports(self) -> list[str]:
        """Each node's rows, with their draws or weight."""

        @cache
        def write(count: int, weight: float) -> str:
            rows = counted(count, "row")
            if self.weight_name == "draws":
                return f"{rows}, {counted(round(weight), 'draw')}"
            return f"{rows}, weight {self.amount(weight)}" if self.weight_name else rows

        return list(map(write, self.rows, self.weights.tolist(), strict=True))

    def facts(self, place: int, joint: str) -> str:
        """A node's rows, and its impurity if that means anything."""
        if self.has_steps:
            return self.supports[place]
        return f"{self.supports[place]}{joint}{self.impurity_name} {self.impurities[place]}"

    @cached_property
    def brief_counts(self) -> list[str]:
        is_short = len(self.schema.classes) <= CLASSES_LISTED
        return self.all_counts() if is_short else self.largest_counts(3)

    def all_counts(self) -> list[str]:
        """`[40, 41, 39]`: each class's rows, or their weight."""
        counts = (_write_each(self.amount, shares * self.weights) for shares in self.values.T)
        return [f"[{', '.join(own)}]" for own in zip(*counts, strict=True)]

    def largest_counts(self, listed: int) -> list[str]:
        """`[A: 30, Q: 12, 24 more]`."""

        @cache
        def write(label: int, weight: float) -> str:
            return f"{self.class_name(label)}: {self.amount(weight)}" if weight else ""

        ranked = np.argsort(-self.values, axis=1, kind="stable")[:, :listed]
        weights = np.take_along_axis(self.values, ranked, axis=1).T * self.weights
        parts = [
            map(write, *pair, strict=True)
            for pair in zip(ranked.T.tolist(), weights.tolist(), strict=True)
        ]
        others = np.count_nonzero(self.values, axis=1) - listed
        more = _write_each(lambda count: f"{count} more" * (count > 0), others)
        return [f"[{', '.join(filter(None, own))}]" for own in zip(*parts, more, strict=True)]

    @cached_property
    def colours(self) -> list[str]:
        if self._hues:
            return [self._hues[label] for label in self.labels]
        if self.schema.classes:
            return list(map(hue, self.labels))
        is_drop = self.has_steps & (self.values[:, 0] < 0)
        return [ORANGE if it else BLUE for it in is_drop.tolist()]

    @cached_property
    def fills(self) -> list[str]:
        """Darker the further the largest class leads the next, or the larger the mean or step."""
        if self.schema.classes:
            second, first = np.sort(np.pad(self.values, [(0, 0), (1, 0)]))[:, -2:].T
            strength = (first - second) / (1 - second)
        elif self.has_steps:
            strength = abs(self.values[:, 0]) / (max(self.highest, -self.lowest) or 1)
        else:
            strength = (self.values[:, 0] - self.lowest) / (self.highest - self.lowest or 1)
        return mix_each(PAPER, self.colours, _DARKEST_FILL * strength)


def _write_each(write: Callable[..., str], numbers: Array) -> list[str]:
    """Most nodes are small and alike, so each distinct number is written once."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return cast(list[str], np.array([*map(write, distinct.tolist())], object)[places].tolist())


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


def _find_neighbours(forest: Forest, X: Floats) -> tuple[list[float], list[float]]:
    """For each node, the values on either side of its threshold, among the rows that reach it."""
    table = forest.nodes
    below, above = np.full(len(table), -np.inf), np.full(len(table), np.inf)
    rows, at = np.arange(len(X)), forest.apply(X)[0].astype(np.intp)
    while (is_rising := at > 0).any():
        rows, at = rows[is_rising], table.parent[at[is_rising]]
        cells, threshold = X[rows, table.feature[at]], table.threshold[at]
        np.maximum.at(below, at, np.where(cells <= threshold, cells, -np.inf))
        np.minimum.at(above, at, np.where(cells > threshold, cells, np.inf))
    return below.tolist(), above.tolist()
