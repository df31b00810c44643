"""What a lecturer meets between `show`, `fit` and `predict`."""

from pathlib import Path

import pytest

from trees.export.showing import show
from trees.fitting import fit

WEATHER = Path(__file__).parents[2] / "docs" / "weather.csv"
ID3 = "--set", "tree.algorithm=id3"


def test_a_reason_names_the_level_of_a_last_branch_unless_a_new_level_takes_it_too(trees):
    trees("fit", "--data", WEATHER, "--target", "play", *ID3, "-o", "id3.npz")
    reasons = set(trees("predict", "id3.npz", WEATHER, "--explain").out.splitlines()[1:])
    assert reasons == {
        "yes,outlook = overcast",
        "yes,outlook = rainy and windy = false",
        "no,outlook = rainy and windy = true",
        "no,outlook = sunny and humidity = high",
        "yes,outlook = sunny and humidity = normal",
    }
    Path("new.csv").write_text("outlook,temperature,humidity,windy\nfoggy,hot,high,true\n")
    assert (
        "outlook not in {rainy, sunny}" in trees("predict", "id3.npz", "new.csv", "--explain").out
    )


@pytest.mark.parametrize(
    "command",
    [
        ["show", "iris", *ID3],
        ["fit", "iris", *ID3, "-o", "id3.npz"],
        ["sweep", "iris", *ID3],
        ["sweep", "iris", "--vary", "tree.algorithm=cart,id3"],
        ["compare", "iris", "--set", "compare={cart: {}, id3: {algorithm: id3}}"],
    ],
)
def test_a_criterion_that_id3_does_not_use_is_pointed_out(trees, command):
    assert trees(*command, "--criterion", "gini").err.count("ID3 always uses entropy") == 1
    status, _, err = trees(*command, "--criterion", "entropy")
    assert status == 0 and "always uses" not in err


def test_a_configs_booster_is_the_one_that_fit_saves(trees):
    shown = show("iris", boost={"n_trees": 4}, tree=7, all_rows=True)
    saved = show(fit("iris", boost={"n_trees": 4}), tree=7)
    title, rules = str(shown).split("\n", 1)
    assert title.startswith("Tree 7 of 12 for iris") and rules == str(saved).split("\n", 1)[1]
    arguments = "iris", "--boost", "--set", "boost.n_trees=4", "--all-rows", "--tree"
    assert trees("export", *arguments, 7, "-o", "tree.txt").status == 0
    assert Path("tree.txt").read_text("utf-8").strip() == rules.strip()
    assert "the model has 12 trees" in trees("show", *arguments, 12).err


def test_a_gain_below_the_drop_in_entropy_is_put_down_to_the_penalty(trees):
    c45 = "--set", "tree.algorithm=c4.5", "--column", "petal width", "--plot", "costs.svg"
    assert "is less a penalty" in " ".join(trees("show", "iris", *c45).out.split())
    assert "after a penalty of" in Path("costs.svg").read_text("utf-8")
