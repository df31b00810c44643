"""Splits, folds, noise and the built-in tables."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from trees.config.dataset import DatasetSettings, NoiseSettings, SplitSettings
from trees.data.leaks import count_repeated_rows
from trees.data.load import load_dataset
from trees.data.split import add_noise, fold_rows, split_rows
from trees.data.streams import Purpose, random_stream
from trees.errors import TreesError


def built_in(source, seed=0, **settings):
    return load_dataset(DatasetSettings(source=source, **settings), SplitSettings(), seed)


IRIS = built_in("iris")
ROWS = np.arange(150)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.1, 0.25, 0.33, 0.7, 20]), st.booleans())
def test_the_split_holds_the_rows_of_scikit_learn(seed, size, stratify):
    y = IRIS.y if stratify else None
    expected = train_test_split(ROWS, test_size=size, random_state=seed, stratify=y)
    found = split_rows(IRIS, SplitSettings(test_size=size, stratify=stratify), seed)
    assert [rows.tolist() for rows in found] == [sorted(rows) for rows in expected]


def test_a_split_with_an_empty_side_is_refused():
    with pytest.raises(TreesError, match="none of the 150 rows"):
        split_rows(IRIS, SplitSettings(test_size=0.999), 0)


def test_a_group_stays_on_one_side_of_every_split_and_fold():
    data = replace(IRIS, group=ROWS % 30)
    train, test = split_rows(data, SplitSettings(group="g", test_size=0.2), 3)
    assert len(test) == 30
    for one, other in [(train, test), *fold_rows(data, data.y, train, 4, 3)]:
        assert not set(data.group[one]) & set(data.group[other])


@given(st.lists(st.integers(0, 9), min_size=150, max_size=150).filter(lambda t: len(set(t)) > 3))
def test_time_only_ever_looks_ahead(times):
    data = replace(IRIS, time=np.array(times, dtype=float))
    parts = [split_rows(data, SplitSettings(time="t"), 0), *fold_rows(data, data.y, ROWS, 3, 0)]
    for earlier, later in parts:
        assert data.time[earlier].max() < data.time[later].min()


def test_folds_cover_the_training_rows_and_share_out_each_class():
    folds = fold_rows(IRIS, IRIS.y, ROWS[::2], 5, 0)
    assert sorted(np.concatenate([held for _, held in folds])) == ROWS[::2].tolist()
    for fit, held in folds:
        assert np.bincount(IRIS.y[held]).tolist() == [5, 5, 5]
        assert sorted([*fit, *held]) == ROWS[::2].tolist()


def test_repeated_rows_are_counted_as_a_set_would():
    X = np.random.RandomState(0).choice([0.0, -0.0, 1, 2, np.nan], (150, 3))
    keys = [repr([*(row + 0.0), label]) for row, label in zip(X, IRIS.y, strict=True)]
    expected = sum(key in keys[::2] for key in keys[1::2])
    assert count_repeated_rows(replace(IRIS, X=X), ROWS[::2], ROWS[1::2]) == expected > 0


def test_noise_changes_exactly_its_share_of_labels():
    data, train = built_in("apartments", size=1000), np.arange(500)
    assert (add_noise(data, NoiseSettings(rate=0.2, rows="all"), train, 0) != data.y).sum() == 200
    changed = np.flatnonzero(add_noise(IRIS, NoiseSettings(rate=0.5), ROWS[:100], 0) != IRIS.y)
    assert (len(changed), changed.max() < 100) == (50, True)


def test_noise_in_regression_swaps_targets():
    data = replace(built_in("boston"), y=np.arange(506.0))
    y = add_noise(data, NoiseSettings(rate=0.1), np.arange(400), 0)
    assert ((y != data.y).sum(), sorted(y)) == (40, data.y.tolist())


def test_the_packaged_tables():
    np.testing.assert_array_equal(IRIS.X, load_iris().data)
    np.testing.assert_array_equal(IRIS.y, load_iris().target)
    assert built_in("boston").X.shape == (506, 13)
    assert pickle.loads(pickle.dumps(IRIS)).sha256 == IRIS.sha256


def test_apartments_follow_their_rule_and_their_seed():
    data = built_in("apartments", size=500)
    distance, area = data.X.T
    np.testing.assert_array_equal(data.y, distance <= 6 - 0.07 * (area - 75))
    assert data.sha256 == built_in("apartments", size=500, categorical="sells_fast").sha256
    assert data.sha256 != built_in("apartments", seed=1, size=500).sha256
    assert built_in("apartments", drop="area_m2").schema.names == ["distance_km"]


def test_streams_do_not_disturb_each_other():
    streams = [random_stream(7, it) for it in (Purpose.SPLIT, Purpose.NOISE, Purpose.SPLIT)]
    references = [np.random.RandomState(seed) for seed in (7, [7, 2], 7)]
    for _ in range(3):
        for stream, reference in zip(streams, references, strict=True):
            assert stream.random_sample(700).tolist() == reference.random_sample(700).tolist()


def test_a_stream_owes_nothing_to_those_before_it():
    kept = random_stream(1, Purpose.SPLIT).standard_normal
    for _ in range(3):
        drawn = random_stream(2, Purpose.SPLIT).standard_normal(3)
        assert drawn.tolist() == np.random.RandomState(2).standard_normal(3).tolist()
    assert kept() == np.random.RandomState(1).standard_normal()
