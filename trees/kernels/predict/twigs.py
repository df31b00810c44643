"""Below the crowns, take a row through a small subtree, a *twig*, in a single step.

Deep nodes are rarely in cache, and a twig costs about one wait for memory in place of several. It
has up to 15 *questions*, which are all put to the row's grades (`grades.py`) at once. A row
*passes* a threshold by going left, a set by going right, and a cut in an order of levels by lying
below it. Each exit *needs* certain questions passed, and the row takes the first exit whose needs
it meets. An exit's *target* is a leaf's vote or another twig. A row that grades cannot decide is
*left over* for the plain walk.

A twig of n questions is four arrays in a row. The example is the tree of `nodes.py`, at scale 10:

    bytes       what                                                  example
    2 n         each threshold's grade, or 16 bits of a set           50, 30
    2 n         which cell of the row each reads, by `as_choice`      cell 0, cell 0
    2 (n + 1)   each exit's needs, a bit for each question            0b11, 0b01, 0b00
    4 (n + 1)   each exit's target                                    the means 10, 20, 50

x = 2 has grade 40, so it passes only question 0, and takes the second exit. A set of more than 16
levels takes several questions. `twig_cutting.py` builds the twigs.
"""

from typing import NamedTuple

from numba import types

from trees.kernels.nodes import Rows, Trees
from trees.kernels.runtime.bits import high_half, low_half, pack_pair, pop_bit
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import LanesType, lane_bits, lesser, lowest_bit
from trees.kernels.runtime.shorts import (
    SHORTS,
    as_choice,
    both_lane_bits,
    choose_shorts,
    read_shorts,
)
from trees.kernels.runtime.spans import (
    Span,
    define_byte_access,
    flat,
    prefetch,
    read_float,
    read_int16,
    read_int32,
    spans,
    write_int32,
)

from .crown import EXITS
from .grades import MISSING, Grading, grade_places, grade_rows
from .walk import NO_FETCH, WALKS, Walks, copy_row, descend, pack_place, vote

MOST_QUESTIONS = 15
# The top bit of the k-th needs is spare, so it says whether missing values pass question k.
MISSING_PASSES = 1 << MOST_QUESTIONS

# A target is 32 bits, and counts bytes and nodes from the start of its tree. It is one of:
#
#   twig_target(byte, n)   a twig of n questions, at a multiple of four bytes
#   node_target(node)      a node for the plain walk, or a leaf whose vote is not stored here
#   byte                   where a leaf's outputs are, if `Twigs.n_outputs` is above 0
#   class_target(label)    otherwise, a leaf of one class
TWIG, NODE = 1, 2
ZEROS = 4 * EXITS  # where each tree stores outputs of zero, for rows that vote elsewhere
MOST_BYTES = 1 << 28  # per tree

_NO_CLASS = -4  # the same for classes: a target that casts no vote
_TWICE = 1 | 1 << SHORTS  # multiplying by it copies 16 bits to both halves of 32
_read_64_targets, _ = define_byte_access(LanesType(types.int32, 64))


class Twigs(NamedTuple):
    """The twigs of a forest, for one kind of voting."""

    data: Span  # tree by tree: a target for each exit of its crown, ZEROS, then twigs and outputs
    starts: Span  # per tree: its first byte
    grading: Grading
    addresses: Span  # per tree and column that has orders: where in the pool, or -1 if never asked
    n_outputs: int  # floats stored for each leaf; 0 if targets hold classes
    majority: bool


class Steps(NamedTuple):
    """Scratch space. `grades`, `ranks` and `left_over` cover a block, and the rest WALKS rows."""

    grades: Span
    ranks: Span  # see `grade_rows`
    reached: Span  # as bytes, zeros at first: each row's latest target
    at_twigs: Span  # the rows whose target is a twig
    failed: Span  # for those: 16 bits of questions surely failed, then 16 of those possibly failed
    left_over: Span  # pairs of (row of the table, node) for the plain walk to finish


@inlined
def twig_target(byte: int, n: int) -> int:
    return byte << 3 | n << 1 | TWIG


@inlined
def node_target(node: int) -> int:
    return node << 2 | NODE


@inlined
def class_target(label: int) -> int:
    return label << 2


@inlined
def _target_number(target: int) -> int:
    """The node of a `node_target`, or the class of a `class_target`."""
    return target >> 2


@inlined
def cells_start(twig: int, n: int) -> int:
    """Where the cells start, in a twig of `n` questions whose first byte is `twig`."""
    return twig + 2 * n


@inlined
def needs_start(twig: int, n: int) -> int:
    return twig + 4 * n


@inlined
def targets_start(twig: int, n: int) -> int:
    return twig + 6 * n + 2


@inlined
def twig_bytes(n: int) -> int:
    """The size of a twig of `n` questions, 10 n + 6, rounded up to a multiple of four."""
    return 10 * n + 9 & -4


@inlined
def _find_twig(steps: Steps, start: int, row: int) -> tuple[int, int]:
    """The first byte of the twig that a row is at, and how many questions it has."""
    target = read_int32(steps.reached, 4 * row)
    return start + (target >> 5 << 2), target >> 1 & MOST_QUESTIONS


@inlined
def _find_targets(steps: Steps, kind: int, first: int) -> int:
    """A bit for each of 64 rows: whether its target is of this kind, TWIG or NODE.

    A twig's target may have the NODE bit too, so ask for NODE only once no row is at a twig.
    """
    return lane_bits(_read_64_targets(steps.reached, 4 * first) & kind == kind)


@helper
def _list_rows_at_twigs(twigs: Twigs, steps: Steps, start: int, n_rows: int) -> int:
    """Fill `steps.at_twigs`, and start fetching those twigs. Returns how many rows are listed."""
    count = 0
    for first in range(0, n_rows, 64):
        going_on = _find_targets(steps, TWIG, first)
        while going_on:
            bit, going_on = pop_bit(going_on)
            row = first + bit
            steps.at_twigs[count], count = row, count + 1
            at, _ = _find_twig(steps, start, row)
            for ahead in range(0, 192, 64):
                prefetch(twigs.data, at + ahead)
    return count


@helper
def _ask(twigs: Twigs, steps: Steps, rows: Rows, start: int, first_row: int, count: int) -> None:
    """Put each listed row's twig's questions to it, and note the answers in `steps.failed`."""
    data, n_cells, n_numbers = twigs.data, twigs.grading.n_cells, twigs.grading.n_numbers
    for k in range(count):
        row = steps.at_twigs[k]
        at, n = _find_twig(steps, start, row)
        asked, cells = read_shorts(data, at), read_shorts(data, cells_start(at, n))
        answers = choose_shorts(steps.grades, 2 * n_cells * (first_row + row), n_cells, cells)
        # Clearing the last bit makes an odd grade fail against itself: that is "possibly failed".
        failed = both_lane_bits(answers > asked, answers > asked & -2)
        if rows.has_missing | (twigs.grading.n_orders > 0):
            passes = (answers == MISSING) & (read_shorts(data, needs_start(at, n)) < 0)
            failed &= ~(lane_bits(passes) * _TWICE)
        if n_numbers < n_cells:
            bits = both_lane_bits(cells >= as_choice(n_numbers), answers & asked == 0)
            sets, outside = (bits & 0xFFFF) * _TWICE, (bits >> SHORTS) * _TWICE
            failed = failed & ~sets | sets & ~outside
        steps.failed[k] = failed & (MISSING_PASSES - 1) * _TWICE


@helper
def _take_exits(twigs: Twigs, steps: Steps, start: int, count: int) -> None:
    """Move each listed row to the target of its exit.

    This is apart from `_ask` because the processor overlaps more rounds of a short loop.
    """
    for k in range(count):
        row, failed = steps.at_twigs[k], steps.failed[k]
        at, n = _find_twig(steps, start, row)
        taken = lowest_bit(lane_bits(read_shorts(twigs.data, needs_start(at, n)) & failed == 0))
        target = read_int32(twigs.data, targets_start(at, n) + 4 * taken)
        write_int32(steps.reached, 4 * row, target)
        prefetch(twigs.data, start + (target >> 3 * (target & TWIG)))  # a twig, or outputs
        unsure = failed >> SHORTS & ~failed
        if unsure and unsure & read_int16(twigs.data, needs_start(at, n) + 2 * taken):
            write_int32(steps.reached, 4 * row, node_target(0))  # walk again from the root


@helper
def _follow_twigs(
    twigs: Twigs, steps: Steps, rows: Rows, codes: Span, tree: int, first: int, n_rows: int
) -> None:
    """Take some rows of the block from their exits of a crown to targets that are not twigs."""
    start, first_code = twigs.starts[tree], tree * (len(codes) // (len(twigs.starts) - 1)) + first
    for row in range(n_rows):
        target = read_int32(twigs.data, start + 4 * codes[first_code + row])
        write_int32(steps.reached, 4 * row, target)
    while True:
        count = _list_rows_at_twigs(twigs, steps, start, n_rows)
        if not count:
            return
        _ask(twigs, steps, rows, start, first, count)
        _take_exits(twigs, steps, start, count)


@helper
def _vote_nodes(
    trees: Trees,
    twigs: Twigs,
    steps: Steps,
    tree: int,
    first: int,
    count: int,
    totals: Span,
    n_left: int,
) -> int:
    """For rows whose target is a node: vote if it is a leaf, else add it to `steps.left_over`.

    Returns the new length of that list.
    """
    for start in range(0, count, 64):
        at_nodes = _find_targets(steps, NODE, start)
        while at_nodes:
            bit, at_nodes = pop_bit(at_nodes)
            k = start + bit
            node = trees.roots[tree] + _target_number(read_int32(steps.reached, 4 * k))
            write_int32(steps.reached, 4 * k, ZEROS if twigs.n_outputs else _NO_CLASS)
            if trees.nodes[node].child:
                steps.left_over[n_left], n_left = pack_pair(first + k, node), n_left + 1
            else:
                vote(trees, trees.nodes[node], twigs.majority, totals, first + k)
    return n_left


@helper
def _vote_outputs(
    twigs: Twigs, steps: Steps, tree: int, first: int, count: int, totals: Span
) -> None:
    for output in range(twigs.n_outputs):
        start = twigs.starts[tree] + 8 * output
        for k in range(count):
            amount = read_float(twigs.data, start + read_int32(steps.reached, 4 * k))
            totals[(first + k) * twigs.n_outputs + output] += amount


@helper
def _vote_classes(steps: Steps, n_classes: int, first: int, count: int, totals: Span) -> None:
    for k in range(count):
        target = read_int32(steps.reached, 4 * k)
        if target != _NO_CLASS:
            totals[(first + k) * n_classes + _target_number(target)] += 1.0


@helper
def _walk_left_over(
    trees: Trees, rows: Rows, walks: Walks, listed: Span, n_left: int, majority: bool, totals: Span
) -> None:
    """Finish by the plain walk the rows that twigs could not, and add their votes."""
    for first in range(0, n_left, WALKS):
        count = lesser(WALKS, n_left - first)
        for k in range(count):
            at = k * walks.row_cells
            copy_row(trees, rows, high_half(listed[first + k]) - rows.first, walks.cells, at)
            flat(walks.nodes)[k], walks.places[k] = low_half(listed[first + k]), pack_place(k, at)
        descend(trees, rows.has_missing, walks, count, NO_FETCH, 0)
        for k in range(count):
            vote(trees, trees.nodes[walks.ends[k]], majority, totals, high_half(listed[first + k]))


@kernel
def vote_by_twigs(
    forest: Trees,
    prepared: Twigs,
    block: Rows,
    exit_codes: Span,
    scratch: Steps,
    plain: Walks,
    sums: Span,
) -> int:
    """Add a block's votes to `sums`, tree by tree. Returns how many walks were left over."""
    trees, twigs, rows, codes = spans(forest), spans(prepared), spans(block), spans(exit_codes)
    steps, walks, totals, all_left = spans(scratch), spans(plain), spans(sums), 0
    grade_rows(trees, rows, twigs.grading, steps.grades, steps.ranks)
    for tree in range(len(trees.roots) - 1):
        if twigs.grading.n_orders:
            grade_places(trees, twigs.grading, twigs.addresses, tree, steps.ranks, steps.grades)
        n_left = 0
        for row in range(0, rows.number, WALKS):
            first, count = rows.first + row, lesser(WALKS, rows.number - row)
            _follow_twigs(twigs, steps, rows, codes, tree, row, count)
            n_left = _vote_nodes(trees, twigs, steps, tree, first, count, totals, n_left)
            if twigs.n_outputs:
                _vote_outputs(twigs, steps, tree, first, count, totals)
            else:
                _vote_classes(steps, trees.n_classes, first, count, totals)
        _walk_left_over(trees, rows, walks, steps.left_over, n_left, twigs.majority, totals)
        all_left += n_left
    return all_left
