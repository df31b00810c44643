"""The whole cost-complexity path of each tree, in one pass up and one pass down.

A subtree's pruning is a series of steps, each giving up some drop in impurity to save some leaves,
at alpha = drop / leaves. Going up, a node joins its children's steps in a heap, and absorbs those
that would come no sooner than its own: it is cut first, and takes them along.
"""

from trees.kernels.runtime.jit import inlined, kernel
from trees.kernels.runtime.lanes import lesser
from trees.kernels.runtime.spans import Span, spans


@inlined
def _merge(alphas: Span, links: Span, first: int, second: int) -> int:
    """Join two skew heaps, largest alpha on top. Node k's links are 3k + 1 and 3k + 2."""
    slot = len(links) - 1
    while first >= 0 and second >= 0:
        if alphas[second] > alphas[first]:
            first, second = second, first
        links[slot], slot = first, 3 * first + 1
        first, links[slot + 1] = links[slot + 1], links[slot]
    links[slot] = first if first >= 0 else second
    return links[len(links) - 1]


@kernel
def find_alphas(left_children: Span, decreases: Span, ones: Span, heaps: Span, out: Span) -> None:
    """Write the alpha at which each inner node stops being split. `heaps` starts as all -1."""
    lefts, drops, saved = spans(left_children), spans(decreases), spans(ones)
    links, alphas = spans(heaps), spans(out)
    for node in range(len(lefts) - 1, -1, -1):
        left = lefts[node]
        if left < 0:
            continue
        top = _merge(alphas, links, links[3 * left], links[3 * left + 3])
        while top >= 0 and alphas[top] >= drops[node] / saved[node]:
            drops[node] += drops[top]
            saved[node] += saved[top]
            top = _merge(alphas, links, links[3 * top + 1], links[3 * top + 2])
        alphas[node] = drops[node] / saved[node]
        links[3 * node], links[3 * node + 1] = node, top
    for node in range(len(lefts)):
        if lefts[node] >= 0:
            for child in range(lefts[node], lefts[node] + 2):
                alphas[child] = lesser(alphas[child], alphas[node])
