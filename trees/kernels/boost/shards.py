"""The tasks into which growing a tree falls. Each is for one shard, and all may run at once.

PREPARE   find how large gradients get
START     make each row's pair, choose the rows to fit on, and fill the root's histogram
SEARCH    turn the shard's histograms into sums, and find their best splits
DIVIDE    send a leaf's rows to its children, and fill the smaller one's histogram
REFIT     for a quantile loss, find the steps of some of the leaves
UPDATE    add the leaves' steps to their rows' raw scores

If there are several parts, it is SEARCH that fills their histograms, and DIVIDE ends with it.
"""

from trees.kernels.grow.draws import derive, draw_below, tree_key
from trees.kernels.grow.words import mass_rows, mass_weight, pack_mass
from trees.kernels.runtime.arithmetic import to_integers
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import greater, lesser
from trees.kernels.runtime.spans import Record, Span, prefetch, spans
from trees.kernels.runtime.wide import WIDE, high_pairs, low_pairs, read_pair, write_wide

from .histograms import accumulate, count_parts, fill
from .losses import derivatives, find_largest
from .search import search_group
from .state import AHEAD, BLOCK, Bins, Objective, Output, Rules, Work
from .steps import select_quantile

PREPARE, START, SEARCH, DIVIDE, REFIT, UPDATE = range(6)
_SAMPLE = -1  # derives the sample's key from its tree's, apart from those of the nodes
_CHANCES = 2**30  # `subsample` is rounded down to a whole number of these


@helper
def do_task(
    bins: Bins, objective: Objective, rules: Rules, work: Work, output: Output, shard: int
) -> None:
    job = work.job[0]
    if job.phase == DIVIDE:
        _divide(bins, work, job, shard)
        if job.wants_sums and count_parts(bins) > 1:
            _search(bins, rules, work, job, shard)
    elif job.phase == SEARCH:
        _search(bins, rules, work, job, shard)
    elif job.phase == PREPARE:
        own = work.shards[shard]
        own.top_gradient, own.top_hessian = find_largest(objective, own.copy, own.first, own.last)
    elif job.phase == START:
        _start(bins, objective, rules, work, job, shard)
    elif job.phase == REFIT:
        _refit(bins, objective, work, output, job, shard)
    else:
        _update(bins, objective, work, output, job, shard)


@inlined
def _ranges(work: Work, shard: int, leaf: int) -> Record:
    return work.ranges[shard * len(work.leaves) + leaf]


@inlined
def _is_fitted(rules: Rules, key: int, row: int) -> bool:
    is_fitted = len(rules.held_out) == 0 or rules.held_out[row] == 0
    if rules.subsample < 1:
        is_fitted &= draw_below(key, row, _CHANCES) < int(rules.subsample * _CHANCES)
    return is_fitted


@inlined
def _sample_key(rules: Rules, round_number: int) -> int:
    return derive(tree_key(rules.seed, round_number), _SAMPLE)


@kernel
def draw_sample(rules: Rules, round_number: int, out: Span) -> None:
    """Which rows a round's trees are fitted on, for trees that are grown elsewhere."""
    for row in range(len(out)):
        spans(out)[row] = _is_fitted(spans(rules), _sample_key(spans(rules), round_number), row)


@helper
def _start(
    bins: Bins, objective: Objective, rules: Rules, work: Work, job: Record, shard: int
) -> None:
    """Rows to fit on are listed from the start of the shard, and the others from its end."""
    own, pairs, rows = work.shards[shard], work.pairs, work.rows
    first, start = own.first, 2 * own.copy * bins.stride  # of its copy of `pairs`, and of `rows`
    last = greater(lesser(own.last, bins.n_rows), first)
    score = job.tree % objective.width + own.copy  # there are copies only of a single score
    key = _sample_key(rules, job.tree // objective.width)
    gradient_scale, hessian_scale = job.gradient_scale, job.hessian_scale
    fitted, following, total = start + first, start + last, read_pair(pairs, 0) * 0
    for block in range(first, last, BLOCK):
        end, unfilled = lesser(block + BLOCK, last), fitted
        for row in range(block, end, WIDE):
            gradient, hessian = derivatives(objective, score, row)
            gradients = to_integers(gradient * gradient_scale)
            masses = pack_mass(greater(to_integers(hessian * hessian_scale), 1), 1, bins.row_bits)
            write_wide(pairs, start + 2 * row, low_pairs(gradients, masses))
            write_wide(pairs, start + 2 * row + WIDE, high_pairs(gradients, masses))
        if rules.subsample == 1 and len(rules.held_out) == 0:
            for row in range(block, end):
                rows[start + row] = row
            fitted = start + end
        else:
            for row in range(block, end):
                is_fitted = _is_fitted(rules, key, row)
                rows[fitted] = rows[following - 1] = row
                fitted, following = fitted + is_fitted, following - 1 + is_fitted
        for i in range(unfilled, fitted):
            total += read_pair(pairs, start + 2 * rows[i])
        if count_parts(bins) == 1:
            fill(bins, work, unfilled, fitted, 0, 0, shard * job.shared)
    root = _ranges(work, shard, 0)
    root.first, root.last = start + first, fitted
    root.first_follower, root.last_follower = fitted, start + last
    own.gradient, own.mass = total[0], total[1]


@inlined
def may_split(bins: Bins, rules: Rules, leaf: Record) -> bool:
    return (
        leaf.depth < rules.max_depth and mass_rows(leaf.mass, bins.row_bits) >= 2 * rules.min_leaf
    )


@helper
def _search(bins: Bins, rules: Rules, work: Work, job: Record, shard: int) -> None:
    small, copy = _ranges(work, shard, job.small), work.shards[shard].copy
    for part in range(shard, count_parts(bins), len(work.shards)):
        if count_parts(bins) > 1:
            fill(bins, work, small.first, small.last, copy, part, 0)
        for side in range(2):
            work.found[2 * part + side].gain, work.found[2 * part + side].place = 0.0, -1
        for index in range(bins.part_starts[part], bins.part_starts[part + 1]):
            accumulate(bins, work, job, index)
            for side in range(1 + (job.large >= 0)):
                if may_split(bins, rules, work.leaves[job.large if side else job.small]):
                    search_group(bins, rules, work, index, side, part, work.found[2 * part + side])


@helper
def _partition(bins: Bins, work: Work, place: int, first: int, last: int, shift: int) -> int:
    """Copy rows to the other half: the left child's from the start, the right's from the end.

    Returns where the two meet. Writing each row at both ends takes no branch.
    """
    rows, cells, goes_left, start = work.rows, bins.cells, work.goes_left, bins.places[place].first
    left, right = first + shift, last + shift - 1
    for i in range(first, last):
        row = rows[i]
        prefetch(cells, start + rows[i + AHEAD] * bins.cell_step)
        step = goes_left[cells[start + row * bins.cell_step]]
        rows[left] = rows[right] = row
        left, right = left + step, right - 1 + step
    return left


@inlined
def _divide(bins: Bins, work: Work, job: Record, shard: int) -> None:
    """The left child has taken over its parent's number."""
    left, right = _ranges(work, shard, job.left), _ranges(work, shard, job.right)
    shift = bins.stride if work.leaves[job.left].depth & 1 else -bins.stride
    middle = _partition(bins, work, job.place, left.first, left.last, shift)
    right.first, right.last = middle, left.last + shift
    left.first, left.last = left.first + shift, middle
    middle = _partition(bins, work, job.place, left.first_follower, left.last_follower, shift)
    right.first_follower, right.last_follower = middle, left.last_follower + shift
    left.first_follower, left.last_follower = left.first_follower + shift, middle
    if job.wants_sums and count_parts(bins) == 1:
        small = _ranges(work, shard, job.small)
        fill(bins, work, small.first, small.last, 0, 0, shard * job.shared)


@helper
def _refit(
    bins: Bins, objective: Objective, work: Work, output: Output, job: Record, shard: int
) -> None:
    """A leaf's step is the quantile of its residuals. This loss's hessian is the row's weight."""
    first, residuals, amounts = 0, work.residuals, work.amounts
    for number in range(job.leaves):
        leaf, last = work.leaves[number], first
        if number % len(work.shards) == shard and leaf.mass:
            for owner in range(work.distinct_shards):
                ranges = _ranges(work, owner, number)
                for i in range(ranges.first, ranges.last):
                    row = work.rows[i]
                    residuals[last] = objective.targets[row] - objective.raw[row]
                    amounts[last] = mass_weight(work.pairs[2 * row + 1], bins.row_bits)
                    last += 1
            step = select_quantile(residuals, amounts, first, last, objective.quantile)
            output.nodes[leaf.node].value = step
        first += mass_rows(leaf.mass, bins.row_bits)


@helper
def _update(
    bins: Bins, objective: Objective, work: Work, output: Output, job: Record, shard: int
) -> None:
    raw, start = objective.raw, (job.tree % objective.width + work.shards[shard].copy) * bins.stride
    for number in range(job.leaves):
        ranges, step = _ranges(work, shard, number), output.nodes[work.leaves[number].node].value
        for i in range(ranges.first, ranges.last):
            raw[start + work.rows[i]] += step
        for i in range(ranges.first_follower, ranges.last_follower):
            raw[start + work.rows[i]] += step
