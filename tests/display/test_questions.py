"""Questions and rules say what the tree really does."""

import re
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from engine_helpers import fit_tree
from hypothesis import given
from hypothesis import strategies as st

from trees.data.schema import Feature, Schema
from trees.display.tree.rules import find_rules, to_rules
from trees.display.tree.view import TreeView
from trees.models.model import Model
from trees.models.questions import ask, write_membership

NAN = np.nan


def model_of(x, y, feature=None):
    feature = feature or Feature("x")
    forest = fit_tree(x, y, levels=[len(feature.levels)])
    return Model(forest, Schema((feature,), "y", ("a", "b")))


def first_question(x, y, feature=None):
    model = model_of(x, y, feature)
    return ask(model.forest, 0, model.schema)


@pytest.mark.parametrize(
    ("below", "above", "shown"),
    [
        (4.7, 4.8, "4.75"),
        (0.2, 0.4, "0.3"),
        (-4.7, 4.8, "0.05"),
        (20240315, 20240316, "20240315.5"),
        (100_000, 146_913, "123456.5"),
        (0, 1e-9, "5e-10"),
        (-1, 1, "0"),
        (1 / 3, 0.9, "0.6167"),
        (0.1 + 0.7, 0.8, "0.7999999999999999"),
    ],
)
def test_a_threshold_reads_as_a_person_would_write_it(below, above, shown):
    assert first_question([below, above], [0, 1]).text == f"x <= {shown}"


@given(st.floats(allow_nan=False), st.floats(allow_nan=False), st.integers(0, 5))
def test_a_shown_threshold_parts_the_same_values(below, above, steps):
    if steps:
        above = below
        with np.errstate(over="ignore"):
            for _ in range(steps):
                above = np.nextafter(above, np.inf)
    below, above = sorted((below, above))
    assert below == above or below <= float(first_question([below, above], [0, 1]).bound) < above


@pytest.mark.parametrize(
    ("gap", "shown"),
    [
        (timedelta(days=1), "2024-03-15"),
        (timedelta(days=10), "2024-03-20"),
        (timedelta(hours=3), "2024-03-15"),
    ],
)
def test_dates_are_shown_as_dates(gap, shown):
    day = (date(2024, 3, 15) - date(1970, 1, 1)).days
    question = first_question([day, day + gap / timedelta(1)], [0, 1], Feature("when", "date"))
    assert question.text == f"when <= {shown}"


@given(st.integers(0, 2_000_000_000), st.integers(1, 200_000))
def test_a_shown_moment_parts_the_same_moments(second, gap):
    days = [second / 86_400, (second + gap) / 86_400]
    shown = datetime.fromisoformat(first_question(days, [0, 1], Feature("when", "date")).bound)
    assert second <= (shown - datetime(1970, 1, 1)).total_seconds() < second + gap


def test_missing_values_are_mentioned_only_where_there_were_some():
    with_gaps = TreeView(model_of([NAN, NAN, 1, 2, 3, 4], [0, 0, 0, 1, 1, 1]))
    assert [node.answer for node in with_gaps.nodes[1:]] == ["yes or missing", "no"]
    assert with_gaps.root.question.text == "x <= 1.5 or missing"
    assert "missing" not in to_rules(TreeView(model_of([1, 2, 3, 4], [0, 1, 1, 1])))


def test_yes_to_is_missing_leads_to_the_missing_rows():
    view = TreeView(model_of([7, 7, NAN, NAN], [0, 0, 1, 1]))
    assert [(node.answer, view.predictions[node.place]) for node in view.nodes[1:]] == [
        ("yes", "b"),
        ("no", "a"),
    ]
    assert [rule.clauses for rule in find_rules(view)] == [["x is missing"], ["x is not missing"]]


def test_a_long_set_is_abridged_on_screen_and_whole_in_rules():
    levels = tuple(f"district {number:02}" for number in range(16))
    codes = np.repeat(np.arange(16), 10)
    model = model_of(codes, codes % 2, Feature("where", "category", levels))
    assert ask(model.forest, 0, model.schema).text.endswith(", … 5 more}")
    assert to_rules(TreeView(model)).count("district") == 16


def test_a_level_that_would_be_misread_is_quoted():
    assert write_membership("x", ["a, b", " c", "d"], is_in=True) == 'x in {"a, b", " c", d}'


def holds(clause, row):
    """An independent reading of one clause of a rule."""
    value = row[re.search(r"\bc\d+", clause)[0]]
    if clause.endswith(" missing") and " is " in clause:
        return (value is None) != ("not" in clause)
    if value is None:
        return clause.endswith("or missing)")
    clause = clause.removeprefix("(").removesuffix(" or missing)").replace(" = ", " == ")
    return eval(re.sub(r'"?(L\d+)"?', r'"\1"', clause), {}, row)


@pytest.mark.parametrize("text_splits", ["sets", "ordered"])
@pytest.mark.parametrize("seed", range(8))
def test_each_training_row_meets_the_rule_of_its_leaf_and_no_other(messy_model, seed, text_splits):
    model, X = messy_model(seed, text_splits=text_splits, max_depth=7)
    rules = list(find_rules(TreeView(model)))
    for cells, leaf in list(zip(X, model.forest.apply(X)[0], strict=True))[::3]:
        row = {
            feature.name: None
            if cell != cell
            else feature.levels[int(cell)]
            if feature.levels
            else cell
            for feature, cell in zip(model.schema.features, cells, strict=True)
        }
        met = [rule for rule in rules if all(holds(clause, row) for clause in rule.clauses)]
        assert [rule.leaf.number for rule in met] == [leaf]


def test_rules_merge_the_questions_about_a_column(chain):
    rules = list(find_rules(TreeView(chain)))
    assert len(rules) == 5000
    assert rules[1].clauses == ["0.5 < x <= 1.5"]
    assert {len(rule.clauses) for rule in rules} == {1}


@pytest.mark.parametrize("seed", range(4))
def test_with_its_rows_a_threshold_has_just_the_digits_that_part_them(seed):
    random = np.random.RandomState(seed)
    x = 50 + 10 * random.rand(300)
    model = model_of(x, random.randint(0, 2, 300))
    view = TreeView(model, X=x[:, None])
    reaching = {view.root: x}
    for node in filter(lambda node: node.question, view.nodes):
        cells, exact = reaching[node], model.forest.nodes.threshold[node.number]
        left, right = cells[cells <= exact], cells[cells > exact]
        reaching.update(zip(node.children, (left, right), strict=True))
        decimals = len(node.question.bound.partition(".")[2])
        assert left.max() < float(node.question.bound) < right.min()
        assert decimals <= 2 or not left.max() < round(exact, decimals - 1) < right.min()
