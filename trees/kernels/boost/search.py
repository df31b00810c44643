"""Find a leaf's best split among the columns of one group.

A Newton step lowers the loss in proportion to G² / (H + l2), where G and H are the sums of a leaf's
gradients and hessians. A split's gain is that of its two children, less the leaf's own. Of equal
gains, the earlier column wins, then missing values on the right, then the lower threshold.
"""

from trees.kernels.grow.words import mass_rows, mass_weight
from trees.kernels.runtime.arithmetic import to_floats
from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import Lanes, as_bits, greater, where
from trees.kernels.runtime.spans import Record
from trees.kernels.runtime.wide import WIDE, read_wide, spread_wide, write_wide

from .histograms import BIN_WORDS
from .state import BINS, Bins, Rules, Work

ORDER_WORDS = 2 * BINS + WIDE  # of `Work.order`, for each part
_ROUNDING = 1e-12  # a smaller gain, relative to the leaf's own G² / (H + l2), is no gain
_LEAST_LEVEL_ROWS = 10  # a level with fewer rows in a leaf goes right, with those never seen
_PRIOR_ROWS = 10  # a level's step is shrunk as if it had this many more rows with no gradient


@inlined
def _merit(
    bins: Bins, rules: Rules, job: Record, leaf: Record, gradient: Lanes, mass: Lanes, rising: Lanes
) -> Lanes:
    """G² / (H + l2) over both children, if these sums go left; or 0 if the rules forbid that."""
    rows, all_rows = mass_rows(mass, bins.row_bits), mass_rows(leaf.mass, bins.row_bits)
    left = to_floats(gradient)
    right = float(leaf.gradient) - left
    left_h = to_floats(mass_weight(mass, bins.row_bits)) + job.l2
    right_h = (float(mass_weight(leaf.mass, bins.row_bits)) + 2 * job.l2) - left_h
    allowed = (rows >= rules.min_leaf) & (rows <= all_rows - rules.min_leaf)
    allowed = allowed & (left_h >= job.least_hessian) & (right_h >= job.least_hessian)
    to_left, to_right = left * right_h, right * left_h
    if len(rules.directions):
        allowed = allowed & ((to_right - to_left) * rising >= 0.0)
    return where(allowed, (left * to_left + right * to_right) / (left_h * right_h), 0.0)


@inlined
def _sums_start(bins: Bins, work: Work, leaf: Record, place: int) -> int:
    """Where a column's running sum of gradients starts. Its masses are `WIDE` words further on."""
    start = bins.groups[place // WIDE].start
    return leaf.slot * work.histogram_size + start * BIN_WORDS + place % WIDE


@inlined
def _in_bin(work: Work, start: int, number: int) -> int:
    """What one bin adds to the running sum at `start`."""
    at = start + number * BIN_WORDS
    return work.sums[at] - (work.sums[at - BIN_WORDS] if number else 0)


@helper
def order_levels(bins: Bins, work: Work, leaf: Record, place: int, part: int) -> int:
    """List in `work.order` the bins of a leaf's common levels, by their steps. Returns how many.

    Each key's place is the number of smaller keys, which is counted without a branch.
    """
    start, edges = _sums_start(bins, work, leaf, place), bins.places[place].column * BINS
    prior = (
        _PRIOR_ROWS * mass_weight(leaf.mass, bins.row_bits) / mass_rows(leaf.mass, bins.row_bits)
    )
    order, first, count = work.order, part * ORDER_WORDS, 0
    keys = first + BINS
    for number in range(bins.places[place].bins):
        mass = _in_bin(work, start + WIDE, number)
        bits = as_bits(_in_bin(work, start, number) / (mass_weight(mass, bins.row_bits) + prior))
        # An integer in the order of the step, with the bin's number in its last bits.
        order[keys + count] = (bits ^ (bits >> 63 & 2**63 - 1)) & -BINS | number
        is_common = mass_rows(mass, bins.row_bits) >= _LEAST_LEVEL_ROWS
        count += is_common & (bins.edges[edges + number] >= 0)
    write_wide(order, keys + count, spread_wide(2**63 - 1))
    for some in range(0, count, WIDE):
        own, smaller = read_wide(order, keys + some), spread_wide(0)
        for other in range(count):
            smaller = where(own > order[keys + other], smaller + 1, smaller)
        for lane in range(WIDE):
            if some + lane < count:
                order[first + smaller[lane]] = own[lane] & BINS - 1
    return count


@inlined
def is_better(bins: Bins, gain: float, place: int, best: Record) -> bool:
    is_tied = gain == best.gain and best.place >= 0
    return gain > best.gain or (
        is_tied and bins.places[place].column < bins.places[best.place].column
    )


@inlined
def _keep(best: Record, gain: float, place: int, cut: int, flag: int, left: int, mass: int) -> None:
    best.gain, best.place, best.cut, best.flag = gain, place, cut, flag
    best.gradient, best.mass = left, mass


@helper
def _search_set(
    bins: Bins, rules: Rules, work: Work, leaf: Record, place: int, part: int, best: Record
) -> None:
    """Try the lowest levels on the left, and then the highest.

    Levels never seen go right. So where no level is rare, the left must be the smaller child.
    """
    job, count = work.job[0], order_levels(bins, work, leaf, place, part)
    start, first = _sums_start(bins, work, leaf, place), part * ORDER_WORDS
    rare, floor = leaf.mass, _least_merit(bins, job, leaf)
    for k in range(count):
        rare -= _in_bin(work, start + WIDE, work.order[first + k])
    most_rows = mass_rows(leaf.mass, bins.row_bits) >> (rare == 0)
    for from_top in range(2):
        gradient = mass = 0
        for k in range(count):
            number = work.order[first + (count - 1 - k if from_top else k)]
            gradient += _in_bin(work, start, number)
            mass += _in_bin(work, start + WIDE, number)
            if mass_rows(mass, bins.row_bits) > most_rows:
                break
            gain = _merit(bins, rules, job, leaf, gradient, mass, 0.0) - floor
            if is_better(bins, gain, place, best):
                _keep(best, gain, place, k + 1, from_top, gradient, mass)


@inlined
def _least_merit(bins: Bins, job: Record, leaf: Record) -> float:
    gradient = float(leaf.gradient)
    return gradient * gradient / (mass_weight(leaf.mass, bins.row_bits) + job.l2) * (1 + _ROUNDING)


@helper
def search_group(
    bins: Bins, rules: Rules, work: Work, index: int, side: int, part: int, best: Record
) -> None:
    """Improve on `best`, if a column of this group can. `side` is 0 for the small leaf, else 1."""
    job, group, sums = work.job[0], bins.groups[index], work.sums
    leaf = work.leaves[job.large if side else job.small]
    start = _sums_start(bins, work, leaf, index * WIDE)
    rising, merits, choices = spread_wide(0.0), spread_wide(0.0), spread_wide(0)
    if len(rules.directions):
        rising = read_wide(bins.directions, index * WIDE)
    for missing_left in range(1 + group.has_gaps):
        gradients = read_wide(sums, start) * (1 - missing_left)
        masses = read_wide(sums, start + WIDE) * (1 - missing_left)
        for number in range(1, group.bins):
            at = start + number * BIN_WORDS
            left, mass = read_wide(sums, at) - gradients, read_wide(sums, at + WIDE) - masses
            merit = _merit(bins, rules, job, leaf, left, mass, rising)
            choices = where(merit > merits, missing_left * BINS + number, choices)
            merits = greater(merit, merits)

    gains = merits - _least_merit(bins, job, leaf)
    for lane in range(group.lanes):
        place = index * WIDE + lane
        column = bins.places[place].column
        if not work.drawn[side * len(bins.levels) + column]:
            continue
        if bins.levels[column]:
            _search_set(bins, rules, work, leaf, place, part, best)
        elif is_better(bins, gains[lane], place, best):
            cut, missing_left = choices[lane] % BINS, choices[lane] // BINS
            own, at = start + lane, start + lane + cut * BIN_WORDS
            gradient = sums[at] - sums[own] * (1 - missing_left)
            mass = sums[at + WIDE] - sums[own + WIDE] * (1 - missing_left)
            if sums[own + WIDE] == 0:  # none is missing here, so later ones follow most rows
                missing_left = 2 * mass_rows(mass, bins.row_bits) > mass_rows(
                    leaf.mass, bins.row_bits
                )
            _keep(best, gains[lane], place, cut, missing_left, gradient, mass)
