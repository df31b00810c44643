"""A tree's leaves as if-then rules, with what a path asks of each column merged into one clause."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..data.wording import counted
from ..models.questions import Question, write_membership
from ..results.scales import share
from ..text import plain
from .view import Node, TreeView


@dataclass(frozen=True)
class Clause:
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
        clause = replace(self, may_be_missing=self.may_be_missing and takes_missing)
        if question.asks_if_missing:
            return replace(clause, may_be_present=self.may_be_present and not takes_missing)
        if question.threshold is not None:
            return replace(clause, up_to=question) if left else replace(clause, above=question)
        levels = frozenset(question.levels)
        if left:
            return replace(clause, among=levels)
        return replace(clause, not_among=self.not_among | levels)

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


@dataclass(frozen=True)
class Rule:
    clauses: list[str]
    leaf: Node


def find_rules(view: TreeView) -> Iterator[Rule]:
    """A rule for each leaf, with its columns in the order in which they were first asked."""
    # paths[d] holds the clauses, and their words, of the current node's ancestor at depth d.
    paths: list[dict[str, tuple[Clause, str]]] = [{}]
    for node in view.nodes:
        if node.parent:
            question, path = node.parent_question, paths[node.depth - 1]
            name = question.feature.name
            clause = (path[name][0] if name in path else Clause()).narrowed(question, node.is_left)
            paths[node.depth :] = [path | {name: (clause, plain(clause.text(question)))}]
        if not node.question:
            yield Rule([text for _, text in paths[node.depth].values()], node)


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
        support = f"{counted(leaf.rows, 'row')}, {share(leaf.value[leaf.label])}"
    else:
        outcome, support = view.prediction(leaf), ", ".join(view.facts(leaf))
    cut = f"; cut from {leaf.leaves:,} leaves" if leaf.is_cut else ""
    return plain(f"{schema.target} = {outcome}  ({support}{cut})")
