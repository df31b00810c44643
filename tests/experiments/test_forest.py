"""`trees forest`, against a forest that is kept whole."""

import numpy as np
import pytest
from model_helpers import setup_of
from sklearn.metrics import confusion_matrix

import trees
from trees.config.model import ForestSettings, TreeSettings
from trees.display.findings import findings
from trees.models.grow import count_in_bag, grow_forest
from trees.models.importances import impurity_importances, shuffled_vote_changes
from trees.models.ranks import rank_table
from trees.models.training import TrainingSet


def test_every_figure_matches_a_forest_kept_whole(make_table):
    table = make_table(classes=3)
    result = trees.forest(data=table, target="y", n_trees=37, task="classification")
    (holdout,) = setup_of(result.config, table).holdouts(0)
    X, y, train, test = holdout.X, holdout.y, holdout.fit_rows, holdout.held_rows
    forest = grow_forest(holdout.training, result.config.tree, result.config.forest, seed=0)
    votes = np.array([forest.select(range(k, k + 1)).predict(X) for k in range(37)])
    is_out = (
        count_in_bag(holdout.training, result.config.tree, result.config.forest, 0, range(37)) == 0
    )

    assert [row.n_trees for row in result.rows] == [1, 2, 5, 10, 20, 37]
    for row in result.rows:
        first, out = votes[: row.n_trees], is_out[: row.n_trees]
        right = first.sum(axis=0).argmax(axis=1) == y
        judged = train[out.any(axis=0)[train]]
        out_of_bag = (first * out[..., None]).sum(axis=0).argmax(axis=1) == y
        expected = (
            right[train],
            right[test],
            out_of_bag[judged],
            (first.argmax(axis=2) == y)[:, test],
        )
        found = row.train, row.test, row.oob, row.mean_tree_test
        assert found == pytest.approx([hits.mean() for hits in expected], abs=1e-6)
        assert row.oob_rows == len(judged)
    assert result.rows[0].oob_rows < 0.5 * len(train)
    predicted = forest.predict(X[test]).argmax(axis=1)
    assert result.forest.confusion == confusion_matrix(y[test], predicted).tolist()
    shares = [one.impurity for one in result.forest.importances]
    assert shares == pytest.approx(impurity_importances(forest), abs=1e-6)


def test_a_smaller_forest_is_the_start_of_a_larger_one():
    small, large = (trees.forest("boston", n_trees=n) for n in (20, 60))
    assert small.rows == large.rows[:5]


@pytest.mark.parametrize(("n_classes", "voting"), [(3, "soft"), (3, "majority"), (0, "soft")])
def test_shuffling_changes_the_votes_as_predicting_again_would(n_classes, voting):
    random = np.random.RandomState(0)
    X = np.column_stack(
        [random.rand(400, 2), random.randint(5, size=400), random.randint(70, size=400)]
    )
    y = (3 * X[:, 0] + X[:, 2] + X[:, 3] % 3 + random.rand(400)) // 1 % 3
    X[random.rand(*X.shape) < 0.1] = np.nan
    training = TrainingSet(rank_table(X, [0, 0, 5, 70]), y, n_classes)
    tree = TreeSettings(min_samples_leaf=3, text_splits="sets")
    forest = grow_forest(training, tree, ForestSettings(n_trees=7), seed=0)
    donors = random.permutation(400)

    changes = shuffled_vote_changes(forest, X, donors, forest.apply(X), voting)
    for column in range(4):
        shuffled = X.copy()
        shuffled[:, column] = X[donors, column]
        expected = 7 * (forest.predict(shuffled, voting) - forest.predict(X, voting))
        assert changes[column] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("classes", "metric"), [(2, "accuracy"), (2, "roc_auc"), (0, "rmse")])
def test_permutation_finds_the_columns_that_matter(classes, metric, make_table):
    table = make_table(rows=1200, classes=classes)
    result = trees.forest(data=table, target="y", n_trees=30, metric=metric)
    a, b, c = (one.permutation for one in result.forest.importances)
    assert a > b > 2 * abs(c)


def test_permutation_uses_a_limited_number_of_test_rows(make_table):
    result = trees.forest(data=make_table(rows=6000), target="y", n_trees=2)
    assert (result.data.test_rows, result.forest.permuted_rows) == (1500, 1000)


def test_a_forest_in_which_no_tree_splits_has_importances_of_zero():
    result = trees.forest(n_trees=3, min_samples_leaf=500)
    assert [(one.impurity, one.permutation) for one in result.forest.importances] == [(0, 0)] * 2


def test_without_a_bootstrap_there_is_no_out_of_bag_score():
    last = trees.forest(n_trees=3, forest={"bootstrap": False}).rows[-1]
    assert (last.oob, last.oob_rows) == (None, 0)


def test_folds_score_each_size_and_repeats_add_up_the_confusion_matrix():
    result = trees.forest(n_trees=10, folds=3, repeats=3)
    assert all(0.6 < row.cv < 0.9 for row in result.rows)
    assert np.sum(result.forest.confusion) == 3 * 60
    assert np.trace(result.forest.confusion) / 180 == pytest.approx(result.rows[-1].test, abs=1e-6)


@pytest.mark.parametrize("rule", ["group", "time"])
def test_there_is_no_out_of_bag_score_where_it_would_leak(make_table, rule):
    table = {name: column.repeat(5) for name, column in make_table(rows=40).items()}
    table["visit"] = np.arange(40).repeat(5)
    result = trees.forest(
        data=table, target="y", n_trees=10, split={rule: "visit"}, forest={"row_sampling": "even"}
    )
    assert {row.oob for row in result.rows} == {None}
    assert any("no out-of-bag score" in line for line in findings(result))
