"""Choose bins over each candidate's range of keys, and sum the node's rows into a histogram.

Bin b is row b + 1 of the histogram, and row 0 stays zero. A row has a cell for each channel, and a
cell has a lane for each candidate. Take one lane, with origin 7 and shift 2, and rows of classes A
and B at the keys 10 A, 10 A, 11 B, 14 A, 15 B and 18 B:

    histogram row   bin   keys       weight of A   weight of B
    0                                0             0
    1               0     7 to 10    2             0
    2               1     11 to 14   1             1
    3               2     15 to 18   0             2

`edges.py` and `refine.py` continue this example. A real node so small gets a bin for each key.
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

from .keys import renumber_keys, renumber_lane
from .state import MAX_BINS, SMALL_NODE, TrainingData, Work

# More bins take longer to score, and fewer leave more rows to sort in `refine.py`. The two costs
# balance at about this many bins times the square root of rows ÷ channels.
_BINS_PER_ROOT = 12
_ROWS_PER_BIN = 4  # at least, on average
_MOST_SINGLE_KEYS = 512  # the widest range of keys that may get a bin for each


class Bins(NamedTuple):
    """Key k is in bin (k − origin) >> shift."""

    candidates: Lanes
    keys: int  # where their keys start in `Work.keys`
    origin: Lanes
    shift: Lanes
    last: Lanes  # each lane's last bin
    number: int  # of bins, in the lane that has most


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
    """Give each key its own bin where that is cheap, and otherwise 2**shift keys to a bin.

    In the `unordered` lanes the keys are levels of a category, which never share a bin.
    """
    size, zero = node.size, spread(np.int32(0))
    widest = greatest(high - low)
    if widest < lesser(size + 4, _MOST_SINGLE_KEYS):
        return Bins(candidates, keys, low, zero, high - low, widest + 1)
    if size <= SMALL_NODE:
        renumber_keys(work, size, keys)
        return Bins(candidates, keys, zero, zero, zero + (size - 1), size)

    # A category with more levels than the node has rows would leave most of its bins empty.
    scattered = lane_bits(unordered & (high - low >= size))
    if scattered:
        for lane in range(LANES):
            if scattered >> lane & 1:
                key_bits = bit_length(float(high[lane]))
                highest = renumber_lane(work, size, LANES * keys + lane, key_bits)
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
    """Clear the histogram, and add each row's amount to its bin in every lane that is used."""
    size, channels, histogram = node.size, node.channels, work.histogram
    keys, origin, shift = bins.keys, bins.origin, bins.shift
    zero = work.left_masses[0]  # given a constant, LLVM would call memset, which starts slowly
    for cell in range((bins.number + 1) * channels):
        histogram[cell] = zero
    regression = data.n_classes == 0
    for i in range(size):
        cells = (work.keys[keys + i] - origin >> shift) * channels
        add_to_lanes(histogram, channels + work.channels[i], cells, work.amounts[i], used)
        if regression:
            add_to_lanes(histogram, channels + 2, cells, work.masses[i], used)
