"""Add up a leaf's pairs by bin, and turn those histograms into running sums."""

from trees.kernels.runtime.jit import helper, inlined
from trees.kernels.runtime.lanes import Lanes, lesser
from trees.kernels.runtime.spans import Record, Span, prefetch
from trees.kernels.runtime.wide import (
    WIDE,
    firsts,
    read_pair,
    read_wide,
    seconds,
    spread_wide,
    write_pair,
    write_wide,
)

from .state import AHEAD, BLOCK, Bins, Work

BIN_WORDS = 2 * WIDE  # a pair for each lane


@inlined
def _add(histograms: Span, at: int, pair: Lanes) -> None:
    write_pair(histograms, at, read_pair(histograms, at) + pair)


@inlined
def _add_to_two_lanes(histograms: Span, start: int, word: int, lane: int, pair: Lanes) -> None:
    _add(histograms, start + (word >> 8 * lane & 255) * BIN_WORDS + 2 * lane, pair)
    _add(histograms, start + (word >> 8 * lane + 8 & 255) * BIN_WORDS + 2 * lane + 2, pair)


@inlined
def count_parts(bins: Bins) -> int:
    return len(bins.part_starts) - 1


@inlined
def _add_words(
    bins: Bins, work: Work, group: Record, first: int, last: int, own: int, origin: int
) -> None:
    rows, pairs, histograms = work.rows, work.pairs, work.histograms
    start, lanes, words = origin + group.start * BIN_WORDS, group.lanes, group.words
    for i in range(first, last):
        prefetch(bins.words, words + rows[i + AHEAD])
        prefetch(pairs, own + 2 * rows[i + AHEAD])
        word, pair = bins.words[words + rows[i]], read_pair(pairs, own + 2 * rows[i])
        _add_to_two_lanes(histograms, start, word, 0, pair)
        if lanes > 2:
            _add_to_two_lanes(histograms, start, word, 2, pair)
        if lanes > 4:
            _add_to_two_lanes(histograms, start, word, 4, pair)
        if lanes > 6:
            _add_to_two_lanes(histograms, start, word, 6, pair)


@inlined
def _add_listed(
    bins: Bins, work: Work, part: int, first: int, last: int, own: int, origin: int
) -> None:
    rows, starts, at = work.rows, bins.listed_starts, part * bins.n_rows
    for i in range(first, last):
        prefetch(starts, at + rows[i + AHEAD])
        prefetch(bins.listed, starts[at + rows[i + AHEAD // 4]])
        pair = read_pair(work.pairs, own + 2 * rows[i])
        for k in range(starts[at + rows[i]], starts[at + rows[i] + 1]):
            _add(work.histograms, origin + 2 * bins.listed[k], pair)


@helper
def fill(
    bins: Bins, work: Work, first: int, last: int, copy: int, part: int, histogram: int
) -> None:
    """Add the pairs of `work.rows[first:last]` to one part of one of the histograms."""
    own, origin = 2 * copy * bins.stride, histogram * work.histogram_size
    for block in range(first, last, BLOCK):
        end = lesser(block + BLOCK, last)
        for index in range(bins.part_starts[part], bins.part_starts[part + 1]):
            if bins.groups[index].words >= 0:
                _add_words(bins, work, bins.groups[index], block, end, own, origin)
        if len(bins.listed_starts):
            _add_listed(bins, work, part, block, end, own, origin)


@inlined
def _fill_commonest(bins: Bins, work: Work, job: Record, index: int) -> None:
    """Give each column of a sparse group what its listed cells lack of the leaf's total."""
    group, leaf, histograms = bins.groups[index], work.leaves[job.small], work.histograms
    gradients, masses = spread_wide(leaf.gradient), spread_wide(leaf.mass)
    for shard in range(job.filled):
        start = shard * work.histogram_size + group.start * BIN_WORDS
        for at in range(start, start + group.bins * BIN_WORDS, BIN_WORDS):
            low, high = read_wide(histograms, at), read_wide(histograms, at + WIDE)
            gradients, masses = gradients - firsts(low, high), masses - seconds(low, high)
    for lane in range(group.lanes):
        at = (group.start + bins.places[index * WIDE + lane].commonest) * BIN_WORDS + 2 * lane
        histograms[at], histograms[at + 1] = gradients[lane], masses[lane]


@helper
def accumulate(bins: Bins, work: Work, job: Record, index: int) -> None:
    """Empty one group's histograms into the running sums of the small leaf.

    The large leaf has taken over its parent's sums, and the small one's are subtracted from them.
    """
    if bins.groups[index].words < 0:
        _fill_commonest(bins, work, job, index)
    group, histograms, sums = bins.groups[index], work.histograms, work.sums
    size, filled, has_sibling = work.histogram_size, job.filled, job.large >= 0
    small = work.leaves[job.small].slot * size
    large = work.leaves[job.large].slot * size if has_sibling else 0
    gradients = masses = zero = spread_wide(0)
    for at in range(group.start * BIN_WORDS, (group.start + group.bins) * BIN_WORDS, BIN_WORDS):
        low = high = zero
        for shard in range(filled):
            own = shard * size + at
            low, high = low + read_wide(histograms, own), high + read_wide(histograms, own + WIDE)
            write_wide(histograms, own, zero)
            write_wide(histograms, own + WIDE, zero)
        gradients, masses = gradients + firsts(low, high), masses + seconds(low, high)
        write_wide(sums, small + at, gradients)
        write_wide(sums, small + at + WIDE, masses)
        if has_sibling:
            write_wide(sums, large + at, read_wide(sums, large + at) - gradients)
            write_wide(sums, large + at + WIDE, read_wide(sums, large + at + WIDE) - masses)
