"""Under default settings, a score neither flatters nor means something unexpected."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from engine_helpers import training_set
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score, recall_score

import trees as library
from trees.config.dataset import DatasetSettings, SplitSettings
from trees.config.model import ForestSettings, TreeSettings
from trees.data.leaks import join_groups
from trees.data.load import load_dataset
from trees.data.split import fold_rows, split_rows
from trees.display.findings import findings
from trees.models.grow import count_in_bag
from trees.models.ranks import rank_table
from trees.models.training import TrainingSet

IRIS = load_dataset(DatasetSettings(source="iris"), SplitSettings(), 0)


def measurements(rows=200, seed=0):
    """Four columns, and labels that have nothing to do with them."""
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(random.randn(rows, 4).round(2), columns=list("abcd"))
    return frame.assign(y=random.choice(["no", "yes"], rows))


def copies(times=3):
    return pd.concat([measurements()] * times, ignore_index=True).sample(frac=1, random_state=0)


def visits(name="patient_id", label=lambda k: k + 1000):
    frame = pd.concat([measurements().assign(**{name: list(map(label, range(200)))})] * 5)
    frame[list("abcd")] += np.random.RandomState(1).randn(1000, 4) / 100
    return frame.reset_index(drop=True)


def walk(days=400, seed=0):
    random = np.random.RandomState(seed)
    dates = pd.date_range("2020-01-01", periods=days)
    return pd.DataFrame({"day": dates, "x": random.rand(days), "y": random.randn(days).cumsum()})


def rule_of(frame, **dataset):
    data = load_dataset(DatasetSettings(target="y", **dataset), SplitSettings(), 0, frame)
    return data.split_rule.model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    ("frame", "rule"),
    [
        (visits(), {"group": "patient_id"}),
        (visits("Subject", "S{}".format), {"group": "Subject"}),
        (copies(), {"copies": True}),
    ],
)
def test_rows_that_belong_together_do_not_flatter_any_score(frame, rule):
    with pytest.warns(library.TreesWarning) as caught:
        result = library.forest(data=frame, target="y", n_trees=30, folds=3)
    assert "split.group=none" in str(caught[-1].message) and "split.group=none" in str(result)
    assert result.data.split.model_dump(exclude_defaults=True) == rule
    assert all(0.3 < getattr(result.summary, name) < 0.68 for name in ("test", "oob", "cv"))
    assert result.uncertainty.high - result.uncertainty.low > 0.22  # that of 50 rows, not 250
    undone = library.forest(data=frame, target="y", n_trees=30, split={"group": "none"})
    assert undone.summary.test > 0.9


@pytest.mark.parametrize("frame", [copies(), visits()])
def test_a_test_file_does_not_turn_the_grouping_off(frame, tmp_path):
    measurements(seed=5).to_csv(tmp_path / "test.csv", index=False)
    split = {"test_source": tmp_path / "test.csv"}
    full = library.forest(data=frame, target="y", n_trees=30, folds=3, split=split).summary
    assert max(full.oob, full.cv, full.test) < 0.68


def test_an_identifier_groups_the_rows_even_when_it_is_no_feature():
    assert rule_of(visits(), drop=["patient_id"]) == {"group": "patient_id"}
    assert rule_of(visits(), features=["a", "b"]) == {"group": "patient_id"}


def test_copies_are_found_in_a_long_table():
    assert rule_of(pd.concat([measurements(50_000), measurements(9_000)])) == {"copies": True}


def test_a_random_walk_is_split_by_time():
    result = library.forest(data=walk(), target="y", n_trees=20)
    assert result.data.split.time == "day" and "split.time=none" in result.notices[-1]
    assert result.summary.test < 0.3 and result.summary.oob is None
    assert library.forest(data=walk(), target="y", split={"time": None}).summary.test > 0.9


def test_time_is_found_in_a_panel_in_classes_and_in_a_dropped_column():
    shops = [walk(120, k).assign(shop=k, y=lambda it, k=k: it.y + 40 * k) for k in range(6)]
    assert rule_of(pd.concat(shops)) == {"time": "day"}
    assert rule_of(walk().assign(y=lambda it: it.y > it.y.median())) == {"time": "day"}
    stamps = walk().assign(day=86_400 * np.arange(400)).rename(columns={"day": "timestamp"})
    assert rule_of(stamps) == {"time": "timestamp"}
    assert rule_of(walk().astype({"day": str}), drop=["day"]) == {"time": "day"}


def test_rows_that_repeat_by_nature_and_dates_that_say_little_change_nothing():
    random = np.random.RandomState(0)
    party = random.rand(435, 1) < 0.6
    votes = pd.DataFrame(party ^ (random.rand(435, 16) < np.linspace(0.03, 0.3, 16)))
    passengers = pd.DataFrame(random.randint(0, [3, 2, 30, 3], (900, 4)))
    assert min(votes.duplicated().mean(), passengers.duplicated().mean()) > 0.2
    for frame in (
        votes.assign(y=party),
        passengers.assign(y=random.rand(900) < 0.4),
        walk().assign(y=random.rand(400)),
        walk().rename(columns={"day": "birth_date"}),
        visits("town", "town {}".format),
        measurements().assign(store_id=random.randint(0, 8, 200)),
    ):
        assert rule_of(frame) == {}
    for name in ("iris", "boston"):
        assert library.sweep(name, depths=[1]).data.split.model_dump(exclude_defaults=True) == {}


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(12, 60), st.booleans())
def test_group_and_time_both_hold_in_the_split_and_every_fold(seed, groups, is_panel):
    random = np.random.RandomState(seed)
    group = np.arange(150) % groups
    time = random.rand(150) * 20 + (0 if is_panel else group)
    data = replace(IRIS, group=group, time=time)
    train, test = split_rows(data, SplitSettings(group="g", time="t", stratify=True), seed)
    for earlier, later in [(train, test), *fold_rows(data, data.y, train, 2, seed)]:
        assert time[earlier].max() < time[later].min()
        assert not set(group[earlier]) & set(group[later])


@given(st.integers(0, 999))
def test_whole_groups_can_be_stratified(seed):
    data = replace(IRIS, group=np.arange(150) // 5)
    train, test = split_rows(data, SplitSettings(group="g", stratify=True, test_size=0.2), seed)
    assert np.bincount(data.y[test]).tolist() == [10, 10, 10]
    assert not set(data.group[train]) & set(data.group[test])


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=20))
def test_joined_groups_are_the_connected_ones(pairs):
    first, second = np.array(pairs).T
    linked = (first == first[:, None]) | (second == second[:, None])
    joined = join_groups(first, second)
    assert ((joined == joined[:, None]) == np.linalg.matrix_power(linked, 32)).all()


def test_f1_is_of_the_rarer_class_unless_another_is_named(trees):
    frame = measurements().assign(y=["fraud", *["legit"] * 9] * 20)
    frame.to_csv("t.csv", index=False)
    options = ["--data", "t.csv", "--target", "y", "--metric", "f1", "--min-samples-leaf", 70]
    options += ["--threshold", 0.5]
    rare = json.loads(trees("sweep", *options, "--json").out)
    assert (rare["summary"]["test"], rare["data"]["positive"]) == (0, "fraud")
    assert "F1 of legit" in trees("sweep", *options, "--positive", "legit").out
    common = library.sweep(
        data=frame, target="y", metric="f1", min_samples_leaf=70, positive="legit"
    )
    actual = frame.y[split_rows(replace(IRIS, y=frame.y), SplitSettings(), 0)[1]]
    assert common.summary.test == pytest.approx(f1_score(actual, ["legit"] * 50, pos_label="legit"))
    assert "no class 'Fraudulent'" in trees("sweep", *options, "--positive", "Fraudulent").err


def test_with_folds_compare_recommends_by_cross_validation():
    disagreements = 0
    for seed in range(6):
        result = library.compare(data=measurements(), target="y", folds=5, n_trees=10, seed=seed)
        assert result.summary == result.recommended == max(result.rows, key=lambda row: row.cv)
        assert f"cross-validation recommends {result.summary.model}" in findings(result)[-1]
        disagreements += result.summary.test < max(row.test for row in result.rows)
    assert disagreements


@pytest.mark.parametrize(
    "frame",
    [
        measurements().assign(outcome=lambda it: it.y.str.upper()),
        measurements(5000).assign(y=np.arange(5000) % 500 == 0, outcome=lambda it: it.y * 1),
        measurements().assign(y=np.random.RandomState(1).rand(200), outcome=lambda it: it.y * 1.2),
    ],
)
def test_a_column_that_gives_the_target_away_is_named(frame):
    result = library.sweep(data=frame, target="y")
    assert result.data.giveaways == ["outcome"] and "outcome" in findings(result)[0]
    assert library.sweep(data=frame.drop(columns="outcome"), target="y").data.giveaways == []


def test_a_model_that_only_ties_the_baseline_is_told_so():
    frame = measurements().assign(y=["fraud", *["legit"] * 9] * 20)
    result = library.forest(data=frame, target="y", min_samples_leaf=20)
    assert result.summary.test == result.baseline
    assert "does not beat the baseline" in findings(result)[0]
    compared = library.compare("boston", repeats=3, n_trees=5)
    assert compared.baseline == pytest.approx(compared.rows[0].test, abs=1e-6)
    assert not any("beat the baseline" in line for line in findings(library.forest("iris")))


def test_a_class_of_one_row_gets_a_notice_under_folds():
    frame = measurements()
    frame.loc[0, "y"] = "odd"
    assert "'odd' has fewer" in library.sweep(data=frame, target="y", folds=5).notices[-1]


def test_balanced_weights_raise_recall_as_in_scikit_learn():
    X, y = make_classification(12_000, 10, n_informative=5, weights=[0.97], random_state=0)

    def recall(forest, **more):
        fitted = forest(60, random_state=0, **more).fit(X[:4000], y[:4000])
        return recall_score(y[4000:], fitted.predict(X[4000:]))

    balanced = recall(library.RandomForestClassifier, class_weight="balanced")
    assert balanced > recall(library.RandomForestClassifier) + 0.04
    assert balanced == pytest.approx(
        recall(RandomForestClassifier, class_weight="balanced"), abs=0.06
    )


def draws(weight, group=None, trees=3000):
    training = TrainingSet(
        rank_table(np.zeros((len(weight), 1)), [0]), weight * 0, 0, None, weight, group
    )
    counts = count_in_bag(training, TreeSettings(), ForestSettings(), 0, range(trees))
    return counts, training.sampling(TreeSettings(), ForestSettings())[1]


def test_rows_are_drawn_in_proportion_to_their_weights():
    weight = np.array([0.1, 0, 5, 1, 0.01, 2, 2, 0.4])
    counts, left = draws(weight)
    assert left is None and set(counts.sum(axis=1)) == {7}
    np.testing.assert_allclose(counts.mean(axis=0), 7 * weight / weight.sum(), atol=0.06)
    assert draws(np.r_[1e9, np.ones(99_999)], trees=1)[0][0, 0] > 99_900


def test_a_group_is_drawn_whole_and_keeps_its_rows_weights():
    weight, group = np.array([1.0, 4, 3, 1, 2, 4]), np.array([7, 2, 7, 0, 7, 2])
    counts, left = draws(weight, group)
    assert (counts[:, [0, 0, 1]] == counts[:, [2, 4, 5]]).all()
    shares = counts.mean(axis=0) * left
    np.testing.assert_allclose(shares / shares.sum(), weight / weight.sum(), atol=0.01)


def test_equal_weights_draw_the_rows_that_no_weights_do():
    plain, weighted = (
        count_in_bag(
            training_set(IRIS.X, IRIS.y, 3, it), TreeSettings(), ForestSettings(), 0, range(9)
        )
        for it in (None, np.full(150, 0.1))
    )
    assert (plain == weighted).all()


def test_a_long_table_is_judged_by_some_of_its_periods():
    random, rows = np.random.RandomState(0), 160_000
    frame = {"day": np.datetime64("2020-01-01T00:00") + np.arange(rows), "x": random.rand(rows)}
    assert rule_of(frame | {"y": random.randn(rows).cumsum()}) == {"time": "day"}
    assert rule_of(frame | {"y": random.randn(rows)}) == {}


def test_found_groups_are_the_same_in_a_file_and_in_a_frame(tmp_path):
    frame = visits(label=lambda k: 7 * k)
    frame.to_csv(tmp_path / "t.csv", index=False)
    file, memory = (library.sweep(data=it, target="y") for it in (tmp_path / "t.csv", frame))
    assert (file.data, file.rows) == (memory.data, memory.rows)
