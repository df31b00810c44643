"""`trees show --splits`, and `trees.show`."""

import json
from pathlib import Path

import numpy as np
import pytest
from model_helpers import mixed_table

from trees.errors import TreesError
from trees.export.showing import show
from trees.fitting import fit

IRIS = "show", "iris", "--all-rows"


def test_a_nodes_questions_have_the_published_scores(trees):
    document = json.loads(trees(*IRIS, "--splits", "--node", "no", "--json").out)
    best, *others = document["candidates"]
    assert document["node"]["value"] == [0, 50, 50] and len(others) == 1
    assert (best["question"], best["is_best"]) == ("petal width <= 1.75", True)
    assert [side["value"] for side in best["branches"]] == [[0, 49, 5], [0, 1, 45]]
    assert [round(side["impurity"], 3) for side in best["branches"]] == [0.168, 0.043]
    assert best["cost"] == pytest.approx(0.5 - best["gain"]) == pytest.approx(0.110306)
    assert document == show("iris", all_rows=True, node=["no"]).to_dict()


def test_the_best_question_is_worked_out(trees):
    out = trees(*IRIS, "--node", "no").out
    assert "gini = 1 − (49/54)² − (5/54)² = 0.168" in out
    assert "J = 54/100 × 0.168 + 46/100 × 0.043 = 0.110\n  gain = 0.500 − 0.110 = 0.390" in out
    assert str(show("iris", all_rows=True, node="no")) in out


def test_a_long_list_of_thresholds_is_thinned_but_keeps_the_best(trees):
    out = trees("show", "boston", "--column", "rm").out
    assert "▸ RM <= 6.941" in out and out.count("RM <=") <= 41 and "--json has" in out
    found = show("boston", column="RM").to_dict()["candidates"]
    thresholds = [it["threshold"] for it in found]
    assert len(found) > 300 and thresholds == sorted(set(thresholds))


@pytest.mark.parametrize("depth", range(3))
def test_the_marked_question_is_the_trees_own_for_any_kind_of_column(depth):
    random = np.random.RandomState(0)
    for name, cells in mixed_table().to_dict().items():
        table = {name: cells, "other": random.rand(len(cells)), "y": cells.is_null() * 1.0}
        table["y"] += cells.rank("dense").fill_null(0) % 3 + random.rand(len(cells))
        options = {"data": table, "target": "y", "all_rows": True, "min_samples_leaf": 5}
        view = show(**options).subject.view(None)
        node, path = view.root, []
        for _ in range(depth):
            node = max(node.children, key=lambda child: view.rows[child.place])
            path.append(node.branch.name)
        best = show(splits=True, node=path, **options).to_dict()["candidates"][0]
        rows = [view.rows[child.place] for child in node.children]
        assert [side["rows"] for side in best["branches"]] == rows
        assert best["question"].startswith(node.question.heading())


@pytest.mark.parametrize("more", [[], ["--column", "petal length"]])
def test_the_figure_names_the_best_question(trees, more):
    assert trees(*IRIS, "--splits", "--plot", "splits.svg", *more).status == 0
    assert "petal length &lt;= 2.45" in Path("splits.svg").read_text("utf-8")


def test_a_leaf_says_why_it_is_one(trees):
    assert "the node is pure" in trees(*IRIS, "--node", "yes").out
    assert "settings stop it" in trees(*IRIS, "--node", "no", "--set", "tree.max_depth=1").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["iris", "--node", "left"], "Its answers are yes, no"),
        (["iris", "--node", "yes,no"], "has reached a leaf"),
        (["iris", "--column", "petal"], "no column 'petal'"),
        (["iris", "--splits", "--tree", 1], "Leave out --tree"),
        (["iris", "--splits", "--rules"], "--rules is for a tree"),
        (["iris", "--splits", "--plot", "a.gif"], ".png"),
        (["iris", "--splits", "--set", "tree.splitter=random"], "Under tree.splitter"),
        (["iris", "--json"], "Add --splits"),
        (["model.npz", "--splits"], "needs the rows"),
        (["model.npz", "--all-rows"], "--all-rows is for a config"),
    ],
)
def test_bad_requests_are_refused(trees, arguments, message):
    trees("fit", "iris", "-o", "model.npz")
    status, out, err = trees("show", *arguments)
    assert (status, out) == (2, "") and message in err


def test_python_shows_and_saves_what_the_commands_do(trees):
    trees("export", "iris", "--max-depth", 2, "-o", "command.svg")
    shown = show("iris", max_depth=2)
    shown.save("python.svg")
    assert Path("python.svg").read_bytes() == Path("command.svg").read_bytes()
    assert "if   petal width <= 0.8\nthen species = setosa" in str(shown)
    model = fit("iris", n_trees=3)
    assert str(show(model, tree=2)).startswith("Tree 2 of 3 in the model")
    with pytest.raises(TreesError, match="seed is for a config"):
        show(model, seed=1)
