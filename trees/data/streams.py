"""Random streams that give the same numbers in every NumPy release.

They are `RandomState`s, whose algorithms NumPy has frozen. Those of `Generator` may change.
"""

from enum import IntEnum

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import DTypeLike

from trees.arrays import Array


class Purpose(IntEnum):
    SPLIT = 0
    SAMPLE = 1
    NOISE = 2
    FOLDS = 3
    SHUFFLE = 4
    LEAKS = 5


def random_stream(seed: int, purpose: Purpose) -> np.random.RandomState:
    """A new stream. Each purpose has its own numbers, so adding noise cannot change the split.

    The split's stream is `RandomState(seed)`, which gives the test rows that scikit-learn gives.
    """
    # NumPy documents that any ISeedSequence will do, but its type hints leave that out.
    stream = np.random.RandomState(np.random.MT19937(_Placeholder()))  # type: ignore[arg-type]
    seed %= 2**32
    stream.seed(seed if purpose is Purpose.SPLIT else [seed, purpose.value])
    return stream


class _Placeholder(ISeedSequence):
    """A first state that costs little, for a generator that is about to be seeded.

    `RandomState(seed)` spends most of its time on a state of its own, which it then overwrites.
    """

    def generate_state(self, n_words: int, dtype: DTypeLike = np.uint32) -> Array:
        return np.ones(n_words, dtype)
