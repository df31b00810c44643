"""Random draws from a hash. Nothing carries over from one tree or node to the next.

A tree's key comes from the seed and the tree's index, and a node's from its parent's key and its
side. So tree k is the same in any batch or thread, and a node is the same at any depth limit.
"""

import numpy as np

from .jit import inlined, kernel
from .spans import Span, spans

# What a key is asked for. Draws of rows and columns count upwards from zero.
LEFT_CHILD, RIGHT_CHILD, BOOTSTRAP, TREE_COLUMNS = -1, -2, -3, -4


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
    high, low = (bits >> 32) & 0xFFFFFFFF, bits & 0xFFFFFFFF
    return (high * bound + (low * bound >> 32)) >> 32


@inlined
def draw_column(columns: Span, key: int, drawn: int, pool: int) -> int:
    """Swap a random undrawn column into place `drawn`. Returns where it was."""
    place = drawn + draw_below(key, drawn, pool - drawn)
    columns[drawn], columns[place] = columns[place], columns[drawn]
    return place


@inlined
def draw_bootstrap(key: int, counts: Span, start: int, size: int) -> None:
    """Add to `counts`, from `start` on, how often each of `size` rows comes up in `size` draws."""
    key = derive(key, BOOTSTRAP)
    for draw in range(size):
        counts[start + draw_below(key, draw, size)] += 1


@kernel
def draw_bootstraps(seed: int, first_tree: int, size: int, counts: Span) -> None:
    """The bootstraps of consecutive trees, one after the other in the zeroed `counts`."""
    for tree in range(len(counts) // size):
        draw_bootstrap(tree_key(seed, first_tree + tree), spans(counts), tree * size, size)
