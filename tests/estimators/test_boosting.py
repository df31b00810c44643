"""The boosters as scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from boost_helpers import mixed_table, targets_for
from sklearn import ensemble
from sklearn.utils.estimator_checks import parametrize_with_checks

import trees
from trees import HistGradientBoostingClassifier, HistGradientBoostingRegressor

KINDS = HistGradientBoostingClassifier, HistGradientBoostingRegressor
X, SIGNAL = mixed_table(1500)


@parametrize_with_checks([kind(max_iter=20, min_samples_leaf=1) for kind in KINDS])
def test_scikit_learns_checks_pass(estimator, check):
    assert check(estimator) is None


@pytest.mark.parametrize("ours", KINDS)
def test_parameters_have_scikit_learns_names_and_defaults(ours):
    theirs = getattr(ensemble, ours.__name__)()
    assert ours().get_params() == theirs.get_params() | {"text_splits": "auto", "n_jobs": None}


@pytest.mark.parametrize("loss", ["two", "three", "squared_error"])
def test_stages_and_scores_are_scikit_learns(loss):
    y, n_classes, _ = targets_for(loss, SIGNAL)
    own = {"max_iter": 5, "max_leaf_nodes": 5, "l2_regularization": 2.0}
    own |= {"early_stopping": True, "validation_fraction": None}
    kind, weight = KINDS[not n_classes], 1.0 + np.arange(len(y)) % 3
    ours, theirs = (it(**own).fit(X, y, weight) for it in (kind, getattr(ensemble, kind.__name__)))
    staged = ["staged_predict"] + ["staged_predict_proba", "staged_decision_function"] * bool(
        n_classes
    )
    for name in staged:
        np.testing.assert_allclose(*([*getattr(it, name)(X)] for it in (ours, theirs)), atol=1e-5)
    if n_classes:
        np.testing.assert_array_equal(
            ours.decision_function(X), [*ours.staged_decision_function(X)][-1]
        )
    np.testing.assert_allclose(ours.train_score_, theirs.train_score_, rtol=1e-6)
    assert (ours.n_iter_, ours.n_trees_per_iteration_) == (5, theirs.n_trees_per_iteration_)


def test_early_stopping_waits_for_its_patience():
    model = HistGradientBoostingRegressor(max_iter=500, early_stopping=True, random_state=0)
    scores = model.fit(X, SIGNAL).validation_score_
    assert len(scores) == len(model.train_score_) == model.n_iter_ + 1 < 200
    assert scores.argmax() == model.n_iter_ - 10
    assert not HistGradientBoostingRegressor(max_iter=1).fit(X, SIGNAL).do_early_stopping_


@pytest.mark.parametrize("chosen", [[1], ["code"], [False, True]])
def test_numbers_can_be_categories(chosen, tmp_path):
    code = np.tile([2, 10, 7, 300, np.nan], 100)
    frame = pd.DataFrame({"x": X[:500, 4], "code": code})
    y = np.isin(code, [2, 300]) * 1.0
    own = {"max_iter": 1, "learning_rate": 1, "max_leaf_nodes": 2}
    model = HistGradientBoostingRegressor(categorical_features=chosen, **own).fit(frame, y)
    model.model_.save(tmp_path / "m.npz")
    for same in model, pickle.loads(pickle.dumps(model)), trees.load(tmp_path / "m.npz"):
        np.testing.assert_allclose(same.predict(frame), y, atol=1e-9)
    np.testing.assert_allclose(model.predict(frame.to_numpy()), y, atol=1e-9)
    assert model.feature_importances_.tolist() == [0, 1]


@pytest.mark.parametrize(
    "own",
    [
        {"loss": "gamma"},
        {"interaction_cst": "pairwise"},
        {"warm_start": True},
        {"scoring": "r2"},
        {"max_iter": 0},
        {"max_iter": 10**7},
        {"max_bins": 256},
        {"early_stopping": "yes"},
        {"categorical_features": ["nope"]},
        {"validation_fraction": 1.5, "early_stopping": True},
        {"validation_fraction": "a tenth", "early_stopping": True},
        {"quantile": None, "loss": "quantile"},
    ],
)
def test_what_is_not_supported_is_refused_by_name(own):
    with pytest.raises(ValueError, match=next(iter(own))):
        HistGradientBoostingRegressor(**own).fit(X, SIGNAL)
