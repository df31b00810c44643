"""Where the nodes of a drawn tree go from left to right."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Floats
from .view import Node


def place(nodes: Sequence[Node], widths: Mapping[Node, float], gap: float) -> dict[Node, float]:
    """Each node's centre, the root's being 0: a parent between its children, subtrees close up.

    A subtree's contour is how far left and right it reaches at each depth, from its root's centre.
    """
    contours: list[tuple[Floats, Floats]] = []
    spreads: dict[Node, float] = {}
    for node in reversed(nodes):  # so that both children's contours are on top of the stack
        lefts = rights = np.empty(0)
        if node.question:
            (yes_lefts, yes_rights), (no_lefts, no_rights) = contours.pop(), contours.pop()
            shared = min(len(yes_lefts), len(no_lefts))
            spread = spreads[node] = (np.max(yes_rights[:shared] - no_lefts[:shared]) + gap) / 2
            lefts = np.concatenate([yes_lefts - spread, no_lefts[shared:] + spread])
            rights = np.concatenate([no_rights + spread, yes_rights[shared:] - spread])
        half = widths[node] / 2
        contours.append((np.append(-half, lefts), np.append(half, rights)))

    centres = {nodes[0]: 0.0}
    for node in nodes:
        if node.parent:
            side = -1 if node.is_yes else 1
            centres[node] = centres[node.parent] + side * float(spreads[node.parent])
    return centres
