"""Random streams that stay the same in every NumPy release."""

import threading
from enum import IntEnum

import numpy as np

_local = threading.local()


class Purpose(IntEnum):
    SPLIT = 0
    SAMPLE = 1
    NOISE = 2
    FOLDS = 3
    SHUFFLE = 4
    LEAKS = 5


def random_stream(seed: int, purpose: Purpose) -> np.random.RandomState:
    """A stream of its own for each purpose, valid until this thread asks for the next one.

    The split's stream is scikit-learn's. Seeding a generator again is far quicker than making one.
    """
    if not hasattr(_local, "stream"):
        _local.stream = np.random.RandomState(0)
    stream: np.random.RandomState = _local.stream
    seed %= 2**32
    stream.seed(seed if purpose is Purpose.SPLIT else [seed, purpose.value])
    return stream
