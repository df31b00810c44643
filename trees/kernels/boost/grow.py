"""Grow trees leaf by leaf, always splitting the leaf that gains most.

One thread leads: it keeps the tree, and sets the tasks of `shards.py`, with which the others help.
Where a round has many trees, each thread is instead a *grower* of whole trees, with its own `Work`.
"""

from trees.kernels.grow.draws import derive, draw_column, tree_key
from trees.kernels.grow.words import mass_rows, mass_weight
from trees.kernels.nodes import IS_SET, MASK_LEVELS, MISSING_LEFT, POOLED, pack_question
from trees.kernels.runtime.arithmetic import SUM_BITS, bit_length, power_of_two
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import as_float, greater, lesser
from trees.kernels.runtime.spans import Record, spans
from trees.kernels.runtime.team import (
    finish_task,
    offer_tasks,
    takes_back,
    wait_for_members,
    wait_for_task,
)

from .histograms import count_parts
from .losses import QUANTILE, has_fixed_bounds, start_round
from .search import is_better, order_levels
from .shards import DIVIDE, PREPARE, REFIT, SEARCH, START, UPDATE, do_task, may_split
from .state import BINS, Bins, Objective, Output, Rules, Work
from .steps import finish_steps

_FIRST_TREE, _LAST_TREE = 1, 2  # spare words of the leader's seat: the trees that growers share
_COST_OF_MERGING = 8  # per word of a histogram that another core has filled
_WORTH_SHARING = 8_000  # steps of about a cycle each; less is done sooner than it is handed over


@kernel
def grow_rounds(
    table: Bins, goal: Objective, settings: Rules, scratch: Work, arrays: Output, member: int
) -> None:
    """Member 0 grows the trees of `arrays`, and the others help it."""
    bins, objective, rules = spans(table), spans(goal), spans(settings)
    work, output = spans(scratch), spans(arrays)
    if member:
        while wait_for_task(work.board, member, count_parts(bins) > 1):
            if work.growers > 1:
                _grow_share(bins, objective, rules, work, output, member)
            else:
                do_task(bins, objective, rules, work, output, member)
            finish_task(work.board, member)
        return
    tree, end = output.first_tree, output.first_tree + len(output.sizes)
    while tree < end:
        start_round(objective, tree)
        work.board[_FIRST_TREE] = tree
        work.board[_LAST_TREE] = tree = lesser(tree - tree % objective.width + objective.width, end)
        offer_tasks(work.board, work.growers)
        for share in range(work.growers):
            if takes_back(work.board, share):
                _grow_share(bins, objective, rules, work, output, share)
        wait_for_members(work.board, work.growers)


@helper
def _grow_share(
    bins: Bins, objective: Objective, rules: Rules, work: Work, output: Output, share: int
) -> None:
    """The trees of a round do not depend on each other, so growers take them in turn."""
    job = work.job[0]
    for tree in range(work.board[_FIRST_TREE] + share, work.board[_LAST_TREE], work.growers):
        index = tree - output.first_tree
        first_node, first_pooled = index * output.most_nodes, index * output.most_pooled
        job.tree, job.nodes, job.pooled = tree, first_node, first_pooled
        _grow_tree(bins, objective, rules, work, output)
        output.sizes[index] = job.nodes - first_node
        output.pooled[index] = job.pooled - first_pooled


@helper
def _run(
    bins: Bins,
    objective: Objective,
    rules: Rules,
    work: Work,
    output: Output,
    phase: int,
    effort: int,
) -> None:
    """Have one task done on every shard. `effort` is about how many cycles sharing it can save."""
    job, shards = work.job[0], len(work.shards)
    job.phase, job.shared = phase, effort >= _WORTH_SHARING or work.distinct_shards < shards
    if phase != SEARCH:
        job.filled = work.distinct_shards if job.shared else 1
    members = shards if job.shared else 1
    offer_tasks(work.board, members)
    for shard in range(shards):
        if not job.shared or takes_back(work.board, shard):
            do_task(bins, objective, rules, work, output, shard)
    wait_for_members(work.board, members)


@inlined
def _fill_effort(bins: Bins, work: Work, rows: int) -> int:
    """What sharing saves in adding up rows, less what it costs to merge the histograms."""
    return rows * bins.row_cost - _COST_OF_MERGING * work.histogram_size


@helper
def _grow_tree(bins: Bins, objective: Objective, rules: Rules, work: Work, output: Output) -> None:
    job, n_rows, root = work.job[0], bins.n_rows, work.leaves[0]
    effort = 0 if has_fixed_bounds(objective) else n_rows
    _run(bins, objective, rules, work, output, PREPARE, effort)
    _choose_scales(bins, rules, work, job)
    _run(bins, objective, rules, work, output, START, 4 * n_rows + _fill_effort(bins, work, n_rows))
    root.node, root.depth, root.slot, root.gradient, root.mass = job.nodes, 0, 0, 0, 0
    for shard in range(work.distinct_shards):
        root.gradient += work.shards[shard].gradient
        root.mass += work.shards[shard].mass
    first_node = job.nodes
    job.nodes, job.leaves, job.small, job.large, job.wants_sums = job.nodes + 1, 1, 0, -1, True

    _draw_columns(bins, rules, work, job, first_node)
    while job.leaves < rules.max_leaves:
        if job.wants_sums:
            if job.leaves == 1 or count_parts(bins) == 1:
                _run(bins, objective, rules, work, output, SEARCH, 0)
            _collect_splits(bins, work, job)
        best = 0
        for number in range(job.leaves):
            if work.splits[number].gain > work.splits[best].gain:
                best = number
        if work.splits[best].gain == 0:
            break
        effort = 2 * mass_rows(work.leaves[best].mass, bins.row_bits)
        _split(bins, rules, work, output, job, best)
        if job.wants_sums:
            _draw_columns(bins, rules, work, job, first_node)
            effort += _fill_effort(
                bins, work, mass_rows(work.leaves[job.small].mass, bins.row_bits)
            )
        _run(bins, objective, rules, work, output, DIVIDE, effort)

    for number in range(job.leaves):
        _write_leaf(bins, job, work.leaves[number], output)
    if objective.loss == QUANTILE:
        _run(bins, objective, rules, work, output, REFIT, 10 * n_rows)
    finish_steps(rules, output.nodes, output.weights, first_node, job.nodes, work.extents)
    _run(bins, objective, rules, work, output, UPDATE, 2 * n_rows)


@inlined
def _choose_scales(bins: Bins, rules: Rules, work: Work, job: Record) -> None:
    """The largest powers of two under which no sum overflows, in a float or in a mass."""
    top_gradient = top_hessian = 0.0
    for shard in range(len(work.shards)):
        top_gradient = greater(work.shards[shard].top_gradient, top_gradient)
        top_hessian = greater(work.shards[shard].top_hessian, top_hessian)
    gradient_bits = SUM_BITS - 1 - bins.row_bits
    hessian_bits = lesser(gradient_bits, 62 - 2 * bins.row_bits)
    job.gradient_scale = power_of_two(gradient_bits - bit_length(top_gradient))
    job.hessian_scale = power_of_two(hessian_bits - bit_length(top_hessian))
    job.l2 = lesser(rules.l2 * job.hessian_scale, 2.0**200)
    job.least_hessian = rules.least_hessian * job.hessian_scale + job.l2


@helper
def _draw_columns(bins: Bins, rules: Rules, work: Work, job: Record, first_node: int) -> None:
    n_columns = len(bins.levels)
    for side in range(1 + (job.large >= 0) if rules.node_columns < n_columns else 0):
        node = work.leaves[job.large if side else job.small].node - first_node
        key = derive(tree_key(rules.seed, job.tree), node)
        for column in range(n_columns):
            work.shuffled[column], work.drawn[side * n_columns + column] = column, 0
        for drawn in range(rules.node_columns):
            draw_column(work.shuffled, key, drawn, n_columns)
            work.drawn[side * n_columns + work.shuffled[drawn]] = 1


@inlined
def _collect_splits(bins: Bins, work: Work, job: Record) -> None:
    for side in range(1 + (job.large >= 0)):
        best = side
        for other in range(2 + side, len(work.found), 2):
            found = work.found[other]
            if found.place >= 0 and is_better(bins, found.gain, found.place, work.found[best]):
                best = other
        work.splits[job.large if side else job.small] = work.found[best]


@helper
def _split(bins: Bins, rules: Rules, work: Work, output: Output, job: Record, number: int) -> None:
    """Write a leaf's split, and replace the leaf by its children. The left one keeps its number."""
    left, right, split = work.leaves[number], work.leaves[job.leaves], work.splits[number]
    node, column = output.nodes[left.node], bins.places[split.place].column
    if bins.levels[column]:
        _write_set(bins, work, output, left, split)
    else:
        node.question = pack_question(column, MISSING_LEFT * split.flag)
        node.value = bins.edges[column * BINS + split.cut]
        for other in range(BINS):
            work.goes_left[other] = other <= split.cut
        work.goes_left[0] = split.flag
    node.child, left.node, right.node = job.nodes - left.node, job.nodes, job.nodes + 1
    right.gradient, right.mass = left.gradient - split.gradient, left.mass - split.mass
    left.gradient, left.mass = split.gradient, split.mass
    left.depth = right.depth = left.depth + 1
    split.gain = work.splits[job.leaves].gain = 0.0

    job.place, job.left, job.right = split.place, number, job.leaves
    is_left_small = mass_rows(left.mass, bins.row_bits) < mass_rows(right.mass, bins.row_bits)
    job.small, job.large = (job.left, job.right) if is_left_small else (job.right, job.left)
    work.leaves[job.large].slot, work.leaves[job.small].slot = left.slot, job.leaves
    job.nodes, job.leaves = job.nodes + 2, job.leaves + 1
    large = work.leaves[job.large]
    job.wants_sums = job.leaves < rules.max_leaves and may_split(bins, rules, large)


@inlined
def _write_set(bins: Bins, work: Work, output: Output, leaf: Record, split: Record) -> None:
    job, node, column = work.job[0], output.nodes[leaf.node], bins.places[split.place].column
    count = order_levels(bins, work, leaf, split.place, 0)
    for number in range(BINS):
        work.goes_left[number] = 0
    for k in range(split.cut):
        work.goes_left[work.order[count - 1 - k if split.flag else k]] = 1
    mask, at = 0, job.pooled
    for number in range(bins.places[split.place].bins):
        if work.goes_left[number]:
            rank = bins.edges[column * BINS + number]
            mask, at = mask | 1 << (int(rank) & MASK_LEVELS), at + 1
            output.pool[at] = rank
    node.question, node.value = pack_question(column, IS_SET), as_float(mask)
    if bins.levels[column] > MASK_LEVELS:
        node.question, node.value = node.question | POOLED, job.pooled
        output.pool[job.pooled], job.pooled = split.cut, at + 1


@inlined
def _write_leaf(bins: Bins, job: Record, leaf: Record, output: Output) -> None:
    """Its Newton step. A sample of few rows can be empty, and then counts as one row."""
    node, hessian = output.nodes[leaf.node], greater(mass_weight(leaf.mass, bins.row_bits), 1)
    node.question = node.child = 0
    node.value = (leaf.gradient / job.gradient_scale) / ((hessian + job.l2) / job.hessian_scale)
    output.rows[leaf.node] = greater(mass_rows(leaf.mass, bins.row_bits), 1)
    output.weights[leaf.node] = hessian / job.hessian_scale
