"""Score a tree or a forest, at one depth or several, without keeping its trees."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from trees.models.pruning import cut, prune
from trees.models.spec import Contender

from .experiment import Key, Outcome, Part, Sums, add_sums
from .splits import Holdout, Study


class Poll:
    """The votes of one model, cut at each of the rising `depths`. None leaves it as it grew."""

    def __init__(self, study: Study, model: Contender, depths: Sequence[int | None]) -> None:
        self._n_trees, self._scale = model.n_trees, study.scale
        self._about = model.describe(study)
        work = model.work_per_tree(study) + (len(depths) - 1) * len(study.data.y) // 4
        self.parts = [
            Part(_vote, (model, depths, trees), len(trees) * work)
            for trees in model.batches(study, len(depths) * len(study.data.y))
        ]

    def gather(self, holdout: Holdout, outputs: Iterator[Sums], keys: list[Key]) -> Outcome:
        sums: Sums = {}
        for output in islice(outputs, len(self.parts)):
            add_sums(sums, output)
        means, leaves = sums["votes"] / self._n_trees, sums["leaves"] / self._n_trees
        rows = [{"leaves": n} | holdout.score(mean) for n, mean in zip(leaves, means, strict=True)]
        outcome = Outcome.of_rows([key | self._about for key in keys], rows)
        if holdout.wants_influences:
            best = self._scale.best(outcome.columns["test"].tolist()) or 0
            outcome.influences[best] = holdout.influences(means[best][holdout.held_rows])
        return outcome


def _vote(holdout: Holdout, model: Contender, depths: Sequence[int | None], trees: range) -> Sums:
    """Pruning comes after the cut, as it would in a tree grown to that depth."""
    whole = model.but(ccp_alpha=0.0).grow(holdout, trees)
    votes = np.zeros((len(depths), len(holdout.X), max(1, holdout.n_classes)))
    leaves = np.zeros(len(depths))
    for step, depth in enumerate(depths):
        forest = prune(cut(whole, depth), model.tree.ccp_alpha)
        forest.add_votes(forest.apply(holdout.X), votes[step], model.voting)
        leaves[step] = forest.n_leaves.sum()
        if leaves[step] == whole.n_leaves.sum():  # no deeper cut can differ
            votes[step:], leaves[step:] = votes[step], leaves[step]
            break
    return {"votes": votes, "leaves": leaves}
