"""Write a finished node: a leaf with its outcome, or a question."""

import numpy as np

from .jit import helper, inlined, kernel
from .lanes import as_bits, as_float
from .layout import COLUMN_SHIFT, IS_SET, MASK_LEVELS, MISSING_LEFT, POOLED
from .sort import TAG_BITS, sort_tagged
from .spans import Span, flat, read_int32, spans
from .state import LOW_HALF, Output, Record, Table, Work


@inlined
def write_leaf(table: Table, work: Work, output: Output, node: Record, branch: Record) -> None:
    index, progress = branch.node, work.progress[0]
    leaf = output.nodes[index]
    leaf.question = leaf.child = 0
    output.rows[index], output.weights[index] = node.size, node.weight / node.unit
    if table.n_classes == 0:
        squares = 0.0
        for i in range(node.size):
            residual = table.targets[work.entries[branch.start + i] & LOW_HALF] - node.mean
            squares += residual * residual * (work.masses[i] >> node.row_bits)
        leaf.value, output.variances[index] = node.mean, squares / node.weight
    elif node.channels == 1:
        leaf.value = work.class_of[0]
    else:
        at = progress.pooled
        leaf.question, leaf.value, output.pool[at] = POOLED, at, node.channels
        for channel in range(node.channels):
            output.pool[at + 1 + 2 * channel] = work.class_of[channel]
            output.pool[at + 2 + 2 * channel] = work.totals[channel] / node.weight
        progress.pooled += 1 + 2 * node.channels


@helper
def write_set(
    table: Table, work: Work, output: Output, index: int, column: int, left: Record
) -> None:
    """Ask for the levels that the rows of the `left` branch have."""
    seen, listed, width = work.seen, flat(work.sorting), table.rank_bytes
    mask = count = 0
    for i in range(left.start, left.start + left.size):
        cell = column * table.n_rows + (work.entries[i] & LOW_HALF)
        rank = read_int32(table.ranks, cell * width) & ((1 << 8 * width) - 1)
        if table.levels[column] <= MASK_LEVELS:
            mask |= 1 << rank
        elif not seen[rank]:
            seen[rank], listed[count] = 1, rank << TAG_BITS
            count += 1
    node, progress = output.nodes[index], work.progress[0]
    node.question, node.value = (column + 1) << COLUMN_SHIFT | IS_SET, as_float(mask)
    if count:
        first, at = sort_tagged(work.sorting, count, 8 * width), progress.pooled
        node.question, node.value, output.pool[at] = node.question | POOLED, at, count
        for k in range(count):
            output.pool[at + 1 + k] = listed[first + k] >> TAG_BITS
            seen[listed[first + k] >> TAG_BITS] = 0
        progress.pooled += 1 + count


@inlined
def write_threshold(node: Record, column: int, missing_left: bool, below: int, above: int) -> None:
    """Note the rows on either side of the threshold, for `finish_trees` to look up."""
    node.question = (column + 1) << COLUMN_SHIFT | MISSING_LEFT * missing_left
    node.value = as_float(below << 32 | above)


@inlined
def halfway(below: float, above: float) -> float:
    """A threshold with below <= threshold < above. Above a missing value, every number is below."""
    if above != above:
        return np.inf
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@kernel
def finish_trees(arrays: Output, cells: Span, row_step: int, column_step: int) -> int:
    """Look up thresholds, and move the leaves' statistics to the front. Returns the leaf count.

    In a loop of their own, the scattered reads of the table overlap.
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
        elif not node.question & IS_SET:
            first, rows = ((node.question >> COLUMN_SHIFT) - 1) * column_step, as_bits(node.value)
            below, above = (rows >> 32) * row_step, (rows & LOW_HALF) * row_step
            node.value = halfway(values[first + below], values[first + above])
    return leaves
