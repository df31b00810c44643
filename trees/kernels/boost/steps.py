"""What the leaves of a grown tree add to the raw score."""

import numpy as np

from trees.kernels.grow.draws import draw_below
from trees.kernels.nodes import question_column
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import greater, lesser, where
from trees.kernels.runtime.spans import Span, record, spans

from .state import Rules

# For each node: the range and the weighted sum of the steps below it, and the range they may have.
EXTENT = record("", "lowest highest total weight floor ceiling")


@inlined
def _clip(value: float, low: float, high: float) -> float:
    return lesser(greater(value, low), high)


@helper
def select_quantile(values: Span, weights: Span, first: int, last: int, quantile: float) -> float:
    """The weighted quantile of some values, which are overwritten. Weights are whole numbers.

    If exactly that share of the weight lies below a gap between two values, it is their midpoint.
    """
    total = 0
    for i in range(first, last):
        total += weights[i]
    wanted, passed, next_above = quantile * total, 0, np.inf
    while True:
        pivot = values[first + draw_below(first, last, last - first)]
        below, equal, above = passed, 0, next_above
        for i in range(first, last):
            below += where(values[i] < pivot, weights[i], 0)
            equal += where(values[i] == pivot, weights[i], 0)
            above = lesser(where(values[i] > pivot, values[i], np.inf), above)
        if below < wanted <= below + equal:
            return pivot / 2 + above / 2 if wanted == below + equal and above < np.inf else pivot
        goes_down, kept = wanted <= below, first
        for i in range(first, last):
            value = values[i]
            values[kept], weights[kept] = value, weights[i]
            kept += value < pivot if goes_down else value > pivot
        last = kept
        if goes_down:
            next_above = pivot
        else:
            passed = below + equal


@helper
def finish_steps(
    rules: Rules, nodes: Span, weights: Span, first: int, last: int, extents: Span
) -> None:
    """Shrink the steps in one tree's leaves, and make them obey `rules.directions`.

    Each split on a directed column gets a boundary, which the steps on its two sides may not cross.
    It lies between those of the two sides if they do not overlap, so that nothing is lost. A
    forest's `clip_means` instead repeats the boundaries that its search has already kept to.
    """
    for back in range(last - first):
        index = last - first - 1 - back
        node, own = nodes[first + index], extents[index]
        if node.child == 0:
            node.value = _clip(rules.rate * node.value, -rules.largest_step, rules.largest_step)
            own.lowest = own.highest = node.value
            own.weight, own.total = weights[first + index], weights[first + index] * node.value
        else:
            left, right = extents[index + node.child], extents[index + node.child + 1]
            own.lowest = lesser(left.lowest, right.lowest)
            own.highest = greater(left.highest, right.highest)
            own.weight, own.total = left.weight + right.weight, left.total + right.total
    extents[0].floor, extents[0].ceiling = -np.inf, np.inf
    for index in range(last - first if len(rules.directions) else 0):
        node, own = nodes[first + index], extents[index]
        if node.child == 0:
            node.value = _clip(node.value, own.floor, own.ceiling)
            continue
        direction = rules.directions[question_column(node.question)]
        low = extents[index + node.child + (direction < 0)]
        high = extents[index + node.child + (direction >= 0)]
        low.floor = high.floor = own.floor
        low.ceiling = high.ceiling = own.ceiling
        if direction:
            middle = (low.total / low.weight + high.total / high.weight) / 2
            start, end = lesser(low.highest, high.lowest), greater(low.highest, high.lowest)
            low.ceiling = high.floor = _clip(_clip(middle, start, end), own.floor, own.ceiling)


@kernel
def finish_tree(rules: Rules, nodes: Span, weights: Span, extents: Span) -> None:
    """`finish_steps`, for a tree that was grown elsewhere."""
    finish_steps(spans(rules), spans(nodes), spans(weights), 0, len(nodes), spans(extents))


@kernel
def select_quantiles(values: Span, weights: Span, ends: Span, quantile: float, out: Span) -> None:
    """`select_quantile` of each run of values, up to each of `ends`."""
    first = 0
    for run in range(len(ends)):
        last = spans(ends)[run]
        spans(out)[run] = select_quantile(spans(values), spans(weights), first, last, quantile)
        first = last
