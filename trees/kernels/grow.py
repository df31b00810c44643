"""The grower: one loop over a stack of nodes, for every task and criterion."""

from .criteria import TIE, weighted_decrease
from .draws import (
    LEFT_CHILD,
    RIGHT_CHILD,
    TREE_COLUMNS,
    derive,
    draw_bootstrap,
    draw_column,
    tree_key,
)
from .jit import helper, inlined, kernel
from .lanes import LANES, greater, lesser, where
from .record import write_leaf, write_set, write_threshold
from .search import find_split
from .spans import flat, spans
from .state import LOW_HALF, NO_CHOICE, Output, Record, Rules, Table, Work
from .tally import choose_units, tally_classes, tally_targets

# Cells to look at before returning to Python, which can then notice Ctrl-C: some milliseconds.
_STINT = 20_000_000


@helper
def plant(table: Table, rules: Rules, work: Work, key: int, root: Record) -> None:
    """Draw a tree's rows and columns, and make `root` the node that holds them."""
    n_rows, n_columns = len(table.rows), len(table.levels)
    for i in range(n_rows):
        work.draws[i] = not rules.bootstrap
    if rules.bootstrap:
        draw_bootstrap(key, work.draws, 0, n_rows)
    size = 0
    for i in range(n_rows):
        row = table.rows[i]
        label = int(table.targets[row]) if table.n_classes else 0
        work.entries[size] = label << 48 | work.draws[i] << 32 | row
        size += work.draws[i] > 0
    for column in range(n_columns):
        work.columns[column] = column
    if rules.tree_columns < n_columns:
        for drawn in range(rules.tree_columns):
            draw_column(work.columns, derive(key, TREE_COLUMNS), drawn, n_columns)
    root.start, root.size, root.depth, root.key = 0, size, 0, key
    root.constant = root.complete = 0


@helper
def partition(
    work: Work, best: Record, start: int, size: int, left: int, right: int
) -> tuple[int, int]:
    """Copy a node's entries to its children, which start at `left` and `right`, keeping order.

    Returns the rows next to the threshold. Measured from the first key that goes right, in
    arithmetic that wraps around, that row is the nearest and the last on the left the farthest.
    """
    keys, first_key = flat(work.keys), LANES * best.keys + (best.choice & (LANES - 1))
    boundary = ((best.choice >> 2) & LOW_HALF) + 1
    nearest, farthest = NO_CHOICE, 0
    for i in range(size):
        entry, distance = work.entries[start + i], keys[first_key + LANES * i] - boundary
        goes_left = distance < 0
        work.entries[where(goes_left, left, right)] = entry
        left += goes_left
        right += 1 - goes_left
        wrapped = (distance << 32 | entry & LOW_HALF) & NO_CHOICE
        nearest, farthest = lesser(nearest, wrapped), greater(farthest, wrapped)
    return farthest & LOW_HALF, nearest & LOW_HALF


@inlined
def split(table: Table, work: Work, output: Output, node: Record, column: int) -> None:
    """Replace the branch on top of the stack by the children of the best split."""
    progress, best = work.progress[0], work.best[0]
    top = progress.waiting - 1
    parent = work.stack[top]
    index, start, size, key = parent.node, parent.start, parent.size, parent.key
    low_size = best.left_mass & ((1 << node.row_bits) - 1)
    low_weight, weight = best.left_mass >> node.row_bits, node.weight
    half = len(work.entries) >> 1
    low_start = where(start < half, start + half, start - half)
    below, above = partition(work, best, start, size, low_start, low_start + low_size)

    # The smaller child is grown first, which keeps the stack short on the deepest tree.
    low_first = 2 * low_size < size
    low, high = work.stack[top + low_first], work.stack[top + 1 - low_first]
    low.depth = high.depth = parent.depth + 1
    low.constant = high.constant = parent.constant
    low.complete = high.complete = parent.complete
    low.start, low.size, low.key = low_start, low_size, derive(key, LEFT_CHILD)
    high.start, high.size, high.key = (
        low_start + low_size,
        size - low_size,
        derive(key, RIGHT_CHILD),
    )
    low.node, high.node = progress.nodes, progress.nodes + 1

    # What this node never saw goes to the heavier child. So a set lists the lighter, as left.
    low_is_heavier = 2 * low_weight > weight
    if table.levels[column]:
        low.node, high.node = progress.nodes + low_is_heavier, progress.nodes + 1 - low_is_heavier
        write_set(
            table, work, output, index, column, work.stack[top + (low_first != low_is_heavier)]
        )
    else:
        missing_left = (best.choice >> 34) & 1 == 1 if best.missing_seen else low_is_heavier
        write_threshold(output.nodes[index], column, missing_left, below, above)
    output.nodes[index].child = progress.nodes - index
    progress.nodes += 2
    progress.waiting += 1


@kernel
def grow_trees(data: Table, rules: Rules, scratch: Work, arrays: Output, first_tree: int) -> bool:
    """Grow a tree for each of `arrays.roots` but the last, carrying on from `scratch.progress`.

    Returns False when it stops early: its stint is over, or the output needs more room.
    """
    table, work, output = spans(data), spans(scratch), spans(arrays)
    progress, node = work.progress[0], work.node[0]
    pool_room = len(output.pool) - len(work.seen) - 2 * table.n_classes
    stint = _STINT
    while stint > 0 and progress.nodes + 2 < len(output.nodes) and progress.pooled < pool_room:
        if progress.waiting == 0:
            output.roots[progress.trees] = progress.nodes
            if progress.trees + 1 == len(output.roots):
                return True
            plant(
                table, rules, work, tree_key(rules.seed, first_tree + progress.trees), work.stack[0]
            )
            work.stack[0].node = progress.nodes
            progress.trees, progress.nodes, progress.waiting = (
                progress.trees + 1,
                progress.nodes + 1,
                1,
            )

        branch = work.stack[progress.waiting - 1]
        stint -= (branch.size + 16) * rules.node_columns
        choose_units(table, work, node, branch.start, branch.size)
        if table.n_classes:
            impure = tally_classes(table, rules, work, node, branch.start)
        else:
            impure = tally_targets(table, work, node, branch.start)
        if branch.depth == 0:
            progress.root_weight = node.weight / node.unit

        column = -1
        if impure & (branch.size >= rules.min_split) & (branch.depth < rules.max_depth):
            least = lesser(rules.min_leaf_share * progress.root_weight * node.unit, node.weight)
            node.least_weight = int(least) + (int(least) < least)
            column = find_split(table, rules, work, branch)
        if column >= 0 and rules.min_decrease > 0:
            decrease = weighted_decrease(rules, node, work.best[0].gain) / progress.root_weight
            column = column if decrease * (1 + TIE) >= rules.min_decrease else -1
        if column >= 0:
            split(table, work, output, node, column)
        else:
            write_leaf(table, work, output, node, branch)
            progress.waiting -= 1
    return False
