"""How alike a forest's trees are: the correlation of their errors, averaged over all pairs.

Centre each tree's errors and scale them to length 1. The dot product of two such vectors is their
correlation, and the squared length of the sum of k is k plus twice that of every pair. So one sum
for each test row is enough, however many trees there are.
"""

import numpy as np

from trees.arrays import Array, ratio, total
from trees.metrics.metric import Truth

from .experiment import Sums

_ROUNDING = 1e-24  # errors that vary by less, as a share of their square, are all the same


def sum_errors(predictions: Array, truth: Truth) -> Sums:
    """`predictions` has a line for each tree. For classes, an error is 1 if wrong and 0 if right.

    A tree whose errors are all the same, as a flawless one's are, has no correlation with another.
    """
    weight = truth.weight / (float(total(truth.weight)) or 1)
    scaled, n_varied = np.zeros(len(weight)), 0
    for predicted in predictions:
        errors = predicted != truth.y if truth.n_classes else predicted - truth.y
        mean = total(weight * errors)
        centred = errors - mean
        if (variance := total(weight * centred * centred)) > _ROUNDING * mean * mean:
            scaled += centred / np.sqrt(variance)
            n_varied += 1
    return {"scaled_errors": scaled * np.sqrt(weight), "varied_trees": np.array(n_varied)}


def mean_correlation(sums: Sums) -> float:
    """From the added `sum_errors` of all batches. NaN unless two trees have errors that vary."""
    n_trees = sums["varied_trees"]
    return float(ratio(total(np.square(sums["scaled_errors"])) - n_trees, n_trees * (n_trees - 1)))
