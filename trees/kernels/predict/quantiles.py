"""Quantiles of the training targets that share a row's leaves.

The training rows are ranked by target, and each leaf lists its members' ranks in rising order. A
quantile is found by bisecting the range of ranks, so its cost hardly grows with the size of the
leaves. The tree of `nodes.py` has the sorted targets 10, 20, 50, 50, and these members:

    leaf (node)   0 (2)   1 (3)   2 (4)
    ranks         2, 3    0       1
    starts        0       2       3       4
"""

from typing import NamedTuple

from trees.kernels.runtime.bisection import first_above
from trees.kernels.runtime.jit import inlined, kernel
from trees.kernels.runtime.spans import Span, spans

# A share that falls short of a level by less than this is taken to reach it: 0.07 * 100 > 7.
_ROUNDING = 1e-9


class Members(NamedTuple):
    ranks: Span  # leaf after leaf
    starts: Span  # per leaf, and one more for the end
    weights: Span  # running total of weight along `ranks`, from 0; empty if every row weighs 1
    n_ranks: int
    n_trees: int


@inlined
def _weight_between(members: Members, first: int, last: int) -> float:
    if len(members.weights):
        return float(members.weights[last] - members.weights[first])
    return float(last - first)


@inlined
def _find_rank(members: Members, leaves: Span, at: int, level: float, windows: Span) -> int:
    """The lowest rank at or below which lies the share `level` of the weight in a row's leaves.

    Each leaf weighs 1 in all. While some of its ranks could still be the answer, it has a window of
    four numbers: the leaf, the start and the end of those ranks, and where the pivot cuts them.
    """
    count = members.n_trees
    for tree in range(count):
        leaf = windows[4 * tree] = leaves[at + tree]
        windows[4 * tree + 1] = members.starts[leaf]
        windows[4 * tree + 2] = members.starts[leaf + 1]
    needed, low, high = (level - _ROUNDING) * count, 0, members.n_ranks - 1
    while low < high:
        middle, share, found, left_over = (low + high) >> 1, 0.0, 0, 0
        for window in range(0, 4 * count, 4):
            leaf, first, last = windows[window], windows[window + 1], windows[window + 2]
            cut = windows[window + 3] = first_above(members.ranks, first, last, middle)
            whole = _weight_between(members, members.starts[leaf], members.starts[leaf + 1])
            share += _weight_between(members, first, cut) / whole
            found, left_over = found + cut - first, left_over + last - cut
        is_lower = left_over == 0 or (found > 0 and share >= needed)
        needed -= 0.0 if is_lower else share
        kept, low, high = 0, members.n_ranks, 0
        for window in range(0, 4 * count, 4):
            first = windows[window + 1] if is_lower else windows[window + 3]
            last = windows[window + 3] if is_lower else windows[window + 2]
            if first < last:
                windows[kept], windows[kept + 1], windows[kept + 2] = windows[window], first, last
                low, high = min(low, members.ranks[first]), max(high, members.ranks[last - 1])
                kept += 4
        count = kept // 4
    return low


@kernel
def find_quantiles(listed: Members, reached: Span, wanted: Span, scratch: Span, out: Span) -> None:
    """For each row of `reached`, which has a leaf for every tree, a rank for each wanted level."""
    members, leaves, levels, ranks = spans(listed), spans(reached), spans(wanted), spans(out)
    for row in range(len(leaves) // members.n_trees):
        for k in range(len(levels)):
            rank = _find_rank(members, leaves, row * members.n_trees, levels[k], spans(scratch))
            ranks[row * len(levels) + k] = rank
