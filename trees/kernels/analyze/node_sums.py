"""Sums over the nodes of fitted trees, from which any pruned version of a tree can be scored.

A parent's number is below its children's, so a backward loop visits children first and a forward
loop parents first. A leaf's left child is -1, and so is a root's parent.
"""

import numpy as np

from trees.arrays import Floats, Ints
from trees.kernels.runtime.jit import kernel
from trees.kernels.runtime.lanes import greater, lesser
from trees.kernels.runtime.spans import Span, spans


@kernel
def sum_upwards(left_children: Span, width: int, per_node: Span) -> None:
    """Add to each node's `width` numbers those of all the nodes below it."""
    lefts, numbers = spans(left_children), spans(per_node)
    for node in range(len(lefts) - 1, -1, -1):
        if lefts[node] >= 0:
            for k in range(width):
                left = lefts[node] * width + k
                numbers[node * width + k] += numbers[left] + numbers[left + width]


@kernel
def sum_downwards(parent_nodes: Span, per_node: Span) -> None:
    """Add to each node's number those of all its ancestors."""
    parents, numbers = spans(parent_nodes), spans(per_node)
    for node in range(len(parents)):
        if parents[node] >= 0:
            numbers[node] += numbers[parents[node]]


@kernel
def measure_gaps(left_children: Span, width: int, per_node: Span, out: Span) -> None:
    """For each inner node, the squared distance between its two children's `width` numbers."""
    lefts, numbers, gaps = spans(left_children), spans(per_node), spans(out)
    for node in range(len(lefts)):
        if lefts[node] >= 0:
            squares = 0.0
            for left in range(lefts[node] * width, (lefts[node] + 1) * width):
                gap = numbers[left] - numbers[left + width]
                squares += gap * gap
            gaps[node] = squares


@kernel
def add_errors(
    parent: Ints,
    mean: Floats,
    leaves: Ints,
    y: Floats,
    weight: Floats,
    squared: bool,
    errors: Floats,
) -> None:
    """Add to each node the error that its rows would have, were it a leaf."""
    for row in range(len(leaves)):
        node = np.int64(leaves[row])
        while node >= 0:
            error = abs(y[row] - mean[node])
            errors[node] += weight[row] * (error * error if squared else error)
            node = parent[node]


@kernel
def count_ordered_pairs(
    ranks: Ints, positive: Floats, negative: Floats, below: Floats, pairs: Floats
) -> None:
    """Track the numerator of ROC AUC while groups of rows are added and removed one by one.

    Group i has `positive[i]` and `negative[i]` weight at the score ranked `ranks[i]`; weights below
    zero remove it. `pairs[i]` becomes the weight, after step i, of the pairs whose positive row
    outranks the negative one. A tie counts half. `below` starts at zero, and holds a Fenwick tree
    of each class's weight by rank.
    """
    count = positives = 0.0
    for group in range(len(ranks)):
        lower_positives = lower_negatives = 0.0
        for end in (ranks[group], ranks[group] + 1):  # without its ties, then with them
            while end > 0:
                lower_positives += below[end, 0] / 2
                lower_negatives += below[end, 1] / 2
                end &= end - 1
        count += positive[group] * (lower_negatives + negative[group] / 2)
        count += negative[group] * (positives - lower_positives)
        pairs[group] = count
        positives += positive[group]
        place = ranks[group] + 1
        while place < len(below):
            below[place, 0] += positive[group]
            below[place, 1] += negative[group]
            place += place & -place


@kernel
def clip_means(
    left_children: Span, per_node: Span, floors: Span, ceilings: Span, out: Span
) -> None:
    """Bring each node's mean in `out` into its range, as `grow/limits.py` describes it.

    `per_node` is 1 where a split must rise, -1 where it must fall, else 0. Ranges start unlimited.
    """
    lefts, directions, means = spans(left_children), spans(per_node), spans(out)
    lower, upper = spans(floors), spans(ceilings)
    for node in range(len(lefts)):
        if lefts[node] >= 0:
            low, high = lefts[node] + (directions[node] < 0), lefts[node] + (directions[node] >= 0)
            for child in range(lefts[node], lefts[node] + 2):
                lower[child], upper[child] = lower[node], upper[node]
                means[child] = lesser(greater(means[child], lower[node]), upper[node])
            if directions[node]:
                upper[low] = lower[high] = (means[low] + means[high]) / 2
