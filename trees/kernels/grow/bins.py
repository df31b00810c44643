"""Choose bins for four candidates' keys, and sum the node's rows into them.

Bin b is summed into row b + 1 of the histogram. A row has one cell for each channel.
"""

from typing import NamedTuple

import numpy as np

from trees.kernels.runtime.arithmetic import bit_length, to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import (
    LANES,
    Lanes,
    greater,
    greatest,
    lane_bits,
    lane_numbers,
    lesser,
    narrow,
    spread,
    where,
    widen,
)
from trees.kernels.runtime.spans import Record, add_to_lanes

from .keys import close_gaps, close_gaps_in_lane
from .state import MAX_BINS, SMALL_NODE, TrainingData, Work

# Bins cost time by their number and channels, and looking inside them by their rows. The two
# balance at a multiple of the square root of rows / channels.
_BINS_PER_ROOT = 12
_ROWS_PER_BIN = 4
_MOST_SINGLE_KEYS = 512


class Bins(NamedTuple):
    """Key k is in bin (k − origin) >> shift."""

    candidates: Lanes
    keys: int  # where they start in `Work.keys`
    origin: Lanes
    shift: Lanes
    last: Lanes  # each lane's last bin
    number: int


@inlined
def choose_bins(
    work: Work,
    node: Record,
    candidates: Lanes,
    keys: int,
    low: Lanes,
    high: Lanes,
    unordered: Lanes,
) -> Bins:
    """A bin for every key where that is cheap, or the keys are levels; else wider bins."""
    size, zero = node.size, spread(np.int32(0))
    widest = greatest(high - low)
    if widest < lesser(size + 4, _MOST_SINGLE_KEYS):
        return Bins(candidates, keys, low, zero, high - low, widest + 1)
    if size <= SMALL_NODE:
        close_gaps(work, size, keys)
        return Bins(candidates, keys, zero, zero, zero + (size - 1), size)

    scattered = lane_bits(unordered & (high - low >= size))
    if scattered:
        for lane in range(LANES):
            if scattered >> lane & 1:
                key_bits = bit_length(float(high[lane]))
                highest = close_gaps_in_lane(work, size, LANES * keys + lane, key_bits)
                low, high = (
                    where(lane_numbers() == lane, 0, low),
                    where(lane_numbers() == lane, highest, high),
                )

    levels = greatest(where(unordered, high - low, 0))  # the others may as well have as many bins
    most = lesser(size // _ROWS_PER_BIN, int(_BINS_PER_ROOT * np.sqrt(size / node.channels)))
    most = lesser(greater(most, levels), MAX_BINS - 2)
    shift = narrow(bit_length(to_floats(widen(high - low)) * (1 / most)))
    shift = where(unordered, 0, greater(shift, 0))
    # The lowest key gets a bin to itself: in real tables it is often a zero that most rows share.
    origin = low - (1 << shift) + 1
    last = high - origin >> shift
    return Bins(candidates, keys, origin, shift, last, greatest(last) + 1)


@helper
def fill_bins(data: TrainingData, work: Work, node: Record, bins: Bins, used: int) -> None:
    size, channels, histogram = node.size, node.channels, work.histogram
    keys, origin, shift = bins.keys, bins.origin, bins.shift
    for cell in range((bins.number + 1) * channels):
        histogram[cell] = spread(0)
    regression = data.n_classes == 0
    for i in range(size):
        cells = (work.keys[keys + i] - origin >> shift) * channels
        add_to_lanes(histogram, channels + work.channels[i], cells, work.amounts[i], used)
        if regression:
            add_to_lanes(histogram, channels + 2, cells, work.masses[i], used)
