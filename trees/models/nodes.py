"""The nodes of a fitted forest in plain arrays. Inner nodes' statistics come from their leaves."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.config.model import Criterion
from trees.kernels.analyze.node_sums import clip_means, measure_gaps, sum_downwards, sum_upwards
from trees.kernels.grow.criteria import CRITERIA, POISSON, SQUARED, deviances
from trees.kernels.nodes import IS_CUT, IS_SET, MISSING_LEFT, POOLED, question_columns, unpack_cuts

from .flat import places_in_runs


class Leaves(NamedTuple):
    """Each leaf's training rows, in node order. A row drawn twice is one of twice the weight.

    Whole numbers may be as narrow as a byte, so widen them before any arithmetic.
    """

    rows: Array
    weight: Array
    variance: Array  # or half the mean deviance, under Poisson; empty for classes
    unclipped: Floats = np.empty(0)  # if monotonic: the mean, or the second class's share


def find_in_pool(pool: Floats, addresses: Array, width: int) -> tuple[Ints, Ints]:
    """For the lists at these addresses: their lengths, and the address of each of their items."""
    starts = addresses.astype(np.intp)
    counts = pool[starts].astype(np.intp)
    return counts, np.repeat(starts + 1, counts) + width * places_in_runs(counts)


def read_shares(leaves: Array, pool: Floats) -> tuple[Ints, Ints, Floats]:
    """Three arrays, with an item for each class in each packed leaf: leaf, label and share."""
    pure, mixed = (np.flatnonzero(leaves["question"] == flag) for flag in (0, POOLED))
    counts, pairs = find_in_pool(pool, leaves["value"][mixed], width=2)
    owners = np.append(pure, np.repeat(mixed, counts))
    labels = np.append(leaves["value"][pure], pool[pairs]).astype(np.intp)
    return owners, labels, np.append(np.ones(len(pure)), pool[pairs + 1])


def read_sets(questions: Array, pool: Floats) -> tuple[Ints, Ints]:
    """Two arrays, with an item for each member of each packed set: set, and level + 1.

    "Missing" is member 0.
    """
    flags = questions["question"] & IS_CUT
    is_long, cuts = flags == IS_SET | POOLED, np.flatnonzero(flags == IS_CUT)
    masks = np.where(flags & POOLED, 0, questions["value"].view(np.uint64)).astype("<u8")
    bits = np.flatnonzero(np.unpackbits(masks.view(np.uint8), bitorder="little").view(bool))
    counts, places = find_in_pool(pool, questions["value"][is_long], width=1)
    owners = np.append(bits >> 6, np.repeat(np.flatnonzero(is_long), counts))
    members = np.append(bits & 63, pool[places].astype(np.intp))
    if not len(cuts):
        return owners, members
    counts, _ = find_in_pool(pool, unpack_cuts(questions["value"][cuts])[0], width=1)
    cuts, ranks = np.repeat(cuts, counts), places_in_runs(counts)
    left = _cuts_send_left(questions["value"][cuts], ranks, pool)
    return np.append(owners, cuts[left]), np.append(members, ranks[left])


def _cuts_send_left(values: Floats, ranks: Ints | int, pool: Floats) -> Flags:
    """Whether each cut, given by its node's value, has that member in its set."""
    addresses, cuts, high_left = unpack_cuts(values)
    places = pool[addresses + 1 + ranks]
    return np.asarray((places > 0) & ((places > cuts) == high_left))


class NodeTable:
    """One item per node in each array, worked out when first asked for.

    A parent's number is below its children's. What a node lacks is -1, or NaN for a threshold.
    """

    def __init__(
        self,
        packed: Array,
        roots: Ints,
        pool: Floats,
        leaves: Leaves,
        n_classes: int,
        criterion: Criterion,
        is_many_way: bool = False,
        directions: tuple[int, ...] = (),
    ) -> None:
        self.is_many_way, self._directions = is_many_way, directions
        self._packed, self._roots, self._pool, self._leaves = packed, roots, pool, leaves
        self._n_classes, self._criterion = n_classes, CRITERIA[criterion]
        self.is_leaf: Flags = packed["child"] == 0
        self.left: Ints = np.where(self.is_leaf, -1, np.arange(len(packed)) + packed["child"])
        self.right: Ints = self.left + ~self.is_leaf
        self.feature: Ints = question_columns(packed["question"])
        self._inner, self._outer = np.flatnonzero(~self.is_leaf), np.flatnonzero(self.is_leaf)

    def __len__(self) -> int:
        return len(self._packed)

    @cached_property
    def is_set(self) -> Flags:
        """Whether the node splits on a set of levels rather than at a threshold."""
        return np.asarray(self._packed["question"] & IS_SET > 0)

    @cached_property
    def is_cut(self) -> Flags:
        """Whether its set is stored as a cut in its tree's order of the levels."""
        return np.asarray(self._packed["question"] & IS_CUT == IS_CUT)

    @cached_property
    def threshold(self) -> Floats:
        """Values up to it go left. It is infinite where the split is just "is it missing?"."""
        return np.where(self.is_leaf | self.is_set, np.nan, self._packed["value"])

    @cached_property
    def missing_left(self) -> Flags:
        question, value = self._packed["question"], self._packed["value"]
        left = np.where(self.is_set, value.view(np.int64) & 1, question & MISSING_LEFT) > 0
        pooled = question & IS_CUT == IS_SET | POOLED
        left[pooled] = self._pool[value[pooled].astype(np.intp) + 1] == 0
        left[self.is_cut] = _cuts_send_left(value[self.is_cut], 0, self._pool)
        return left

    def left_levels(self, node: int) -> list[int]:
        """The levels that a set split sends left. All others go right, to the heavier child."""
        ranks = read_sets(self._packed[node : node + 1], self._pool)[1]
        return [rank - 1 for rank in ranks.tolist() if rank]

    @cached_property
    def parent(self) -> Ints:
        parent = np.full(len(self), -1)
        parent[self.left[self._inner]] = parent[self.right[self._inner]] = self._inner
        return parent

    @cached_property
    def tree(self) -> Ints:
        return np.repeat(np.arange(len(self._roots) - 1), np.diff(self._roots))

    @cached_property
    def is_link(self) -> Flags:
        """Whether the node only carries on its parent's question, with a branch for each level.

        It is neither drawn nor ever made a leaf.
        """
        is_link = np.zeros(len(self), bool)
        if self.is_many_way:
            rest = self.right[self.is_set]
            is_link[rest] = self.feature[rest] == self.feature[self.is_set]
        return is_link

    @cached_property
    def depth(self) -> Ints:
        return self.sum_over_path(self.parent >= 0)

    @cached_property
    def questions_above(self) -> Ints:
        """The depth that users see, in which a many-way node counts once."""
        return self.depth - self.sum_over_path(self.is_link) if self.is_many_way else self.depth

    @cached_property
    def leaves_below(self) -> Ints:
        """1 at a leaf."""
        return self.sum_over_leaves(np.ones(len(self._outer))).astype(np.int64)

    @cached_property
    def rows(self) -> Ints:
        return self.sum_over_leaves(self._leaves.rows).astype(np.int64)

    @cached_property
    def weight(self) -> Floats:
        return self.sum_over_leaves(self._leaves.weight)

    @cached_property
    def value(self) -> Floats:
        """What a node predicts: its `mean`, clipped if the trees are monotonic."""
        if not self._directions:
            return self.mean
        # "Is it missing?" puts no values in order.
        directions = np.array(self._directions)[self.feature] * (self.threshold < np.inf)
        last, unlimited = self.mean[:, -1].copy(), np.full(len(self), np.inf)
        clip_means(self.left, directions, -unlimited, unlimited, last)
        return np.column_stack([1 - last, last] if self._n_classes else [last])

    @cached_property
    def mean(self) -> Floats:
        """The training rows' class shares, or their mean target: shape (nodes, outputs)."""
        leaves, (_, weight, _, unclipped) = self._packed.take(self._outer), self._leaves
        if self._n_classes:
            if self._directions:
                owners, labels = np.divmod(np.arange(2 * len(leaves)), 2)
                outcomes = np.column_stack([1 - unclipped, unclipped]).ravel()
            else:
                owners, labels, outcomes = read_shares(leaves, self._pool)
            sums = outcomes * weight[owners]
            if weight.dtype.kind == "u":
                sums = np.rint(sums)  # counts, so that classes that tie stay tied
        else:
            owners, labels = np.arange(len(leaves)), np.zeros(1, int)
            outcomes = unclipped if self._directions else leaves["value"]
            sums = outcomes * weight
        value = np.zeros((len(self), max(1, self._n_classes)))
        value[self._outer[owners], labels] = sums
        self.sum_over_subtree(value)
        value /= self.weight[:, None]
        value[self._outer[owners], labels] = outcomes
        return value

    @cached_property
    def impurity(self) -> Floats:
        if self._criterion.impurity:
            return self._criterion.impurity(self.mean)
        squares = self._drop.copy()
        squares[self._outer] = self._leaves.variance * self._leaves.weight
        return self.sum_over_subtree(squares) / self.weight

    @cached_property
    def decrease(self) -> Floats:
        """A split's drop in impurity, times its node's share of the tree's weight."""
        return np.asarray(self._drop / self.weight[self._roots[self.tree]])

    @cached_property
    def _drop(self) -> Floats:
        """Weight times impurity, less the same for the children."""
        drop, weight = np.zeros(len(self)), self.weight
        inner, left, right = self._inner, self.left[self._inner], self.right[self._inner]
        if self._criterion.code == SQUARED:  # from the children's means, which avoids cancellation
            measure_gaps(self.left, self.mean.shape[1], self.mean.reshape(-1), drop)
            drop[inner] *= weight[left] * weight[right] / weight[inner]
        elif self._criterion.code == POISSON:
            mean = self.mean[:, 0]
            for side in left, right:
                drop[inner] += weight[side] * deviances(mean[side], mean[inner])
        else:
            impurity = self.impurity
            sides = [weight[side] * (impurity[inner] - impurity[side]) for side in (left, right)]
            drop[inner] = np.maximum(sides[0] + sides[1], 0)
        return drop

    def ancestors_at(self, depth: int) -> Ints:
        """For each node, its ancestor at `depth`, or the node itself if it is no deeper."""
        numbers, own = np.arange(len(self)), self.questions_above
        ancestors = self.sum_over_path(np.where((own == depth) & ~self.is_link, numbers, 0))
        return np.where(own > depth, ancestors, numbers)

    def sum_over_leaves(self, per_leaf: Array) -> Floats:
        """For each node, the sum over the leaves below it. Leaves come in node order."""
        per_node = np.zeros((len(self), *per_leaf.shape[1:]))
        per_node[self._outer] = per_leaf
        return self.sum_over_subtree(per_node)

    def sum_over_subtree(self, per_node: Floats) -> Floats:
        """Add to each node's numbers, in place, those of all the nodes below it."""
        sum_upwards(self.left, per_node.size // len(self), per_node.reshape(-1))
        return per_node

    def sum_over_path(self, per_node: Array) -> Ints:
        """For each node, the sum of its own whole number and its ancestors'."""
        sums = per_node.astype(np.int64)
        sum_downwards(self.parent, sums)
        return sums
