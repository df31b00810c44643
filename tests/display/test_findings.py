"""A finding is true of the table above it."""

import pytest

import trees
from trees.display.findings import findings


@pytest.mark.parametrize(
    ("metric", "scores", "words"),
    [
        ("accuracy", [0.70, 0.787, 0.814, 0.779, 0.779], "From 5 trees on"),
        ("accuracy", [0.70, 0.80, 0.78, 0.80, 0.80], "From 10 trees on"),
        ("accuracy", [0.80, 0.803, 0.806, 0.809, 0.809], "From 5 trees on"),
        ("accuracy", [None, 0.80, 0.79, 0.78, 0.77], "From 2 trees on"),
        ("accuracy", [0.80, 0.80, 0.80, 0.78, 0.79], "still improving"),
        ("log_loss", [0.9, 0.5, 0.4, 0.5, 0.5], "From 5 trees on"),
    ],
)
def test_enough_trees_are_those_that_no_larger_forest_beats(metric, scores, words):
    result = trees.forest("iris", n_trees=20, metric=metric)
    pairs = zip(result.rows, scores, strict=True)
    rows = [row.model_copy(update={"oob": score}) for row, score in pairs]
    assert words in " ".join(findings(result.model_copy(update={"rows": rows})))


@pytest.mark.parametrize(
    ("command", "options", "name"),
    [
        ("sweep", {"depths": [1, 2, 3]}, "depth 1"),
        ("sweep", {"vary": {"min_samples_leaf": [1, 30]}}, "the model with min_samples_leaf 1"),
        ("compare", {"compare": {"a": {"max_depth": 1}, "b": {"max_depth": 3}}}, "a"),
    ],
)
def test_the_interval_of_another_row_is_not_taken_for_a_recommendation(command, options, name):
    result = getattr(trees, command)("iris", folds=3, **options)

    def with_interval_of(place):
        rows = [it.model_copy(update={"recommended": not k}) for k, it in enumerate(result.rows)]
        luck = result.uncertainty.model_copy(update={"row": place})
        return " ".join(findings(result.model_copy(update={"rows": rows, "uncertainty": luck})))

    assert f"the recommendation is still {name}." in with_interval_of(1)
    assert "recommendation" not in with_interval_of(0)
