"""Finish a node: partition its rows and write its split, or write it as a leaf."""

import numpy as np

from trees.kernels.nodes import (
    IS_CUT,
    IS_SET,
    MASK_LEVELS,
    MISSING_LEFT,
    POOLED,
    pack_cut,
    pack_question,
    question_column,
)
from trees.kernels.runtime.bits import high_half, low_half, pack_pair
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import LANES, as_bits, as_float, greater, lesser, where
from trees.kernels.runtime.optional import either, skip
from trees.kernels.runtime.spans import Record, Span, flat, spans

from .criteria import POISSON, deviance
from .draws import LEFT_CHILD, RIGHT_CHILD, derive
from .limits import divide_range
from .orders import place_of_row
from .random_splits import partition_values
from .ranking import read_rank
from .sort import pack_tagged, sort_key_of, sort_tagged
from .state import Output, Rules, TrainingData, Work
from .words import (
    candidate_missing_left,
    choice_candidate,
    choice_key,
    choice_lane,
    entry_row,
    mass_rows,
    mass_weight,
)

_LARGEST = 2**63 - 1


@inlined
def split(data: TrainingData, rules: Rules, work: Work, output: Output, column: int) -> None:
    """Apply `work.best` to the branch on top of the stack, and replace it by its two children.

    The `low` child gets the rows with keys up to the chosen one, and `high` the rest.
    """
    progress, node, best = work.progress[0], work.node[0], work.best[0]
    top = progress.waiting - 1
    parent = work.stack[top]
    index, start, size, key = parent.node, parent.start, parent.size, parent.key
    low_size = mass_rows(best.left_mass, node.row_bits)
    low_is_heavier = 2 * mass_weight(best.left_mass, node.row_bits) > node.weight
    half = len(work.entries) >> 1
    low_start = where(start < half, start + half, start - half)
    partition = either(rules.extras, _partition_either, _partition)
    below, above = partition(rules, work, start, size, low_start, low_start + low_size)

    # The smaller child is grown first, which keeps the stack short on the deepest tree.
    low_first = 2 * low_size < size
    low, high = work.stack[top + low_first], work.stack[top + 1 - low_first]
    low.depth = high.depth = parent.depth + 1
    low.constant = high.constant = parent.constant
    low.complete = high.complete = parent.complete
    low.start, high.start = low_start, low_start + low_size
    low.size, high.size = low_size, size - low_size
    low.key, high.key = derive(key, LEFT_CHILD), derive(key, RIGHT_CHILD)

    # Values that this node never saw must go to the heavier child. A set sends whatever it does not
    # list to the right, so the lighter child becomes the left one.
    if data.levels[column]:
        low.node, high.node = progress.nodes + low_is_heavier, progress.nodes + 1 - low_is_heavier
        if data.order_starts[column] and data.levels[column] > MASK_LEVELS:
            cut = place_of_row(data, work, column, below) + place_of_row(data, work, column, above)
            cut = either(rules.extras, _cut_if_drawn, skip)(cut >> 1, rules, best)
            _write_cut(data, work, output, index, column, cut, low_is_heavier)
        else:
            lighter = work.stack[top + (low_first != low_is_heavier)]
            _write_set(data, work, output, index, column, lighter)
    else:
        low.node, high.node = progress.nodes, progress.nodes + 1
        as_tried = candidate_missing_left(choice_candidate(best.choice))
        missing_left = as_tried if best.missing_seen else low_is_heavier
        _write_threshold(output.nodes[index], column, missing_left, below, above)
    either(rules.extras, _apply_extras, skip)(data, rules, work, output.nodes[index], low, high)
    output.nodes[index].child = progress.nodes - index
    progress.nodes += 2
    progress.waiting += 1


@inlined
def _cut_if_drawn(cut: int, rules: Rules, best: Record) -> int:
    return int(best.threshold) if rules.extras.is_random else cut


@inlined
def _apply_extras(
    data: TrainingData, rules: Rules, work: Work, written: Record, low: Record, high: Record
) -> None:
    """Write a threshold that was drawn, and give the children their ranges."""
    extras, parent = rules.extras, work.stack[work.progress[0].waiting - 1]
    low.lower = high.lower = parent.lower
    low.upper = high.upper = parent.upper
    column, rows = question_column(written.question), as_bits(written.value)
    if data.levels[column]:
        return
    if extras.is_random:
        written.value = work.best[0].threshold
    if not (len(extras.directions) and extras.directions[column]):
        return

    # "Is it missing?" puts no values in order, so it may go either way and divides no range.
    if extras.is_random:
        is_ordered = written.value < np.inf
    else:
        first = column * extras.column_step
        below = extras.cells[first + high_half(rows) * extras.row_step]
        above = extras.cells[first + low_half(rows) * extras.row_step]
        is_ordered = below < above
        if below != below:  # that question is always written with the missing on the right
            low.node, high.node = high.node, low.node
            _write_threshold(written, column, False, low_half(rows), high_half(rows))
    if is_ordered:
        divide_range(data, rules, work, low, high, extras.directions[column])


@helper
def _partition(
    rules: Rules, work: Work, start: int, size: int, low: int, high: int
) -> tuple[int, int]:
    """Copy a node's entries, in order, to its children, which start at `low` and `high`.

    Returns the two rows next to the threshold. To find them without a branch, each key's distance
    from the first high key is taken modulo M = 2**31. The last low row then has the largest
    distance, and the first high row the smallest. With keys up to 5 going low:

        key         2      9    5      7
        distance    M − 4  3    M − 1  1
    """
    best, keys = work.best[0], flat(work.keys)
    first_key = LANES * best.keys + choice_lane(best.choice)
    boundary = pack_pair(choice_key(best.choice) + 1, 0)
    nearest, farthest = _LARGEST, 0
    for i in range(size):
        distance = pack_pair(keys[first_key + LANES * i], 0) + (i - boundary)  # with i below it
        sign = distance >> 63  # -1 if the row goes low, else 0
        work.entries[where(distance < 0, low, high)] = work.entries[start + i]
        low, high = low - sign, high + sign + 1
        wrapped = distance & _LARGEST
        nearest, farthest = lesser(nearest, wrapped), greater(farthest, wrapped)
    below, above = work.entries[start + low_half(farthest)], work.entries[start + low_half(nearest)]
    return entry_row(below), entry_row(above)


@inlined
def _partition_either(
    rules: Rules, work: Work, start: int, size: int, low: int, high: int
) -> tuple[int, int]:
    if not rules.extras.is_random:
        return _partition(rules, work, start, size, low, high)
    partition_values(work, start, size, low, high)
    return 0, 0  # a threshold that was drawn needs no rows


@inlined
def write_leaf(
    data: TrainingData, rules: Rules, work: Work, output: Output, branch: Record
) -> None:
    """Write a leaf's mean or class shares, and its statistics."""
    index, progress, node = branch.node, work.progress[0], work.node[0]
    leaf = output.nodes[index]
    leaf.question = leaf.child = 0
    output.rows[index], output.weights[index] = node.size, node.weight / node.unit
    if data.n_classes == 0:
        errors = 0.0
        for i in range(node.size):
            target = data.targets[entry_row(work.entries[branch.start + i])]
            error = (target - node.mean) * (target - node.mean)
            error = either(rules.extras, _error_of_criterion, skip)(error, rules, target, node.mean)
            errors += error * mass_weight(work.masses[i], node.row_bits)
        leaf.value, output.variances[index] = node.mean, errors / node.weight
    elif node.channels == 1:
        leaf.value = work.class_of[0]
    else:
        at = progress.pooled
        leaf.question, leaf.value, output.pool[at] = POOLED, at, node.channels
        for channel in range(node.channels):
            output.pool[at + 1 + 2 * channel] = work.class_of[channel]
            output.pool[at + 2 + 2 * channel] = work.totals[channel] / node.weight
        progress.pooled += 1 + 2 * node.channels


@inlined
def _error_of_criterion(squared: float, rules: Rules, target: float, mean: float) -> float:
    return deviance(target, mean) if rules.criterion == POISSON and squared > 0 else squared


@helper
def _write_set(
    data: TrainingData, work: Work, output: Output, index: int, column: int, left: Record
) -> None:
    """Write a split that sends left the levels found in the rows of the `left` branch."""
    seen, listed, width = work.seen, flat(work.sorting), data.rank_bytes
    mask = count = 0
    for i in range(left.start, left.start + left.size):
        rank = read_rank(data, column, entry_row(work.entries[i]))
        if data.levels[column] <= MASK_LEVELS:
            mask |= 1 << rank
        elif not seen[rank]:
            seen[rank], listed[count] = 1, pack_tagged(rank, 0)
            count += 1
    node, progress = output.nodes[index], work.progress[0]
    node.question, node.value = pack_question(column, IS_SET), as_float(mask)
    if count:
        first, at = sort_tagged(work.sorting, count, 8 * width), progress.pooled
        node.question, node.value, output.pool[at] = node.question | POOLED, at, count
        for k in range(count):
            output.pool[at + 1 + k] = sort_key_of(listed[first + k])
            seen[sort_key_of(listed[first + k])] = 0
        progress.pooled += 1 + count


@helper
def _write_cut(
    data: TrainingData,
    work: Work,
    output: Output,
    index: int,
    column: int,
    cut: int,
    high_left: bool,
) -> None:
    """Write a split of the tree's order of levels. The first on a column puts that in the pool."""
    orders, progress, node = work.orders, work.progress[0], output.nodes[index]
    start, count = data.order_starts[column], data.levels[column] + 1
    if orders.addresses[column] < 0:
        at = orders.addresses[column] = progress.pooled
        output.pool[at] = count
        for rank in range(count):
            output.pool[at + 1 + rank] = orders.places[start + rank]
        progress.pooled += 1 + count
    node.question = pack_question(column, IS_CUT)
    node.value = pack_cut(orders.addresses[column], cut, high_left)


@inlined
def _write_threshold(node: Record, column: int, missing_left: bool, below: int, above: int) -> None:
    """Write a split whose value is, for now, the two rows next to it. See `finish_trees`."""
    node.question = pack_question(column, MISSING_LEFT * missing_left)
    node.value = as_float(pack_pair(below, above))


@inlined
def halfway(below: float, above: float) -> float:
    """The midpoint, kept to below <= threshold < above. Infinity if `above` is missing."""
    if above != above:
        return np.inf
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@kernel
def finish_trees(
    arrays: Output, are_drawn: bool, cells: Span, row_step: int, column_step: int
) -> int:
    """Turn pairs of rows into thresholds, unless those `are_drawn`, and gather leaves' statistics.

    Returns the number of leaves. Reading the table's values misses the cache, and in a loop of
    their own those misses overlap, which is why the grower leaves them for this.
    """
    output, values = spans(arrays), spans(cells)
    leaves = 0
    for index in range(len(output.nodes)):
        node = output.nodes[index]
        if node.child == 0:
            output.rows[leaves], output.weights[leaves] = output.rows[index], output.weights[index]
            if len(output.variances):
                output.variances[leaves] = output.variances[index]
            leaves += 1
        elif not (are_drawn or node.question & IS_SET):
            first, rows = question_column(node.question) * column_step, as_bits(node.value)
            below, above = high_half(rows) * row_step, low_half(rows) * row_step
            node.value = halfway(values[first + below], values[first + above])
    return leaves
