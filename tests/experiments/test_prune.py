"""The pruning path, against a fit at each alpha."""

import numpy as np
import pytest
from model_helpers import setup_of
from sklearn.tree import DecisionTreeRegressor

import trees
from trees.data.split import fold_rows


def test_the_whole_table_matches_refitting_scikit_learn_at_each_alpha(make_table):
    table = make_table(classes=0)
    result = trees.prune(data=table, target="y", min_samples_leaf=8, folds=3)
    split = setup_of(result.config, table).first
    X, y, train = split.data.X, split.labels[0], split.train_rows

    def fit(alpha, rows):
        return DecisionTreeRegressor(min_samples_leaf=8, ccp_alpha=alpha).fit(X[rows], y[rows])

    alphas = fit(0, train).cost_complexity_pruning_path(X[train], y[train]).ccp_alphas[::-1]
    assert [row.alpha for row in result.rows] == pytest.approx(alphas)
    middles = [1e9, *np.sqrt(alphas[1:] * alphas[:-1])]
    folds = fold_rows(split.data, y, train, 3, seed=0)
    for row, alpha in zip(result.rows, middles, strict=True):
        model = fit(alpha, train)
        cv = np.mean([fit(alpha, rows).score(X[held], y[held]) for rows, held in folds])
        expected = [model.score(X[rows], y[rows]) for rows in (train, split.test_rows)]
        assert (row.train, row.test, row.cv) == pytest.approx([*expected, cv], abs=1e-6)
        assert row.leaves == model.get_n_leaves()


@pytest.mark.parametrize("config", ["apartments", "iris", "boston"])
def test_the_printed_alpha_gives_the_chosen_tree(config):
    result = trees.prune(config)
    chosen = result.recommended
    for alpha in (result.tree.ccp_alpha, chosen.alpha):
        (row,) = trees.sweep(config, depths=[None], tree={"ccp_alpha": alpha}).rows
        assert (row.leaves, row.train, row.test) == (chosen.leaves, chosen.train, chosen.test)
    assert result.tree.nodes[0].leaves == chosen.leaves


def test_links_that_are_equally_weak_make_one_row(make_table):
    rows = trees.prune(data=make_table(rows=2000), target="y").rows
    alphas, leaves = np.array([(row.alpha, row.leaves) for row in rows]).T
    assert (alphas[1:] < alphas[:-1] * (1 - 1e-9)).all() and (np.diff(leaves) > 0).all()
    assert (leaves[0], alphas[-1], rows[-1].train) == (1, 0, 1)


def test_alpha_zero_keeps_splits_that_gain_nothing():
    table = {"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10, "y": [0, 1, 1, 0] * 10}
    options = {"data": table, "target": "y", "max_depth": 1, "test_size": 4}
    last = trees.prune(**options, seed=next(s for s in range(99) if is_balanced(s))).rows[-1]
    assert (last.alpha, last.leaves, last.train) == (0, 2, 0.5)


def is_balanced(seed):
    return len(set(np.random.RandomState(seed).permutation(40)[:4] % 4)) == 4


def test_repeats_keep_their_own_choice_and_share_the_first_path():
    result = trees.prune(repeats=6)
    assert [row.alpha for row in result.rows] == [row.alpha for row in trees.prune().rows]
    assert sum(row.chosen for row in result.rows) == pytest.approx(1, abs=1e-5)
    assert (result.rows[0].leaves, result.rows[-1].train) == (1, 1)
    last = result.repeats[-1]
    assert last.rows == [trees.prune(seed=last.seed).recommended]


def test_the_default_folds_put_up_with_a_rare_class(make_table):
    table = make_table()
    table["y"][:3] = 2
    assert trees.prune(data=table, target="y", task="classification").folds == 5
