"""Label noise: an exact number of wrong targets."""

import numpy as np

from ..arrays import Array, Ints
from ..config.dataset import NoiseSettings
from .dataset import Dataset
from .streams import Purpose, random_stream


def add_noise(data: Dataset, noise: NoiseSettings, train_rows: Ints, seed: int) -> Array:
    """The targets with `round(rate * rows)` moved to another class, or swapped among themselves.

    `noise` has one rate. With the same seed, a higher rate corrupts the same rows and more.
    """
    (rate,) = noise.rates
    rows = train_rows if noise.rows == "train" else np.arange(len(data.y))
    count = round(rate * len(rows))
    if count == 0:
        return data.y
    stream = random_stream(seed, Purpose.NOISE)
    chosen = rows[stream.permutation(len(rows))[:count]]
    y = data.y.copy()
    if n_classes := len(data.schema.classes):
        steps = 1 + (stream.random_sample(count) * (n_classes - 1)).astype(np.int32)
        y[chosen] = (y[chosen] + steps) % n_classes
    else:
        y[chosen] = np.roll(y[chosen], 1)
    return y
