"""Decisions at a threshold, and the best threshold against a search of every cut."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from trees.data.schema import Schema
from trees.errors import TreesError
from trees.metrics.metric import Truth
from trees.metrics.registry import METRICS
from trees.metrics.threshold import best_threshold, cost_of_mistakes
from trees.models.decisions import EVEN, classify, read_threshold

F1, COST = METRICS["f1"], cost_of_mistakes(1, 4)
JUDGES = [F1, COST, METRICS["accuracy"], METRICS["balanced_accuracy"]]
ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 10), st.integers(1, 3)), max_size=25)


def both(chances, positive=1):
    return np.column_stack([1 - chances, chances][:: 1 if positive else -1])


@pytest.mark.parametrize("positive", [0, 1])
def test_a_row_is_flagged_from_the_threshold_up_and_a_half_gives_the_likelier_class(positive):
    outputs = both(np.array([0, 0.25, 0.3, 0.5, 1]), positive)
    flagged = [(classify(outputs, positive, it) == positive).sum() for it in (0, 0.3, 0.31, 1)]
    assert flagged == [5, 3, 2, 1]
    assert classify(outputs, positive, EVEN).tolist() == outputs.argmax(axis=1).tolist()


def test_each_kind_of_mistake_has_its_cost():
    truth = Truth.of(np.array([0, 0, 1, 1]), np.array([1.0, 2, 3, 4]), 2, positive=1)
    assert COST.score(truth, np.array([0, 1, 0, 1])) == pytest.approx((2 * 1 + 3 * 4) / 10)


@given(ROWS, st.sampled_from(JUDGES), st.integers(0, 1))
def test_the_threshold_is_the_best_cut_or_the_middle_of_those_near_it(rows, metric, positive):
    y, tenths, weight = np.array([(0, 4, 1), (1, 6, 1), *rows]).T
    truth, chances = Truth.of(y, weight.astype(float), 2, positive), tenths / 10
    outputs = both(chances, positive)
    cuts = sorted({*chances, 1.0})
    answers = [np.where(chances >= cut, positive, 1 - positive) for cut in cuts]
    merits = np.array([metric.sign * metric.score(truth, it) for it in answers])

    def cut_taken(allowance):
        threshold = best_threshold(metric, truth, outputs, allowance)
        return [it.tolist() for it in answers].index(
            classify(outputs, positive, threshold).tolist()
        )

    assert merits[cut_taken(0)] == pytest.approx(merits.max())

    best = answers[merits.argmax()]
    others = (np.arange(len(y)) != row for row in range(len(y)))
    without = np.array([metric.sign * metric.score(truth[it], best[it]) for it in others])
    error = np.sqrt(np.nansum((without - merits.max()) ** 2))
    near = np.flatnonzero(merits >= merits.max() - error - 1e-12)
    assert cut_taken(1) in near[[(len(near) - 1) // 2, len(near) // 2]]


def test_on_small_samples_it_does_better_on_new_rows_than_the_very_best_cut():
    random = np.random.RandomState(0)

    def draw(rows):
        chances = random.beta(1, 5, rows)
        return Truth.of((random.rand(rows) < chances).astype(int), None, 2, 1), both(chances)

    new, outputs = draw(20_000)
    samples = [draw(80) for _ in range(60)]
    exact, allowed = (
        np.mean([F1.score(new, classify(outputs, 1, best_threshold(F1, *it, k))) for it in samples])
        for k in (0, 1)
    )
    assert allowed > exact > f1_score(new.y, outputs.argmax(axis=1))


@pytest.mark.parametrize(
    ("y", "chances", "weight", "threshold"),
    [
        ([0, 0, 1, 1], [0, 0.1137, 0.3219, 0.9], None, 0.2),  # a round number, well inside the gap
        ([0, 0], [0.1, 0.2], None, EVEN),
        ([], [], None, EVEN),
        ([0, 0, 1], [0.1, 0.2, 0.3], [1.0, 1.0, 0.0], EVEN),
        ([0, 1], [0.3, 0.1 + 0.2], None, 0.1),  # never between two roundings of one number
    ],
)
def test_worked_examples(y, chances, weight, threshold):
    truth = Truth.of(np.array(y, int), weight and np.array(weight), 2, 1)
    assert best_threshold(F1, truth, both(np.array(chances))) == threshold


@pytest.mark.parametrize(
    ("classes", "threshold", "message"),
    [
        ("", 0.3, "'y' holds numbers"),
        ("abc", 0.3, "'y' has 3"),
        *(("ab", it, "from 0 to 1") for it in ("30%", 30, -0.1, "nan", True)),
    ],
)
def test_a_threshold_is_a_probability_for_two_classes(classes, threshold, message):
    assert read_threshold("0.3", Schema((), "y", ("a", "b"))) == 0.3
    with pytest.raises(TreesError, match=message):
        read_threshold(threshold, Schema((), "y", tuple(classes)))
