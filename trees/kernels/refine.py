"""Try every threshold inside the live bins of one lane."""

from .criteria import class_gain, squared_term
from .histogram import Bins, leaves_enough, offer
from .jit import inlined
from .lanes import LANES, spread
from .sort import sort_distinct
from .spans import flat
from .state import LOW_HALF, Record, Rules, Table, Work


@inlined
def pick_live_rows(work: Work, size: int, bins: Bins, lane: int) -> int:
    """List the rows of live bins in `work.sorting`, as key << 32 | row. Returns their number."""
    keys, picked = flat(work.keys), flat(work.sorting)
    low, shift, first_key = bins.low[lane], bins.shift[lane], LANES * bins.keys + lane
    count = 0
    for i in range(size):
        key = keys[first_key + LANES * i]
        picked[count] = (key << 32) + i
        count += (work.live[(key - low) >> shift] >> lane) & 1
    return count


@inlined
def refine(table: Table, rules: Rules, work: Work, node: Record, bins: Bins, lane: int) -> None:
    """Move the live rows to the left one by one, each bin starting from the sums at its edge."""
    count = pick_live_rows(work, node.size, bins, lane)
    first = sort_distinct(work.sorting, count)
    picked, cells, best = flat(work.sorting), flat(work.histogram), work.best[0]
    low, shift, candidate = bins.low[lane], bins.shift[lane], bins.candidates[lane]
    row_bits, channels, regression = node.row_bits, node.channels, table.n_classes == 0
    cell = -1
    mass = part = 0
    for at in range(first, first + count - 1):
        key, i = picked[at] >> 32, picked[at] & LOW_HALF
        edge = (key - low) >> shift
        if edge * channels != cell:
            cell = edge * channels
            mass = flat(work.left_masses)[LANES * edge + lane]
            part = cells[LANES * cell + lane] + regression * cells[LANES * (cell + 1) + lane]
        amount, channel = work.amounts[i], work.channels[i]
        mass += work.masses[i] if regression else amount
        weight = spread(float(mass >> row_bits))
        if node.one_part:
            part += amount if regression else amount & (channel - 1)
            left = spread(float(part if regression else part >> row_bits))
            gain = squared_term(left, weight, work.totals[0], node.weight)[0]
        else:
            cells[LANES * (cell + channel) + lane] += amount
            gain = class_gain(rules, work, node, cell, weight)[lane]
        allowed = leaves_enough(rules, node.size, mass & ((1 << row_bits) - 1))
        if allowed & (picked[at + 1] >> 32 != key):
            offer(best, node.slack, gain, (candidate << 34) + (key << 2) + lane, mass, bins.keys)
