"""Under split.stable, whether a row is tested depends on that row alone."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trees.config.dataset import DatasetSettings, SplitSettings
from trees.data.load import load_dataset
from trees.data.split import split_rows

RANDOM = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "x": RANDOM.rand(800).round(5),
        "town": RANDOM.choice(["Bern", "Chur", "Zug"], 800),
        "shop": RANDOM.choice([f"s{k}" for k in range(100)], 800),
        "y": RANDOM.choice(["a", "b"], 800, p=[0.9, 0.1]),
    }
)


def held_out(frame, seed=0, drop=(), **split):
    split = SplitSettings(stable=True, **split)
    data = load_dataset(DatasetSettings(target="y", drop=drop), split, seed, frame)
    return set(frame.index[split_rows(data, split, seed)[1]])


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([{}, {"group": "shop"}]))
def test_no_edit_of_other_rows_moves_a_row(seed, rule):
    new_row = pd.DataFrame({"x": 0.5, "town": "Aarau", "shop": "a new one", "y": "0"}, index=[999])
    kept = TABLE.sample(700, random_state=seed)
    edited = pd.concat([new_row, kept])[["y", "shop", "town", "x"]]
    assert held_out(edited, seed, **rule) - {999} == held_out(TABLE, seed, **rule) & {*kept.index}


def test_neither_row_numbers_nor_the_choice_of_features_move_a_row():
    numbered = TABLE[1:].assign(id=range(799))
    assert held_out(numbered, drop=["town"]) == held_out(TABLE) - {0}


def test_the_share_is_as_asked_and_each_seed_has_its_own_rows():
    draws = [held_out(TABLE, seed, test_size=0.3) for seed in range(20)]
    assert np.mean(list(map(len, draws))) == pytest.approx(240, abs=10)
    assert len(draws[0] & draws[1]) == pytest.approx(72, abs=25)


def test_rows_that_repeat_by_nature_go_to_both_sides():
    coarse = TABLE[["town", "y"]]
    assert coarse.loc[list(held_out(coarse))].groupby("town").size().between(40, 95).sum() == 3


def test_stratified_it_keeps_each_classes_share_and_moves_at_most_one_more_row():
    before = held_out(TABLE, stratify=True)
    assert (TABLE.y[list(before)] == "b").sum() == round((TABLE.y == "b").sum() / 4)
    for row in range(10):
        assert len((held_out(TABLE.drop(row), stratify=True) ^ before) - {row}) <= 1
