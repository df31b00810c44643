"""The whole cost-complexity pruning path of each tree, in one pass up and one pass down.

Making a leaf of a node gives up some drop in impurity and saves some leaves. It pays from alpha =
drop ÷ leaves saved. Going up, each node keeps the pruning steps below it in a heap. A step whose
alpha is at least the node's own never happens by itself, because the node is cut first, so the node
absorbs its drop and its leaves. Going down, each alpha is capped by its parent's.

In the tree of `nodes.py`, node 1 drops 12.5 and the root 306.25. Each saves one leaf, so those are
their alphas. Had the root dropped only 2.5, it would absorb node 1, and both would get 15 ÷ 2.
"""

from trees.kernels.runtime.jit import inlined, kernel
from trees.kernels.runtime.lanes import lesser
from trees.kernels.runtime.spans import Span, spans


@inlined
def _merge(alphas: Span, links: Span, first: int, second: int) -> int:
    """Join two skew heaps, with the largest alpha on top, and return the top. -1 is an empty heap.

    `links[3 * k]` is the top of the heap for node k's subtree, and the next two items are k's
    children in its heap. The last item of `links` is scratch space.
    """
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
    """Write to `out` the alpha from which each inner node is pruned.

    `heaps` starts as all -1 and `ones` as all 1. They and `decreases` are overwritten.
    """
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
