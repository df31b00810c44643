"""The verdict must rarely call equal models different, and must find a real gap."""

import numpy as np
import pytest
from scipy import stats

import trees
from trees.display.findings import findings
from trees.experiments.statistics import (
    critical_value,
    difference_over_repeats,
    judge_over_repeats,
    p_value,
    resplit_overlap,
)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 499, 99_999])
def test_students_t_agrees_with_scipy(freedom):
    for t in (0.0, 0.01, 0.9, -1.7, 2.0, 3.9, 4.1, 8.0, 30.0):
        assert p_value(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-6)
    for p in (0.05, 0.05 / 4950):
        assert critical_value(p, freedom) == pytest.approx(stats.t.isf(p / 2, freedom), rel=1e-6)


def test_fresh_samples_get_the_plain_paired_test_and_resplits_a_wider_one():
    differences = np.random.RandomState(0).randn(20) + 0.5
    plain, corrected = (
        difference_over_repeats(differences, overlap, 0.0) for overlap in (0, 1 / 3)
    )
    assert plain.p_value() == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)
    assert corrected.error == pytest.approx(plain.error * np.sqrt(1 + 20 / 3))


def test_two_repeats_that_agree_by_chance_prove_nothing():
    assert difference_over_repeats(np.full(2, 1 / 60), 0.0, step=1 / 60).p_value() > 0.05


def test_the_luckiest_of_many_equal_models_is_rarely_called_better():
    random, names = np.random.RandomState(0), list("abcdefgh")
    verdicts = [judge_over_repeats(names, random.randn(10, 8), 0.0, 0.0) for _ in range(300)]
    assert np.mean([any(pair.different for pair in one.pairs) for one in verdicts]) <= 0.05


def twin_table(seed, rows=200):
    """Two columns that say equally much about the target."""
    random = np.random.RandomState(seed)
    y = random.randint(2, size=rows)
    return {"a": y + random.randn(rows), "b": y + random.randn(rows), "y": y}


def one_column_scores(table, column):
    """Test scores of shape (depths, repeats)."""
    options = {"dataset": {"features": [column]}, "depths": [1, 2, 4, None], "repeats": 15}
    result = trees.sweep(data=table, target="y", jobs=1, **options)
    return np.array([[row.test for row in repeat.rows] for repeat in result.repeats]).T


def test_equally_good_trees_on_one_resplit_table_are_rarely_called_different():
    corrected, uncorrected = [], []
    for seed in range(100):
        table = twin_table(seed)
        for merits in np.stack([one_column_scores(table, column) for column in "ab"], axis=2):
            for calls, overlap in ((corrected, resplit_overlap(150, 50)), (uncorrected, 0.0)):
                (pair,) = judge_over_repeats(["a", "b"], merits, overlap, 1 / 50).pairs
                calls.append(pair.different)
    assert np.mean(corrected) <= 0.05
    assert np.mean(uncorrected) > 0.3


def test_a_lead_is_called_real_exactly_when_its_interval_stays_above_zero():
    random = np.random.RandomState(0)
    for _ in range(30):
        merits = random.randn(12, 5) + np.arange(5) / 2
        pairs = judge_over_repeats(list("abcde"), merits, 0.0, 0.0).pairs
        assert [pair.different for pair in pairs] == [pair.low > 0 for pair in pairs]


@pytest.mark.parametrize(("repeats", "trials"), [(1, 300), (8, 150)])
def test_models_that_can_only_guess_are_rarely_called_different(repeats, trials):
    """With half the labels flipped, every model is worth exactly 50%."""
    models = {"stump": {"max_depth": 1}, "deep": {"max_depth": 6}}
    config = {"noise": {"rate": 0.5, "rows": "all"}, "compare": models, "repeats": repeats}
    verdicts = [trees.compare(config, seed=seed, jobs=1).verdict for seed in range(trials)]
    assert {one.method for one in verdicts} == {"test_rows" if repeats == 1 else "fresh_samples"}
    assert np.mean([one.pairs[0].different for one in verdicts]) <= 0.06


@pytest.mark.parametrize(
    ("config", "options", "method"),
    [
        ("apartments", {"repeats": 40}, "fresh_samples"),
        ("boston", {"repeats": 10, "metric": "mae"}, "resplits"),
        ("iris", {}, "test_rows"),
    ],
)
def test_a_real_gap_is_found(config, options, method):
    settings = trees.sweep(config).config.model_dump()
    settings["compare"] = {"stump": {"max_depth": 1}, "deeper": {"max_depth": 3}}
    result = trees.compare(settings, **options)
    (pair,) = result.verdict.pairs
    assert (result.verdict.method, pair.better, pair.different) == (method, "deeper", True)
    assert 0 < pair.low < pair.lead < pair.high
    assert findings(result)[-1].startswith("Verdict: deeper wins.")


def test_repeating_a_split_by_time_adds_no_certainty(make_table):
    table = make_table() | {"day": np.arange(300)}
    models = {"two": {"max_depth": 2}, "three": {"max_depth": 3}}
    options = {"data": table, "target": "y", "split": {"time": "day"}, "compare": models}
    once, often = (trees.compare(**options, repeats=n).verdict for n in (1, 30))
    assert often.method == "test_rows"
    assert often.pairs[0].p_value == pytest.approx(once.pairs[0].p_value)


def test_the_usual_five_models_are_compared_by_default():
    result = trees.compare("boston", n_trees=10)
    baseline, pruned, unlimited, _, _ = result.rows
    names = ["baseline", "pruned", "unlimited", "forest", "boosted"]
    assert [row.model for row in result.rows] == names
    assert (baseline.leaves, unlimited.train) == (1, 1)
    assert baseline.train == pytest.approx(0, abs=1e-9)
    assert pruned.test == trees.prune("boston").recommended.test


def test_the_interval_of_one_run_holds_the_true_score_19_times_in_20():
    config = {"noise": {"rate": 0.5, "rows": "all"}, "depths": [2]}
    intervals = [trees.sweep(config, seed=seed, jobs=1).uncertainty for seed in range(300)]
    assert 0.92 <= np.mean([one.low <= 0.5 <= one.high for one in intervals]) <= 0.99


def test_a_perfect_score_is_still_uncertain():
    result = trees.sweep("iris")
    assert result.rows[result.uncertainty.row].test == 1
    assert 0.85 < result.uncertainty.low < 0.9


def test_copies_within_a_group_do_not_narrow_the_interval(make_table):
    table = {name: column.repeat(10) for name, column in make_table(rows=120).items()}
    table["customer"] = np.arange(120).repeat(10)
    luck = trees.sweep(data=table, target="y", depths=[1], split={"group": "customer"}).uncertainty
    assert luck.high - luck.low > 0.2  # as for 30 rows; 300 would give about 0.1


def test_a_steady_lead_that_a_small_table_cannot_prove_is_explained():
    models = {"baseline": {"baseline": True}, "pruned": {"prune": True}, "unlimited": {}}
    result = trees.compare("boston", repeats=20, compare=models | {"forest": {"n_trees": 30}})
    unproven = [pair for pair in result.verdict.pairs[:3] if not pair.different]
    assert unproven[0].wins >= 18
    assert "the same 506 rows" in findings(result)[-2]
