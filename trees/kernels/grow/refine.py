"""Try every threshold inside the live bins of one lane."""

from trees.kernels.runtime.arithmetic import bit_length
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import LANES, greater, lane_bits, lane_numbers, spread, widen
from trees.kernels.runtime.spans import flat

from .bins import Bins
from .criteria import TIE, class_gain, squared_term
from .edges import enough_on_left, enough_on_right, offer
from .sort import TAG, TAG_BITS, sort_tagged
from .state import Record, Rules, Table, Work


@helper
def shortlist_rows(work: Work, size: int, bins: Bins, lanes: int) -> int:
    """List the rows that are near a live bin in any of some lanes, in one pass for all of them.

    Bins are taken in 64 groups, so that a lane's live groups are the bits of one number.
    """
    group_bits, groups = greater(bit_length(float(bins.number)) - 6, 0), spread(0)
    for index in range(bins.number):
        groups |= ((work.live[index] & lanes) >> lane_numbers() & 1) << (index >> group_bits)
    origin, shift, count = bins.origin, bins.shift + group_bits, 0
    for i in range(size):
        work.shortlist[count] = i
        count += (
            lane_bits((groups >> widen(work.keys[bins.keys + i] - origin >> shift)) << 63 < 0) != 0
        )
    return count


@inlined
def _pick_live_rows(work: Work, listed: int, bins: Bins, lane: int) -> int:
    """List the rows of live bins in `work.sorting`, by key less origin. Returns how many."""
    keys, picked, live = flat(work.keys), flat(work.sorting), work.live
    origin, shift, first_key = bins.origin[lane], bins.shift[lane], LANES * bins.keys + lane
    count = 0
    for k in range(listed):
        i = work.shortlist[k]
        key = keys[first_key + LANES * i] - origin
        picked[count] = key << TAG_BITS | i
        count += live[key >> shift] >> lane & 1
    return count


@helper
def refine(
    table: Table, rules: Rules, work: Work, node: Record, bins: Bins, lane: int, listed: int
) -> None:
    """Move the live rows to the left one by one, each bin starting from the sums at its edge."""
    origin, shift, candidate = bins.origin[lane], bins.shift[lane], bins.candidates[lane]
    count = _pick_live_rows(work, listed, bins, lane)
    first = sort_tagged(work.sorting, count, shift + bit_length(float(bins.number - 1)))
    picked, cells, best = flat(work.sorting), flat(work.histogram), work.best[0]
    row_bits, channels, regression = node.row_bits, node.channels, table.n_classes == 0
    edge, mass, part = -1, 0, 0
    for at in range(first, first + count - 1):
        key, i = picked[at] >> TAG_BITS, picked[at] & TAG
        if key >> shift != edge:
            edge = key >> shift
            mass = flat(work.left_masses)[LANES * edge + lane]
            part = cells[LANES * edge * channels + lane]
            part += regression * cells[LANES * (edge * channels + 1) + lane]
        amount, channel = work.amounts[i], work.channels[i]
        mass += work.masses[i] if regression else amount
        if node.one_part:
            part += amount if regression else amount & (channel - 1)
            left = float(part if regression else part >> row_bits)
            gain = squared_term(left, float(mass >> row_bits), work.totals[0], node.weight)
        else:
            cells[LANES * (edge * channels + channel) + lane] += amount
            gain = class_gain(rules, work, node, edge * channels, spread(float(mass >> row_bits)))[
                lane
            ]
        if gain < best.gain * (1 - TIE) - node.slack or picked[at + 1] >> TAG_BITS == key:
            continue
        if enough_on_left(rules, node, mass) & enough_on_right(rules, node, mass):
            offer(
                best,
                node.slack,
                gain,
                candidate << 34 | key + origin << 2 | lane,
                mass,
                bins.keys,
            )
