"""Is one model's lead over another, on the same test rows, more than luck?"""

import math
from dataclasses import dataclass

import numpy as np

from trees.arrays import Floats
from trees.sums import total

from .student import critical_value, p_value
from .uncertainty import standard_error


@dataclass(frozen=True)
class Lead:
    """A mean difference and its standard error. `slack` is a part that is not given credit."""

    size: float
    error: float
    freedom: int
    slack: float = 0.0

    def p_value(self) -> float:
        credited = abs(self.size) - self.slack
        if math.isnan(self.error) or not credited > 0:
            return 1.0
        return p_value(credited / self.error if self.error else math.inf, self.freedom)

    def margin(self, risk: float) -> float:
        """Half the width of an interval that misses the true difference with this chance."""
        if math.isnan(self.error):
            return math.nan
        return self.slack + self.error * critical_value(risk, self.freedom)


def resplit_overlap(n_train: int, n_test: int) -> float:
    """The variance that more splits of one table cannot average away, as a share of one split's.

    Endless splits test on the whole table, whose luck is test rows ÷ all rows of one split's.
    Trees are also trained on that luck, so it counts twice. Nadeau and Bengio's test rows ÷
    training rows calls equal trees different in up to 13% of simulated tables; this, in about 5%.
    """
    return 2 * n_test / (n_train + n_test)


def lead_over_repeats(differences: Floats, overlap: float, step: float) -> Lead:
    """The paired t test, widened by the `overlap` of the repeats, which is 0 for fresh samples.

    `step` is what one test row is worth, for scores that move in steps.
    """
    n = len(differences)
    mean = float(total(differences)) / n
    if n < 2:
        return Lead(mean, math.nan, 0)
    variance = float(total(np.square(differences - mean))) / (n - 1)
    # A few repeats can agree exactly by chance: allow for one of them being a step away.
    variance = max(variance, step * step / n)
    return Lead(mean, math.sqrt(variance * (1 / n + overlap)), n - 1)


def lead_over_rows(difference: float, influences: Floats) -> Lead:
    """From one test set, given each block's influence on the difference.

    The most influential block gets no credit. For accuracy, that makes this McNemar's test with
    its continuity correction.
    """
    error = standard_error(influences) or math.nan  # blocks that all agree give no measure of luck
    return Lead(difference, error, len(influences) - 1, float(np.abs(influences).max()))
