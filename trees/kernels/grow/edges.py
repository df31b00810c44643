"""Score the splits at the edges between bins, and keep the best.

Edge e has bins 0 to e − 1 on its left. The histogram is turned into running totals on the way, so
that its row e holds everything left of edge e. For the example of `bins.py`, under Gini:

    edge   A on the left   B on the left   gain
    1      2               0               4.5
    2      3               1               4.5
    3      3               3               not a split

The two splits tie, so edge 1 wins by its lower key.
"""

import numpy as np

from trees.kernels.runtime.arithmetic import to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    greater,
    greatest,
    lane_numbers,
    least,
    spread,
    where,
    widen,
)
from trees.kernels.runtime.optional import either, skip
from trees.kernels.runtime.spans import Record, flat

from .bins import Bins
from .criteria import TIE, class_gain, squared_term
from .limits import limit_edge
from .state import Rules, TrainingData, Work
from .words import (
    NO_CHOICE,
    choice_lane,
    mass_rows,
    mass_weight,
    pack_choice,
    pack_mass,
)


@inlined
def enough_on_left(rules: Rules, node: Record, left_mass: Lanes) -> Lanes:
    """Whether the left side has the rows and the weight that a leaf needs."""
    has_rows = mass_rows(left_mass, node.row_bits) > rules.min_leaf - 1
    return has_rows & (left_mass > pack_mass(node.least_weight, 0, node.row_bits))


@inlined
def enough_on_right(rules: Rules, node: Record, left_mass: Lanes) -> Lanes:
    node_mass = pack_mass(int(node.weight), node.size, node.row_bits)
    return enough_on_left(rules, node, node_mass - left_mass)


@inlined
def offer(best: Record, slack: float, gain: float, choice: int, left_mass: int, keys: int) -> None:
    """Make a split the best if it gains more, or gains the same and has the lower choice."""
    gains_more = gain > best.gain * (1 + TIE) + slack
    if gains_more | ((gain >= best.gain * (1 - TIE) - slack) & (choice < best.choice)):
        best.gain, best.choice, best.left_mass, best.keys = gain, choice, left_mass, keys


@inlined
def _sum_one_part(work: Work, node: Record, n_bins: int, regression: bool) -> None:
    """Fill in running totals and gains where the gain is one term, so sums stay in registers."""
    histogram, channels, row_bits = work.histogram, node.channels, node.row_bits
    total_part, total_weight = work.totals[0], node.weight
    first = second = mass = spread(0)
    for edge in range(1, n_bins + 1):
        cell = edge * channels
        first += histogram[cell]
        second += histogram[cell + 1]
        histogram[cell], histogram[cell + 1] = first, second
        if regression:
            mass, part = mass + histogram[cell + 2], first + second
        else:
            mass, part = first + second, mass_weight(first, row_bits)
        work.left_masses[edge] = mass
        work.edge_gains[edge] = squared_term(
            to_floats(part), to_floats(mass_weight(mass, row_bits)), total_part, total_weight
        )


@inlined
def _sum_classes(rules: Rules, work: Work, node: Record, n_bins: int) -> None:
    """Fill in running totals and gains for any number of classes and any criterion."""
    histogram, channels = work.histogram, node.channels
    for edge in range(1, n_bins + 1):
        mass = spread(0)
        for cell in range(edge * channels, (edge + 1) * channels):
            histogram[cell] += histogram[cell - channels]
            mass += histogram[cell]
        work.left_masses[edge] = mass
        work.edge_gains[edge] = class_gain(
            rules, work, node, edge * channels, to_floats(mass_weight(mass, node.row_bits))
        )


@helper
def score_edges(
    data: TrainingData, rules: Rules, work: Work, node: Record, bins: Bins, used: int
) -> None:
    """Offer the best edge of the first `used` lanes."""
    if node.one_part:
        _sum_one_part(work, node, bins.number, data.n_classes == 0)
    else:
        _sum_classes(rules, work, node, bins.number)

    # Each lane's best edge. A later edge must win by more than rounding.
    slack = node.slack
    top_edge, top_gain, to_beat = spread(0), spread(-np.inf), spread(-np.inf)
    for edge in range(1, bins.number):
        mass = work.left_masses[edge]
        allowed = enough_on_left(rules, node, mass) & enough_on_right(rules, node, mass)
        gain = where(allowed, work.edge_gains[edge], -np.inf)
        gain = either(rules.extras, limit_edge, skip)(gain, data, rules, work, bins, edge, top_gain)
        top_edge, top_gain = where(gain > to_beat, edge, top_edge), greater(gain, top_gain)
        to_beat = greater(gain * (1 + TIE) + slack, to_beat)

    top_gain = where(lane_numbers() < used, top_gain, -np.inf)
    gain = greatest(top_gain)
    if gain > -np.inf:
        last_keys = widen(bins.origin + (1 << bins.shift) - 1) + (top_edge - 1 << widen(bins.shift))
        choices = pack_choice(bins.candidates, last_keys, lane_numbers())
        choice = least(where(top_gain >= gain * (1 - TIE) - slack, choices, NO_CHOICE))
        lane = choice_lane(choice)
        left_mass = flat(work.left_masses)[LANES * top_edge[lane] + lane]
        offer(work.best[0], slack, gain, choice, left_mass, bins.keys)
