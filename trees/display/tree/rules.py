"""A tree's leaves as if-then rules, with what a path asks of each column merged into one clause."""

from collections.abc import Iterator
from typing import NamedTuple

from trees.display.labels import share
from trees.models.questions import Question, write_membership
from trees.text import plain

from .view import Node, TreeView


class Clause(NamedTuple):
    """What a path has settled about one column."""

    above: Question | None = None
    up_to: Question | None = None
    among: frozenset[str] | None = None
    not_among: frozenset[str] = frozenset()
    may_be_missing: bool = True
    may_be_present: bool = True

    def narrowed(self, question: Question, left: bool) -> Clause:
        """After one more answer. A later bound or set lies within the last, and replaces it."""
        above, up_to, among, not_among, may_be_missing, may_be_present = self
        takes_missing = left == question.missing_left
        if question.asks_if_missing:
            may_be_present &= not takes_missing
        elif question.threshold is not None:
            above, up_to = (above, question) if left else (question, up_to)
        elif left:
            among = frozenset(question.levels)
        else:
            not_among = not_among.union(question.levels)
        may_be_missing &= takes_missing
        return Clause(above, up_to, among, not_among, may_be_missing, may_be_present)

    def text(self, question: Question) -> str:
        """In words. `question` is any question about the column."""
        name = question.feature.name
        if not self.may_be_present:
            return f"{name} is missing"
        if self.above and self.up_to:
            text = f"{self.above.bound} < {name} <= {self.up_to.bound}"
        elif self.above or self.up_to:
            text = (self.above or self.up_to or question).comparison(left=not self.above)
        elif self.among is not None:
            text = write_membership(name, sorted(self.among - self.not_among), is_in=True)
        elif self.not_among and question.is_many_way:
            others = sorted(set(question.feature.levels) - self.not_among)
            text = write_membership(name, others, is_in=True)
        elif self.not_among:
            text = write_membership(name, sorted(self.not_among), is_in=False)
        else:
            return f"{name} is not missing"
        return f"({text} or missing)" if self.may_be_missing and question.has_gaps else text


# By each column's name: its clause, and that in words.
Clauses = dict[str, tuple[Clause, str]]


def follow(path: Clauses, question: Question, left: bool) -> Clauses:
    """What is settled one branch further down."""
    name = question.feature.name
    clause = (path[name][0] if name in path else Clause()).narrowed(question, left)
    return {**path, name: (clause, clause.text(question))}


class Rule(NamedTuple):
    clauses: list[str]
    leaf: Node


def find_rules(view: TreeView) -> Iterator[Rule]:
    """A rule for each leaf, with its columns in the order in which they were first asked."""
    paths: list[Clauses] = [{}]  # of the current node's ancestor at each depth
    for node in view.walk():
        if node.branch:
            paths[node.depth :] = [follow(paths[node.depth - 1], *node.branch)]
        if not node.question:
            clauses = [text for _, text in paths[node.depth].values()]
            yield Rule(clauses if "".join(clauses).isprintable() else [*map(plain, clauses)], node)


def rule_texts(view: TreeView) -> Iterator[str]:
    """Each rule's lines, with an empty one between rules."""
    outcome, classes = plain(view.outcome), list(map(plain, view.schema.classes))
    gap = ""
    for clauses, leaf in find_rules(view):
        start = "if   " + "\nand  ".join(clauses) + "\nthen" if clauses else "always"
        place = leaf.place
        if classes:
            answer = classes[label := view.labels[place]]
            facts = f"{view.supports[place]}, {share(view.values.item(place, label))}"
        else:
            answer, facts = view.predictions[place], view.facts(place, ", ")
        cut = f"; cut from {leaf.leaves:,} leaves" if leaf.is_cut else ""
        yield f"{gap}{start} {outcome} = {answer}  ({facts}{cut})\n"
        gap = "\n"


def rules_file(view: TreeView) -> Iterator[str]:
    """The rules, after a comment on how to read them."""
    if notes := " ".join(filter(None, [view.note, view.cut_notice])):
        yield f"# {notes}\n\n"
    yield from rule_texts(view)


def to_rules(view: TreeView) -> str:
    return "".join(rules_file(view))
