"""From a result or a config to its model: `refit_row`, `trees fit` and `trees.fit`."""

import json
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeRegressor

import trees as api
from trees.experiments.refit import refit_row
from trees.models.model import Model

DATA = ("--data", "t.csv", "--target", "y")
MODELS = {
    "base": {"baseline": True},
    "stump": {"max_depth": 1},
    "pruned": {"prune": True},
    "woods": {"n_trees": 7, "max_depth": 4},
}
VARY = {"forest.max_features": [1, 3], "split.train_size": [0.5, 1.0]}


@pytest.fixture
def frame(trees):
    random = np.random.RandomState(0)
    a, b, c = random.randint(0, 1000, (3, 150)) / 8
    table = pl.DataFrame({"a": a, "b": b, "c": c, "y": a + b + 20 * random.randn(150)})
    table.write_csv("t.csv")
    return table


def saved(trees, *arguments):
    outcome = trees("fit", *arguments, "-o", "m.npz")
    assert outcome.status == 0, outcome.err
    return Path("m.npz").read_bytes()


def config(**settings):
    dataset = {"dataset": {"source": "t.csv", "target": "y"}}
    Path("c.yaml").write_text(json.dumps(dataset | settings))
    return "c.yaml"


def words(text):
    return " ".join(text.split())


@pytest.mark.filterwarnings("ignore::trees.errors.TreesWarning")
@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("sweep", {"noise": [0, 0.2]}),
        ("sweep", {"n_trees": 5, "depths": [2, None]}),
        ("sweep", {"vary": VARY, "forest": {"n_trees": 5}}),
        ("sweep", {"vary": {"tree.min_samples_leaf": [1, 9], "noise.rate": [0, 0.3]}, "depths": 4}),
        ("sweep", {"vary": {"tree.max_depth": [1, 3]}}),
        ("sweep", {"vary": {"forest.n_trees": [2, 3]}, "max_depth": 2}),
        ("forest", {"n_trees": 7}),
        ("prune", {}),
        ("compare", {"compare": MODELS, "folds": 3}),
    ],
)
def test_every_row_is_fitted_again_to_its_own_score(frame, command, options):
    result = getattr(api, command)(data="t.csv", target="y", metric="mae", **options)
    for row in result.rows:
        holdout, spec = refit_row(result, row)
        model, held = Model(holdout.fit(spec), holdout.data.schema), holdout.held_rows
        errors = model.outputs(holdout.data.X[held])[:, 0] - holdout.y[held]
        assert np.abs(errors).mean() == pytest.approx(row.test, abs=1e-5)


@pytest.mark.parametrize("command", ["sweep", "prune"])
def test_the_best_tree_is_scikit_learns_on_all_rows(trees, frame, command):
    trees(command, *DATA, "--folds", 5, "-o", "r.json")
    found = json.loads(Path("r.json").read_text())
    alpha = found.get("tree", {}).get("ccp_alpha", 0.0)
    saved(trees, "--best", "r.json")
    X = frame.drop("y").to_numpy()
    truth = DecisionTreeRegressor(max_depth=found["summary"].get("depth"), ccp_alpha=alpha)
    assert api.load("m.npz").predict(frame) == pytest.approx(truth.fit(X, frame["y"]).predict(X))


def test_the_best_cell_is_fitted_without_the_experiments_noise_or_training_size(trees, frame):
    settings = {"noise": 0.1, "split": {"train_size": 0.5}, "forest": {"n_trees": 5}, "folds": 3}
    trees("sweep", config(vary={"forest.max_features": [1, 3]}, **settings), "-o", "r.json")
    drawn = json.loads(Path("r.json").read_text())["summary"]["settings"]["forest.max_features"]
    plain = saved(trees, *DATA, "--n-trees", 5, "--max-features", drawn)
    assert saved(trees, "--best", "r.json") == plain


def test_the_best_of_forest_is_the_full_forest(trees, frame):
    trees("forest", *DATA, "--n-trees", 7, "-o", "r.json")
    assert saved(trees, "--best", "r.json") == saved(trees, *DATA, "--n-trees", 7)


def test_models_of_compare(trees, frame):
    trees("compare", config(compare=MODELS), "--folds", 3, "-o", "r.json")
    woods = saved(trees, *DATA, "--n-trees", 7, "--max-depth", 4)
    assert saved(trees, "--best", "r.json") == woods == saved(trees, "c.yaml", "--model", "woods")
    stump = saved(trees, *DATA, "--max-depth", 1)
    assert saved(trees, "--best", "r.json", "--model", "stump") == stump
    assert api.fit("c.yaml", model="base").predict(frame) == pytest.approx(frame["y"].mean())
    assert 2 < api.fit("c.yaml", model="pruned").forest.n_leaves[0] < 75
    assert api.fit(data=frame, target="y", model="forest", n_trees=3).forest.n_trees == 3


@pytest.mark.parametrize(
    "settings",
    [
        {"run": ["forest"]},
        {"sweep_forest": True},
        {"vary": {"forest.max_features": [1, 2]}},
        {"compare": {"base": {"baseline": True}, "woods": {"n_trees": 4}}},
        {"run": ["forest", "compare"], "compare": {"woods": {"n_trees": 4}}},
    ],
)
def test_a_config_of_forests_gives_a_forest(trees, frame, settings):
    outcome = trees("fit", config(forest={"n_trees": 4}, **settings), "-o", "m.npz")
    assert "a forest of 4 trees" in outcome.out
    assert "only forests" in outcome.err
    assert ("--best" in outcome.err) == ("vary" in settings)
    assert saved(trees, "c.yaml", "--tree") == saved(trees, *DATA)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--best plain.json", "--folds 5"),
        ("--best r.json c.yaml", "takes no config"),
        ("--best r.json --max-depth 2", "cannot set tree.max_depth"),
        ("--best r.json --forest", "--best and --forest"),
        ("--best r.json --model big", "is from prune"),
        ("--best r.json --target a", "for the target y"),
        ("--best r.json --quantiles 0.5", "need a forest"),
        ("--best r.json -o r.json --force", "r.json"),
        ("--best r.json -o t.csv --force", "t.csv"),
        ("c.yaml", "several forests"),
        ("c.yaml --model huge", "big"),
        ("c.yaml --model big --n-trees 9", "--set compare.big.n_trees=9"),
        ("--data t.csv --target y --model baseline --max-depth 2", "no use for"),
        ("c.yaml --tree --n-trees 3", "is for a forest"),
    ],
)
def test_refusals(trees, frame, arguments, message):
    trees("sweep", *DATA, "-o", "plain.json")
    trees("prune", *DATA, "-o", "r.json")
    config(compare={"small": {"n_trees": 2}, "big": {"n_trees": 5}})
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = trees("fit", "-o", "m.npz", *arguments.split())
    assert outcome.status == 2
    assert message in words(outcome.err)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_data_that_changed_or_moved(trees, frame):
    trees("prune", *DATA, "-o", "r.json")
    Path("t.csv").rename("moved.csv")
    fit = ("fit", "--best", "r.json", "-o", "m.npz")
    assert "--data FILE" in words(trees(*fit).err)
    assert "changed" not in trees(*fit, "--data", "moved.csv").err
    frame.head(100).write_csv("t.csv")
    outcome = trees(*fit)
    assert "data has changed" in outcome.err
    assert "on 100 rows" in outcome.out


def test_python_fits_what_the_command_does_and_writes_nothing(trees, frame):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = api.sweep(data=frame, target="y", folds=5)
        best = api.fit(best=result, data=frame, target="y")
        forest = api.fit(data="t.csv", target="y", forest={"n_trees": 3}, quantiles=[0.9, 0.1])
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
    saved(trees, *DATA, "--max-depth", result.recommended.depth)
    assert (best.predict(frame) == api.load("m.npz").predict(frame)).all()
    forest.save("python.npz")
    command = saved(trees, *DATA, "--n-trees", 3, "--quantiles", "0.1,0.9")
    assert Path("python.npz").read_bytes() == command
    with pytest.raises(api.TreesError, match="data=TABLE"):
        api.fit(best=result)
    with pytest.raises(api.TreesError, match="best=result"):
        api.fit(result)
    with pytest.warns(api.TreesWarning, match="data has changed"):
        api.fit(best=result, data=frame.head(99))
