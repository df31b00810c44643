"""Carry out the best split: part the node's rows, write its question, and stack its children."""

from .draws import LEFT_CHILD, RIGHT_CHILD, derive
from .jit import helper, inlined
from .lanes import LANES, greater, lesser, where
from .record import write_set, write_threshold
from .spans import flat
from .state import LOW_HALF, NO_CHOICE, Output, Record, Table, Work


@helper
def _partition(work: Work, start: int, size: int, low: int, high: int) -> tuple[int, int]:
    """Copy a node's entries, in order, to its children, which start at `low` and `high`.

    Returns the rows on either side of the threshold. Distances from the boundary wrap around, so
    those two are the farthest and the nearest. With keys up to 5 going low, and M for 2**31:

        key         2      9    5      7
        distance    M − 4  3    M − 1  1
    """
    best, keys = work.best[0], flat(work.keys)
    first_key = LANES * best.keys + (best.choice & (LANES - 1))
    boundary = ((best.choice >> 2) & LOW_HALF) + 1
    nearest, farthest = NO_CHOICE, 0
    for i in range(size):
        entry, distance = work.entries[start + i], keys[first_key + LANES * i] - boundary
        goes_low = distance < 0
        work.entries[where(goes_low, low, high)] = entry
        low += goes_low
        high += 1 - goes_low
        wrapped = (distance << 32 | entry & LOW_HALF) & NO_CHOICE
        nearest, farthest = lesser(nearest, wrapped), greater(farthest, wrapped)
    return farthest & LOW_HALF, nearest & LOW_HALF


@inlined
def split(table: Table, work: Work, output: Output, node: Record, column: int) -> None:
    """Replace the branch on top of the stack by its children: the low keys and the high ones."""
    progress, best = work.progress[0], work.best[0]
    top = progress.waiting - 1
    parent = work.stack[top]
    index, start, size, key = parent.node, parent.start, parent.size, parent.key
    low_size = best.left_mass & ((1 << node.row_bits) - 1)
    low_is_heavier = 2 * (best.left_mass >> node.row_bits) > node.weight
    half = len(work.entries) >> 1
    low_start = where(start < half, start + half, start - half)
    below, above = _partition(work, start, size, low_start, low_start + low_size)

    # The smaller child is grown first, which keeps the stack short on the deepest tree.
    low_first = 2 * low_size < size
    low, high = work.stack[top + low_first], work.stack[top + 1 - low_first]
    low.depth = high.depth = parent.depth + 1
    low.constant = high.constant = parent.constant
    low.complete = high.complete = parent.complete
    low.start, high.start = low_start, low_start + low_size
    low.size, high.size = low_size, size - low_size
    low.key, high.key = derive(key, LEFT_CHILD), derive(key, RIGHT_CHILD)

    # What this node never saw goes to the heavier child. So a set lists the lighter, as left.
    if table.levels[column]:
        low.node, high.node = progress.nodes + low_is_heavier, progress.nodes + 1 - low_is_heavier
        lighter = work.stack[top + (low_first != low_is_heavier)]
        write_set(table, work, output, index, column, lighter)
    else:
        low.node, high.node = progress.nodes, progress.nodes + 1
        missing_left = (best.choice >> 34) & 1 == 1 if best.missing_seen else low_is_heavier
        write_threshold(output.nodes[index], column, missing_left, below, above)
    output.nodes[index].child = progress.nodes - index
    progress.nodes += 2
    progress.waiting += 1
