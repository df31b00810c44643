"""Scoring any model from its trees' votes, which are added up batch by batch and not kept."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat

import numpy as np

from trees.arrays import Floats, Ints
from trees.models.decisions import EVEN
from trees.models.pruning import cut, prune
from trees.models.spec import ForestSpec, ModelSpec

from .experiment import Outputs, RowKey, Scores, Sums, Task, add_sums
from .splits import Holdout, Setup
from .thresholds import THRESHOLDS, Cut, Threshold, threshold_tasks

# Scores are reported at 50, 100, 200... trees and a batch must end there, so batch sizes divide 50.
BATCH_SIZES = (2, 5, 10, 25)
_WORK_PER_BATCH = 500_000
_WORK_PER_VOTE = 3  # fitting a batch must also take much longer than sending back its votes


def batch_trees(
    setup: Setup, spec: ModelSpec, voted_rows: int, stops: Iterable[int] = ()
) -> list[range]:
    """Ranges of trees, each worth a task that returns `voted_rows` votes. Some end at `stops`."""
    work = setup.work_per_tree(spec)
    wanted = max(_WORK_PER_BATCH, _WORK_PER_VOTE * voted_rows * max(1, setup.n_classes))
    size = next((size for size in BATCH_SIZES if size * work >= wanted), BATCH_SIZES[-1])
    edges = sorted({*range(0, spec.n_trees, size), *stops, spec.n_trees})
    return [range(*ends) for ends in pairwise(edges)]


class ModelScorer:
    """A row of scores for a model; or one for each of its `cuts`, with its first `sizes` trees.

    A baseline always answers with the majority class, and so takes no threshold.
    """

    def __init__(
        self,
        setup: Setup,
        spec: ModelSpec,
        cuts: Sequence[Cut] = (),
        sizes: Sequence[int] = (),
        out_of_bag: bool = False,
        is_baseline: bool = False,
    ) -> None:
        self._spec, self._fields = spec, spec.row_fields(setup.data.schema)
        self._sizes, self._out_of_bag = sizes or (spec.n_trees,), out_of_bag
        cuts = tuple(cuts) or (Cut(None, spec.tree.ccp_alpha),)
        n_rows = len(setup.data.y)
        work = setup.work_per_tree(spec) + (len(cuts) - 1) * n_rows // 4
        # Floats add up differently in other batches, which can break a tie the other way. So the
        # batches are those of each row's model run alone, whatever else is read off the same fit.
        n_depths = len({cut.depth for cut in cuts}) if setup.config.sweeps_depths else 1
        self.tasks = [] if is_baseline else threshold_tasks(setup, spec, self._sizes, cuts)
        for trees in batch_trees(setup, spec, n_depths * n_rows):
            stops = [*(size for size in sizes if trees.start < size < trees.stop), trees.stop]
            arguments = (spec, cuts, trees.start, stops, out_of_bag)
            self.tasks.append(Task(stops, _vote, arguments, len(trees) * work))

    def gather(self, holdout: Holdout, outputs: Outputs, keys: list[RowKey]) -> Scores:
        """`keys` has one for each cut at the first size, then for each at the next, and so on."""
        sums: Sums = {}
        tables = []
        thresholds: Iterator[Threshold] = repeat(EVEN if holdout.rule else None)
        for stops, parts in outputs:
            if stops == THRESHOLDS:
                thresholds = iter(parts)
                continue
            for stop, part in zip(stops[:-1], parts, strict=False):
                so_far = {name: sums.get(name, 0) + part[name] for name in part}
                tables.append(self._score(holdout, so_far, stop, thresholds))
            add_sums(sums, parts[-1])
            if stops[-1] in self._sizes:
                tables.append(self._score(holdout, sums, stops[-1], thresholds))
        scores = Scores.stack(tables)
        scores.keys = [key | self._fields for key in keys]
        return scores

    def _score(
        self, holdout: Holdout, sums: Sums, n_trees: int, thresholds: Iterator[Threshold]
    ) -> Scores:
        by_cut = self._spec.combiner.combine(sums["votes"], n_trees)
        judges = [holdout.at(next(thresholds)) for _ in by_cut]
        rows = [
            {"leaves": leaves / n_trees} | judge.score(predicted)
            for leaves, judge, predicted in zip(sums["leaves"], judges, by_cut, strict=True)
        ]
        if self._out_of_bag:
            for row, judge, votes in zip(rows, judges, sums["oob_votes"], strict=True):
                row |= score_out_of_bag(judge, self._spec, votes, sums["oob_voters"])
        scores = Scores.of_rows([{} for _ in rows], rows)
        if "probe_votes" in sums:
            probed = self._spec.combiner.combine(sums["probe_votes"], n_trees)
            scores.probed = dict(enumerate(probed[..., 1]))
        if holdout.wants_influences:
            best = holdout.metric.best(scores.columns["test"].tolist()) or 0
            scores.influences[best] = judges[best].influences(by_cut[best][holdout.held_rows])
        return scores


def score_out_of_bag(
    holdout: Holdout, spec: ModelSpec, votes: Floats, voters: Ints
) -> dict[str, float]:
    """Over the training rows that some tree never saw, each judged by those trees only."""
    metric, rows, truth = holdout.eval_sets["train"]
    is_out = (voters[rows] > 0) & (truth.weight > 0)
    rows = rows[is_out]
    outputs = spec.combiner.combine(votes.take(rows, axis=0), voters[rows, np.newaxis])
    score = metric.score(truth[is_out], metric.predictions(outputs))
    return {"oob": score, "oob_rows": float(len(rows))}


def _vote(
    holdout: Holdout,
    spec: ModelSpec,
    cuts: Sequence[Cut],
    start: int,
    stops: Sequence[int],
    out_of_bag: bool,
) -> list[Sums]:
    """For each of the rising `stops`, the sums over the trees from `start` up to it, by cut.

    Pruning comes after the cut, as it would in a tree grown to that depth.
    """
    trees, ends = range(start, stops[-1]), [stop - start for stop in stops]
    whole, voting = holdout.fit(spec.with_tree(ccp_alpha=0.0), trees), spec.combiner.voting

    def zeros(n_rows: int) -> Floats:
        return np.zeros((len(cuts), n_rows, whole.n_sums))

    n_rows = {"votes": len(holdout.X)}
    if holdout.probe is not None:
        n_rows["probe_votes"] = len(holdout.probe)
    if out_of_bag:
        assert isinstance(spec, ForestSpec)
        n_rows["oob_votes"] = len(holdout.X)
        is_out = spec.rows_out_of_bag(holdout.training, holdout.seed, trees)
    parts: list[Sums] = [
        {"leaves": np.zeros(len(cuts))} | {name: zeros(count) for name, count in n_rows.items()}
        for _ in ends
    ]

    uncut = None  # the step that lost no leaf, which a deeper cut can only repeat
    for step, (depth, alpha) in enumerate(cuts):
        if uncut is not None and cuts[uncut].alpha == alpha:
            for part in parts:
                for by_cut in part.values():
                    by_cut[step] = by_cut[uncut]
            continue
        forest = prune(cut(whole, None if depth == spec.tree.max_depth else depth), alpha)
        leaves = forest.apply(holdout.X)
        probed = None if holdout.probe is None else forest.apply(holdout.probe)
        for part, end in zip(parts, ends, strict=True):
            part["leaves"][step] = forest.n_leaves[:end].sum()
            forest.add_votes(leaves[:end], part["votes"][step], voting)
            if probed is not None:
                forest.add_votes(probed[:end], part["probe_votes"][step], voting)
            if out_of_bag:
                forest.add_votes(leaves[:end], part["oob_votes"][step], voting, is_out[:end])
        uncut = step if forest.n_leaves.sum() == whole.n_leaves.sum() else None

    if out_of_bag:
        for part, end in zip(parts, ends, strict=True):
            part["oob_voters"] = is_out[:end].sum(axis=0)
    return parts
