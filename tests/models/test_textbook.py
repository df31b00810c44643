"""ID3 and C4.5, against published values and against what their definitions imply."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from engine_helpers import assert_same_trees, messy_table, training_set
from scipy.stats import binom
from sklearn.datasets import load_iris

from trees.config.model import TreeSettings
from trees.data.schema import Feature, Schema
from trees.display.tree.rules import find_rules
from trees.display.tree.view import TreeView
from trees.export.showing import show
from trees.fitting import fit
from trees.models.model import Model, load_model
from trees.models.pruning import cut
from trees.models.spec import TreeSpec
from trees.models.textbook import estimate_errors

WEATHER = Path(__file__).parents[2] / "docs" / "weather.csv"
BOTH = pytest.mark.parametrize("algorithm", ["id3", "c4.5"])


def grow(X, y, n_classes=2, levels=None, weight=None, **settings):
    training = training_set(X, y, n_classes, weight, levels)
    return TreeSpec(TreeSettings(**settings)).fit(training, 0)


def weather(algorithm, data=WEATHER, **options):
    return show(data=data, target="play", tree={"algorithm": algorithm}, **options)


@BOTH
def test_the_weather_gives_quinlans_gains_and_tree(algorithm):
    document = weather(algorithm, splits=True).to_dict()
    gains = {it["column"]: round(it["gain"], 3) for it in document["candidates"]}
    assert round(document["node"]["impurity"], 3) == 0.940
    assert gains == {"outlook": 0.247, "humidity": 0.152, "windy": 0.048, "temperature": 0.029}
    view = weather(algorithm).subject.view(None)
    assert view.size == "5 leaves, depth 2"
    assert [(rule.clauses, view.predictions[rule.leaf.place]) for rule in find_rules(view)] == [
        (["outlook = overcast"], "yes"),
        (["outlook = rainy", "windy = false"], "yes"),
        (["outlook = rainy", "windy = true"], "no"),
        (["outlook = sunny", "humidity = high"], "no"),
        (["outlook = sunny", "humidity = normal"], "yes"),
    ]


def test_a_gap_lowers_the_gain_and_is_shared_as_in_quinlans_example():
    days = pl.read_csv(WEATHER)
    assert round(weather("c4.5", splits=True).to_dict()["candidates"][0]["gain_ratio"], 3) == 0.156
    days[11, "outlook"] = None
    found = weather("c4.5", days, column="outlook").to_dict()["candidates"][0]
    scores = [round(found[name], 3) for name in ("gain", "split_info", "gain_ratio")]
    assert scores == [0.199, 1.809, 0.110]
    sunny = weather("id3", days, node="sunny").to_dict()["node"]
    assert sunny["value"] == pytest.approx([3, 2 + 5 / 13], abs=1e-6)


@pytest.mark.parametrize("unit", [1, 2.0**-40])
def test_iris_gives_the_tree_of_j48_in_any_unit(unit):
    X, y = load_iris(return_X_y=True)
    tree = grow(X * unit, y, 3, algorithm="c4.5")
    assert (tree.nodes.threshold[~tree.nodes.is_leaf] / unit).tolist() == [0.6, 1.7, 4.9, 1.5]
    assert np.count_nonzero(tree.predict(X * unit).argmax(axis=1) == y) == 147


def test_estimated_errors_are_the_binomial_limit_or_near_it():
    for rows in 1, 6, 9:
        assert binom.cdf(0, rows, estimate_errors(rows, 0, 0.25) / rows) == pytest.approx(0.25)
    for rows, errors in (16, 1), (100, 30), (1000, 5):
        chance = binom.cdf(errors, rows, estimate_errors(rows, errors, 0.25) / rows)
        assert chance == pytest.approx(0.25, abs=0.03)


def test_pruning_drops_a_subtree_that_explains_one_row():
    x, y = [0] * 6 + [1] * 9 + [2] * 3, [0] * 16 + [1] * 2
    sizes = [
        grow(x, y, levels=[3], algorithm="c4.5", confidence=it).n_leaves for it in (None, 0.01)
    ]
    assert sizes == [3, 1]


@pytest.mark.parametrize("seed", range(3))
def test_id3_gets_every_training_row_right(seed):
    X, y, levels = messy_table(seed, 120, 3, text=True)
    assert grow(X, y, 3, levels, algorithm="id3").predict(X).argmax(axis=1).tolist() == y.tolist()


@BOTH
@pytest.mark.parametrize("seed", range(6))
def test_a_saved_tree_is_drawn_as_it_predicts(algorithm, seed, tmp_path):
    X, y, levels = messy_table(seed, 200, 3, text=True, gaps=seed > 0)
    weight = np.random.RandomState(seed).rand(200) / 50 if seed > 3 else None
    features = [
        Feature(f"c{k}", "category" if count else "number", tuple(f"L{n:02}" for n in range(count)))
        for k, count in enumerate(levels)
    ]
    schema = Schema(tuple(features), "y", tuple("abc"))
    tree = grow(X, y, 3, levels, weight, algorithm=algorithm)
    Model(tree, schema).save(tmp_path / "tree.npz")
    view = TreeView(load_model(tmp_path / "tree.npz"))
    assert view.weights[0] == pytest.approx(200 if weight is None else weight.sum())
    reaches, leaves = {view.root: np.ones(200, bool)}, tree.apply(X)[0]
    for node in view.nodes[1:]:
        question, is_left = node.branch
        takes = question.goes_left(X[:, features.index(question.feature)]) == is_left
        reaches[node] = reaches[node.parent] & takes
        assert node.depth == tree.nodes.questions_above[node.number]
        assert node.children or np.array_equal(reaches[node], leaves == node.number)
    assert_same_trees(cut(tree, 2), grow(X, y, 3, levels, weight, algorithm=algorithm, max_depth=2))


@BOTH
def test_a_sweep_counts_a_many_way_node_once(trees, algorithm):
    options = "--data", WEATHER, "--target", "play", "--test-size", 1, "--json"
    options += "--set", f"tree.algorithm={algorithm}"
    swept = json.loads(trees("sweep", *options, "--depths", "1,2,none").out)
    assert swept["root"]["question"] == "outlook" and swept["rows"][0]["leaves"] == 3
    for row in swept["rows"]:
        entry = f"compare={{a: {{max_depth: {row['depth'] or 'none'}}}, b: {{algorithm: cart}}}}"
        alone = json.loads(trees("compare", *options, "--set", entry).out)["rows"][0]
        assert all(alone[name] == row[name] for name in ("leaves", "train", "test"))


@BOTH
def test_a_rows_reasons_are_the_rule_of_its_leaf(trees, algorithm):
    fit(data=WEATHER, target="play", tree={"algorithm": algorithm}).save("m.npz")
    rows = pl.read_csv(trees("predict", "m.npz", WEATHER, "--explain").out.encode())
    rules = find_rules(TreeView(load_model("m.npz")))
    assert set(rows["explanation"]) == {" and ".join(rule.clauses) for rule in rules}


def test_a_level_stays_text_in_every_drawing(trees):
    table = {"x": ['a"\\', "<b>,\x1b", "c"] * 2, "y": list("pqr") * 2}
    fit(data=table, target="y", tree={"algorithm": "id3"}).save("m.npz")
    assert "\x1b" not in trees("show", "m.npz").out
    assert r'[label=" a\"\\ "]' in trees("export", "m.npz", "-o", "-").out
    trees("export", "m.npz", "-o", "m.svg")
    assert r"&lt;b&gt;,\x1b" in Path("m.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["forest", "iris"], "grows a single tree"),
        (["prune", "iris"], "pruning is for cart"),
        (["fit", "boston", "-o", "m.npz"], "needs classes"),
        (["show", "iris", "--set", "tree.max_leaf_nodes=4"], "no use for tree.max_leaf_nodes"),
        (["show", "iris", "--set", "tree.confidence=0.1"], "no use for tree.confidence"),
    ],
)
def test_what_does_not_apply_is_refused(trees, arguments, message):
    status, _, err = trees(*arguments, "--set", "tree.algorithm=id3")
    assert status == 2 and message in err
