"""The tree and forest estimators, against scikit-learn's own."""

import gc
import inspect
import logging
import pickle
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from model_helpers import FEATURES, fit_on, mixed_table
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
)
from trees.errors import TreesError

TREES = DecisionTreeClassifier, DecisionTreeRegressor
FORESTS = RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor
IRIS, DIABETES = load_iris(return_X_y=True), load_diabetes(return_X_y=True)


def excused(estimator):
    """scikit-learn excuses its own forests from the same checks."""
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    reason = "a bootstrap of repeated rows differs from one of weighted rows"
    return dict.fromkeys(names, reason) if getattr(estimator, "bootstrap", False) else {}


@parametrize_with_checks(
    [kind() for kind in TREES] + [kind(5) for kind in FORESTS],
    expected_failed_checks=excused,
)
def test_scikit_learns_checks_pass(estimator, check):
    assert check(estimator) is None


@pytest.mark.parametrize("ours", TREES + FORESTS)
def test_parameters_have_scikit_learns_names_and_defaults(ours):
    theirs = getattr(tree, ours.__name__, None) or getattr(ensemble, ours.__name__)
    assert ours().get_params() == theirs().get_params() | {"text_splits": "auto"}
    kinds = [
        {p.name: p.kind for p in inspect.signature(it).parameters.values()} for it in (ours, theirs)
    ]
    assert kinds[0].items() >= kinds[1].items()


@pytest.mark.parametrize("estimator", TREES + FORESTS)
def test_numbers_can_be_categories(estimator):
    X = np.column_stack([np.zeros(500), np.tile([2, 10, 7, 300, 5], 100)])
    y = np.isin(X[:, 1], [2, 7, 300]) * 1
    model = estimator(categorical_features=[1], random_state=0).fit(X, y)
    assert model.is_categorical_.tolist() == [False, True]
    np.testing.assert_allclose(model.predict(X), y)
    assert estimator().fit(X, y).is_categorical_ is None


def test_categories_split_as_in_scikit_learn():
    random = np.random.RandomState(0)
    X = np.column_stack([random.randint(0, 12, 900), random.randint(0, 50, 900)])
    y = random.randn(12)[X[:, 0]] + X[:, 1] / 40 + random.randn(900)
    ours, theirs = (
        it(max_depth=3, categorical_features=[0]).fit(X, y).predict(X)
        for it in (DecisionTreeRegressor, tree.DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": np.int64(3)},
        {"min_samples_leaf": 0.05},
        {"min_samples_split": 0.2},
        {"min_weight_fraction_leaf": 0.04},
        {"max_leaf_nodes": 9},
        {"ccp_alpha": 60.0},
        {"criterion": "poisson", "min_samples_leaf": 15},
        {"criterion": "poisson", "ccp_alpha": 0.2},
        {"criterion": "poisson", "min_impurity_decrease": 0.2},
        {"min_impurity_decrease": 60.0},
    ],
)
def test_a_tree_has_scikit_learns_nodes_paths_and_importances(settings):
    X, y = DIABETES
    X, weight = X.astype(np.float32), np.random.RandomState(0).random_sample(len(y)) + 0.5
    ours = DecisionTreeRegressor(**settings).fit(X, y, weight)
    theirs = tree.DecisionTreeRegressor(**settings, random_state=0).fit(X, y, weight)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    if "max_leaf_nodes" not in settings:  # with which scikit-learn numbers the best node first
        assert (ours.apply(X) == theirs.apply(X)).all()
        assert (ours.decision_path(X) != theirs.decision_path(X)).nnz == 0
        names = "children_left children_right feature threshold impurity value n_node_samples"
        for name in [*names.split(), "weighted_n_node_samples", "node_count", "max_depth"]:
            np.testing.assert_allclose(
                getattr(ours.tree_, name), getattr(theirs.tree_, name), atol=1e-9
            )


def test_the_pruning_path_is_scikit_learns():
    ours, theirs = (
        kind(max_depth=3).cost_complexity_pruning_path(*DIABETES)
        for kind in (DecisionTreeRegressor, tree.DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 5}, {"a": 0.5, "b": 2, "c": 0}])
def test_class_weights_are_scikit_learns(class_weight):
    X, y = DIABETES[0], np.array(list("abc"))[np.digitize(DIABETES[1], [70, 200])]
    ours, theirs = (
        kind(max_depth=2, class_weight=class_weight, criterion="log_loss").fit(X, y)
        for kind in (DecisionTreeClassifier, tree.DecisionTreeClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_pipelines_and_searches_work():
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(20, random_state=0))
    assert cross_val_score(pipeline, *IRIS).mean() > 0.93
    grid = {"max_depth": np.arange(1, 4), "max_features": np.array([0.5, 1.0])}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, error_score="raise")
    assert search.fit(*IRIS).best_params_["max_depth"] > 1


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_with_text_dates_and_gaps_give_the_command_lines_forest(library, tmp_path):
    table = mixed_table()
    frame = table.to_pandas() if library == "pandas" else table
    forest = RandomForestClassifier(8, random_state=3, text_splits="sets")
    forest.fit(frame[FEATURES], frame["grade"])
    settings = {"forest": {"n_trees": 8}, "dataset": {"date_parts": "none"}}
    expected = fit_on(table, "grade", seed=3, **settings).predict_proba(table)
    assert forest.feature_names_in_.tolist() == FEATURES
    assert (forest.predict_proba(frame[[*FEATURES[::-1], "weight"]]) == expected).all()
    assert (pickle.loads(pickle.dumps(forest)).predict_proba(frame) == expected).all()
    forest.model_.save(tmp_path / "model.npz")
    assert (load(tmp_path / "model.npz").predict(table) == forest.predict(frame)).all()
    with pytest.raises(TreesError, match="lacks 1 column: 'town'"):
        forest.predict(frame[FEATURES[:-1]])


def test_columns_without_names_are_matched_by_position():
    rows, y = [[1.5, "a"], [None, "b"], [2.5, None], [2.5, "a"]], [0, 1, 2, 3]
    forms = rows, np.array(rows, object), pd.DataFrame(rows), pd.DataFrame(rows, columns=["p", "q"])
    for first in forms:
        fitted = DecisionTreeClassifier().fit(first, y)
        assert all(fitted.predict(second).tolist() == y for second in forms)
    with pytest.raises(TreesError, match="X has 1 features"):
        fitted.predict([[1.5]])


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.filterwarnings("ignore:Categories that training never saw")
def test_one_row_of_a_frame_is_encoded_as_it_is_among_many(library):
    table = mixed_table(800).drop("day").with_columns(flag=pl.col("passed") > 0)
    model = DecisionTreeRegressor(max_depth=1).fit(table, table["amount"]).model_
    table = table.with_columns(pl.col("colour").replace({"red": " red", "blue": "pink"}))
    frame = table.to_pandas() if library == "pandas" else table
    singly = [model.encode(frame[row : row + 1])[0] for row in range(40)]
    np.testing.assert_array_equal(singly, model.encode(frame)[:40])


def test_a_set_of_levels_can_be_read_from_the_tree():
    frame = pd.DataFrame({"animal": ["ant", "bee", "cow", "bee", "bee"]})
    nodes = DecisionTreeClassifier().fit(frame, [0, 1, 0, 1, 1]).tree_
    assert np.isnan(nodes.threshold[0]) and nodes.left_levels(0) == ("ant", "cow")


def test_any_layout_of_x_gives_the_same_tree():
    X, y = IRIS[0].astype(np.float32).astype(float), IRIS[1]
    expected = DecisionTreeClassifier(max_depth=3).fit(X, y).predict_proba(X)
    for form in (
        X.astype(np.float32),
        np.asfortranarray(X),
        X.repeat(2, 1)[:, ::2],
        sparse.csr_array(X),
    ):
        assert (
            DecisionTreeClassifier(max_depth=3).fit(form, y).predict_proba(form) == expected
        ).all()


def test_labels_keep_their_type_and_a_rare_one_its_column():
    X, y = np.arange(9.0)[:, None], np.array([3, 3, 3, 3, 7, 42, 42, 42, 42])
    forest = RandomForestClassifier(10, random_state=0).fit(X, y)
    assert forest.classes_.tolist() == [3, 7, 42] and forest.predict(X).dtype == y.dtype
    votes = [each.predict_proba(X) for each in forest.estimators_]
    np.testing.assert_allclose(np.mean(votes, axis=0), forest.predict_proba(X))
    assert DecisionTreeClassifier().fit(X, y > 5).predict(X).dtype == bool


def test_a_forests_leaves_and_paths_are_those_of_its_trees():
    forest, X = RandomForestRegressor(3, max_depth=4).fit(*DIABETES), DIABETES[0]
    paths, starts = forest.decision_path(X)
    for k, each in enumerate(forest):
        assert (forest.apply(X)[:, k] == each.apply(X)).all()
        assert (paths[:, starts[k] : starts[k + 1]] != each.decision_path(X)).nnz == 0


def test_out_of_bag_scores_use_only_rows_that_a_tree_did_not_draw():
    X, y = DIABETES
    with pytest.warns(UserWarning, match="leaves out"):
        one = RandomForestRegressor(1, oob_score=True, random_state=0).fit(X, y)
    is_out = ~np.isnan(one.oob_prediction_)
    assert (~is_out).sum() == one.estimators_[0].tree_.n_node_samples[0]
    assert (one.predict(X[~is_out]) == y[~is_out]).all()
    assert one.oob_score_ == one.score(X[is_out], y[is_out])

    y = np.where(y > 150, "high", "low")
    forest = RandomForestClassifier(60, oob_score=True, random_state=0).fit(X, y)
    predicted = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
    assert 0.68 < forest.oob_score_ == np.mean(predicted == y) < 0.8
    forest.set_params(oob_score=lambda *labels: f1_score(*labels, pos_label="high")).fit(X, y)
    assert forest.oob_score_ == f1_score(y, predicted, pos_label="high")
    assert not hasattr(forest.set_params(oob_score=False).fit(X, y), "oob_score_")


def test_a_warm_start_adds_the_trees_that_one_fit_would_have_grown():
    forest = RandomForestClassifier(4, min_samples_leaf=5, warm_start=True, random_state=0)
    assert len(forest.fit(*IRIS).estimators_) == 4
    assert len(forest.set_params(n_estimators=9).fit(*IRIS).estimators_) == 9
    whole = RandomForestClassifier(9, min_samples_leaf=5, random_state=0).fit(*IRIS)
    assert (forest.predict_proba(IRIS[0]) == whole.predict_proba(IRIS[0])).all()
    with pytest.raises(TreesError, match="can only add trees"):
        forest.set_params(n_estimators=12).fit(IRIS[0][:, :2], IRIS[1])


def test_random_state_decides_the_forest_and_threads_do_not():
    def predict(**settings):
        return RandomForestRegressor(30, **settings).fit(*DIABETES).predict(DIABETES[0]).tolist()

    assert predict(random_state=1, n_jobs=1) == predict(random_state=np.int32(1), n_jobs=-1)
    assert predict(random_state=1) != predict(random_state=2)
    expected = predict(random_state=np.random.RandomState(5))
    np.random.seed(5)
    assert predict() == expected != predict()


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "poisson"},
        {"criterion": "squared_error"},
        {"monotonic_cst": [1, 0]},
        {"monotonic_cst": [2, 0, 0, 0]},
        {"verbose": -1},
        {"max_samples": 0.5, "bootstrap": False},
        {"max_samples": 151},
        {"max_samples": 0},
        {"max_depth": 0},
        {"max_features": "auto"},
        {"max_features": 5},
        {"min_samples_leaf": 1.5},
        {"n_estimators": 0},
        {"n_jobs": 0},
        {"random_state": -1},
        {"oob_score": True, "bootstrap": False},
    ],
)
def test_what_is_not_supported_is_refused_by_name(settings):
    with pytest.raises(TreesError, match=next(iter(settings))):
        RandomForestClassifier(**settings).fit(*IRIS)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"n_estimators": 10**7}, "It should be at most 100000."),
        ({"max_depth": 1.5}, "It should be a whole number."),
        ({"bootstrap": "x"}, "It should be true or false."),
        ({"max_samples": 2.0}, "It should be a whole number, or at most 1."),
    ],
)
def test_a_refusal_says_plainly_what_is_allowed(settings, fix):
    with pytest.raises(TreesError) as refusal:
        RandomForestClassifier(**settings).fit(*IRIS)
    assert str(refusal.value).endswith(fix)


@pytest.mark.parametrize(
    ("y", "weight", "message"),
    [
        (["a", None, "b"], None, "missing values"),
        (pd.Series(["a", None, "b"]), None, "missing values"),
        ([0, np.nan, 1], None, "NaN"),
        ([0.5, 1, 2], None, "continuous"),
        (np.eye(3), None, "several outputs"),
        ([0, 1, 1], [1, -1, 1], "negative"),
    ],
)
def test_bad_targets_and_weights_are_refused(y, weight, message):
    with pytest.raises(TreesError, match=message):
        DecisionTreeClassifier().fit(np.eye(3), y, weight)


def test_an_unfitted_estimator_says_so():
    with pytest.raises(NotFittedError):
        DecisionTreeRegressor().get_depth()
    assert not hasattr(DecisionTreeRegressor(), "tree_")


def test_the_training_table_is_not_kept_alive():
    X = IRIS[0].copy()
    forest, table = RandomForestClassifier(40, oob_score=True).fit(X, IRIS[1]), weakref.ref(X)
    del X
    gc.collect()
    assert table() is None and forest.n_features_in_ == 4


def test_a_frame_with_some_numbered_columns_is_matched_by_name():
    frame, y = pd.DataFrame(IRIS[0], columns=["length", 0, 1, 2]), IRIS[1]
    fitted = DecisionTreeClassifier().fit(frame, y)
    assert (fitted.predict(frame.iloc[:, ::-1]) == y).all()
    assert fitted.predict(frame.iloc[-1:, ::-1]) == y[-1]


def test_class_weight_takes_labels_that_look_like_numbers():
    fitted = DecisionTreeClassifier(class_weight={"1": 1, "2": 9})
    assert fitted.fit([[0], [0], [0]], ["1", "1", "2"]).predict([[0]]).tolist() == ["2"]


def test_whole_numbers_held_as_objects_have_an_out_of_bag_score():
    X, y = np.arange(40.0)[:, None], np.arange(40) // 20
    forest = RandomForestClassifier(30, oob_score=True, random_state=0)
    assert forest.fit(X, y.astype(object)).oob_score_ == forest.fit(X, y).oob_score_ > 0.9


def test_assigning_the_trees_is_refused():
    forest = RandomForestClassifier(3).fit([[0], [1]], [0, 1])
    with pytest.raises(AttributeError, match="cannot be assigned"):
        forest.estimators_ = forest.estimators_[:1]


def test_verbose_reports_progress_and_changes_no_tree(caplog, capsys, monkeypatch):
    quiet = RandomForestClassifier(20, min_samples_leaf=4, random_state=0).fit(*IRIS)
    assert not caplog.messages
    loud = clone(quiet).set_params(verbose=1, n_jobs=1).fit(*IRIS)
    assert [message.split()[1] for message in caplog.messages] == list(map(str, range(2, 21, 2)))
    assert (loud.predict_proba(IRIS[0]) == quiet.predict_proba(IRIS[0])).all()
    monkeypatch.setattr(logging.getLogger("trees.progress"), "propagate", False)
    loud.set_params(verbose=2).fit(*IRIS)
    printed = capsys.readouterr()
    assert not printed.out and printed.err.count(" of 20 trees") == 20


def test_monotonic_constraints_go_by_position_or_by_name():
    frame, y = load_diabetes(return_X_y=True, as_frame=True)
    forms = np.array([0, 0, 1, 0, 0, 0, -1, 0, 0, 0]), {"bmi": 1, "s3": -1}, {2: 1.0, 6: -1}, None
    *same, free = (
        DecisionTreeRegressor(monotonic_cst=form).fit(frame, y).predict(frame).tolist()
        for form in forms
    )
    assert same[0] == same[1] == same[2] != free


@pytest.mark.parametrize("direction", [-1, 1])
def test_a_constraint_is_about_scikit_learns_class(direction):
    X, y = DIABETES[0][:, [2]], DIABETES[1] > 150
    ours, theirs = (
        kind(max_depth=1, monotonic_cst=[direction]).fit(X.astype(np.float32), y)
        for kind in (DecisionTreeClassifier, tree.DecisionTreeClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ExtraTreesRegressor", {}),
        ("ExtraTreesClassifier", {}),
        ("RandomForestRegressor", {"max_samples": 0.3}),
        # Without a least decrease, rounding makes scikit-learn split some pure nodes.
        (
            "RandomForestClassifier",
            {"class_weight": "balanced_subsample", "min_impurity_decrease": 1e-9},
        ),
    ],
)
def test_forests_have_the_size_and_the_score_of_scikit_learns(name, settings):
    X, y = DIABETES[0], DIABETES[1] > 200 if "Classifier" in name else DIABETES[1]
    kinds = next(kind for kind in FORESTS if kind.__name__ == name), getattr(ensemble, name)
    forests = [kind(80, random_state=0, **settings).fit(X[:300], y[:300]) for kind in kinds]
    ours, theirs = (np.mean([each.get_n_leaves() for each in forest]) for forest in forests)
    assert ours == pytest.approx(theirs, rel=0.05)
    ours, theirs = (forest.score(X[300:], y[300:]) for forest in forests)
    assert ours == pytest.approx(theirs, abs=0.04)
