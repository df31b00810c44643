"""Passes over the nodes of fitted trees. A parent always comes before its children."""

from .jit import kernel
from .spans import Span, spans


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
