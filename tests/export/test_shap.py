"""SHAP values add up to the prediction."""

import numpy as np
import pytest
import shap
from model_helpers import FEATURES, fit_kind, fit_on, mixed_table
from sklearn import tree
from sklearn.datasets import load_diabetes

import trees
from trees.errors import TreesError


@pytest.mark.parametrize("voting", ["soft", "majority"])
@pytest.mark.parametrize("target", ["amount", "passed", "grade"])
def test_values_sum_to_the_prediction_with_text_dates_and_gaps(target, voting):
    settings = {"text_splits": "ordered", "min_samples_leaf": 3}
    model = fit_on(mixed_table(), target, tree=settings, forest={"n_trees": 5, "voting": voting})
    rows = mixed_table()[:40]
    explanation = trees.shap_values(model, rows)
    expected = model.predict(rows) if target == "amount" else model.predict_proba(rows)
    found = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(found, expected, atol=1e-10)
    assert explanation.feature_names == FEATURES
    assert (
        explanation.display_data[:, 3].tolist() == rows["colour"].fill_null("(missing)").to_list()
    )


def test_an_estimator_gets_the_values_of_scikit_learns_same_tree():
    X, y = load_diabetes(return_X_y=True)
    ours, theirs = (it.DecisionTreeRegressor(max_depth=3).fit(X, y) for it in (trees, tree))
    expected = shap.TreeExplainer(theirs).shap_values(X)
    np.testing.assert_allclose(trees.shap_values(ours, X).values, expected, atol=1e-9)


def test_sets_of_levels_are_refused_with_the_setting_that_avoids_them():
    with pytest.raises(TreesError, match=r"town.*\n.*tree\.text_splits=ordered"):
        trees.shap_values(fit_kind("regression tree"), mixed_table())
