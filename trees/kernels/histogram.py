"""Sum a node's rows into bins of keys, four candidates at once, and score the edges between bins.

Edge e has bins 0 to e − 1 on its left. Bin e − 1 is summed into the histogram's row e, and then
the rows are accumulated, so that row e holds everything left of edge e.
"""

from typing import NamedTuple

import numpy as np

from .bits import to_floats
from .criteria import TIE, class_gain, squared_term
from .jit import inlined
from .lanes import LANES, Lanes, greatest, lanes_of, least, narrow, spread, where, widen
from .spans import flat
from .state import Record, Rules, Table, Work

NO_CHOICE = 2**63 - 1


class Bins(NamedTuple):
    """Four candidates' keys, and how they are binned: key k is in bin (k − low) >> shift."""

    candidates: Lanes
    keys: int  # where they start in `Work.keys`
    low: Lanes
    shift: Lanes
    number: int


@inlined
def fill_bins(table: Table, work: Work, node: Record, bins: Bins) -> None:
    size, channels, cells = node.size, node.channels, flat(work.histogram)
    for cell in range((bins.number + 1) * channels):
        work.histogram[cell] = spread(0)
    stride = LANES * channels
    first_cells = narrow(lanes_of(0, 1, 2, 3)) + stride
    for i in range(size):
        cell = ((work.keys[bins.keys + i] - bins.low) >> bins.shift) * stride + first_cells
        channel, amount = LANES * work.channels[i], work.amounts[i]
        for lane in range(LANES):
            cells[(cell[lane] & 0xFFFFFFFF) + channel] += amount
        if table.n_classes == 0:
            mass = work.masses[i]
            for lane in range(LANES):
                cells[(cell[lane] & 0xFFFFFFFF) + 2 * LANES] += mass


@inlined
def leaves_enough(rules: Rules, size: int, rows_left: Lanes) -> Lanes:
    return (rows_left >= rules.min_leaf) & (rows_left <= size - rules.min_leaf)


@inlined
def offer(best: Record, slack: float, gain: float, choice: int, left_mass: int, keys: int) -> None:
    """Keep a split if it gains more than the best, or as much and comes earlier."""
    gains_more = gain > best.gain * (1 + TIE) + slack
    if gains_more | ((gain >= best.gain * (1 - TIE) - slack) & (choice < best.choice)):
        best.gain, best.choice, best.left_mass, best.keys = gain, choice, left_mass, keys


@inlined
def score_edges(table: Table, rules: Rules, work: Work, node: Record, bins: Bins) -> None:
    """Accumulate the histogram, and offer its best edge."""
    histogram, regression = work.histogram, table.n_classes == 0
    size, channels, row_bits, one_part = node.size, node.channels, node.row_bits, node.one_part
    total_part, total_weight, slack = work.totals[0], node.weight, node.slack
    first = second = mass = top_edge = spread(0)
    top_gain = to_beat = spread(-np.inf)
    for edge in range(1, bins.number + 1):
        cell = edge * channels
        if one_part:
            first += histogram[cell]
            second += histogram[cell + 1]
            histogram[cell], histogram[cell + 1] = first, second
            mass = mass + histogram[cell + 2] if regression else first + second
            part = to_floats(first + second if regression else first >> row_bits)
            gain = squared_term(part, to_floats(mass >> row_bits), total_part, total_weight)
        else:
            mass = spread(0)
            for at in range(cell, cell + channels):
                histogram[at] += histogram[at - channels]
                mass += histogram[at]
            gain = class_gain(rules, work, node, cell, to_floats(mass >> row_bits))
        work.left_masses[edge], work.edge_gains[edge] = mass, gain
        gain = where(leaves_enough(rules, size, mass & ((1 << row_bits) - 1)), gain, -np.inf)
        better = gain > to_beat
        top_edge, top_gain = where(better, edge, top_edge), where(better, gain, top_gain)
        to_beat = where(better, gain * (1 + TIE) + slack, to_beat)

    gain = greatest(top_gain)
    if gain > -np.inf:
        last_keys = widen(bins.low) + (top_edge << widen(bins.shift)) - 1
        choices = (bins.candidates << 34) + (last_keys << 2) + lanes_of(0, 1, 2, 3)
        choice = least(where(top_gain >= gain * (1 - TIE) - slack, choices, NO_CHOICE))
        lane = choice & (LANES - 1)
        left_mass = flat(work.left_masses)[LANES * top_edge[lane] + lane]
        offer(work.best[0], slack, gain, choice, left_mass, bins.keys)
