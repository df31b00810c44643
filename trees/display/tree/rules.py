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

    def narrowed(self, question: Question, left: bool) -> "Clause":
        """A later question only ever asks within what earlier ones left open."""
        takes_missing = left == question.missing_left
        clause = self._replace(may_be_missing=self.may_be_missing and takes_missing)
        if question.asks_if_missing:
            return clause._replace(may_be_present=self.may_be_present and not takes_missing)
        if question.threshold is not None:
            return clause._replace(up_to=question) if left else clause._replace(above=question)
        levels = frozenset(question.levels)
        if left:
            return clause._replace(among=levels)
        return clause._replace(not_among=self.not_among | levels)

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
    return path | {name: (clause, clause.text(question))}


class Rule(NamedTuple):
    clauses: list[str]
    leaf: Node


def find_rules(view: TreeView) -> Iterator[Rule]:
    """A rule for each leaf, with its columns in the order in which they were first asked."""
    paths: list[Clauses] = [{}]  # of the current node's ancestor at each depth
    for node in view.nodes:
        if node.branch:
            paths[node.depth :] = [follow(paths[node.depth - 1], *node.branch)]
        if not node.question:
            yield Rule([plain(text) for _, text in paths[node.depth].values()], node)


def rule_lines(view: TreeView) -> Iterator[str]:
    for number, rule in enumerate(find_rules(view)):
        if number:
            yield ""
        for position, clause in enumerate(rule.clauses):
            yield f"{'and ' if position else 'if  '} {clause}"
        yield f"{'then' if rule.clauses else 'always'} {_conclusion(view, rule.leaf)}"


def to_rules(view: TreeView) -> str:
    notice = [f"# {view.cut_notice}", ""] if view.cut_notice else []
    return "\n".join([*notice, *rule_lines(view), ""])


def _conclusion(view: TreeView, leaf: Node) -> str:
    schema = view.schema
    if schema.classes:
        outcome = schema.classes[leaf.label]
        support = f"{view.support(leaf)}, {share(leaf.value[leaf.label])}"
    else:
        outcome, support = view.prediction(leaf), ", ".join(view.facts(leaf))
    cut = f"; cut from {leaf.leaves:,} leaves" if leaf.is_cut else ""
    return plain(f"{schema.target} = {outcome}  ({support}{cut})")
