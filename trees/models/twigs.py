"""Prepare a forest's twigs for `kernels.twigs`."""

import numpy as np

from ..arrays import Floats, Ints
from ..kernels.crown import Crowns
from ..kernels.grades import MIDDLE, Grading
from ..kernels.lanes import LANES
from ..kernels.layout import COLUMN_SHIFT, IS_SET, Trees
from ..kernels.shorts import MOST_CHOICES, SHORTS
from ..kernels.twig_cutting import BRANCH, LEAST_BYTES, Draft, cut_twigs
from ..kernels.twigs import MOST_BYTES, Steps, Twigs
from ..kernels.walk import WALKS
from ..threads import share_out

_SAMPLES_PER_COLUMN = 300


def build_twigs(trees: Trees, crowns: Crowns, threads: int) -> Twigs | None:
    """None if a row has too many cells for twigs."""
    widths = trees.levels // SHORTS + 1
    if widths.sum() > MOST_CHOICES:
        return None
    grading = _choose_grading(trees, widths)
    sizes = np.diff(trees.roots)
    room = np.minimum(LEAST_BYTES + sizes * (8 if trees.n_classes else 12), MOST_BYTES)
    starts = np.append(0, room.cumsum())
    twigs = Twigs(np.empty(starts[-1], np.uint8), starts, grading)

    def cut_some(first: int, last: int) -> None:
        asked, needs, cells, flags = np.zeros((4, 2 * (SHORTS + MOST_CHOICES)), np.uint8)
        draft = Draft(
            asked,
            needs,
            cells,
            flags,
            exits=np.empty(SHORTS + 1, np.int64),
            branches=np.empty(SHORTS, BRANCH),
            leaves=np.zeros(sizes.max() + 1, np.uint32),
            waiting=np.empty(sizes.max(), np.int64),
        )
        cut_twigs(trees, crowns, twigs, draft, first, last)

    share_out(cut_some, len(sizes), threads)
    return twigs


def make_steps(twigs: Twigs, n_rows: int) -> Steps:
    return Steps(
        grades=np.zeros(2 * ((n_rows + LANES) * twigs.grading.n_cells + SHORTS), np.uint8),
        reached=np.zeros(4 * WALKS, np.uint8),
        at_twigs=np.empty(WALKS, np.uint32),
        failed=np.empty(WALKS, np.uint32),
        left_over=np.empty(n_rows, np.int64),
    )


def _choose_grading(trees: Trees, widths: Ints) -> Grading:
    """Spread the middle grades over most of a column's thresholds. Any choice would be exact."""
    low, high = _find_usual_thresholds(trees)
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    reach = np.where(reach > 0, reach, abs(middle) + 1)
    most = MIDDLE / 2 / np.clip(np.maximum(reach, abs(middle) * 1e-8), 1e-300, 1e300)
    decimal = 10 ** np.floor(np.log10(most))
    scales = decimal * 2 ** np.floor(np.log2(most / decimal))
    order = np.argsort(trees.levels > 0, kind="stable")
    cells = np.empty_like(widths)
    cells[order] = widths[order].cumsum() - widths[order]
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
    ends, outer = counts.cumsum(), counts // 50
    low, high = values[np.where(counts, [ends - counts + outer, ends - 1 - outer], -1)]
    return low, high
