"""Fitted trees and their votes. A single tree is a forest of one, and a booster has one too."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.config.model import Algorithm, Criterion, Voting
from trees.kernels.nodes import POOLED, Trees
from trees.kernels.predict.walk import vote_leaves

from .combiners import Average, Combiner
from .memory import Appender
from .nodes import Leaves, NodeTable, read_shares
from .walker import Walker

_NUMBERS_AT_ONCE = 300_000
_NO_SUMS, _NO_LEAVES = np.empty(0), np.empty(0, np.uint32)


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees one after another, as `kernels.nodes` describes. Node numbers run through them all."""

    packed: Array
    roots: Ints  # where each tree starts, and where the last one ends
    pool: Floats
    leaves: Leaves
    set_levels: Ints  # per column: how many levels it has if it splits into sets, else 0
    n_classes: int  # 0 for regression
    criterion: Criterion
    spacing: Floats  # per column: the least difference between two values in the table
    has_gaps: Flags  # per column: whether the table had missing values
    width: int = 1  # how many sums regression trees vote on: tree t adds to sum t % width
    algorithm: Algorithm = "cart"  # the others have a branch for each level
    directions: tuple[int, ...] = ()  # per column, if leaves are clipped to be monotonic

    @property
    def n_sums(self) -> int:
        """How many sums of votes a row has."""
        return max(self.width, self.n_classes)

    @property
    def n_trees(self) -> int:
        return len(self.roots) - 1

    @property
    def n_features(self) -> int:
        return len(self.set_levels)

    @property
    def n_leaves(self) -> Ints:
        return np.asarray((np.diff(self.roots) + 1) // 2)

    @cached_property
    def nodes(self) -> NodeTable:
        """Every node in plain arrays, for reading, pruning and drawing."""
        arrays = self.packed, self.roots, self.pool, self.leaves
        is_many_way = self.algorithm != "cart"
        return NodeTable(*arrays, self.n_classes, self.criterion, is_many_way, self.directions)

    @cached_property
    def leaf_predictions(self) -> Array:
        """Per node, meaningful at leaves: the mean target, or the first of the largest classes."""
        if not self.n_classes:
            return np.ascontiguousarray(self.packed["value"])
        labels = np.where(self.packed["question"] == 0, self.packed["value"], 0).astype(np.int32)
        mixed = np.flatnonzero(self.packed["question"] == POOLED)
        owners, classes, shares = read_shares(self.packed.take(mixed), self.pool)
        dense = np.zeros((len(mixed), self.n_classes))
        dense[owners, classes] = shares
        labels[mixed] = dense.argmax(axis=1)
        return labels

    def predict(self, X: Floats, voting: Voting = "soft", jobs: int | None = 1) -> Floats:
        """The trees' average for each row of X: its class probabilities, or its one number."""
        return self.outputs(X, Average(voting), jobs)

    def outputs(self, X: Floats, combiner: Combiner, jobs: int | None = 1) -> Floats:
        totals = np.zeros((len(X), self.n_sums))
        self.vote(X, totals, combiner.voting, jobs)
        return combiner.combine(totals, self.n_trees, out=totals)

    def vote(
        self, X: Floats, totals: Floats, voting: Voting = "soft", jobs: int | None = 1
    ) -> None:
        """Add the votes on each row of X to that row of `totals`, tree by tree."""
        assert totals.flags.c_contiguous and totals.shape == (len(X), self.n_sums)
        self.walker.walk(X, jobs, voting == "majority", totals.reshape(-1), _NO_LEAVES)

    def apply(self, X: Floats, jobs: int | None = 1) -> Ints:
        """The leaf that each row reaches, as node numbers of shape (trees, rows)."""
        leaves = np.empty((self.n_trees, len(X)), np.uint32)
        self.walker.walk(X, jobs, False, _NO_SUMS, leaves.reshape(-1))
        return leaves

    def sum_votes(self, leaves: Ints, voting: Voting, where: Flags | None = None) -> Floats:
        """Shape (rows, outputs), from `apply`. A tree votes on a row only `where` it is marked."""
        totals = np.zeros((leaves.shape[1], self.n_sums))
        self.add_votes(leaves, totals, voting, where)
        return totals

    def add_votes(
        self, leaves: Ints, totals: Floats, voting: Voting = "soft", where: Flags | None = None
    ) -> None:
        """The same, added to `totals` tree by tree."""
        assert totals.flags.c_contiguous and totals.size == leaves.shape[-1] * self.n_sums
        if leaves.size:
            counted = (
                np.empty(0, bool)
                if where is None
                else np.broadcast_to(where, leaves.shape).flatten()
            )
            reached = np.ascontiguousarray(leaves, np.uint32).reshape(-1)
            vote_leaves(
                self.walker.trees,
                reached,
                counted,
                len(totals),
                voting == "majority",
                totals.reshape(-1),
            )

    def select(self, trees: range) -> Forest:
        """Some consecutive trees, sharing this forest's memory. Part of a round has one sum."""
        is_whole_rounds = trees.start % self.width == trees.stop % self.width == 0
        roots = self.roots[trees.start : trees.stop + 1]
        # A tree of n nodes has (n + 1) / 2 leaves.
        leaves = slice((roots[0] + trees.start) // 2, (roots[-1] + trees.stop) // 2)
        return replace(
            self,
            packed=self.packed[roots[0] : roots[-1]],
            roots=roots - roots[0],
            leaves=Leaves(*(numbers[leaves] for numbers in self.leaves)),
            width=self.width if is_whole_rounds else 1,
        )

    def in_small_parts(self) -> Iterator[Forest]:
        """A few trees at a time: node tables are much larger than trees, and quickest in cache."""
        numbers_per_tree = len(self.packed) * (self.n_classes + 8) // self.n_trees
        step = self.width * max(1, _NUMBERS_AT_ONCE // (numbers_per_tree * self.width))
        for first in range(0, self.n_trees, step):
            yield self.select(range(first, min(first + step, self.n_trees)))

    @staticmethod
    def concatenate(parts: Iterable[Forest], n_trees: int) -> Forest:
        """Join forests of one table, `n_trees` in all, never holding them all twice."""
        joiner, first_tree = Joiner(n_trees), 0
        for part in parts:
            joiner.add(first_tree, part)
            first_tree += part.n_trees
        return joiner.finish()

    def __reduce__(self) -> tuple[type[Forest], tuple[object, ...]]:
        """Pickle without what is cached."""
        return Forest, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    @cached_property
    def walker(self) -> Walker:
        most_levels = int(self.set_levels.max())
        arrays = self.packed, self.roots, self.pool, self.set_levels
        trees = Trees(*arrays, self.n_classes, most_levels, self.width)
        return Walker(trees, self.leaves.rows)


class Joiner:
    """Joins parts of a forest in order, as threads hand them in."""

    def __init__(self, n_trees: int) -> None:
        self._n_trees, self._joined = n_trees, 0
        self._lock = threading.Lock()
        self._waiting: dict[int, Forest] = {}
        self._arrays: list[Appender] = []

    def add(self, first_tree: int, part: Forest) -> None:
        with self._lock:
            self._waiting[first_tree] = part
            while self._joined in self._waiting:
                self._append(self._waiting.pop(self._joined))

    def finish(self) -> Forest:
        if not self._arrays:
            return self._first
        packed, pool, roots, *leaves = (appender.finish() for appender in self._arrays)
        return replace(self._first, packed=packed, roots=roots, pool=pool, leaves=Leaves(*leaves))

    def _append(self, part: Forest) -> None:
        if not self._joined:
            self._first = part
            if part.n_trees < self._n_trees:
                owned = part.packed, part.pool, part.roots, *part.leaves
                self._arrays = [Appender(it, self._n_trees / part.n_trees) for it in owned]
        else:
            packed, pool, roots, *leaves = self._arrays
            roots.append(part.roots[1:] + packed.size)
            added = packed.append(part.packed)
            if len(part.pool):
                added["value"][np.flatnonzero(added["question"] & POOLED != 0)] += pool.size
                pool.append(part.pool)
            for appender, numbers in zip(leaves, part.leaves, strict=True):
                appender.append(numbers)
        self._joined += part.n_trees
