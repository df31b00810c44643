"""A booster in each experiment, against boosters that are fitted one by one."""

import json
from pathlib import Path

import numpy as np
import pytest
from model_helpers import setup_of
from sklearn.metrics import accuracy_score, r2_score

import trees as package
from trees.config.load import load_config
from trees.errors import TreesError
from trees.experiments.kinds import boost as kind
from trees.experiments.run import run_experiment
from trees.experiments.running import Execution, resume
from trees.experiments.schedule import Plan
from trees.models.boosting.fit import Boosting
from trees.models.importances import gain_importances
from trees.results.files import read_result

PINNED = {
    "learning_rate": 0.2,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 3,
    "l2_regularization": 1,
    "max_features": "all",
    "subsample": 1.0,
}


def alone(config, **changes):
    """The first repeat's holdout, and the engine made ready on it."""
    holdout, settings = setup_of(config).holdouts(0)[0], config.boost.model_copy(update=changes)
    return holdout, Boosting(holdout.training, config.tree, settings, holdout.seed)


def predict(holdout, boosting, rounds):
    outputs = boosting.fit(rounds).outputs(holdout.data.X, boosting.combiner)
    return outputs.argmax(axis=1) if holdout.n_classes else outputs[:, 0]


def scores(holdout, boosting, rounds):
    predicted = predict(holdout, boosting, rounds)
    score, sides = accuracy_score if holdout.n_classes else r2_score, ("fit_rows", "held_rows")
    found = [score(holdout.y[rows], predicted[rows]) for rows in map(vars(holdout).get, sides)]
    return pytest.approx(found, abs=1e-6)


def random_table(rows=300):
    random = np.random.RandomState(0)
    x, z, idle = random.random_sample((3, rows))
    return {"x": x, "z": z, "idle": idle, "y": 4 * x + z + 0.3 * random.standard_normal(rows)}


@pytest.mark.parametrize("name", ["apartments", "iris", "boston"])
def test_each_row_is_the_booster_of_that_size(name):
    result = package.boost(name, boost=PINNED)
    holdout, boosting = alone(result.config)
    assert [row for row in result.rows if row.recommended] == [result.summary]
    assert result.summary.n_trees == boosting.count_rounds()
    assert result.rows[-1].n_trees >= max(1000, 2 * result.summary.n_trees)
    for row in (*result.rows[:4], result.summary, result.rows[-1]):
        assert [row.train, row.test] == scores(holdout, boosting, row.n_trees)
    gains = gain_importances(boosting.fit(result.summary.n_trees))
    assert [one.impurity for one in result.forest.importances] == pytest.approx(gains, abs=1e-6)


def test_flipped_labels_are_memorised_as_it_overfits():
    result = package.boost("apartments", boost=PINNED)
    holdout, boosting = alone(result.config)
    flipped = [row for row in holdout.fit_rows if holdout.y[row] != holdout.data.y[row]]
    for row in result.summary, result.rows[-1]:
        repeated = predict(holdout, boosting, row.n_trees)[flipped] == holdout.y[flipped]
        assert (row.memorised, row.flipped) == (repeated.sum(), len(flipped))
    assert result.summary.memorised < result.rows[-1].memorised == len(flipped)
    assert "Overfitting starts after" in str(result) and "it memorises" in str(result)


def test_test_rows_have_no_say_in_the_stop():
    table = random_table()
    result = package.boost(data=table, target="y", boost=PINNED)
    table["y"][setup_of(result.config, table).first.test_rows] *= -1
    spoilt = package.boost(data=table, target="y", boost=PINNED)
    assert spoilt.summary.test < 0 < result.summary.test
    assert (spoilt.summary.n_trees, spoilt.summary.train) == (
        result.summary.n_trees,
        result.summary.train,
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_importances_find_the_columns_that_matter(classes):
    table = random_table(1500)
    if classes:
        table["y"] = np.array(["a", "b", "c"])[np.digitize(table["y"], [2, 3][: classes - 1])]
    result = package.boost(data=table, target="y", boost=PINNED, n_trees=120)
    x, z, idle = (one.permutation for one in result.forest.importances)
    assert x > 0.2 > z > idle and abs(idle) < 0.02


def test_a_given_size_ends_the_rows_and_only_folds_choose():
    result = package.boost("boston", boost=PINNED, n_trees=30)
    assert [row.n_trees for row in result.rows] == [1, 2, 5, 10, 20, 30]
    assert result.recommended is None and result.summary == result.rows[-1]
    folded = package.boost("boston", boost=PINNED, n_trees=300, folds=3)
    best = max(folded.rows, key=lambda row: row.cv)
    assert folded.summary == next(row for row in folded.rows if row.cv >= best.cv - best.cv_se)


def test_repeats_are_scored_at_the_sizes_of_the_first():
    result = package.boost("iris", boost=PINNED, repeats=3, folds=2)
    once = package.boost("iris", boost=PINNED, folds=2)
    assert result.repeats[0].rows == once.rows and result.summary.n_trees == once.summary.n_trees
    last = result.repeats[-1]
    again = package.boost("iris", boost=PINNED, seed=last.seed, n_trees=once.summary.n_trees)
    assert next(row.test for row in last.rows if row.recommended) == again.summary.test


def test_a_large_table_is_taken_only_to_twice_its_stop(monkeypatch):
    monkeypatch.setattr(kind, "_AFFORDABLE_WORK", 0)
    result = package.boost("boston", boost=PINNED)
    assert 2 <= result.rows[-1].n_trees / result.summary.n_trees < 4


def test_one_large_fit_gets_every_thread(monkeypatch):
    given, fit = [], Boosting.__init__
    monkeypatch.setattr(Boosting, "__init__", lambda *args: given.append(args[-1]) or fit(*args))
    options = {"data": random_table(8000), "target": "y", "boost": PINNED, "jobs": 2}
    package.boost(**options, n_trees=700)
    package.compare(**options, compare={"tree": {}, "boosted": {"boost": {"n_trees": 700}}})
    package.boost(**options, n_trees=700, repeats=2)
    assert given == [2, 2, 1, 1]


def test_an_interrupted_run_does_not_stop_early_again(monkeypatch):
    config = load_config("iris", {"boost": PINNED}).config
    whole = run_experiment("boost", config, Execution())
    monkeypatch.setattr(resume, "SHORT_SECONDS", 0)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Plan, "run_step", interrupt)
        with Execution(resume=True) as execution:
            run_experiment("boost", config, execution)
    monkeypatch.setattr(Boosting, "count_rounds", None)
    with Execution(resume=True) as execution:
        assert run_experiment("boost", config, execution) == whole


def test_the_command_maps_its_options_and_records_only_what_it_used(trees):
    options = ["--n-trees", 9, "--learning-rate", 0.3, "--max-depth", 2, "--min-samples-leaf", 4]
    config = json.loads(trees("boost", *options, "--max-features", 2, "--json").out)["config"]
    names = ["n_trees", "learning_rate", "max_depth", "min_samples_leaf", "max_features"]
    assert [config["boost"][name] for name in names] == [9, 0.3, 2, 4, 2]
    assert set(config["tree"]) == {"class_weight", "text_splits", "monotonic"}
    assert not {"forest", "depths", "compare", "sweep_boost"} & set(config)
    for command in "sweep", "forest", "prune", "compare":
        assert "boost" not in json.loads(trees(command, "--json").out)["config"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("boost --criterion gini", "no use for tree.criterion"),
        ("boost --set tree.max_depth=3", "--set boost.max_depth=3"),
        ("boost --set forest.voting=soft", "no use for forest.voting"),
        ("boost --max-features 3", "only 2 feature columns"),
        ("compare iris --set boost.loss=poisson", "does not suit classification"),
        ("compare --set compare.a.boost=true --set compare.a.max_depth=3", "{max_depth: ...}"),
        ("compare --set compare.a.boost.learning_rat=1", "key compare.a.boost.learning_rat."),
        ("compare --set compare.a.boost=maybe", "write true"),
        ("sweep --vary learning_rate=0.1,0.2 --n-trees 9", "--set boost.n_trees=9"),
        ("sweep --vary learning_rate=0.1,0.2 --vary max_depth=1,2", "Use boost.max_depth"),
        ("sweep --vary boost.max_depth=1,2 --depths 3", "varied too"),
        ("fit --boost --forest -o m.npz", "each say which model"),
        ("fit --tree --learning-rate 0.1 -o m.npz", "fits no booster"),
        ("fit boston --boost --quantiles 0.9 -o m.npz", "boost.loss=quantile"),
        ("fit iris --model boosted --max-depth 2 -o m.npz", "set boost.max_depth"),
        ("fit iris --model forest --learning-rate 0.1 -o m.npz", "no use for boost.learning_rate"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(trees, monkeypatch, command, words):
    monkeypatch.setattr(Plan, "run_step", None)
    monkeypatch.setattr(Boosting, "__init__", None)
    outcome = trees(*command.split())
    assert outcome.status == 2 and words in " ".join(outcome.err.split())


def test_its_files_pictures_report_and_check(trees):
    files = ["--plot", "p.svg", "--regions", "r.svg", "--predictions", "p.csv", "-o", "b.json"]
    assert trees("boost", "iris", "--learning-rate", 0.3, *files).status == 0
    summary = read_result(Path("b.json")).summary
    lines = [line.split(",") for line in Path("p.csv").read_text().splitlines()[1:]]
    assert np.mean([line[1] == line[2] for line in lines]) == pytest.approx(summary.test, abs=1e-6)
    assert Path("p.svg").stat().st_size and Path("r.svg").stat().st_size
    assert trees("check", "b.json").status == 0
    assert trees("report", "b.json", "-o", "r.html").status == 0
    assert "Early stopping on the training rows" in Path("r.html").read_text()
    assert trees("fit", "--best", "b.json", "-o", "m.npz").status == 0
    assert package.load("m.npz").forest.n_trees == 3 * summary.n_trees


def test_claims_name_its_rows(trees):
    text = "extends: iris\nrun: [boost]\nexpect: {boost: ['1000.train >= 1.train', '%s']}\n"
    Path("a.yaml").write_text(text % "summary.test > 0.8")
    assert trees("run", "a.yaml").status == trees("check", "a.yaml").status == 0
    Path("a.yaml").write_text(text % "summary.test < 0.5")
    assert trees("check", "a.yaml").status == 1


def test_compared_boosters_take_what_they_leave_unset_from_the_config(tmp_path):
    models = {
        "tree": {},
        "own": {"boost": {"n_trees": 7, "max_depth": 1}},
        "plain": {"boost": True},
    }
    result = package.compare("boston", boost=PINNED, compare=models)
    tree, own, plain = result.rows
    holdout, boosting = alone(result.config)
    assert not tree.has("rounds") and (own.rounds, plain.rounds) == (7, boosting.count_rounds())
    assert [plain.train, plain.test] == scores(holdout, boosting, plain.rounds)
    assert [own.train, own.test] == scores(*alone(result.config, max_depth=1), 7)
    result.save(tmp_path / "c.json")
    assert json.loads((tmp_path / "c.json").read_text())["config"]["compare"] == models
    assert package.compare(read_result(tmp_path / "c.json").config).rows == result.rows


def test_a_grids_sizes_share_one_fit_and_score_as_they_would_alone(monkeypatch):
    fits, fit = [], Boosting.fit
    vary = {"boost.n_trees": [40, "auto", 3], "boost.max_depth": [1, None]}
    with monkeypatch.context() as patch:
        patch.setattr(
            Boosting, "fit", lambda self, rounds: fits.append(rounds) or fit(self, rounds)
        )
        result = package.sweep("iris", boost=PINNED, vary=vary)
    assert len(fits) == 2 and len(result.rows) == 6
    for row in result.rows:
        n_trees, depth = row.settings.values()
        holdout, boosting = alone(result.config, n_trees=n_trees, max_depth=depth)
        assert row.rounds == (boosting.count_rounds() if n_trees == "auto" else n_trees)
        assert [row.train, row.test] == scores(holdout, boosting, row.rounds)


def test_depths_are_the_boosters_in_a_sweep_of_one():
    settings = PINNED | {"n_trees": 20}
    result = package.sweep("boston", boost=settings, sweep_boost=True, depths=[1, 2], folds=2)
    for row in result.rows:
        assert [row.train, row.test] == scores(*alone(result.config, max_depth=row.depth), 20)
    forest = package.fit(best=result).forest
    assert (forest.n_trees, forest.nodes.depth.max()) == (20, result.summary.depth)


def test_every_way_to_ask_fit_for_a_booster_gives_the_same_file(trees):
    Path("a.yaml").write_text(
        "extends: iris\nrun: [boost]\nboost: {n_trees: 6, learning_rate: 0.3}"
    )
    ways = [
        "iris --boost --n-trees 6 --learning-rate 0.3",
        "iris --n-trees 6 --learning-rate 0.3",
        "iris --set boost.n_trees=6 --set boost.learning_rate=0.3",
        "a.yaml",
        "a.yaml --model boosted",
    ]
    package.fit("iris", boost=True, n_trees=6, learning_rate=0.3).save("first.npz")
    package.fit("iris", boost={"learning_rate": 0.3}, n_trees=6).save("m.npz")
    assert Path("m.npz").read_bytes() == Path("first.npz").read_bytes()
    for way in ways:
        assert "a booster of 6 trees a class" in trees("fit", *way.split(), "-o", "m.npz").out
        assert Path("m.npz").read_bytes() == Path("first.npz").read_bytes()


def test_a_config_of_a_forest_and_a_booster_asks_which():
    with pytest.raises(TreesError, match=r"forest with `forest`, or the config.s own booster"):
        package.fit({"extends": "iris", "run": ["forest", "boost"]})
