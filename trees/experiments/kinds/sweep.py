"""How do the scores move with depth? One deep tree or forest is grown, and cut at each depth."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from trees.arrays import Floats
from trees.display.labels import Scale
from trees.experiments.experiment import Experiment, Key, Outcome, Part
from trees.experiments.splits import Holdout, Study
from trees.experiments.statistics import recommend
from trees.experiments.votes import Poll
from trees.metrics.subtrees import Subtrees
from trees.models.forest import Forest
from trees.models.questions import ask
from trees.models.spec import Contender
from trees.results.document import Root, rounded

UNLIMITED = 2**62
VOTES_AT_ONCE = 2**25  # past this, in depths × rows × classes, a forest is swept in several goes

Depths = Sequence[int | None]


class Sweep(Experiment):
    """The swept depths take the place of `tree.max_depth`."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        config = study.config
        self._model = Contender(config.tree, config.forest if config.sweep_forest else None)
        self._polls = [
            (Poll(study, self._model.but(max_depth=depths[-1]), depths), depths)
            for depths in self._polled_depths()
        ]

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        return recommend(columns, self.study.scale)

    def parts(self) -> list[Part]:
        if self._polls:
            return [part for poll, _ in self._polls for part in poll.parts]
        depths = self.config.depths
        arguments = (self._model.but(max_depth=depths[-1]), depths, self.study.scale)
        return [Part(_sweep_tree, arguments, self._model.work_per_tree(self.study))]

    def gather(self, holdout: Holdout, outputs: Iterator[Any]) -> Outcome:
        if not self._polls:
            outcome: Outcome = next(outputs)
            return outcome
        outcome = Outcome.join(
            [poll.gather(holdout, outputs, _keys(depths)) for poll, depths in self._polls]
        )
        if holdout.is_first and not self._model.forest and outcome.columns["leaves"].max() > 1:
            stump = self._model.but(max_depth=1, ccp_alpha=0.0).grow(holdout)
            outcome.sections = _describe_root(stump, holdout)
        return outcome

    def _polled_depths(self) -> list[Depths]:
        """The groups of depths that share a fit; none if the quicker way for one tree applies."""
        depths, tree = self.config.depths, self.config.tree
        if not (self._model.forest or tree.ccp_alpha or tree.max_leaf_nodes):
            return []
        # A budget of leaves is spent differently at each depth, so no fit can be shared.
        votes = len(self.study.data.y) * max(1, self.study.n_classes)
        size = 1 if tree.max_leaf_nodes else max(1, VOTES_AT_ONCE // votes)
        return [depths[first : first + size] for first in range(0, len(depths), size)]


def _sweep_tree(holdout: Holdout, model: Contender, depths: Depths, scale: Scale) -> Outcome:
    tree = model.grow(holdout)
    subtrees = Subtrees.at_depths(tree.nodes, np.array([depth or UNLIMITED for depth in depths]))
    leaves = tree.apply(holdout.X, holdout.jobs)[0]
    outcome = Outcome(_keys(depths), holdout.score_subtrees(subtrees, leaves))
    if holdout.wants_influences:
        best = scale.best(outcome.columns["test"].tolist()) or 0
        reached = tree.nodes.ancestors_at(depths[best] or UNLIMITED)[leaves[holdout.held_rows]]
        outcome.influences[best] = holdout.influences(tree.nodes.value[reached])
    if holdout.is_first:
        outcome.sections = _describe_root(tree, holdout)
    return outcome


def _keys(depths: Depths) -> list[Key]:
    return [{"depth": depth} for depth in depths]


def _describe_root(tree: Forest, holdout: Holdout) -> dict[str, Root]:
    if tree.n_leaves[0] == 1:
        return {}
    root = Root(
        question=ask(tree, 0, holdout.data.schema).text,
        criterion=tree.criterion,
        impurity=rounded(tree.nodes.impurity[0]),
        decrease=rounded(tree.nodes.decrease[0]),
    )
    return {"root": root}
