"""Drive the grower kernel: give it memory, and collect the trees that it writes."""

import numpy as np

from ..config.model import Criterion
from ..kernels.grow import grow_trees
from ..kernels.lanes import LANES
from ..kernels.layout import NODE
from ..kernels.record import finish_trees
from ..kernels.sort import DIGIT_BITS
from ..kernels.state import (
    BRANCH,
    MAX_BINS,
    PROGRESS,
    SMALL_NODE,
    SPLIT,
    TALLY,
    Output,
    Rules,
    Table,
    Work,
)
from ..threads import stop_if_cancelled
from .forest import Forest
from .memory import empty_lanes
from .nodes import Leaves
from .ranks import RankedTable, flatten


class Grower:
    """One thread's scratch space, reused for each batch of trees."""

    def __init__(
        self, ranked: RankedTable, table: Table, rules: Rules, criterion: Criterion
    ) -> None:
        self._ranked, self._table, self._rules, self._criterion = ranked, table, rules, criterion
        self._work = _allocate_work(table)
        self._output = _allocate_output(table, nodes=1 << 14, pooled=1 << 12)

    def grow(self, trees: range) -> Forest:
        table, work = self._table, self._work
        work.progress[0] = 0
        self._output = self._output._replace(roots=np.empty(len(trees) + 1, np.int64))
        while not grow_trees(table, self._rules, work, self._output, trees.start):
            stop_if_cancelled()
            self._make_room()

        output, progress = self._output, work.progress[0]
        output = output._replace(
            nodes=output.nodes[: progress["nodes"]].view(np.uint8).copy().view(NODE)
        )
        count = finish_trees(output, *flatten(self._ranked.X))
        leaves = Leaves(
            rows=output.rows[:count].copy(),
            weight=output.weights[:count].astype(np.float64 if len(table.weights) else np.uint32),
            variance=output.variances[:count].copy(),
        )
        pool = output.pool[: progress["pooled"]].copy()
        return Forest(
            output.nodes,
            output.roots,
            pool,
            leaves,
            table.levels,
            table.n_classes,
            self._criterion,
            self._ranked.spacing,
            self._ranked.has_gaps,
        )

    def _make_room(self) -> None:
        """Keep the output at most half full."""
        old, progress = self._output, self._work.progress[0]
        nodes, pooled = int(progress["nodes"]), int(progress["pooled"])
        if 2 * nodes > len(old.nodes) or 2 * pooled > len(old.pool) - _pool_margin(self._table):
            new = _allocate_output(self._table, max(4 * nodes, len(old.nodes)), 4 * pooled + 4096)
            for source, target in zip(old[1:-1], new[1:-1], strict=True):
                target[:nodes] = source[:nodes]
            new.pool[:pooled] = old.pool[:pooled]
            self._output = new._replace(roots=old.roots)


def _pool_margin(table: Table) -> int:
    """More than any one node adds to the pool."""
    return int(table.levels.max()) + 2 * table.n_classes + 4


def _allocate_output(table: Table, nodes: int, pooled: int) -> Output:
    return Output(
        roots=np.empty(0, np.int64),
        nodes=np.empty(nodes, NODE),
        rows=np.empty(nodes, np.uint32),
        weights=np.empty(nodes),
        variances=np.empty(0 if table.n_classes else nodes),
        pool=np.empty(pooled + _pool_margin(table)),
    )


def _allocate_work(table: Table) -> Work:
    rows, columns, channels = len(table.rows), len(table.levels), max(table.n_classes, 3)
    levels = int(table.levels.max()) + 2
    bins = max(MAX_BINS, levels)
    left_masses = empty_lanes(bins + 1, np.int64)
    left_masses[0] = 0
    return Work(
        progress=np.zeros(1, PROGRESS),
        stack=np.empty(64, BRANCH),
        node=np.zeros(1, TALLY),
        best=np.zeros(1, SPLIT),
        draws=np.empty(rows, np.uint32),
        entries=np.empty(2 * rows + 2, np.int64),
        columns=np.empty(columns, np.uint32),
        swaps=np.empty(columns, np.uint32),
        queue=np.empty(2 * columns + 2, np.uint32),
        keys=empty_lanes(2 * rows + 1, np.int32),
        places=empty_lanes(max(SMALL_NODE + 1, bins), np.int32),
        masses=np.empty(rows, np.int64),
        amounts=np.empty(rows, np.int64),
        channels=np.empty(rows, np.uint16),
        channel_of=np.empty(channels, np.int32),
        class_of=np.empty(channels, np.int32),
        class_weights=np.zeros(channels, np.int64),
        totals=np.empty(channels),
        histogram=empty_lanes((bins + 1) * channels, np.int64),
        left_masses=left_masses,
        edge_gains=empty_lanes(bins + 1, np.float64),
        live=np.empty(bins, np.uint8),
        shortlist=np.empty(rows + 1, np.uint32),
        held_cells=np.empty(bins * channels, np.int64),
        seen=np.zeros(levels, np.uint8),
        sorting=empty_lanes((2 * rows + (1 << DIGIT_BITS)) // LANES + 4, np.int64),
    )
