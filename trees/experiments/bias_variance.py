"""A model's squared error as bias² + variance + noise, over repeats on generated rows.

Every repeat's model gives its probability of `yes` for the same probe rows, which none learns from.
The true probability of each is known: 0 or 1 by the table's rule, moved in by the rate of noise.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from trees.arrays import Floats, total
from trees.config.limits import MAX_DECOMPOSED_ROWS, PROBE_ROWS
from trees.data.dataset import Dataset
from trees.data.load import APARTMENTS, apartments_at

from .splits import Setup

_GOLDEN_RATIO = 1.618033988749895


@cache
def _probe_table() -> Dataset:
    """Steps of the golden ratio cover a square far more evenly than random points do."""
    steps = np.arange(PROBE_ROWS) + 0.5
    return apartments_at(np.column_stack([steps / PROBE_ROWS, steps * _GOLDEN_RATIO % 1]))


def probe_rows(setup: Setup, n_models: int) -> Floats | None:
    """The probe rows, in the columns that the models read. None if the error cannot be split."""
    data, schema = setup.data, setup.data.schema
    is_known = (
        data.generated
        and (schema.target, schema.classes) == (APARTMENTS.target, APARTMENTS.classes)
        and all(feature in APARTMENTS.features for feature in schema.features)
        and data.weight is None
    )
    is_small = n_models * len(setup.conditions) <= MAX_DECOMPOSED_ROWS
    if not (is_known and is_small and setup.config.repeats > 1):
        return None
    return _probe_table().X.take([APARTMENTS.names.index(name) for name in schema.names], axis=1)


class Decomposition:
    """Takes in each repeat's probabilities for the probe rows, and keeps two sums of them."""

    def __init__(self, setup: Setup, n_rows: int) -> None:
        # As in the test rows, the labels are noisy only under `noise.rows: all`.
        rates = [one.noise.rates[0] * (one.noise.rows == "all") for one in setup.conditions]
        self._rates = np.repeat(rates, n_rows // len(rates))
        self._truth = np.abs(_probe_table().y - self._rates[:, np.newaxis])
        self._misses, self._squares = np.zeros(self._truth.shape), np.zeros(n_rows)
        self._repeats = 0

    def add(self, probed: Mapping[int, Floats]) -> None:
        misses = np.array([probed[row] for row in range(len(self._truth))]) - self._truth
        self._misses += misses
        self._squares += total(misses * misses)
        self._repeats += 1

    def columns(self) -> dict[str, Floats]:
        """Bias² is the mean product of two different repeats' misses.

        The square of their mean miss would overstate it, by the variance over the repeats' number.
        """
        n, noise = self._repeats, self._rates * (1 - self._rates)
        reducible = self._squares / (n * PROBE_ROWS)
        products = total(self._misses * self._misses) - self._squares
        bias_squared = np.clip(products / (n * (n - 1) * PROBE_ROWS), 0, reducible)
        return {
            "bias_squared": bias_squared,
            "variance": reducible - bias_squared,
            "noise_error": noise,
            "probe_error": reducible + noise,
        }
