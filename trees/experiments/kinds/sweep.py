"""The depth sweep. One deep model is fitted and cut at each depth, in place of a fit for each."""

from collections.abc import Mapping

import numpy as np

from trees.arrays import Floats
from trees.config.experiment import Config
from trees.experiments.experiment import (
    Experiment,
    Outputs,
    RowKey,
    Scores,
    Task,
    outputs_of_each,
    tasks_of_all,
)
from trees.experiments.splits import Holdout, Setup
from trees.experiments.statistics import recommend
from trees.experiments.votes import Depths, ModelScorer
from trees.metrics.subtrees import Subtrees
from trees.models.forest import Forest
from trees.models.questions import ask
from trees.models.spec import ModelSpec, spec_of
from trees.results.document import Root, rounded

UNLIMITED = 2**62
VOTES_AT_ONCE = 2**25  # past this, in depths × rows × classes, a forest is swept in several goes


class Sweep(Experiment):
    """How do the scores move with depth?

    The `depths` take the place of `tree.max_depth`.
    """

    takes_several_noise_rates = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        config = setup.config
        self._spec = spec_of(config.tree, config.forest if config.sweep_forest else None)
        self._scorers = {
            depths: ModelScorer(setup, self._spec.with_tree(max_depth=depths[-1]), depths)
            for depths in self._depths_per_fit()
        }

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        return [str(depth or "none") for depth in config.depths]

    def tasks(self) -> list[Task]:
        if self._scorers:
            return tasks_of_all({depths: it.tasks for depths, it in self._scorers.items()})
        depths = self.config.depths
        arguments = (self._spec.with_tree(max_depth=depths[-1]), depths)
        return [Task(depths, _sweep_tree, arguments, self.setup.work_per_tree(self._spec))]

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        if not self._scorers:
            return Scores.stack([scores for _, scores in outputs])
        scores = Scores.stack(
            [
                self._scorers[depths].gather(holdout, own, _keys(depths))
                for depths, own in outputs_of_each(outputs)
            ]
        )
        if holdout.is_first and not self.config.sweep_forest and scores.columns["leaves"].max() > 1:
            stump = holdout.fit(self._spec.with_tree(max_depth=1, ccp_alpha=0.0))
            scores.sections = _describe_root(stump, holdout)
        return scores

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        return recommend(columns, self.setup.metric)

    def _depths_per_fit(self) -> list[tuple[int | None, ...]]:
        """The groups of depths that share a fit. There are none where `_sweep_tree` will do."""
        depths, tree = self.config.depths, self.config.tree
        if not (self.config.sweep_forest or tree.ccp_alpha or tree.max_leaf_nodes):
            return []
        # A budget of leaves is spent differently at each depth, so no fit can be shared.
        votes = len(self.setup.data.y) * max(1, self.setup.n_classes)
        size = 1 if tree.max_leaf_nodes else max(1, VOTES_AT_ONCE // votes)
        return [depths[first : first + size] for first in range(0, len(depths), size)]


EXPERIMENT = Sweep


def _sweep_tree(holdout: Holdout, spec: ModelSpec, depths: Depths) -> Scores:
    """For one unpruned tree: the rows go down it once, however many depths there are."""
    tree = holdout.fit(spec)
    subtrees = Subtrees.at_depths(tree.nodes, np.array([depth or UNLIMITED for depth in depths]))
    leaves = tree.apply(holdout.X, holdout.jobs)[0]
    scores = Scores(_keys(depths), holdout.score_subtrees(subtrees, leaves))
    if holdout.wants_influences:
        best = holdout.metric.best(scores.columns["test"].tolist()) or 0
        reached = tree.nodes.ancestors_at(depths[best] or UNLIMITED)[leaves[holdout.held_rows]]
        scores.influences[best] = holdout.influences(tree.nodes.value[reached])
    if holdout.is_first:
        scores.sections = _describe_root(tree, holdout)
    return scores


def _keys(depths: Depths) -> list[RowKey]:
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
