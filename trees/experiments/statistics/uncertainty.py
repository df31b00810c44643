"""The luck of the test rows, measured by leaving blocks of them out in turn (the jackknife)."""

import math

import numpy as np

from trees.arrays import Floats, Ints
from trees.data.dataset import Dataset
from trees.results.scales import Scale
from trees.sums import total

from .student import critical_value

RISK = 0.05  # of an interval that misses, or of a difference that is only luck
MAX_BLOCKS = 1000
MAX_PERIODS = 20


def block_rows(data: Dataset, rows: Ints) -> Ints:
    """Number the rows' blocks from 0. Rows that are alike, by group or by time, share a block."""
    if data.group is not None:
        return np.unique(data.group[rows], return_inverse=True)[1] % MAX_BLOCKS
    places = np.arange(len(rows))
    if data.time is not None:
        places[np.argsort(data.time[rows], kind="stable")] = np.arange(len(rows))
        return places * min(MAX_PERIODS, len(rows)) // len(rows)
    return places % MAX_BLOCKS


def standard_error(influences: Floats) -> float:
    """NaN where it cannot be told: from one block, or when a block's absence leaves no score."""
    n_blocks = len(influences)
    if n_blocks < 2:
        return math.nan
    squares = total(np.square(influences - total(influences) / n_blocks))
    return math.sqrt(squares * (n_blocks - 1) / n_blocks)


def interval(score: float, influences: Floats, n_rows: int, scale: Scale) -> tuple[float, float]:
    """Where the score on endless new rows would lie; NaN where that cannot be told."""
    error = standard_error(influences)
    if math.isnan(error + score):
        return math.nan, math.nan
    t = critical_value(RISK, len(influences) - 1)
    if scale.is_share:
        # The number of independent rows that would give this error. A perfect score has none.
        variance = score * (1 - score)
        worth = variance / (error * error) if min(error, variance) > 1e-12 else n_rows
        return _wilson(score, worth, t)
    low, high = score - t * error, score + t * error
    return (low, min(high, 1.0)) if scale.sign > 0 else (max(low, 0.0), high)


def _wilson(share: float, n_rows: float, t: float) -> tuple[float, float]:
    """Wilson's interval, which stays honest near 0 and 1."""
    pull = t * t / n_rows
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(max(0.0, pull * share * (1 - share)) + pull * pull / 4) / (1 + pull)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))
