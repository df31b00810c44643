"""The sweep, over depths and over a grid of other settings.

Models that differ only in depth, pruning strength or number of trees are read off one fit. Of
boosters, only those that differ in their number of trees are.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, total
from trees.config.boost import Auto
from trees.config.experiment import Config
from trees.config.vary import DATA_KEYS
from trees.experiments.bias_variance import probe_rows
from trees.experiments.experiment import (
    Experiment,
    Outputs,
    RowKey,
    Scores,
    Task,
    outputs_of_each,
    tasks_of_all,
)
from trees.experiments.grid import list_model_cells
from trees.experiments.rounds import BoostScorer
from trees.experiments.splits import Holdout, Setup, has_out_of_bag
from trees.experiments.statistics import recommend, recommend_best
from trees.experiments.thresholds import Cut, choose_thresholds
from trees.experiments.votes import BATCH_SIZES, ModelScorer
from trees.metrics.subtrees import Subtrees
from trees.models.forest import Forest
from trees.models.questions import ask
from trees.models.spec import BoostSpec, ModelSpec, spec_of
from trees.models.training import resolve_criterion
from trees.results.document import Root, rounded

UNLIMITED = 2**62
VOTES_AT_ONCE = 2**25  # past this, in sizes × cuts × rows × classes, it takes several fits


class _Reading(NamedTuple):
    """How a row's model is read off a larger one."""

    size: int | Auto
    cut: Cut


class _SharedFit:
    """One model, and every reading that its `sizes` and `cuts` allow."""

    def __init__(
        self, setup: Setup, base: Config, sizes: list[int], cuts: list[Cut], out_of_bag: bool
    ) -> None:
        self.readings = [_Reading(size, cut) for size in sizes for cut in cuts]
        forest = base.forest.model_copy(update={"n_trees": sizes[-1]})
        spec = spec_of(base.tree, forest if base.sweep_forest else None)
        depths = [cut.depth for cut in cuts]
        self.spec = spec = spec.with_tree(max_depth=max(depths, key=_as_number))
        self._scorer = None  # one unpruned tree has a quicker way
        if base.sweep_forest or base.tree.max_leaf_nodes or any(cut.alpha for cut in cuts):
            self._scorer = ModelScorer(setup, spec, cuts, sizes, out_of_bag)
            self.tasks = self._scorer.tasks
        else:
            self.tasks = [Task(None, _sweep_tree, (spec, depths), setup.work_per_tree(spec))]

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        """A row for each reading."""
        if self._scorer is None:
            return Scores.stack([scores for _, scores in outputs])
        return self._scorer.gather(holdout, outputs, [{} for _ in self.readings])


class _SharedBooster:
    """One booster, read at several sizes."""

    def __init__(self, setup: Setup, base: Config, readings: list[_Reading]) -> None:
        self.readings = list(dict.fromkeys(readings))
        self.spec = BoostSpec(base.tree, base.boost, setup.n_classes)
        self._scorer = BoostScorer(setup, self.spec, [it.size for it in self.readings])
        self.tasks = self._scorer.tasks

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        return self._scorer.gather(holdout, outputs, [{} for _ in self.readings])


class Sweep(Experiment):
    """How do the scores move with depth, or with any other setting?

    The `depths` take the place of `tree.max_depth`. `vary={"forest.max_features": [2, 4]}` tries
    other settings, and then depth is swept only if `depths` is given too.
    """

    takes_grid = True

    def __init__(self, setup: Setup) -> None:
        config, models = setup.config, list(_list_models(setup.config))
        super().__init__(setup.with_probe(probe_rows(setup, len(models))))
        self._keys = [key for key, _, _ in models]

        families: dict[str, tuple[Config, list[_Reading]]] = {}  # the models that can share a fit
        wanted: list[tuple[str, _Reading]] = []  # for each row
        for _, own, depth in models:
            resolve_criterion(own.tree.criterion, setup.n_classes)
            base = _without_readings(own, depth)
            name = repr((base.tree, base.swept_ensemble))  # as `max_features`, 1 is not 1.0
            size = ensemble.n_trees if (ensemble := own.swept_ensemble) else 1
            reading = _Reading(size, Cut(depth, own.tree.ccp_alpha))
            families.setdefault(name, (base, []))[1].append(reading)
            wanted.append((name, reading))

        # A grid of forests with no folds is judged out of bag, if every cell allows that.
        self._out_of_bag = bool(config.vary and config.sweeps_forest and not config.folds) and all(
            has_out_of_bag(setup.data, base.forest) for base, _ in families.values()
        )
        fits = [(name, fit) for name, family in families.items() for fit in self._share(*family)]
        self._fits = [fit for _, fit in fits]
        scored = [(name, reading) for name, fit in fits for reading in fit.readings]
        places = {reading: place for place, reading in enumerate(scored)}
        self._places = [places[reading] for reading in wanted]  # of each row, among all scored

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        return [] if config.vary else [str(depth or "none") for depth in config.depths]

    def tasks(self) -> list[Task]:
        return tasks_of_all({index: fit.tasks for index, fit in enumerate(self._fits)})

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        tables = [self._fits[index].gather(holdout, own) for index, own in outputs_of_each(outputs)]
        scored, places = Scores.stack(tables), self._places
        scores = Scores(
            [key | scored.keys[place] for key, place in zip(self._keys, places, strict=True)],
            {name: column[places] for name, column in scored.columns.items()},
        )
        if found := scored.influences:
            scores.influences = {row: found[at] for row, at in enumerate(places) if at in found}
        if scored.probed:
            scores.probed = {row: scored.probed[at] for row, at in enumerate(places)}
        if self._out_of_bag:
            scores.columns["recommended"] = self.recommend(scores.columns)
        is_one_tree = not (self.config.vary or self.config.swept_ensemble)
        if holdout.is_first and is_one_tree and scores.columns["leaves"].max() > 1:
            stump = self._fits[0].spec.with_tree(max_depth=1, ccp_alpha=0.0)
            scores.sections = scored.sections or _describe_root(holdout.fit(stump), holdout)
        return scores

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        """Depths run from simple to complex. The cells of a grid do not, so there the best wins."""
        if self._out_of_bag:
            best = self.setup.metric.best(columns["oob"].tolist())
            return np.array([float(row == best) for row in range(len(columns["oob"]))])
        if any(key not in DATA_KEYS for key in self.config.vary):
            return recommend_best(columns, self.setup.metric)
        return recommend(columns, self.setup.metric)

    def _share(
        self, base: Config, readings: list[_Reading]
    ) -> Iterator[_SharedFit | _SharedBooster]:
        """The fits that give these readings: one, unless its votes would take too much memory."""
        if base.sweep_boost:
            yield _SharedBooster(self.setup, base, readings)
            return
        sizes = sorted({int(reading.size) for reading in readings})
        cuts = sorted({it.cut for it in readings}, key=lambda it: (it.alpha, _as_number(it.depth)))
        sizes_at_once = min(len(sizes), max(BATCH_SIZES))
        votes = sizes_at_once * len(self.setup.data.y) * max(1, self.setup.n_classes)
        keeps_votes = base.sweep_forest or cuts[-1].alpha
        step = max(1, VOTES_AT_ONCE // votes) if keeps_votes else len(cuts)
        for first in range(0, len(cuts), step):
            some = cuts[first : first + step]
            yield _SharedFit(self.setup, base, sizes, some, self._out_of_bag)


EXPERIMENT = Sweep


def _list_models(config: Config) -> Iterator[tuple[RowKey, Config, int | None]]:
    """Each model's row key, settings and depth."""
    for cell in list_model_cells(config):
        own, key = config.at_cell(cell), {"settings": cell} if cell else {}
        if config.sweeps_depths:
            yield from ((key | {"depth": depth}, own, depth) for depth in config.depths)
        else:
            yield key, own, (own.boost if own.sweep_boost else own.tree).max_depth


def _without_readings(config: Config, depth: int | None) -> Config:
    """The same for all models that can share a fit.

    A budget of leaves is spent differently at each depth, so then depths cannot share one.
    """
    if config.sweep_boost:
        return config.at_cell({"boost.max_depth": depth, "boost.n_trees": "auto"})
    own_depth = depth if config.tree.max_leaf_nodes else None
    return config.at_cell({"tree.max_depth": own_depth, "tree.ccp_alpha": 0.0, "forest.n_trees": 1})


def _as_number(depth: int | None) -> int:
    return depth or UNLIMITED


def _sweep_tree(holdout: Holdout, spec: ModelSpec, depths: Sequence[int | None]) -> Scores:
    """For one unpruned tree: the rows go down it once, however many depths there are."""
    tree = holdout.fit(spec)
    subtrees = Subtrees.at_depths(tree.nodes, np.array(list(map(_as_number, depths))))
    leaves = tree.apply(holdout.X, holdout.jobs)[0]
    thresholds = choose_thresholds(holdout, spec, [1], [Cut(depth, 0.0) for depth in depths])
    scores = Scores([{} for _ in depths], holdout.score_subtrees(subtrees, leaves, thresholds))
    if holdout.wants_influences:
        best = holdout.metric.best(scores.columns["test"].tolist()) or 0
        reached = tree.nodes.ancestors_at(_as_number(depths[best]))[leaves[holdout.held_rows]]
        scores.influences[best] = holdout.at(thresholds[best]).influences(tree.nodes.value[reached])
    if holdout.probe is not None:
        ends = tree.apply(holdout.probe)[0]
        for row, depth in enumerate(depths):
            shares = tree.nodes.value[tree.nodes.ancestors_at(_as_number(depth)), 1]
            scores.probed[row] = shares.take(ends)
    if holdout.is_first:
        scores.sections = _describe_root(tree, holdout)
    return scores


def _describe_root(tree: Forest, holdout: Holdout) -> dict[str, Root]:
    if tree.n_leaves[0] == 1:
        return {}
    root = Root(
        question=ask(tree, 0, holdout.data.schema).text,
        criterion=tree.criterion,
        impurity=rounded(tree.nodes.impurity[0]),
        decrease=rounded(float(total(tree.nodes.decrease[tree.nodes.questions_above == 0]))),
    )
    return {"root": root}
