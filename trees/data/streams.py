"""Random streams that give the same numbers in every NumPy release.

They are `RandomState`s, whose algorithms NumPy has frozen. Those of `Generator` may change.
"""

import weakref
from enum import IntEnum

import numpy as np

# Making a generator takes ten times as long as seeding one, so those of dead streams are reused.
_idle_generators: list[np.random.MT19937] = []


class Purpose(IntEnum):
    SPLIT = 0
    SAMPLE = 1
    NOISE = 2
    FOLDS = 3
    SHUFFLE = 4
    LEAKS = 5
    TRAIN_SIZE = 6
    GRID = 7
    EXPLAIN = 8


class _Stream(np.random.RandomState):
    """Unlike its base class, it allows weak references."""


def random_stream(seed: int, purpose: Purpose) -> np.random.RandomState:
    """A new stream. Each purpose has its own numbers, so adding noise cannot change the split.

    The split's stream is `RandomState(seed)`, which gives the test rows that scikit-learn gives.
    """
    try:
        generator = _idle_generators.pop()
    except IndexError:
        generator = np.random.MT19937(0)
    stream = _Stream(generator)
    weakref.finalize(stream, _idle_generators.append, generator)
    seed %= 2**32
    stream.seed(seed if purpose is Purpose.SPLIT else [seed, purpose.value])
    return stream
