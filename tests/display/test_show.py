"""`trees show`."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from engine_helpers import fit_tree
from rich.cells import cell_len

from trees.data.schema import Feature, Schema
from trees.display.colours import PAPER, hue, mix
from trees.display.tree.view import TreeView
from trees.models.combiners import Boosted
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.storage import save_model

IRIS = """\
The tree for iris, from 120 training rows
9 leaves, depth 6

species: [setosa, versicolor, virginica]  rows   gini  counts
petal width <= 0.8?                        120  0.667  [40, 41, 39]
├─ yes: ■ setosa                            40  0.000  [40, 0, 0]
└─ no: petal length <= 4.75?                80  0.500  [0, 41, 39]
   ├─ yes: ■ versicolor … 2 leaves          37  0.053  [0, 36, 1]
   └─ no: ■ virginica … 6 leaves            43  0.206  [0, 5, 38]

Cut at depth 2; the whole tree has 9 leaves, depth 6.
"""


def test_the_published_iris_tree(trees):
    assert trees("show", "iris", "--max-depth", 2)[:2] == (0, IRIS)


def test_the_published_boston_tree_as_rules(trees):
    out = trees("show", "boston", "--set", "tree.max_depth=2", "--rules").out
    assert "if   RM <= 6.941\nand  LSTAT <= 14.4\nthen MEDV = 23.325  (203 rows, MSE 25.693)" in out
    assert "if   6.941 < RM <= 7.437\nthen MEDV = 32.363" in out
    assert "Cut" not in out


def test_a_large_tree_is_cut_unasked_and_says_how_to_see_more(trees):
    out = trees("show", "boston").out
    assert len(out.splitlines()) < 100
    assert "the whole tree has 376 leaves" in out and "--max-depth" in out
    assert trees("show", "boston", "--max-depth", "none").out.count("■") == 376


def test_a_tree_of_a_saved_forest_is_the_one_asked_for(trees):
    trees("fit", "iris", "--n-trees", 5, "-o", "forest.npz")
    first, last = (trees("show", "forest.npz", *more).out for more in ([], ["--tree", 4]))
    assert first.startswith("Tree 0 of 5 in forest.npz") and last.startswith("Tree 4 of 5")
    assert first.splitlines()[1:] != last.splitlines()[1:]


def test_a_tree_of_a_configs_forest(trees):
    assert trees("show", "iris", "--tree", 7).out.startswith("Tree 7 of 200 for iris")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["iris", "--tree", 200], "the last is 199"),
        (["model.npz", "--tree", 1], "the model has 1 tree"),
        (["model.npz", "--seed", 3], "--seed is for a config"),
        (["iris", "--max-depth", -1], "this is no depth"),
        (["absent.npz"], "absent.npz"),
    ],
)
def test_bad_requests_are_refused(trees, arguments, message):
    trees("fit", "iris", "-o", "model.npz")
    status, out, err = trees("show", *arguments)
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize("form", [[], ["--rules"]])
def test_names_come_out_as_typed(trees, awkward_table, awkward_names, form):
    out = trees("show", *awkward_table, *form).out
    assert all(name in out for name in [*awkward_names, "<b>&amp;$x$", "không [red]"])


@pytest.mark.parametrize("form", [[], ["--rules"]])
def test_a_name_cannot_drive_the_terminal(trees, tmp_path, form):
    rows = "".join(f"{k % 2},{'ab'[k % 2]}\x1b[2J\n" for k in range(20))
    (tmp_path / "odd.csv").write_text(f"x\x1b[31m,y\n{rows}")
    out = trees("show", "--data", "odd.csv", "--target", "y", *form).out
    assert "\x1b" not in out and r"x\x1b[31m" in out


def test_a_very_deep_tree_stays_within_the_width(trees, tmp_path, chain):
    save_model(chain, tmp_path / "chain.npz")
    lines = trees("show", "chain.npz", "--max-depth", 1500).out.splitlines()
    assert len(lines) > 3000 and max(map(cell_len, lines)) <= 80


def test_sets_of_levels_and_gaps_stay_within_the_width(trees, tmp_path, messy_model):
    save_model(messy_model(1, n_classes=6, text_splits="sets")[0], tmp_path / "messy.npz")
    out = trees("show", "messy.npz", "--max-depth", "none").out
    assert "more}" in out and max(map(cell_len, out.splitlines())) <= 80


def test_a_forests_tree_says_that_its_counts_are_draws(trees):
    out = trees("show", "--tree", 0, "--max-depth", 1).out
    assert re.search(r"rows +draws +gini", out) and "each draw counts" in out
    assert re.search(r" 90 +140 +0.495  \[77, 63\]", out)
    assert "draws" not in trees("show", "--max-depth", 1).out


def test_which_rows_a_tree_grows_on(trees):
    Path("few.csv").write_text("x,y\n" + "".join(f"{k * k},{'ab'[k > 5]}\n" for k in range(14)))
    few = "--data", "few.csv", "--target", "y"
    assert "from all 14 rows" in trees("show", *few).out
    assert "from 10 training rows" in trees("show", *few, "--training-rows").out
    assert "[50, 50, 50]" in trees("show", "iris", "--all-rows").out
    assert "samples = 150" in trees("export", "iris", "--all-rows", "-o", "-").out


def test_a_boosters_tree_shows_its_steps_and_its_class(trees):
    steps = fit_tree([1, 2, 3], [-0.5, 0.25, 0.25], n_classes=0, weight=[0.2, 0.1, 0.1])
    forest = replace(Forest.concatenate([steps] * 6, 6), width=3)
    schema = Schema((Feature("x"),), "y", ("a", "b", "c"))
    save_model(Model(forest, schema, Boosted("softmax")), "booster.npz")
    out = trees("show", "booster.npz", "--tree", 4).out
    assert re.search(r"yes: ■ -0.5000 +1\n.*no: ■ \+0.2500 +2\n", out)
    assert "raw score of y = b." in out and "MSE" not in out and "weight" not in out
    assert "starting score" in trees("show", "booster.npz", "--tree", 2).out
    for name in "tree.txt", "tree.dot", "tree.svg":
        assert trees("export", "booster.npz", "--tree", 5, "-o", name).status == 0
        text = Path(name).read_text("utf-8")
        assert "+0.2500" in text and "y = c." in text and not re.search("MSE|squared", text)


def test_of_many_classes_a_node_lists_its_largest_and_is_tinted_by_their_lead():
    forest = fit_tree([0] * 8 + [1] * 2, [4, 4, 4, 1, 1, 0, 2, 3, 6, 6], n_classes=7)
    view = TreeView(Model(forest, Schema((Feature("x"),), "y", tuple("abcdefg"))))
    assert [(view.brief_counts[it.place], view.fills[it.place]) for it in view.nodes] == [
        ("[e: 3, b: 2, g: 2, 3 more]", mix(PAPER, hue(4), 0.42 / 8)),
        ("[e: 3, b: 2, a: 1, 2 more]", mix(PAPER, hue(4), 0.42 / 6)),
        ("[g: 2]", "#F9F4B0"),
    ]
