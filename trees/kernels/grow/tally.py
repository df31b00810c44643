"""Turn a node's weights and targets into integers, so that every later sum is exact.

Each row gets a *channel*, which is the cell of a histogram bin that it adds to, and an *amount* to
add. In classification there is a channel for each class present in the node, and the amount is the
row's mass (see `words.py`). In a node of three rows, so with 2 row bits:

    class   times drawn   channel   amount
    0       1             0         0b1_01
    3       2             1         0b10_01
    3       1             1         0b1_01

In regression the amount is weight × residual, scaled to an integer. Positive amounts go to channel
0 and negative ones to channel 1, since `refine.py` needs the two sums apart. Channel 2 sums masses.
"""

from trees.kernels.runtime.arithmetic import SUM_BITS, bit_length, power_of_two
from trees.kernels.runtime.bits import pop_bit
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import LANES, as_bits, as_float, greater, lesser, spread
from trees.kernels.runtime.spans import Record, Span, flat

from .criteria import SQUARED, TIE
from .state import Rules, TrainingData, Work
from .words import entry_draws, entry_label, entry_row, pack_mass


@inlined
def _row_weight(weights: Span, entry: int, unit: float) -> int:
    """One draw's weight as an integer, never rounded down to nothing."""
    return greater(int(weights[entry_row(entry)] * unit + 0.5), 1) if len(weights) else 1


@inlined
def choose_units(data: TrainingData, work: Work, node: Record, start: int, size: int) -> None:
    """Choose `node.unit`: the largest power of two by which weights can safely be multiplied.

    A power of two keeps whole weights exact. The total must fit in a float, and in a mass.
    """
    node.size = size
    node.row_bits = bit_length(float(size))
    node.unit = 1.0
    if len(data.weights):
        total = 0.0
        for i in range(start, start + size):
            total += data.weights[entry_row(work.entries[i])] * entry_draws(work.entries[i])
        node.unit = power_of_two(lesser(SUM_BITS, 63 - node.row_bits) - 1 - bit_length(total))


@inlined
def _list_class(work: Work, label: int, channel: int, weight: int) -> int:
    """Give a class the next channel if it has any weight. Returns the next free channel."""
    work.channel_of[label], work.class_of[channel], work.totals[channel] = channel, label, weight
    return channel + (weight > 0)


@helper
def tally_classes(data: TrainingData, rules: Rules, work: Work, node: Record, start: int) -> bool:
    """Give each class that is present a channel, in order. Returns whether there are several."""
    size, row_bits, unit, two_classes = node.size, node.row_bits, node.unit, data.n_classes == 2
    # A small node has few of the classes, so note which are present and visit only those. Bit g of
    # `groups` stands for the labels with label >> group_bits == g.
    group_bits = greater(bit_length(float(data.n_classes)) - 6, 0)
    total = second = groups = 0
    for i in range(size):
        entry = work.entries[start + i]
        label, weight = entry_label(entry), entry_draws(entry)
        if len(data.weights):
            weight *= _row_weight(data.weights, entry, unit)
        total += weight
        if two_classes:
            second += weight & -label  # the weight if the label is 1, else 0
        else:
            # Rows take turns among the lanes, so that none waits for the last one's addition.
            flat(work.class_weights)[LANES * label + (i & LANES - 1)] += weight
            groups |= 1 << (label >> group_bits)
        work.amounts[i], work.channels[i] = pack_mass(weight, 1, row_bits), label

    channels = 0
    if two_classes:
        channels = _list_class(work, 1, _list_class(work, 0, channels, total - second), second)
    while groups:
        group, groups = pop_bit(groups)
        first = group << group_bits
        for label in range(first, lesser(first + (1 << group_bits), data.n_classes)):
            sums, four = flat(work.class_weights), LANES * label
            weight = sums[four] + sums[four + 1] + sums[four + 2] + sums[four + 3]
            channels = _list_class(work, label, channels, weight)
            work.class_weights[label] = spread(0)
    if 1 < channels < data.n_classes:
        for i in range(size):
            work.channels[i] = work.channel_of[work.channels[i]]
    node.weight, node.channels, node.scale = total, channels, 1.0
    node.one_part = channels == 2 and rules.criterion == SQUARED
    node.slack = 0.0 if rules.criterion == SQUARED else node.weight * TIE
    return channels > 1


@helper
def tally_targets(data: TrainingData, work: Work, node: Record, start: int) -> bool:
    """Find the mean, and each row's amount. Returns whether the targets differ."""
    size, row_bits, unit = node.size, node.row_bits, node.unit
    low = high = first = data.targets[entry_row(work.entries[start])]
    total, excess = 0, 0.0
    for i in range(size):
        entry = work.entries[start + i]
        target = data.targets[entry_row(entry)]
        weight = _row_weight(data.weights, entry, unit) * entry_draws(entry)
        low, high = lesser(low, target), greater(high, target)
        excess += (target - first) * weight
        work.masses[i] = pack_mass(weight, 1, row_bits)
        work.amounts[i] = as_bits(target)  # kept here until the second pass
        total += weight
    node.weight = total
    node.mean = first + excess / node.weight
    if low == high:
        return False

    # Residuals are measured from a centre near the mean, which changes no gain. A centre with few
    # bits, and a scale that is a power of two, keep round targets exact.
    range_bits = bit_length(high - low)
    grid = power_of_two(range_bits - 16)
    centre = (int((node.mean - low) * power_of_two(16 - range_bits)) + 0.5) * grid
    scale = power_of_two(SUM_BITS - 1 - range_bits - bit_length(node.weight))
    total = 0
    for i in range(size):
        entry = work.entries[start + i]
        residual = (as_float(work.amounts[i]) - low - centre) * scale
        amount = int(residual * _row_weight(data.weights, entry, unit)) * entry_draws(entry)
        work.amounts[i] = amount
        work.channels[i] = amount < 0
        total += amount
    work.totals[0] = total
    node.scale, node.channels, node.one_part, node.slack = scale, 3, True, 0.0
    node.steepest_up = greater(high - low - centre, grid) * scale
    node.steepest_down, node.origin = centre * scale, low + centre
    return True
