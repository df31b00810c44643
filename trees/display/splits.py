"""The questions that a node considered: as data, as a table, and worked out as on paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trees.arrays import Floats, total
from trees.data.names import Names
from trees.errors import TreesError
from trees.models.candidates import PARTS, ROWS, WEIGHT, Candidates, Search, impurity_of
from trees.models.questions import Branch, Question
from trees.models.textbook import TextbookCandidates, TextbookSearch
from trees.results.document import rounded
from trees.text import listed, plain, quoted, shorten

from .tables import WIDTH, Column, TextTable
from .terminal import Line, table_lines
from .tree.view import Node, TreeView

_MOST_LISTED = 40  # rows of a table
_MOST_BRANCHES = 4  # whose numbers fit in a cell
_MOST_WORKED = 12  # branches
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Side:
    """Some rows: a node's, or those that a question sends down one branch."""

    name: str
    rows: float
    weight: float
    value: list[float]  # the weight of each class, or the mean
    impurity: float


@dataclass(frozen=True)
class Candidate:
    """gain = known_share × (impurity − cost) − penalty."""

    column: str
    question: str
    threshold: float | None
    branches: list[Side]
    impurity: float  # of the rows in the branches
    cost: float
    gain: float
    is_best: bool
    # Only ID3 and C4.5 have these:
    known_share: float = 1.0
    penalty: float = 0.0
    split_info: float | None = None
    gain_ratio: float | None = None

    @property
    def score(self) -> float:
        """What ranks it."""
        return self.gain if self.gain_ratio is None else self.gain_ratio


class Splits:
    """At the node that `path` leads to: each column's best question, or all those of `column`."""

    def __init__(
        self, view: TreeView, search: Search, path: Sequence[str], column: str | None
    ) -> None:
        self.view, self.search = view, search
        self.has_ratios = search.tree.algorithm == "c4.5"
        nodes = list(_follow(view.root, path))
        self._node, sample, self._path = nodes[-1] if nodes else view.root, search.root, []
        for branch in (node.branch for node in nodes if node.branch):
            asked = view.schema.features.index(branch.question.feature)
            goes_left = branch.question.goes_left(search.X[sample.rows, asked])
            sample = search.descend(sample, asked, goes_left == branch.is_left)
            self._path.append(branch.question.condition(branch.is_left, brief=True))
        self._centre = 0.0 if view.schema.classes else search.centre(sample)
        self.node = self._side("node", search.sums(sample))

        names = view.schema.names
        self.column = None if column is None else Names(names, "The model").find(column, "--column")
        wanted = range(len(names)) if self.column is None else [names.index(self.column)]
        self.tables = search.tables(sample, wanted)
        self._chosen = search.choose(self.tables) if self.column is None else None

    @property
    def place(self) -> str:
        return f"where {' and '.join(self._path)}" if self._path else "at the root"

    def candidates(self, limit: int | None = None) -> list[Candidate]:
        """Columns come best first, and thresholds in order. `limit` keeps an even spread."""
        if self.column is None:
            found = (self.describe(it, it.best, it is self._chosen) for it in self.tables)
            return sorted(found, key=lambda it: (not it.is_best, -rounded(it.score)))[:limit]
        return [
            self.describe(table, place, place == table.best)
            for table in self.tables
            for place in _spread(len(table), table.best, limit)
        ]

    def describe(self, table: Candidates, place: int, is_best: bool = False) -> Candidate:
        question, sides = self._ask(table, place)
        is_number = question.feature.kind == "number" and not question.asks_if_missing
        found = Candidate(
            column=question.feature.name,
            question=question.text,
            threshold=question.threshold if is_number else None,
            branches=[self._side(name, sums) for name, sums in sides],
            impurity=table.impurity,
            cost=float(table.costs[place]),
            gain=float(table.gains[place]),
            is_best=is_best,
        )
        if isinstance(table, TextbookCandidates):
            found = replace(found, known_share=table.known_share, penalty=table.penalty)
            if self.has_ratios:
                split_info = float(table.split_infos[place])
                found = replace(found, split_info=split_info, gain_ratio=found.gain / split_info)
        return found

    def _ask(self, table: Candidates, place: int) -> tuple[Question, list[tuple[str, Floats]]]:
        """The question as the tree would put it, and each branch's name and sums."""
        feature, values = self.view.schema.features[table.column], table.values
        if isinstance(table, TextbookCandidates) and self.search.set_levels[table.column]:
            levels = tuple(feature.levels[int(it)] for it in values)
            question = Question(feature, None, levels, False, 0.0, False, is_many_way=True)
            return question, list(zip(levels, table.sums[place], strict=True))
        cut, (left, right) = table.cuts[place], table.sums[place]
        has_gaps = bool(np.isnan(values[-1]))
        if self.search.set_levels[table.column]:
            codes = values[:cut]
            if left[WEIGHT] > right[WEIGHT]:  # a set names the lighter side
                codes, left, right = values[cut:], right, left
            levels = tuple(feature.levels[int(it)] for it in np.sort(codes[~np.isnan(codes)]))
            takes_gaps = len(levels) < len(codes)
            question = Question(feature, None, levels, takes_gaps, 0.0, takes_gaps)
        else:
            below, above = values[cut - 1 : cut + 1].tolist()
            threshold = float(table.thresholds[place])
            missing_left = bool(table.missing_left[place])
            room = 0.0 if self.has_ratios else above / 2 - below / 2  # C4.5's is a training value
            question = Question(feature, threshold, (), missing_left, room, has_gaps)
            question = question.between(below, above)
        sides = [(Branch(question, True).name, left), (Branch(question, False).name, right)]
        return question, sides if question.yes_is_left else sides[::-1]

    def _side(self, name: str, sums: Floats) -> Side:
        parts, weight = sums[PARTS].tolist(), float(sums[WEIGHT])
        value = parts if self.view.schema.classes else [self._centre + parts[0] / weight]
        impurity = float(impurity_of(sums, self.search.criterion))
        return Side(name, float(sums[ROWS]), weight, value, impurity)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        document = {
            "criterion": self.search.criterion,
            "target": self.view.schema.target,
            "classes": list(self.view.schema.classes),
            "path": self._path,
            "node": self.node,
            "candidates": self.candidates(),
        }
        return {name: _as_json(it) for name, it in document.items()}

    def lines(self, width: int = WIDTH) -> Iterator[Line]:
        if not self.node.impurity:
            facts = f"{self._size(self.node)} ({self._contents(self.node)})"
            yield Line(plain(f"The tree has a leaf {self.place}: {facts}."))
            yield Line("No question can gain anything, since the node is pure.")
            return
        candidates = self.candidates(_MOST_LISTED)
        if not candidates:
            subject = "No column" if self.column is None else f"No question about {self.column}"
            yield Line(plain(f"{subject} can part the rows {self.place}."))
            return
        yield from table_lines(self._table(candidates), width)
        worked = next((it for it in candidates if it.is_best), candidates[0])
        yield Line(plain(f"Worked out: {worked.question}"), "title")
        yield Line("")
        yield from (Line(plain(f"  {text}".rstrip())) for text in self._work_out(worked))
        if remark := self._remark():
            yield from (Line(""), Line(plain(remark), "note"))

    @property
    def summary(self) -> str:
        """The node's rows and impurity."""
        impurity = self.view.as_impurity(self.node.impurity)
        return f"{self._size(self.node)}, {self.view.impurity_name} {impurity}"

    def _size(self, side: Side) -> str:
        rows = f"{self.view.amount(side.rows)} row{'s' * (side.rows != 1)}"
        return (
            rows
            if side.weight == side.rows
            else f"{rows} of weight {self.view.amount(side.weight)}"
        )

    def _table(self, candidates: list[Candidate]) -> TextTable:
        view, number = self.view, self.view.as_impurity

        def each(cells: list[str]) -> str:
            return " | ".join(cells) if len(cells) <= _MOST_BRANCHES else f"{len(cells):,} branches"

        sides = [it.branches for it in candidates]
        columns = [
            Column("question", [it.question for it in candidates], is_text=True),
            Column("rows", [each([view.amount(it.rows) for it in own]) for own in sides]),
            Column(
                view.impurity_name, [each([number(it.impurity) for it in own]) for own in sides]
            ),
            Column("J", [number(it.cost) for it in candidates]),
            Column("gain", [number(it.gain) for it in candidates]),
        ]
        if self.has_ratios:
            del columns[2]  # to make room
            columns.append(Column("split info", [number(it.split_info or 0) for it in candidates]))
            columns.append(Column("gain ratio", [number(it.score) for it in candidates]))
        if self.column is None:
            title, count = "Each column's best question", len(self.tables)
        else:
            title, count = f"Every question about {self.column}", len(self.tables[0])
        note = f"{self.summary}. J is the branches' {view.impurity_name}, weighted by their size."
        if isinstance(self.search, TextbookSearch) and self.has_ratios and self.column is None:
            average = number(self.search.average_gain(self.tables))
            note += f" The best ratio wins, among gains of at least the average, {average}."
        if any(it.penalty for it in candidates):
            note += " A threshold's gain is less a penalty for the number of thresholds tried."
        if count > len(candidates):
            note += f" These are {len(candidates)} of {count:,}; --json has them all."
        marked = frozenset(place for place, it in enumerate(candidates) if it.is_best)
        return TextTable(f"{title} {self.place}", columns, note, marked)

    def _work_out(self, candidate: Candidate) -> Iterator[str]:
        view, number = self.view, self.view.as_impurity
        sides = candidate.branches[:_MOST_WORKED]
        for side in self.node, *sides:
            name = (
                "The node" if side is self.node else f"Branch {shorten(side.name, _LONGEST_NAME)}"
            )
            yield f"{name}: {self._size(side)} ({self._contents(side)})"
            yield f"  {view.impurity_name} = {self._formula(side)} = {number(side.impurity)}"
        yield ""
        whole = view.amount(float(total(np.array([it.weight for it in candidate.branches]))))
        terms = [f"{view.amount(it.weight)}/{whole} × {number(it.impurity)}" for it in sides]
        terms += ["…"] * (len(sides) < len(candidate.branches))
        cost = number(candidate.cost)
        yield f"J = {' + '.join(terms)} = {cost}"
        drop, gain = f"{number(candidate.impurity)} − {cost}", number(candidate.gain)
        if candidate.known_share < 1:
            yield f"{view.impurity_name} of the rows with a value = {number(candidate.impurity)}"
            drop = f"{whole}/{view.amount(self.node.weight)} × ({drop})"
        if candidate.penalty:
            column = view.schema.names.index(candidate.column)
            count = next(len(it) for it in self.tables if it.column == column)
            rows, penalty = view.amount(self.node.rows), number(candidate.penalty)
            yield f"penalty for {count:,} thresholds = log₂({count}) / {rows} = {penalty}"
            drop += f" − {penalty}"
        yield f"gain = {drop} = {gain}"
        if candidate.split_info is not None:
            sizes = [it.weight for it in candidate.branches]
            sizes.append(self.node.weight * (1 - candidate.known_share))
            split_info = number(candidate.split_info)
            yield f"split info = {self._formula(replace(self.node, value=sizes))} = {split_info}"
            yield f"gain ratio = {gain} / {split_info} = {number(candidate.score)}"

    def _contents(self, side: Side) -> str:
        view = self.view
        if not view.schema.classes:
            return f"mean {view.mean(side.value[0])}"
        counts = enumerate(side.value)
        return ", ".join(f"{view.class_name(k)}: {view.amount(it)}" for k, it in counts if it)

    def _formula(self, side: Side) -> str:
        view, whole = self.view, self.view.amount(side.weight)
        if not view.schema.classes:
            squares = view.as_impurity(side.impurity * side.weight)
            term = "(y ln(y/mean) − y + mean)" if view.criterion == "poisson" else "(y − mean)²"
            return f"Σ{term} / {whole} = {squares} / {whole}"
        shares = [f"{view.amount(it)}/{whole}" for it in side.value if it]
        is_gini = self.search.criterion == "gini"
        terms = [f"({it})²" if is_gini else f"{it} log₂({it})" for it in shares[:_MOST_WORKED]]
        return ("1 − " if is_gini else "−") + " − ".join(terms + ["…"] * (len(terms) < len(shares)))

    def _remark(self) -> str:
        """Why the tree does not ask the marked question, if it does not."""
        if self.column is not None:
            return ""
        if asked := self._node.question:
            best = self._chosen and self.view.schema.features[self._chosen.column]
            remark = f"The tree asks {asked.heading()} here, since pruning raised that subtree."
            return remark if self.has_ratios and best != asked.feature else ""
        why = (
            "its settings stop it, or prune it back" if self._chosen else "no question gains enough"
        )
        return f"The tree has a leaf here: {why}."


def _follow(node: Node, path: Sequence[str]) -> Iterator[Node]:
    """The nodes that some answers lead through."""
    for answer in path:
        names = {name: child for child in node.children for name in _answers(child.branch)}
        if not node.question:
            cause = f"--node: the tree has reached a leaf before the answer {quoted(answer)}."
            raise TreesError(cause, "Give fewer answers.")
        if (found := names.get(answer, names.get(answer.strip()))) is None:
            raise TreesError(
                f"--node: {quoted(answer)} is no answer to {quoted(node.question.heading())}.",
                f"Its answers are {listed(list(names), 20)}.",
            )
        yield (node := found)


def _answers(branch: Branch | None) -> Sequence[str]:
    assert branch
    return branch.question.levels if branch.question.is_many_way else [branch.name]


def _spread(count: int, best: int, limit: int | None) -> list[int]:
    """At most `limit` of `count` places: the best, and others evenly from first to last."""
    if limit is None or count <= limit:
        return list(range(count))
    return sorted({best, *(step * (count - 1) // (limit - 2) for step in range(limit - 1))})


def _as_json(it: Any) -> Any:
    """With scores rounded as in results. A threshold keeps its digits."""
    if isinstance(it, Candidate | Side):
        fields = vars(it).items()
        return {name: own if name == "threshold" else _as_json(own) for name, own in fields}
    if isinstance(it, list):
        return list(map(_as_json, it))
    if isinstance(it, float):
        return int(it) if it.is_integer() and abs(it) < 2**53 else rounded(it)
    return it
