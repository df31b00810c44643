"""SHAP values, against Shapley's formula over every subset of columns and the shap package."""

import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest
import shap
from model_helpers import KINDS, awkward_rows, fit_kind, fit_on, mixed_table
from sklearn import tree
from sklearn.datasets import load_diabetes

import trees
from trees.errors import TreesError
from trees.models.combiners import Boosted
from trees.models.shapley import find_shap_values, gauss_legendre


def as_booster(classes, link):
    """Six regression trees taking turns, whose weights are no guide to their rows."""
    model = fit_on(mixed_table(), "amount", tree={"max_depth": 4}, forest={"n_trees": 6})
    forest, packed = model.forest, model.forest.packed.copy()
    packed["value"][packed["child"] == 0] /= 60
    leaves = forest.leaves._replace(weight=np.linspace(0.1, 3, len(forest.leaves.rows)))
    forest = replace(forest, packed=packed, leaves=leaves, width=3 if link == "softmax" else 1)
    schema = replace(model.schema, classes=tuple(classes))
    return replace(model, forest=forest, schema=schema, combiner=Boosted(link))


BOOSTERS = {"identity": "", "exp": "", "logistic": "ab", "softmax": "abc"}


def model_of(kind):
    return as_booster(BOOSTERS[kind], kind) if kind in BOOSTERS else fit_kind(kind)


def answers_right(forest, X):
    """Shape (nodes, rows), by prediction alone: each question is made a tree's root."""
    answers = np.zeros((len(forest.packed), len(X)), bool)
    for node in np.flatnonzero(~forest.nodes.is_leaf):
        packed = forest.packed.copy()
        root = forest.roots[forest.nodes.tree[node]]
        packed[root] = packed[node]
        packed["child"][root] = 1
        packed[root + 1 : root + 3] = (0, 0, 0)
        stump = replace(forest, packed=packed).select(range(k := forest.nodes.tree[node], k + 1))
        answers[node] = stump.apply(X)[0] == 2
    return answers


def by_brute_force(model, X):
    """Shape (rows, columns, sums of votes), and the expected sums when no column is known."""
    forest, nodes, n = model.forest, model.forest.nodes, X.shape[1]
    cover = nodes.rows if isinstance(model.combiner, Boosted) else nodes.weight
    votes, is_right = nodes.value, answers_right(forest, X)
    if model.combiner.voting == "majority":
        votes = np.eye(forest.n_classes)[votes.argmax(axis=1)]
    if forest.width > 1:
        votes = votes * np.eye(forest.width)[nodes.tree % forest.width]

    def expect(known):
        reach = np.ones((len(nodes), len(X)))
        for node in np.flatnonzero(~nodes.is_leaf):
            left, right = nodes.left[node], nodes.right[node]
            share = is_right[node] if nodes.feature[node] in known else cover[right] / cover[node]
            reach[left], reach[right] = reach[node] * (1 - share), reach[node] * share
        summed = reach[nodes.is_leaf].T @ votes[nodes.is_leaf]
        return summed / model.combiner.divisor(forest.n_trees)

    subsets = (frozenset(it) for size in range(n + 1) for it in combinations(range(n), size))
    worth = {known: expect(known) for known in subsets}
    values = [
        sum(
            (worth[known | {column}] - worth[known]) / (n * comb(n - 1, len(known)))
            for known in worth
            if column not in known
        )
        for column in range(n)
    ]
    return np.stack(values, axis=1), worth[frozenset()][0]


@pytest.mark.parametrize("kind", [*KINDS, *BOOSTERS])
def test_values_are_shapleys_with_sets_gaps_and_new_levels(kind):
    model = model_of(kind)
    X = awkward_rows(model)[385:465]
    (values, base), (expected, expected_base) = find_shap_values(model, X), by_brute_force(model, X)
    if kind == "logistic":
        expected, expected_base = expected * [-1, 1], expected_base * [-1, 1]
    np.testing.assert_allclose(values, expected, atol=1e-12)
    np.testing.assert_allclose(base, expected_base, atol=1e-12)


@pytest.mark.parametrize("link", BOOSTERS)
def test_a_boosters_values_sum_to_its_output_before_the_link(link):
    model, rows = model_of(link), mixed_table()[:40]
    explanation = trees.shap_values(model, rows)
    raw = explanation.values.sum(axis=1) + explanation.base_values
    if link == "logistic":
        np.testing.assert_allclose(1 / (1 + np.exp(-raw)), model.predict_proba(rows))
    elif link == "softmax":
        shares = np.exp(raw) / np.exp(raw).sum(axis=1, keepdims=True)
        np.testing.assert_allclose(shares, model.predict_proba(rows))
    else:
        np.testing.assert_allclose(np.exp(raw) if link == "exp" else raw, model.predict(rows))


@pytest.mark.parametrize("text_splits", ["ordered", "sets", "auto"])
@pytest.mark.parametrize("voting", ["soft", "majority"])
@pytest.mark.parametrize("target", ["amount", "passed", "grade"])
def test_values_sum_to_the_prediction_with_text_dates_and_gaps(target, voting, text_splits):
    settings = {"text_splits": text_splits, "min_samples_leaf": 3}
    model = fit_on(mixed_table(), target, tree=settings, forest={"n_trees": 5, "voting": voting})
    rows = mixed_table()[:40]
    explanation = trees.shap_values(model, rows)
    expected = model.predict(rows) if target == "amount" else model.predict_proba(rows)
    found = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(found, expected, atol=1e-10)
    assert explanation.feature_names == model.schema.names
    assert (
        explanation.display_data[:, 3].tolist() == rows["colour"].fill_null("(missing)").to_list()
    )


def test_an_estimator_gets_the_values_of_scikit_learns_same_tree():
    X, y = load_diabetes(return_X_y=True)
    ours, theirs = (it.DecisionTreeRegressor(max_depth=3).fit(X, y) for it in (trees, tree))
    expected = shap.TreeExplainer(theirs).shap_values(X)
    np.testing.assert_allclose(trees.shap_values(ours, X).values, expected, atol=1e-9)


def test_deep_trees_over_many_columns_get_the_shap_packages_values():
    random = np.random.RandomState(0)
    X = np.where(random.random_sample((1500, 90)) < 0.05, np.nan, random.randint(0, 9, (1500, 90)))
    forest = trees.RandomForestClassifier(2, random_state=0).fit(X, random.randint(0, 3, len(X)))
    described = [
        {
            "children_left": nodes.left,
            "children_right": nodes.right,
            "children_default": np.where(nodes.missing_left, nodes.left, nodes.right),
            "features": nodes.feature,
            "thresholds": np.nan_to_num(nodes.threshold, posinf=99),
            "values": nodes.value / 2,
            "node_sample_weight": nodes.weight,
        }
        for nodes in (forest.model_.forest.select(range(k, k + 1)).nodes for k in range(2))
    ]
    assert forest.model_.forest.nodes.depth.max() > 15
    expected = shap.TreeExplainer({"trees": described}).shap_values(X[:70])
    np.testing.assert_allclose(trees.shap_values(forest, X[:70]).values, expected, atol=1e-10)


def test_a_path_over_hundreds_of_columns_keeps_its_digits():
    X = np.eye(300)
    model = trees.DecisionTreeRegressor().fit(X, np.arange(300.0) ** 2).model_
    values, base = find_shap_values(model, X)
    assert model.forest.nodes.depth.max() == 299
    np.testing.assert_allclose(values.sum(axis=1) + base, model.outputs(X), atol=1e-7)


def test_a_tree_thousands_of_questions_deep(chain):
    X = np.arange(0.0, 5000, 77)[:, None]
    values, base = find_shap_values(chain, X)
    np.testing.assert_allclose(values[:, 0] + base, chain.outputs(X), atol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 3, 10, 61])
def test_the_quadrature_is_numpys(n):
    points, weights = np.polynomial.legendre.leggauss(n)
    np.testing.assert_allclose(gauss_legendre(n), [(points + 1) / 2, weights / 2], atol=1e-14)


def test_neither_threads_nor_other_rows_change_a_rows_bits():
    model = fit_kind("pruned forest")
    X = awkward_rows(model)
    values, whole = find_shap_values(model, X, jobs=1).values, ~np.isnan(X).any(axis=1)
    assert find_shap_values(model, np.asfortranarray(X), 3).values.tobytes() == values.tobytes()
    assert find_shap_values(model, X[whole]).values.tobytes() == values[whole].tobytes()
    assert find_shap_values(model, X[:0]).values.shape == (0, X.shape[1], 5)


def test_a_processor_without_wide_vectors_gives_the_same_bits(tmp_path, monkeypatch):
    model = fit_kind("weighted classes")
    model.save(tmp_path / "model.npz")
    np.save(tmp_path / "rows.npy", X := awkward_rows(model))
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    script = (
        "import sys, numpy, trees; from trees.models.shapley import find_shap_values; "
        "found = find_shap_values(trees.load('model.npz'), numpy.load('rows.npy')); "
        "sys.stdout.buffer.write(found.values.tobytes())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert printed == find_shap_values(model, X).values.tobytes()


def test_another_librarys_model_is_refused():
    with pytest.raises(TreesError, match="Cannot explain a DecisionTreeRegressor"):
        trees.shap_values(tree.DecisionTreeRegressor(), mixed_table())
