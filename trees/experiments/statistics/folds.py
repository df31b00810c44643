"""What cross-validation says, and what it recommends."""

from collections.abc import Mapping

import numpy as np

from trees.arrays import Floats
from trees.errors import TreesError
from trees.results.scales import Scale
from trees.sums import are_tied, mean_of_defined, ratio, total


def summarise_folds(scores: Floats) -> dict[str, Floats]:
    """The mean of (folds, models) scores and its standard error, over the folds that have one."""
    mean = mean_of_defined(scores, axis=0)
    variance = mean_of_defined(np.square(scores - mean), axis=0)
    return {"cv": mean, "cv_se": np.sqrt(ratio(variance, total(~np.isnan(scores), axis=0) - 1))}


def recommend(columns: Mapping[str, Floats], scale: Scale) -> Floats:
    """A 1 for the first model within one standard error of the best, and a 0 for every other.

    Models run from simple to complex. Only `cv` and `cv_se` are read: never the test score.
    """
    cv, cv_se = columns["cv"], columns["cv_se"]
    marks = np.zeros(len(cv))
    best = scale.best(cv.tolist())
    if best is None and len(cv) > 1:
        raise TreesError(
            f"Cross-validation cannot choose, because {scale.label} is undefined in every fold.",
            "Use fewer --folds, so that the targets in a fold differ, or another --metric.",
        )
    bar = cv[best or 0] - scale.sign * np.nan_to_num(cv_se[best or 0])
    marks[np.argmax((scale.sign * (cv - bar) > 0) | are_tied(cv, bar))] = 1
    return marks
