"""A grid against its cells run alone, and against scikit-learn's choice."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeRegressor

import trees
from trees.config.dataset import SplitSettings
from trees.config.load import load_config
from trees.config.paths import IN_MEMORY
from trees.data.load import load_dataset
from trees.data.split import split_rows, thin_rows
from trees.errors import TreesError
from trees.experiments.splits import Holdout, draw_split
from trees.results.files import find_damage, read_result, write_result

SCORES = ("leaves", "train", "test", "cv", "cv_se", "test_sd")


def table(n=240, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    y = np.where(X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n) / 2 > 0, "yes", "no")
    return pl.DataFrame({f"x{k}": X[:, k] for k in range(4)} | {"y": y})


GRIDS = {
    "forest": {"forest.max_features": [1, "all"], "forest.n_trees": [7, 3]},
    "pruning": {"tree.ccp_alpha": [0.02, 0.0, 0.005], "tree.min_samples_leaf": [1, 6]},
    "pruned forest": {"tree.ccp_alpha": [0.0, 0.01], "forest.n_trees": [2, 6]},
    "budget": {"tree.max_leaf_nodes": [None, 5], "tree.criterion": ["gini", "entropy"]},
    "data": {
        "split.train_size": [0.4, 1.0],
        "noise.rate": [0.2, 0],
        "noise.rows": ["all", "train"],
    },
}


@pytest.mark.parametrize("vary", GRIDS.values(), ids=GRIDS)
@pytest.mark.parametrize("more", [{"folds": 3}, {"repeats": 2, "metric": "roc_auc"}], ids=str)
def test_each_cell_equals_its_settings_run_alone(vary, more):
    shared = {"data": table(), "target": "y", "seed": 3, **more}
    grid = trees.sweep(vary=vary, depths=[2, 5, None], **shared)
    assert len(grid.rows) == 3 * np.prod([len(values) for values in vary.values()])
    assert find_damage(grid) is None
    for row in grid.rows:
        is_forest = {"sweep_forest": any(key.startswith("forest") for key in vary)}
        [alone] = trees.sweep(depths=[row.depth], set=row.settings | is_forest, **shared).rows
        assert [getattr(row, name) for name in SCORES] == [getattr(alone, name) for name in SCORES]


def test_a_smaller_forest_breaks_ties_as_it_does_alone():
    """Leaves of 3 rows vote in thirds, whose sums depend on the order of adding."""
    shared = {"data": table(3000), "target": "y", "metric": "roc_auc", "min_samples_leaf": 3}
    for row in trees.sweep(vary={"n_trees": [3, 7, 12, 30, 41]}, **shared).rows:
        [alone] = trees.sweep(n_trees=row.settings["forest.n_trees"], depths=[None], **shared).rows
        assert (row.train, row.test) == (alone.train, alone.test)


def test_cells_equal_scikit_learns_trees():
    vary = {"max_depth": [3, 1], "min_samples_leaf": [30, 15]}
    result = trees.sweep("boston", vary=vary)
    config = load_config("boston").config
    data = load_dataset(config.dataset, config.split, config.seed)
    train, _ = split_rows(data, config.split, config.seed)
    cells = [tuple(row.settings.values()) for row in result.rows]
    assert cells == [(3, 30), (3, 15), (1, 30), (1, 15)]
    for row in result.rows:
        depth, leaf = row.settings.values()
        peer = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf, random_state=0)
        score = peer.fit(data.X[train], data.y[train]).score(data.X[train], data.y[train])
        assert row.train == pytest.approx(score, abs=1e-6)


def test_depths_sizes_and_pruning_are_read_off_one_model(monkeypatch):
    fitted, fit = [], Holdout.fit

    def counting(self, spec, trees=None):
        fitted.extend(trees)
        return fit(self, spec, trees)

    monkeypatch.setattr(Holdout, "fit", counting)
    vary = {"forest.n_trees": [3, 12], "tree.ccp_alpha": [0, 0.01], "tree.max_depth": [2, None]}
    assert len(trees.sweep("iris", vary=vary, jobs=1).rows) == 8
    assert sorted(fitted) == list(range(12))


def test_depth_is_swept_only_if_depths_are_given():
    shared = {"data": table(), "target": "y", "vary": {"tree.min_samples_leaf": [1, 9]}}
    result = trees.sweep(max_depth=2, **shared)
    assert [(row.has("depth"), row.leaves) for row in result.rows] == [(False, 4), (False, 4)]
    assert len(trees.sweep(result.config, data=table()).rows) == 2


def test_a_packaged_configs_depths_give_way_to_a_grid_but_a_users_do_not():
    vary = {"split.train_size": [0.1, 0.3, 1.0]}
    assert [row.train_rows for row in trees.sweep(vary=vary).rows] == [14, 42, 140]
    assert len(trees.sweep({"depths": [1, 2]}, vary=vary).rows) == 6


def test_out_of_bag_recommends_a_forest_and_equals_the_forest_commands():
    shared = {"data": table(), "target": "y", "n_trees": 30}
    result = trees.sweep(vary={"max_features": [1, 2, 4]}, **shared)
    alone = [trees.forest(max_features=k, **shared).rows[-1].oob for k in (1, 2, 4)]
    assert [row.oob for row in result.rows] == alone
    assert result.recommended == result.summary == result.rows[int(np.argmax(alone))]


def test_without_an_out_of_bag_score_in_every_cell_nothing_is_recommended():
    result = trees.sweep("iris", vary={"forest.bootstrap": [True, False]}, n_trees=5)
    assert result.recommended is None


@pytest.mark.parametrize(
    "more", [{"folds": 4}, {"n_trees": 15}, {"folds": 3, "repeats": 2}], ids=str
)
def test_test_rows_have_no_say(tmp_path, more):
    table().write_csv(tmp_path / "train.csv")
    chosen = []
    for seed in (1, 2, 3):
        test = table(60, seed).with_columns(pl.col("y").shuffle(seed))
        test.write_csv(tmp_path / "test.csv")
        result = trees.sweep(
            data=tmp_path / "train.csv",
            target="y",
            split={"test_source": tmp_path / "test.csv"},
            vary={"tree.min_samples_leaf": [1, 4, 12, 60]},
            **more,
        )
        field = "cv" if "folds" in more else "oob"
        assert getattr(result.recommended, field) == max(getattr(it, field) for it in result.rows)
        chosen.append(result.recommended.settings)
    assert chosen[0] == chosen[1] == chosen[2]


def test_the_summary_is_at_the_least_noise_and_the_most_rows():
    vary = {"noise": [0.3, 0], "train_size": [1, 0.5], "min_samples_leaf": [1, 5]}
    result = trees.sweep(data=table(), target="y", vary=vary, folds=3)
    assert sum(row.recommended for row in result.rows) == 4
    assert result.recommended == result.summary
    assert list(result.summary.settings.values())[:2] == [0, 1]


def test_a_learning_curve_has_nested_rows_with_the_same_labels():
    config = load_config("boston", {"noise": 0.2, "vary": {"train_size": [0.1, 0.3, 1]}}).config
    split = draw_split(config, load_dataset(config.dataset, config.split, config.seed))
    small, middle, whole = map(set, split.fit_rows)
    assert small < middle < whole and [*map(len, split.fit_rows)] == [40, 121, 404]
    assert not whole & set(split.test_rows)
    assert all(np.array_equal(y, split.labels[0]) for y in split.labels)


@pytest.mark.parametrize("rule", [{"group": "g"}, {"time": "t"}, {"stratify": True}], ids=str)
def test_thinning_follows_groups_time_and_classes(rule):
    rows = np.arange(200)
    frame = table(200).with_columns(g=rows // 5, t=rows, y=np.where(rows % 10, "no", "yes"))
    config = load_config({"dataset": {"source": IN_MEMORY, "target": "y"}}).config
    split = SplitSettings(**{"group": None, "time": None} | rule)
    kept = thin_rows(load_dataset(config.dataset, split, 0, frame), split, rows, 0.2, 0)
    assert len(kept) == 40
    if "group" in rule:
        assert set(np.bincount(kept // 5)) == {0, 5}
    elif "time" in rule:
        assert kept.tolist() == list(range(160, 200))
    else:
        assert (kept % 10 == 0).sum() == 4


def test_a_sample_is_drawn_from_the_seed_and_its_cells_are_those_of_the_grid():
    vary = {"min_samples_leaf": range(1, 9), "min_samples_split": np.arange(2, 8)}
    shared = {"data": table(), "target": "y", "vary": vary}
    whole, some = trees.sweep(**shared).rows, trees.sweep(sample=5, **shared).rows
    assert len(some) == 5 and some == [row for row in whole if row in some]
    other = trees.sweep(sample=5, seed=1, **shared).rows
    assert [row.settings for row in other] != [row.settings for row in some]
    vast = {key: range(2, 2000) for key in (*vary, "max_depth", "max_leaf_nodes")}
    assert len(trees.sweep("iris", vary=vast, sample=3).rows) == 3


def test_a_grid_has_the_same_bytes_on_any_threads_and_is_read_back_whole(tmp_path):
    vary = {"tree.min_samples_leaf": [5, 1], "forest.max_features": [1, 1.0]}
    for jobs in (1, 3):
        result = trees.sweep("boston", vary=vary, n_trees=60, depths=[3], folds=2, jobs=jobs)
        write_result(result, tmp_path / f"{jobs}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()
    assert repr(read_result(tmp_path / "1.json").config.vary) == repr(result.config.vary)
    assert [row.features_drawn for row in result.rows] == [1, 13, 1, 13]


def test_check_sees_an_edited_grid_and_other_commands_ignore_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = tmp_path / "configs" / "a.yaml"
    config.parent.mkdir()
    text = "dataset: {source: iris}\nrun: [sweep, prune]\nvary:\n  tree.min_samples_leaf: [1, 5]\n"
    config.write_text(text)
    trees.run()
    assert "vary" not in json.loads((tmp_path / "results/a-prune.json").read_text())["config"]
    assert trees.check().passed
    config.write_text(text + "  tree.criterion: [gini]\n")
    assert not trees.check().passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"forest.max_feature": [1]}}, "Did you mean forest.max_features"),
        ({"vary": {"n_estimators": [1]}}, "Did you mean forest.n_trees"),
        ({"vary": {"split.test_size": [0.1]}}, "cannot vary"),
        ({"vary": {"seed": [1, 2]}}, "repeats=20"),
        ({"vary": {"forest": {"n_trees": [1]}}}, "with a dot"),
        ({"vary": {"tree.min_samples_leaf": [1, 0]}}, "at least 1, not 0"),
        ({"vary": {"tree.min_samples_leaf": []}}, "has no values"),
        ({"vary": {"noise.rate": [[0, 0.1]]}}, "is no value"),
        ({"vary": {"max_features": [None]}}, "sqrt, log2, all"),
        ({"vary": {"max_features": [1, 9]}}, "only 2 feature columns"),
        ({"vary": {"criterion": ["gini", "squared_error"]}}, "squared_error"),
        ({"vary": {"train_size": [0.5, 100]}}, "at most 1"),
        ({"vary": {"noise": [0, 0.1]}, "noise": [0, 0.2]}, "one of the two places"),
        ({"vary": {"max_depth": [1, 2]}, "depths": [3]}, "tree.max_depth is varied too"),
        ({"vary": {"max_features": [1, 2]}, "max_features": 1}, "max_features is varied too"),
        ({"vary": {"max_depth": range(1, 200), "n_trees": range(1, 200)}}, "may have 10,000"),
        ({"vary": {"max_depth": range(1, 10**12)}}, "more than 10,000 values"),
        ({"sample": 3}, "no grid"),
        ({"max_features": [2, 4]}, "--vary forest.max_features=2,4"),
        ({"min_samples_leaf": "2,4"}, "--vary tree.min_samples_leaf=2,4"),
    ],
)
def test_a_bad_grid_is_refused_before_any_fit(monkeypatch, options, message):
    monkeypatch.delattr(Holdout, "fit")
    with pytest.raises(TreesError, match=message):
        trees.sweep("iris", **options)
