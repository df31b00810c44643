"""Random draws from a hash. Nothing carries over from one tree or node to the next.

A tree's key comes from the seed and the tree's index, and a node's from its parent's key and its
side. So tree k is the same in any batch or thread, and a node is the same at any depth limit.
"""

import numpy as np

from trees.kernels.runtime.bits import low_half
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.spans import Span, spans

from .state import SLOT_BITS, Urn

# Counters that derive one key from another. They are negative, since draws count up from zero.
LEFT_CHILD, RIGHT_CHILD, BOOTSTRAP, TREE_COLUMNS, THRESHOLDS = -1, -2, -3, -4, -5
LEVEL_SAMPLE, LEVEL_TIES = -6, -7


@inlined
def derive(key: int, counter: int) -> int:
    """A fresh key for each counter: SplitMix64's output function."""
    z = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def tree_key(seed: int, tree: int) -> int:
    return derive(derive(seed, 1), tree)


@inlined
def draw_below(key: int, counter: int, bound: int) -> int:
    """A whole number from 0 to bound − 1."""
    bits = derive(key, counter)
    high, low = low_half(bits >> 32), low_half(bits)  # the shift alone would keep the sign
    return (high * bound + (low * bound >> 32)) >> 32


@inlined
def draw_share(key: int, counter: int) -> float:
    """A number from 0 up to 1."""
    return (derive(key, counter) & 2**53 - 1) * 2.0**-53


@inlined
def draw_column(columns: Span, key: int, drawn: int, pool: int) -> int:
    """One step of a Fisher-Yates shuffle of the first `pool` columns.

    Swaps a random undrawn column into place `drawn`, and returns where it was.
    """
    place = drawn + draw_below(key, drawn, pool - drawn)
    columns[drawn], columns[place] = columns[place], columns[drawn]
    return place


@helper
def draw_bootstrap(key: int, urn: Urn, counts: Span, start: int, n_rows: int) -> None:
    """Write to the zeroed `counts`, from `start` on, how often each training row is drawn."""
    key = derive(key, BOOTSTRAP)
    for draw in range(urn.draws):
        unit = draw_below(key, draw, urn.size)
        if len(urn.ends):
            point = unit << SLOT_BITS | derive(key, -1 - draw) & (1 << SLOT_BITS) - 1
            unit = urn.firsts[unit]
            while urn.ends[unit] <= point:
                unit += 1
        counts[start + unit] += 1
    if len(urn.unit_of):
        # Give each row its group's count. No group's number is above its rows', so going backwards
        # never overwrites a count that is still needed.
        for back in range(n_rows):
            row = n_rows - 1 - back
            counts[start + row] = counts[start + urn.unit_of[row]]


@kernel
def draw_bootstraps(seed: int, first_tree: int, urn: Urn, n_rows: int, counts: Span) -> None:
    """The bootstraps of consecutive trees, one after the other in the zeroed `counts`."""
    for tree in range(len(counts) // n_rows):
        key = tree_key(seed, first_tree + tree)
        draw_bootstrap(key, spans(urn), spans(counts), tree * n_rows, n_rows)
