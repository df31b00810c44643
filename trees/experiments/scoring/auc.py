"""ROC AUC: the chance that a row of a class outranks a row of another. It has no tally."""

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.sums import mean_of_defined, ratio, total

from .metrics import Metric
from .truth import Truth


def ranked_classes(n_classes: int) -> range:
    """The second of two classes; with more, each against the rest."""
    return range(1, 2) if n_classes == 2 else range(n_classes)


class RocAuc(Metric):
    """With more than two classes, the mean over those that occur."""

    reads = "probabilities"

    def score_each(self, truth: Truth, answers: Array) -> Floats:
        classes = ranked_classes(truth.n_classes)
        areas = [[_Ranking(truth, model, k).area for k in classes] for model in answers]
        return mean_of_defined(np.array(areas))

    def influences(self, truth: Truth, answers: Array, blocks: Ints) -> Floats:
        rankings = (_Ranking(truth, answers, k) for k in ranked_classes(truth.n_classes))
        by_class = [np.bincount(blocks, ranking.influences()) for ranking in rankings]
        return mean_of_defined(np.array(by_class), axis=0)


class _Ranking:
    """The rows in the order of their probability of one class."""

    def __init__(self, truth: Truth, probabilities: Floats, positive_class: int) -> None:
        _, self.ranks = np.unique(probabilities[:, positive_class], return_inverse=True)
        positive = truth.weight * (truth.y == positive_class)
        negative = truth.weight - positive
        if not len(self.ranks):
            self.area = np.nan
            return
        self.positive = ratio(positive, total(positive))
        self.negative = ratio(negative, total(negative))
        self.outranks = self._share_below(self.negative)
        self.area = float(total(self.positive * self.outranks))

    def influences(self) -> Floats:
        """Each row's part in the area, as in DeLong's variance."""
        outranked = 1 - self._share_below(self.positive)
        return self.positive * (self.outranks - self.area) + self.negative * (outranked - self.area)

    def _share_below(self, shares: Floats) -> Floats:
        """For each row, the sum of the shares ranked below it, and half of those tied with it."""
        by_rank = np.bincount(self.ranks, shares)
        return (np.cumsum(by_rank) - by_rank / 2)[self.ranks]
