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
def histogram_size(work: Work) -> int:
    """In words. A slot of `Work.sums` has as many."""
    return len(work.histograms) // len(work.totals)


@inlined
def _add(histograms: Span, at: int, pair: Lanes) -> None:
    write_pair(histograms, at, read_pair(histograms, at) + pair)


@inlined
def _add_to_two_lanes(histograms: Span, start: int, word: int, lane: int, pair: Lanes) -> None:
    _add(histograms, start + (word >> 8 * lane & 255) * BIN_WORDS + 2 * lane, pair)
    _add(histograms, start + (word >> 8 * lane + 8 & 255) * BIN_WORDS + 2 * lane + 2, pair)


@helper
def fill(bins: Bins, work: Work, first: int, last: int, shard: int) -> None:
    """Add the pairs of `work.rows[first:last]` to a shard's histogram."""
    rows, pairs, histograms = work.rows, work.pairs, work.histograms
    origin = shard * histogram_size(work)
    for block in range(first, last, BLOCK):
        end = lesser(block + BLOCK, last)
        for index in range(bins.n_dense):
            start, lanes = origin + bins.groups[index].start * BIN_WORDS, bins.groups[index].lanes
            words = index * bins.stride
            for i in range(block, end):
                prefetch(bins.words, words + rows[i + AHEAD])
                prefetch(pairs, 2 * rows[i + AHEAD])
                word, pair = bins.words[words + rows[i]], read_pair(pairs, 2 * rows[i])
                _add_to_two_lanes(histograms, start, word, 0, pair)
                if lanes > 2:
                    _add_to_two_lanes(histograms, start, word, 2, pair)
                if lanes > 4:
                    _add_to_two_lanes(histograms, start, word, 4, pair)
                if lanes > 6:
                    _add_to_two_lanes(histograms, start, word, 6, pair)
        if bins.n_dense < len(bins.groups):
            for i in range(block, end):
                row = rows[i]
                prefetch(bins.listed_starts, rows[i + AHEAD])
                prefetch(bins.listed, bins.listed_starts[rows[i + AHEAD // 4]])
                pair = read_pair(pairs, 2 * row)
                for k in range(bins.listed_starts[row], bins.listed_starts[row + 1]):
                    _add(histograms, origin + 2 * bins.listed[k], pair)


@inlined
def _fill_commonest(bins: Bins, work: Work, job: Record, index: int) -> None:
    """Give each column of a sparse group what its listed cells lack of the leaf's total."""
    group, leaf, histograms = bins.groups[index], work.leaves[job.small], work.histograms
    gradients, masses = spread_wide(leaf.gradient), spread_wide(leaf.mass)
    for shard in range(job.filled):
        start = shard * histogram_size(work) + group.start * BIN_WORDS
        for at in range(start, start + group.bins * BIN_WORDS, BIN_WORDS):
            low, high = read_wide(histograms, at), read_wide(histograms, at + WIDE)
            gradients, masses = gradients - firsts(low, high), masses - seconds(low, high)
    for lane in range(group.lanes):
        at = (group.start + bins.commonest[index * WIDE + lane]) * BIN_WORDS + 2 * lane
        histograms[at], histograms[at + 1] = gradients[lane], masses[lane]


@helper
def accumulate(bins: Bins, work: Work, job: Record, index: int) -> None:
    """Empty one group's histograms into the running sums of the small leaf.

    The large leaf has taken over its parent's sums, and the small one's are subtracted from them.
    """
    if index >= bins.n_dense:
        _fill_commonest(bins, work, job, index)
    group, histograms, sums = bins.groups[index], work.histograms, work.sums
    size, filled, has_sibling = histogram_size(work), job.filled, job.large >= 0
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
