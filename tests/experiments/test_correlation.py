"""How alike a forest's trees are, against the correlation of every pair."""

from itertools import combinations

import numpy as np
import pytest
from model_helpers import setup_of

import trees
from trees.display.findings import findings
from trees.experiments.correlation import mean_correlation, sum_errors
from trees.metrics.metric import Truth
from trees.models.grow import grow_forest


def over_pairs(errors, weight):
    matrices = (np.cov(*pair, aweights=weight) for pair in combinations(errors, 2))
    return np.mean([it[0, 1] / np.sqrt(it[0, 0] * it[1, 1]) for it in matrices])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_it_is_the_mean_over_every_pair_of_trees(n_classes, weighted):
    random = np.random.RandomState(0)
    a, b, weight = random.rand(3, 300)
    y = a + b + random.rand(300)
    table = {"a": a, "b": b, "w": weight, "y": (2 * y).astype(int) % n_classes if n_classes else y}
    dataset = {"task": "classification" if n_classes else "regression"}
    dataset |= {"weight": "w"} if weighted else {}
    result = trees.forest(data=table, target="y", n_trees=31, dataset=dataset)
    (holdout,) = setup_of(result.config, table).holdouts(0)
    test = holdout.held_rows
    forest = grow_forest(holdout.training, result.config.tree, result.config.forest, seed=0)
    outputs = np.array([forest.select(range(k, k + 1)).predict(holdout.X[test]) for k in range(31)])
    actual = holdout.y[test]
    errors = outputs.argmax(axis=2) != actual if n_classes else outputs[..., 0] - actual

    assert result.rows[0].error_correlation is None
    for row in result.rows[1:]:
        expected = over_pairs(errors[: row.n_trees], weight[test] if weighted else None)
        assert row.error_correlation == pytest.approx(expected, abs=1e-6)
    assert f"correlate at {expected:.2f}" in " ".join(findings(result))


def test_a_tree_whose_errors_do_not_vary_is_in_no_pair():
    truth = Truth.of(np.zeros(7, int), None, 2)
    varied = np.array([[1, 0, 0, 1, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0]])
    flat = np.array([[0] * 7, [1] * 7])
    found = mean_correlation(sum_errors(np.vstack([flat, varied]), truth))
    assert found == pytest.approx(np.corrcoef(varied)[0, 1])
    assert np.isnan(mean_correlation(sum_errors(np.vstack([flat, varied[:1]]), truth)))


def test_copies_of_one_tree_correlate_fully():
    same = {"bootstrap": False, "max_features": "all"}
    result = trees.forest("boston", n_trees=5, forest=same, tree={"max_depth": 2})
    assert result.summary.error_correlation == 1


def test_drawing_columns_makes_trees_less_alike_and_once_a_tree_makes_them_weak():
    def run(**forest):
        return trees.forest("apartments", n_trees=30, repeats=10, forest=forest).summary

    every, split, tree = run(max_features="all"), run(), run(feature_sampling="tree")
    assert every.error_correlation > split.error_correlation > tree.error_correlation
    assert every.mean_tree_test - split.mean_tree_test < 0.02
    assert split.mean_tree_test - tree.mean_tree_test > 0.08
    assert split.test > every.test > tree.test
