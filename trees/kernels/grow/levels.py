"""Put a category's levels in order, so that it can be searched like a column of numbers.

Levels go by their mean target. If red, green and blue have means 0.8, 0.1 and 0.5, the order is
green, blue, red, and the splits tried are {green} and {green, blue} against the rest. For
regression and two classes, the best of all subsets is among those. With more classes, levels go by
their share of the node's largest class, which is a heuristic. "Missing" is a level like any other.
"""

from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import LANES, greater, where
from trees.kernels.runtime.spans import Record, flat

from .bins import Bins
from .sort import pack_tagged, sort_tagged, tag_of
from .state import TrainingData, Work
from .words import mass_weight

_MEAN_BITS = 34  # means are sorted as integers of this many bits
_MEAN_STEPS = 2.0 ** (_MEAN_BITS - 1)


@inlined
def _largest_class(work: Work, channels: int) -> int:
    """The channel of the class with most weight. Of classes that tie, the first."""
    largest = 0
    for channel in range(1, channels):
        largest = where(work.totals[channel] > work.totals[largest], channel, largest)
    return largest


@helper
def order_levels(data: TrainingData, work: Work, node: Record, lane: int, n_bins: int) -> None:
    """Rearrange one lane of the histogram, and note each bin's new place in `work.places`."""
    cells, means, held = flat(work.histogram), flat(work.sorting), work.held_cells
    channels, row_bits, regression = node.channels, node.row_bits, data.n_classes == 0
    largest = _largest_class(work, channels) if data.n_classes > 2 else 0
    lowest = -node.steepest_down if regression else 0.0
    steps = _MEAN_STEPS / (node.steepest_up - lowest) if regression else _MEAN_STEPS
    count = 0
    for level in range(n_bins):
        first, mass = level * channels, 0
        for cell in range(first, first + channels):
            held[cell] = cells[LANES * (cell + channels) + lane]
            cells[LANES * (cell + channels) + lane] = 0
            mass += held[cell]
        if regression:
            mass, part = held[first + 2], held[first] + held[first + 1]
        else:
            part = mass_weight(held[first + largest], row_bits)
        mean = part / greater(mass_weight(mass, row_bits), 1)
        means[count] = pack_tagged(int((mean - lowest) * steps), level)
        count += mass > 0

    # Two levels split the same way in either order.
    ordered = sort_tagged(work.sorting, count, _MEAN_BITS) if count > 2 else 0
    for place in range(count):
        level = tag_of(means[ordered + place])
        flat(work.places)[LANES * level + lane] = place
        source, target = level * channels, (place + 1) * channels
        for channel in range(channels):
            cells[LANES * (target + channel) + lane] = held[source + channel]


@inlined
def rekey_levels(work: Work, size: int, bins: Bins, lane: int) -> None:
    """Renumber one lane's keys as `order_levels` moved its bins, ready for the partition."""
    keys, places, origin = flat(work.keys), flat(work.places), bins.origin[lane]
    for i in range(bins.keys, bins.keys + size):
        keys[LANES * i + lane] = origin + places[LANES * (keys[LANES * i + lane] - origin) + lane]
