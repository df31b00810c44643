"""Put a category's levels in order once for a whole tree, which then splits it as a number.

Choosing the best set at every node overfits a column of many levels, and so does one order learnt
from all the rows. So a tree sorts the levels by their smoothed mean residual in a small sample of
its own rows. Ties fall at random, and the levels that the sample lacks are all tied in the middle.
With classes, the target is whether a row has the class of one row drawn at random.

A level's *place* counts from 1. A level that no training row has gets 0, which is no place.
A split of a short column is written as a set, and of a long one as a cut: see `kernels/nodes.py`.
"""

from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import greater
from trees.kernels.runtime.spans import flat

from .draws import LEVEL_SAMPLE, LEVEL_TIES, derive, draw_below
from .ranking import read_rank
from .sort import pack_tagged, sort_tagged, tag_of
from .state import TrainingData, Work
from .words import entry_draws, entry_label, entry_row

_ROWS_PER_SAMPLED = 10
_SMOOTHING = 10  # every level counts as if it had this many more rows, of residual 0
_MEAN_BITS, _TIE_BITS = 18, 16  # of a level's sort key
_MEAN_STEPS = 2 ** (_MEAN_BITS - 1) - 1


@helper
def draw_orders(data: TrainingData, work: Work, key: int, size: int) -> None:
    """Fill `work.orders` for the tree whose `size` rows start `work.entries`."""
    orders, sample_key = work.orders, derive(key, LEVEL_SAMPLE)
    count, mean, total = size // _ROWS_PER_SAMPLED + 1, 0.0, 0.0
    label = entry_label(work.entries[draw_below(sample_key, count, size)])
    for i in range(count):
        entry, drawn = work.entries[draw_below(sample_key, i, size)], orders.sample[i]
        drawn.row = entry_row(entry)
        drawn.weight = entry_draws(entry) * (data.weights[drawn.row] if len(data.weights) else 1.0)
        drawn.target = (
            1.0 * (entry_label(entry) == label) if data.n_classes else data.targets[drawn.row]
        )
        mean, total = mean + drawn.weight * drawn.target, total + drawn.weight
    for column in range(len(data.levels)):
        if data.order_starts[column]:
            _find_means(data, work, column, count, mean / total, _SMOOTHING * total / count)
            _place_levels(data, work, column, derive(derive(key, LEVEL_TIES), column))
            orders.addresses[column] = -1


@inlined
def _find_means(
    data: TrainingData, work: Work, column: int, count: int, mean: float, smoothing: float
) -> None:
    """Leave each level's smoothed mean residual in its `target`."""
    levels = work.orders.levels
    for rank in range(data.levels[column] + 1):
        levels[rank].target, levels[rank].weight = 0.0, smoothing
    for i in range(count):
        drawn = work.orders.sample[i]
        level = levels[read_rank(data, column, drawn.row)]
        level.target += drawn.weight * (drawn.target - mean)
        level.weight += drawn.weight
    for rank in range(data.levels[column] + 1):
        levels[rank].target /= levels[rank].weight


@inlined
def _place_levels(data: TrainingData, work: Work, column: int, key: int) -> None:
    orders, listed, start = work.orders, flat(work.sorting), data.order_starts[column]
    largest, count = 0.0, 0
    for rank in range(data.levels[column] + 1):
        largest = greater(largest, abs(orders.levels[rank].target))
    for rank in range(data.levels[column] + 1):
        if data.is_trained[start + rank]:
            share = orders.levels[rank].target / largest if largest > 0 else 0.0
            steps, tie = (
                int(share * _MEAN_STEPS) + _MEAN_STEPS,
                draw_below(key, count, 1 << _TIE_BITS),
            )
            listed[count] = pack_tagged(steps << _TIE_BITS | tie, rank)
            count += 1
    first = sort_tagged(work.sorting, count, _MEAN_BITS + _TIE_BITS)
    for place in range(count):
        orders.places[start + tag_of(listed[first + place])] = place + 1


@inlined
def place_of_row(data: TrainingData, work: Work, column: int, row: int) -> int:
    return work.orders.places[data.order_starts[column] + read_rank(data, column, row)]
