"""Fit a tree or a forest: give the grower kernel its memory, and collect the trees it writes."""

import math
import threading

import numpy as np

from trees.arrays import Array, Floats
from trees.config.model import Criterion, ForestSettings, TreeSettings
from trees.kernels.grow.criteria import CRITERIA, POISSON
from trees.kernels.grow.draws import draw_bootstraps
from trees.kernels.grow.grow import grow_trees
from trees.kernels.grow.keys import ROWS_AHEAD
from trees.kernels.grow.sort import DIGIT_BITS
from trees.kernels.grow.split import finish_trees
from trees.kernels.grow.state import (
    BRANCH,
    MAX_BINS,
    PROGRESS,
    SAMPLED,
    SPLIT,
    TALLY,
    Extras,
    Orders,
    Output,
    Rules,
    TrainingData,
    Urn,
    Work,
)
from trees.kernels.nodes import NODE
from trees.kernels.runtime.lanes import LANES
from trees.threads import count_threads, for_each, stop_if_cancelled

from .forest import Forest, Joiner
from .memory import empty_lanes, narrowed
from .nodes import Leaves
from .pruning import clip, keep_best_leaves, prune
from .ranks import RankedTable, flatten
from .training import TrainingSet, balances_each_tree, count_features, resolve_criterion

_UNLIMITED = 2**62
_FIRST_POOL = 1 << 16  # numbers; it grows when it is half full

# Small trees are grown in batches of about this many rows in all, to spread the cost of a call.
_ROWS_PER_BATCH = 60_000
_ROWS_FOR_THREADS = 18_000  # rows × trees; less than this is done before threads would start


def grow_tree(
    training: TrainingSet, tree: TreeSettings, jobs: int | None = 1, seed: int = 0
) -> Forest:
    """One tree on all the rows. It tries every column, and only random splits use `seed`."""
    return _grow(training, tree, None, _rules(training, tree, seed), range(1), jobs)


def grow_forest(
    training: TrainingSet,
    tree: TreeSettings,
    forest: ForestSettings,
    seed: int,
    trees: range | None = None,
    jobs: int | None = 1,
) -> Forest:
    """A forest, or just the given trees of it. Tree k is the same in any batch or thread."""
    n_features = training.ranked.X.shape[1]
    columns = count_features(forest.max_features, n_features, training.n_classes)
    rules = _rules(training, tree, seed)._replace(
        bootstrap=forest.bootstrap,
        shuffle=tree.splitter == "best" or columns < n_features,
        tree_columns=columns if forest.feature_sampling == "tree" else n_features,
        node_columns=columns,
    )
    trees = range(forest.n_trees) if trees is None else trees
    return _grow(training, tree, forest, rules, trees, jobs)


def count_in_bag(
    training: TrainingSet, tree: TreeSettings, forest: ForestSettings, seed: int, trees: range
) -> Array:
    """How often each tree's bootstrap drew each row of the table."""
    urn, _ = training.sampling(tree, forest)
    counts = np.zeros((len(trees), len(training.targets)), np.uint32)
    counts[:, training.rows] = _draw(urn, len(training.rows), seed, trees)
    return counts


def _draw(urn: Urn, n_rows: int, seed: int, trees: range) -> Array:
    """How often each tree's bootstrap drew each training row."""
    draws = np.zeros((len(trees), n_rows), np.uint32)
    draw_bootstraps(int(seed), trees.start, urn, n_rows, draws.reshape(-1))
    return draws


def _rules(training: TrainingSet, tree: TreeSettings, seed: int) -> Rules:
    n_features = training.ranked.X.shape[1]
    # A tree of k leaves is at most k − 1 splits deep.
    depth = min(tree.max_depth or _UNLIMITED, (tree.max_leaf_nodes or _UNLIMITED) - 1)
    criterion = CRITERIA[resolve_criterion(tree.criterion, training.n_classes)].code
    return Rules(
        criterion=criterion,
        max_depth=depth,
        min_leaf=tree.min_samples_leaf,
        min_leaf_share=float(tree.min_weight_fraction_leaf),
        min_split=max(tree.min_samples_split, 2 * tree.min_samples_leaf),
        min_decrease=float(tree.min_impurity_decrease),
        seed=int(seed),
        bootstrap=False,
        shuffle=False,
        tree_columns=n_features,
        node_columns=n_features,
        extras=_extras(training, tree, criterion),
    )


def _extras(training: TrainingSet, tree: TreeSettings, criterion: int) -> Extras | None:
    directions, is_random = training.directions(tree), tree.splitter == "random"
    if criterion == POISSON:
        training.require_counts()
    elif not (is_random or directions.any()):
        return None
    if training.n_classes:
        directions = -directions  # the grower follows the share of the first class
    directions = directions if directions.any() else directions[:0]
    return Extras(directions, is_random, *flatten(training.ranked.X))


def _grow(
    training: TrainingSet,
    tree: TreeSettings,
    forest: ForestSettings | None,
    rules: Rules,
    trees: range,
    jobs: int | None,
) -> Forest:
    criterion = resolve_criterion(tree.criterion, training.n_classes)
    data = training.for_grower(tree, forest)
    rows, rebalances = len(training.rows), balances_each_tree(tree, forest)
    directions = tuple(training.directions(tree).tolist())
    growers: dict[int, _Grower] = {}
    threads = min(count_threads(jobs), len(trees)) if rows * len(trees) >= _ROWS_FOR_THREADS else 1
    size = 1 if rebalances else _choose_batch_size(rows, len(trees), threads)
    joiner = Joiner(len(trees))

    def grow_batch(first: int) -> None:
        batch, thread = trees[first : first + size], threading.get_ident()
        if thread not in growers:
            growers[thread] = _Grower(training.ranked, data, rules, criterion, size)
        weights = data.weights
        if rebalances:
            draws = _draw(data.urn, rows, rules.seed, batch)[0]
            weights = training.balance(weights if len(weights) else None, draws)
        grown = growers[thread].grow(batch, weights)
        if tree.max_leaf_nodes:
            grown = keep_best_leaves(grown, tree.max_leaf_nodes)
        joiner.add(first, clip(prune(grown, tree.ccp_alpha), directions))

    for_each(grow_batch, range(0, len(trees), size), threads)
    return joiner.finish()


def _choose_batch_size(n_rows: int, n_trees: int, threads: int) -> int:
    """So that each thread gets as many batches, and they end together."""
    each = math.ceil(n_trees * n_rows / (_ROWS_PER_BATCH * threads))
    return math.ceil(n_trees / (each * threads))


class _Grower:
    """One thread's scratch space, reused for each batch of trees."""

    def __init__(
        self,
        ranked: RankedTable,
        data: TrainingData,
        rules: Rules,
        criterion: Criterion,
        n_trees: int,
    ) -> None:
        self._ranked, self._data, self._rules, self._criterion = ranked, data, rules, criterion
        self._is_random = bool(rules.extras and rules.extras.is_random)
        self._work = _allocate_work(data, self._is_random)
        self._output = _allocate_output(data, n_trees)

    def grow(self, trees: range, weights: Floats) -> Forest:
        data, work = self._data._replace(weights=weights), self._work
        work.progress[0] = 0
        self._output = self._output._replace(roots=np.empty(len(trees) + 1, np.int64))
        while not grow_trees(data, self._rules, work, self._output, trees.start):
            stop_if_cancelled()
            self._make_room()

        output, progress = self._output, work.progress[0]
        # Copied as bytes, since NumPy would copy records field by field.
        output = output._replace(
            nodes=output.nodes[: progress["nodes"]].view(np.uint8).copy().view(NODE)
        )
        count = finish_trees(output, self._is_random, *flatten(self._ranked.X))
        weight = output.weights[:count].astype(np.float64 if len(data.weights) else np.uint32)
        leaves = Leaves(
            rows=narrowed(output.rows[:count].copy()),
            weight=narrowed(weight),
            variance=output.variances[:count].copy(),
        )
        pool = output.pool[: progress["pooled"]].copy()
        return Forest(
            output.nodes,
            output.roots,
            pool,
            leaves,
            data.levels,
            data.n_classes,
            self._criterion,
            self._ranked.ranks.spacing,
            self._ranked.ranks.has_gaps,
        )

    def _make_room(self) -> None:
        """Enlarge the pool if it is over half full."""
        old, pooled = self._output.pool, int(self._work.progress[0]["pooled"])
        if 2 * pooled > len(old) - _pool_margin(self._data):
            new = np.empty(4 * pooled + _pool_margin(self._data))
            new[:pooled] = old[:pooled]
            self._output = self._output._replace(pool=new)


def _pool_margin(data: TrainingData) -> int:
    """More than any one node adds to the pool."""
    return int(data.levels.max()) + 2 * data.n_classes + 4


def _allocate_output(data: TrainingData, n_trees: int) -> Output:
    """Room for a leaf for every row. What is never written costs no memory."""
    nodes = 2 * len(data.rows) * n_trees
    return Output(
        roots=np.empty(0, np.int64),
        nodes=np.empty(nodes, NODE),
        rows=np.empty(nodes, np.uint32),
        weights=np.empty(nodes),
        variances=np.empty(0 if data.n_classes else nodes),
        pool=np.empty(_FIRST_POOL + _pool_margin(data)),
    )


def _allocate_work(data: TrainingData, is_random: bool) -> Work:
    rows, columns, channels = len(data.rows), len(data.levels), max(data.n_classes, 3)
    levels = int(data.levels.max()) + 2
    bins = max(MAX_BINS, levels)
    left_masses = empty_lanes(bins + 1, np.int64)
    left_masses[0] = 0
    return Work(
        progress=np.zeros(1, PROGRESS),
        stack=np.empty(64, BRANCH),
        node=np.zeros(1, TALLY),
        best=np.zeros(1, SPLIT),
        draws=np.empty(rows, np.uint32),
        entries=np.empty(2 * (rows + ROWS_AHEAD), np.int64),
        columns=np.tile(np.arange(columns, dtype=np.uint32), 2),
        swaps=np.empty(columns, np.uint32),
        queue=np.empty(2 * columns + 2, np.uint32),
        keys=empty_lanes(2 * rows + 8, np.int32),
        values=empty_lanes(2 * rows if is_random else 1, np.float64),
        places=empty_lanes(bins, np.int32),
        masses=np.empty(rows, np.int64),
        amounts=np.empty(rows, np.int64),
        channels=np.empty(rows, np.uint16),
        channel_of=np.empty(channels, np.int32),
        class_of=np.empty(channels, np.int32),
        class_weights=np.zeros((channels, LANES), np.int64),
        totals=np.empty(channels),
        histogram=empty_lanes((bins + 1) * channels, np.int64),
        left_masses=left_masses,
        edge_gains=empty_lanes(bins + 1, np.float64),
        live=np.empty(bins, np.uint8),
        shortlist=np.empty(rows + 1, np.uint32),
        held_cells=np.empty(bins * channels, np.int64),
        seen=np.zeros(levels, np.uint8),
        sorting=empty_lanes((2 * rows + (1 << DIGIT_BITS)) // LANES + 4, np.int64),
        orders=Orders(
            # `gather_ranks` needs a power of two, of which the second half is spare.
            places=np.zeros(2 << len(data.is_trained).bit_length(), np.int32),
            addresses=np.empty(columns, np.int64),
            sample=np.empty(rows, SAMPLED),
            levels=np.empty(levels, SAMPLED),
        ),
    )
