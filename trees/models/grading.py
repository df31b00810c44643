"""Choose how `kernels.grades` scales each column. Any choice is exact, and a good one is fast."""

import numpy as np

from ..arrays import Floats
from ..kernels.grades import MIDDLE, Grading
from ..kernels.layout import COLUMN_SHIFT, IS_SET, Trees
from ..kernels.shorts import MOST_CHOICES, SHORTS
from .lists import starts_of

_SAMPLES_PER_COLUMN = 300


def choose_grading(trees: Trees) -> Grading | None:
    """Spread the middle grades over most of a column's thresholds. None if rows are too wide."""
    widths = trees.levels // SHORTS + 1
    if widths.sum() > MOST_CHOICES:
        return None
    low, high = _find_usual_thresholds(trees)
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    reach = np.where(reach > 0, reach, abs(middle) + 1)
    most = MIDDLE / 2 / np.clip(np.maximum(reach, abs(middle) * 1e-8), 1e-300, 1e300)
    decimal = 10 ** np.floor(np.log10(most))
    scales = decimal * 2 ** np.floor(np.log2(most / decimal))
    order = np.argsort(trees.levels > 0, kind="stable")
    cells = np.empty_like(widths)
    cells[order] = starts_of(widths[order])
    n_numbers = int(np.count_nonzero(trees.levels == 0))
    return Grading(scales, np.rint(middle * scales), cells, n_numbers, int(widths.sum()))


def _find_usual_thresholds(trees: Trees) -> tuple[Floats, Floats]:
    """Per column, the bounds of all but the outermost of a sample; zeros if that has none."""
    n_columns = len(trees.levels)
    nodes = trees.nodes[:: len(trees.nodes) // (_SAMPLES_PER_COLUMN * n_columns) | 1]
    flags, values = nodes["question"], nodes["value"]
    kept = (flags >> COLUMN_SHIFT > 0) & (flags & IS_SET == 0) & np.isfinite(values)
    columns, values = (flags[kept] >> COLUMN_SHIFT) - 1, values[kept]
    values = np.append(values[np.lexsort((values, columns))], 0)
    counts = np.bincount(columns, minlength=n_columns)
    starts, outer = starts_of(counts), counts // 50
    low, high = values[np.where(counts, [starts + outer, starts + counts - 1 - outer], -1)]
    return low, high
