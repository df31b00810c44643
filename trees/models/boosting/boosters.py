"""Two ways to add rounds of trees to a booster: on bins, or exactly through the forests' grower."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trees.arrays import Floats, Ints, total
from trees.config.limits import MAX_HISTOGRAM_BYTES
from trees.config.model import ForestSettings, TreeSettings
from trees.errors import TreesError
from trees.kernels.boost.grow import grow_rounds
from trees.kernels.boost.histograms import BIN_WORDS
from trees.kernels.boost.losses import QUANTILE, write_derivatives
from trees.kernels.boost.search import ORDER_WORDS
from trees.kernels.boost.shards import draw_sample
from trees.kernels.boost.state import (
    AHEAD,
    BINS,
    JOB,
    LEAF,
    RANGES,
    SHARD,
    SPLIT,
    Bins,
    Objective,
    Output,
    Rules,
    Work,
)
from trees.kernels.boost.steps import EXTENT, finish_tree
from trees.kernels.nodes import NODE, POOLED
from trees.kernels.runtime.team import DISMISSED, SEAT
from trees.kernels.runtime.wide import WIDE
from trees.models.flat import LARGEST_NUMBER, places_in_runs, starts_of
from trees.models.forest import Forest
from trees.models.grow import grow_forest
from trees.models.memory import aligned_zeros
from trees.models.nodes import Leaves
from trees.models.ranks import RankedTable
from trees.models.training import LARGEST_TARGET, TrainingSet
from trees.threads import count_threads, helped_by, stop_if_cancelled

from .bins import BinnedTable
from .losses import best_constants, quantiles_of_runs, started

# Cells to visit before returning to Python, which can then notice Ctrl-C: about 50 ms.
_CELLS_PER_CALL = 100_000_000
_LEAVES_PER_CALL = 10_000
_LEAST_HESSIAN = 2.0**-40  # of the largest, so that gradient ÷ hessian stays finite


class Booster(ABC):
    """A fit in progress. Rows count from 0 among the training rows."""

    def __init__(self, objective: Objective, rules: Rules, n_rows: int, rows: Ints | None) -> None:
        """It fits on `rows`, or else on all. It keeps the raw scores of all."""
        self._start = best_constants(objective, slice(n_rows) if rows is None else rows)
        self.objective, self.rounds = started(objective, n_rows, self._start), 0
        if rows is not None:
            rules = rules._replace(held_out=np.ones(n_rows, np.uint8))
            rules.held_out[rows] = 0
        self._rules, self._parts = rules, list[Forest]()

    def grow_to(self, rounds: int) -> None:
        width = self.objective.width
        trees = range(self.rounds * width, rounds * width)
        while trees:
            stop_if_cancelled()
            self._parts.append(self._grow_some(trees))
            trees = trees[self._parts[-1].n_trees :]
        self.rounds = rounds

    def finish(self) -> Forest:
        """The trees, with the starting scores added to the first round's leaves."""
        width = self.objective.width
        forest = replace(Forest.concatenate(self._parts, self.rounds * width), width=width)
        first = forest.packed[: forest.roots[width]]
        is_leaf = first["child"] == 0
        starts = np.repeat(self._start, np.diff(forest.roots[: width + 1]))
        first["value"][is_leaf] += starts[is_leaf]
        np.clip(forest.leaves.weight, 1 / LARGEST_NUMBER, LARGEST_NUMBER, out=forest.leaves.weight)
        return forest

    @abstractmethod
    def _grow_some(self, trees: range) -> Forest:
        """The first few of these trees, whose steps are added to the raw scores."""


class BinnedBooster(Booster):
    def __init__(
        self,
        table: BinnedTable,
        objective: Objective,
        rules: Rules,
        rows: Ints | None,
        jobs: int | None,
    ) -> None:
        bins = table.bins
        super().__init__(objective, rules, bins.n_rows, rows)
        self._table, self._threads = table, min(count_threads(jobs), table.sharing.threads)
        if table.sharing.by_trees:
            alone = (_allocate_work(bins, objective, rules, 1) for _ in range(self._threads))
            self._works = [work._replace(growers=self._threads) for work in alone]
        else:
            self._works = [_allocate_work(bins, objective, rules, self._threads)] * self._threads
        if (copies := int(self._works[0].shards["copy"][-1]) + 1) > 1:
            self.objective = self.objective._replace(raw=np.tile(self.objective.raw, copies))
        steps = bins.n_rows * len(bins.levels) + rules.max_leaves * self._works[0].histogram_size
        at_once = min(_CELLS_PER_CALL // steps, _LEAVES_PER_CALL // rules.max_leaves)
        self._at_once = max(at_once, self._works[0].growers)

    def _grow_some(self, trees: range) -> Forest:
        bins, count = self._table.bins, min(len(trees), self._at_once)
        most_nodes = 2 * self._rules.max_leaves
        most_pooled = (BINS + 1) * self._rules.max_leaves * bool(bins.levels.any())
        output = Output(
            first_tree=trees.start,
            most_nodes=most_nodes,
            most_pooled=most_pooled,
            sizes=np.empty(count, np.int64),
            pooled=np.empty(count, np.int64),
            nodes=np.empty(count * most_nodes, NODE),
            rows=np.empty(count * most_nodes, np.uint32),
            weights=np.empty(count * most_nodes),
            pool=np.empty(count * most_pooled),
        )
        # A new board each time, since a helper may still be waking up to leave the last one.
        board = aligned_zeros(self._threads * SEAT, np.int64)

        def take_part(member: int) -> None:
            work = self._works[member]._replace(board=board)
            grow_rounds(bins, self.objective, self._rules, work, output, member)

        try:
            with helped_by(take_part, range(1, self._threads)):
                take_part(0)
        finally:
            board[::SEAT] = DISMISSED
        return self._close_up(output)

    def _close_up(self, output: Output) -> Forest:
        """The trees, without the room that each had to spare."""
        numbers, sizes, pooled = np.arange(len(output.sizes)), output.sizes, output.pooled
        used = np.repeat(numbers * output.most_nodes, sizes) + places_in_runs(sizes)
        nodes, pool = output.nodes.take(used), np.empty(0)
        if pooled.any():
            starts = numbers * output.most_pooled
            pool = output.pool[np.repeat(starts, pooled) + places_in_runs(pooled)]
            is_long = nodes["question"] & POOLED > 0
            nodes["value"][is_long] -= np.repeat(starts - starts_of(pooled), sizes)[is_long]
        leaves = used[nodes["child"] == 0]
        return Forest(
            packed=nodes,
            roots=np.append(0, sizes.cumsum()),
            pool=pool,
            leaves=Leaves(output.rows[leaves], output.weights[leaves], np.zeros(len(leaves))),
            set_levels=self._table.bins.levels,
            n_classes=0,
            criterion="squared_error",
            spacing=self._table.spacing,
            has_gaps=self._table.has_gaps,
        )


def _allocate_work(bins: Bins, objective: Objective, rules: Rules, threads: int) -> Work:
    n_parts = len(bins.part_starts) - 1
    distinct, copies = (threads, 1) if n_parts == 1 else (1, threads)
    shards, numbers = aligned_zeros(threads, SHARD), np.arange(threads)
    ends = np.arange(distinct + 1) * (bins.stride // WIDE) // distinct * WIDE
    shards["first"], shards["last"], shards["copy"] = ends[:-1], ends[1:], numbers % copies
    size, leaves = BIN_WORDS * int(bins.groups["bins"].sum()), rules.max_leaves
    if 8 * size * leaves > MAX_HISTOGRAM_BYTES:
        raise TreesError(
            f"Trees of {leaves:,} leaves take over {MAX_HISTOGRAM_BYTES // 10**9} GB to grow.",
            f"Lower boost.max_leaf_nodes to {MAX_HISTOGRAM_BYTES // (8 * size)} or less.",
        )
    quantile_rows = bins.n_rows * (objective.loss == QUANTILE)
    return Work(
        board=np.empty(0, np.int64),
        growers=1,
        job=aligned_zeros(1, JOB),
        shards=shards,
        distinct_shards=distinct,
        pairs=aligned_zeros(2 * copies * bins.stride, np.int64),
        rows=np.zeros(2 * copies * bins.stride + AHEAD, np.uint32),
        ranges=np.zeros(threads * leaves, RANGES),
        leaves=np.zeros(leaves, LEAF),
        splits=np.zeros(leaves, SPLIT),
        found=aligned_zeros(2 * n_parts, SPLIT),
        goes_left=aligned_zeros(BINS, np.uint8),
        histograms=aligned_zeros(distinct * size, np.int64),
        histogram_size=size,
        sums=aligned_zeros(leaves * size, np.int64),
        order=np.empty(n_parts * ORDER_WORDS, np.int64),
        drawn=np.ones(2 * len(bins.levels), np.uint8),
        shuffled=np.empty(len(bins.levels), np.uint32),
        residuals=np.empty(quantile_rows),
        amounts=np.empty(quantile_rows, np.int64),
        extents=np.empty(2 * leaves, EXTENT),
    )


class ExactTable(NamedTuple):
    """What all the exact boosters of one training set share."""

    ranked: RankedTable  # the whole table
    rows: Ints  # the training rows among it
    X: Floats  # their cells

    @classmethod
    def of(cls, training: TrainingSet, levels: Ints) -> ExactTable:
        ranked, rows = training.ranked.with_levels(levels), training.rows
        return cls(ranked, rows, ranked.X if len(rows) == len(ranked.X) else ranked.X[rows])


class ExactBooster(Booster):
    """A Newton step is a regression tree on gradient ÷ hessian, weighted by the hessian.

    That tree's gains have no L2 term, so here L2 only shrinks the steps.
    """

    def __init__(
        self, table: ExactTable, objective: Objective, rules: Rules, rows: Ints | None
    ) -> None:
        super().__init__(objective, rules, len(table.rows), rows)
        self._table = table
        self._tree = TreeSettings(
            max_depth=rules.max_depth,
            max_leaf_nodes=max(2, rules.max_leaves),
            min_samples_leaf=rules.min_leaf,
            text_splits="sets",
        )
        self._drawing = ForestSettings(max_features=rules.node_columns, bootstrap=False)

    def _grow_some(self, trees: range) -> Forest:
        objective, rules, n_rows = self.objective, self._rules, len(self._table.rows)
        round_number, score = divmod(trees.start, objective.width)
        gradients, hessians = derivatives = np.empty((2, len(objective.targets)))
        write_derivatives(objective, score, gradients, hessians)
        is_fitted = np.empty(n_rows, np.uint8)
        draw_sample(rules, round_number, is_fitted)
        rows = np.flatnonzero(is_fitted)
        if not len(rows):  # a sample of few rows can be empty, and its tree then takes no step
            rows, gradients[0] = np.zeros(1, np.intp), 0
        gradients, hessians = derivatives[:, rows]
        hessians = np.maximum(hessians, _LEAST_HESSIAN * hessians.max() + 1 / LARGEST_NUMBER)
        tree = self._grow_tree(rows, gradients, hessians, trees[:1])

        reached, raw = (
            tree.apply(self._table.X)[0],
            objective.raw.reshape(objective.width, -1)[score],
        )
        leaves, size = np.flatnonzero(tree.packed["child"] == 0), len(tree.packed)
        weights = np.bincount(reached[rows], hessians, size)
        if objective.loss == QUANTILE:
            order = np.argsort(reached[rows], kind="stable")
            residuals = (objective.targets - raw)[rows[order]]
            ends = tree.leaves.rows.cumsum(dtype=np.int64)
            steps = quantiles_of_runs(residuals, hessians[order], ends, objective.quantile)
        else:
            steps = np.bincount(reached[rows], gradients)[leaves] / (weights[leaves] + rules.l2)
        tree.packed["value"][leaves] = steps
        finish_tree(rules, tree.packed, weights, np.empty(size, EXTENT))
        raw[:n_rows] += tree.packed["value"][reached]
        return replace(
            tree, leaves=Leaves(tree.leaves.rows, weights[leaves], np.zeros(len(leaves)))
        )

    def _grow_tree(self, rows: Ints, gradients: Floats, hessians: Floats, one: range) -> Forest:
        targets, weight = np.zeros((2, len(self._table.ranked.X)))
        in_table, heaviest = self._table.rows[rows], hessians.max()
        targets[in_table] = np.clip(gradients / hessians, -LARGEST_TARGET, LARGEST_TARGET)
        weight[in_table] = hessians / heaviest
        least = min(0.5, self._rules.least_hessian / heaviest / total(weight))
        tree = self._tree.model_copy(update={"min_weight_fraction_leaf": least})
        training = TrainingSet(self._table.ranked, targets, 0, in_table, weight)
        return grow_forest(training, tree, self._drawing, self._rules.seed, one)
