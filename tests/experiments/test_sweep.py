"""A sweep of depths, against a fit at each depth."""

import numpy as np
import pytest
from model_helpers import setup_of
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

import trees
from trees.config.load import load_config
from trees.data.split import fold_rows
from trees.display.findings import findings
from trees.errors import TreesError
from trees.experiments.kinds import sweep
from trees.experiments.statistics import recommend
from trees.metrics.registry import METRICS


def scores(rows):
    return [(row.leaves, row.train, row.test) for row in rows]


def test_a_weighted_sweep_with_folds_matches_refitting_scikit_learn(make_table):
    table = make_table(classes=0, weighted=True)
    X, y, weight = np.column_stack([table[c] for c in "abc"]), table["y"], table["w"]
    options = {"target": "y", "dataset": {"weight": "w"}, "min_samples_leaf": 8, "folds": 4}
    result = trees.sweep(data=table, depths=[1, 3, None], **options)
    train, test = map(np.sort, train_test_split(np.arange(len(y)), random_state=0))
    folds = fold_rows(setup_of(result.config, table).first.data, y, train, 4, seed=0)

    def refit(depth, fit, scored):
        model = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=8)
        return model.fit(X[fit], y[fit], weight[fit]).score(X[scored], y[scored], weight[scored])

    for row in result.rows:
        cv = [refit(row.depth, *fold) for fold in folds]
        expected = refit(row.depth, train, train), refit(row.depth, train, test)
        assert (row.train, row.test) == pytest.approx(expected, abs=1e-6)
        assert (row.cv, row.cv_se) == pytest.approx((np.mean(cv), np.std(cv, ddof=1) / 2), abs=1e-6)


@pytest.mark.parametrize("tree", [{}, {"ccp_alpha": 0.01}, {"max_leaf_nodes": 6}])
@pytest.mark.parametrize("n_trees", [None, 12])
def test_each_depth_scores_as_a_model_grown_to_that_depth(tree, n_trees):
    depths, forest = [1, 2, 4, 40, None], {"n_trees": n_trees} if n_trees else {}
    swept = trees.sweep(depths=depths, tree=tree, n_trees=n_trees)
    config = swept.config.model_dump() | {
        "compare": {str(depth): {"max_depth": depth} | forest for depth in depths}
    }
    assert scores(swept.rows) == scores(trees.compare(config).rows)
    assert (swept.root is None) == bool(n_trees)


def test_a_forest_too_large_to_sweep_at_once_gives_the_same_rows(monkeypatch):
    at_once = trees.sweep(n_trees=10)
    monkeypatch.setattr(sweep, "VOTES_AT_ONCE", 1000)
    assert trees.sweep(n_trees=10) == at_once


def test_memorised_labels_and_the_clean_score_are_counted_row_by_row():
    split = setup_of(load_config("apartments").config).first
    X, clean, noisy = split.data.X, split.data.y, split.labels[0]
    flipped = [row for row in split.train_rows if noisy[row] != clean[row]]
    for row in trees.sweep().rows:
        model = trees.DecisionTreeClassifier(max_depth=row.depth)
        predicted = model.fit(X[split.train_rows], noisy[split.train_rows]).predict(X)
        assert (row.flipped, row.memorised) == (len(flipped), sum((predicted == noisy)[flipped]))
        assert row.clean_test == pytest.approx(
            (predicted == clean)[split.test_rows].mean(), abs=1e-6
        )


def test_a_two_way_sweep_is_the_sweeps_at_each_rate():
    both = trees.sweep(noise=[0.3, 0], folds=3, repeats=4)
    assert [row.noise for row in both.rows] == [0.0] * 4 + [0.3] * 4
    for rate, rows in ((0.0, both.rows[:4]), (0.3, both.rows[4:])):
        alone = trees.sweep(noise=rate, folds=3, repeats=4).rows
        assert scores(rows) == scores(alone)
        assert [(r.first, r.recommended) for r in rows] == [(r.first, r.recommended) for r in alone]


@pytest.mark.parametrize(
    ("metric", "cv", "chosen"),
    [
        ("accuracy", [0.70, 0.79, 0.80, 0.81], 1),
        ("accuracy", [0.70, 0.78, 0.81, 0.81], 2),
        ("rmse", [0.90, 0.52, 0.50, 0.70], 1),
        ("r2", [np.nan, 0.1, 0.5, 0.4], 2),
    ],
)
def test_the_simplest_model_within_one_standard_error_is_recommended(metric, cv, chosen):
    marks = recommend({"cv": np.array(cv), "cv_se": np.full(4, 0.02)}, METRICS[metric])
    assert np.flatnonzero(marks).tolist() == [chosen]


@pytest.mark.parametrize("experiment", [trees.sweep, trees.prune])
def test_the_test_rows_have_no_say_in_the_recommendation(experiment, make_table):
    table = make_table()
    honest = experiment(data=table, target="y", folds=5)
    test_rows = setup_of(honest.config, table).first.test_rows
    table["y"][test_rows] = 1 - table["y"][test_rows]
    spoilt = experiment(data=table, target="y", folds=5)
    assert [(r.cv, r.recommended) for r in spoilt.rows] == [
        (r.cv, r.recommended) for r in honest.rows
    ]
    assert spoilt.recommended.test == pytest.approx(1 - honest.recommended.test, abs=1e-5)


def test_nothing_is_recommended_without_folds():
    assert trees.sweep().recommended is None


def test_a_dip_is_pointed_out_only_where_the_curve_recovers():
    assert any("dips at depth 2" in line for line in findings(trees.sweep()))
    assert not any("dips" in line for line in findings(trees.sweep(depths=[1, 2, None])))


def test_each_noise_rate_has_its_own_dip_counted_over_its_own_repeats():
    def dips(noise):
        lines = findings(trees.sweep(noise={"rate": noise}, depths=[1, 2, 3], repeats=2))
        return [line.lower() for line in lines if "dips" in line or "tested worse" in line]

    alone = dips(0.12)
    assert len(alone) == 2
    assert dips([0, 0.12])[-2:] == [f"at 12% noise, {line}" for line in alone]


def test_the_best_error_is_the_lowest():
    result = trees.sweep("boston", metric="rmse")
    best = min(result.rows, key=lambda row: row.test)
    assert result.rows[result.uncertainty.row] == best
    assert f"Depth {best.depth} tests best, at {best.test:.3f}." in findings(result)


def test_a_table_in_place_of_the_config_is_explained():
    with pytest.raises(TreesError, match="data=table"):
        trees.sweep(np.eye(3), target=1)


def test_a_config_from_a_table_in_memory_asks_for_that_table(make_table):
    config = trees.sweep(data=make_table(), target="y").config
    with pytest.raises(TreesError, match="came from a table in memory"):
        trees.sweep(config)


@pytest.mark.parametrize("name", ["recordid", "Serial", "ref"])
def test_spaced_record_numbers_do_not_give_away_a_table_sorted_by_class(name):
    paid = np.random.RandomState(0).permutation(120) * 9
    table = {"paid": paid, name: np.arange(120) * 7, "y": np.repeat([0, 1], 60)}
    assert list(trees.sweep(data=table, target="y").data.features) == ["paid"]
