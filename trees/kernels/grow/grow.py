"""The grower: one loop over a stack of nodes, for every task and criterion."""

from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import lesser
from trees.kernels.runtime.optional import either, skip
from trees.kernels.runtime.spans import Record, spans

from .criteria import TIE, weighted_decrease
from .draws import TREE_COLUMNS, derive, draw_bootstrap, draw_column, tree_key
from .limits import set_limits
from .orders import draw_orders
from .search import find_split
from .split import split, write_leaf
from .state import Output, Rules, TrainingData, Work
from .tally import choose_units, tally_classes, tally_targets
from .words import MOST_DRAWS, pack_entry

# Cells to look at before returning to Python, which can then notice Ctrl-C: about 50 ms.
_CELLS_PER_CALL = 20_000_000


@kernel
def grow_trees(
    inputs: TrainingData, settings: Rules, scratch: Work, arrays: Output, first_tree: int
) -> bool:
    """Grow a tree for each of `arrays.roots` but the last, carrying on from `scratch.progress`.

    Returns False when it stops early: its budget of cells is spent, or the pool needs more room.
    """
    data, rules, work, output = spans(inputs), spans(settings), spans(scratch), spans(arrays)
    progress = work.progress[0]
    pool_room = len(output.pool) - len(work.seen) - 2 * data.n_classes
    budget = _CELLS_PER_CALL
    while budget > 0 and progress.pooled < pool_room:
        if progress.waiting == 0:
            output.roots[progress.trees] = progress.nodes
            if progress.trees + 1 == len(output.roots):
                return True
            _start_tree(data, rules, work, tree_key(rules.seed, first_tree + progress.trees))

        branch = work.stack[progress.waiting - 1]
        budget -= (branch.size + 16) * rules.node_columns
        column = _choose_column(data, rules, work, branch)
        if column >= 0:
            split(data, rules, work, output, column)
        else:
            write_leaf(data, rules, work, output, branch)
            progress.waiting -= 1
    return False


@helper
def _start_tree(data: TrainingData, rules: Rules, work: Work, key: int) -> None:
    """Draw a tree's rows, columns and orders of levels, and put its root on the stack."""
    n_rows, n_columns = len(data.rows), len(data.levels)
    for i in range(n_rows):
        work.draws[i] = not rules.bootstrap
    if rules.bootstrap:
        draw_bootstrap(key, data.urn, work.draws, 0, n_rows)
    size = 0
    for i in range(n_rows):
        row = data.rows[i]
        label = int(data.targets[row]) if data.n_classes else 0
        work.entries[size] = pack_entry(label, lesser(work.draws[i], MOST_DRAWS), row)
        size += work.draws[i] > 0  # the next entry overwrites that of a row that was not drawn
    for column in range(n_columns):
        work.columns[column] = column
    if rules.tree_columns < n_columns:
        for drawn in range(rules.tree_columns):
            draw_column(work.columns, derive(key, TREE_COLUMNS), drawn, n_columns)
    if len(data.is_trained) > 1:
        draw_orders(data, work, key, size)

    progress, root = work.progress[0], work.stack[0]
    root.node, root.size, root.key = progress.nodes, size, key
    root.start = root.depth = root.constant = root.complete = 0
    progress.trees += 1
    progress.nodes += 1
    progress.waiting = 1


@inlined
def _choose_column(data: TrainingData, rules: Rules, work: Work, branch: Record) -> int:
    """Find the best split of a node. Returns its column, or -1 if the node is to be a leaf."""
    progress, node = work.progress[0], work.node[0]
    choose_units(data, work, node, branch.start, branch.size)
    if data.n_classes:
        impure = tally_classes(data, rules, work, node, branch.start)
    else:
        impure = tally_targets(data, work, node, branch.start)
    if branch.depth == 0:
        progress.root_weight = node.weight / node.unit
    if not (impure & (branch.size >= rules.min_split) & (branch.depth < rules.max_depth)):
        return -1

    least = lesser(rules.min_leaf_share * progress.root_weight * node.unit, node.weight)
    node.least_weight = int(least) + (int(least) < least)  # rounded up
    either(rules.extras, set_limits, skip)(data, rules, work, branch)
    column = find_split(data, rules, work, branch)
    if column >= 0 and rules.min_decrease > 0:
        decrease = weighted_decrease(rules, node, work.best[0].gain) / progress.root_weight
        return column if decrease * (1 + TIE) >= rules.min_decrease else -1
    return column
