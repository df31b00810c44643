"""Build a forest's twigs (see `kernels/predict/twigs.py`), and send rows through them."""

import numpy as np

from trees.arrays import Array, Floats
from trees.kernels.nodes import IS_CUT, IS_SET, MASK_LEVELS, POOLED, Rows, Trees, question_columns
from trees.kernels.predict.crown import Crowns
from trees.kernels.predict.grades import MIDDLE, MOST_PLACES, Grading
from trees.kernels.predict.twig_cutting import BRANCH, LEAST_BYTES, MOST_OUTPUTS, Draft, cut_twigs
from trees.kernels.predict.twigs import MOST_BYTES, Steps, Twigs, vote_by_twigs
from trees.kernels.predict.walk import WALKS
from trees.kernels.runtime.lanes import LANES
from trees.kernels.runtime.shorts import MOST_CHOICES, SHORTS
from trees.threads import share_out

from .crowns import find_exit_codes
from .flat import starts_of
from .memory import make_walks

_MOST_LEFT_OVER = 1 / 8  # beyond this share of walks, the plain walk alone is quicker
_SAMPLES_PER_COLUMN = 300  # nodes sampled to find where a column's thresholds lie
_SAMPLES_OF_LEAVES = 2_000  # nodes sampled to find how many leaves mix classes


def build_twigs(
    trees: Trees, crowns: Crowns, majority: bool, sample: Rows, threads: int
) -> Twigs | None:
    """The twigs, or None if they would not help.

    That is when rows are too wide, or the first tree leaves too many `sample` rows undecided.
    """
    grading = _choose_grading(trees)
    if grading is None:
        return None
    first_tree = trees._replace(roots=trees.roots[:2])
    n_outputs = _count_stored_outputs(trees)
    trial = _cut(first_tree, crowns, grading, n_outputs, majority, threads=1)
    codes = find_exit_codes(crowns, sample)[: sample.number]
    unused = np.zeros(sample.number * max(1, trees.n_classes))
    if vote_block(first_tree, trial, sample, codes, unused) > _MOST_LEFT_OVER * sample.number:
        return None
    return _cut(trees, crowns, grading, n_outputs, majority, threads)


def vote_block(trees: Trees, twigs: Twigs, rows: Rows, exit_codes: Array, sums: Floats) -> int:
    """Add the rows' votes to `sums`. Returns how many walks were left to the plain walk."""
    steps = Steps(
        grades=np.zeros(2 * ((rows.number + LANES) * twigs.grading.n_cells + SHORTS), np.uint8),
        ranks=np.empty(rows.number * twigs.grading.n_orders, np.int32),
        reached=np.zeros(4 * WALKS, np.uint8),
        at_twigs=np.empty(WALKS, np.uint32),
        failed=np.empty(WALKS, np.uint32),
        left_over=np.empty(rows.number, np.int64),
    )
    walks = make_walks(trees, WALKS, rows.has_missing)
    return vote_by_twigs(trees, twigs, rows, exit_codes, steps, walks, sums)


def _count_stored_outputs(trees: Trees) -> int:
    """How many floats twigs store for each leaf.

    One for a mean. A share for each class, if classes are few and about a tenth or more of the
    leaves mix them. Otherwise none, and a pure leaf's class goes in its target.
    """
    if not trees.n_classes:
        return 1
    sample = trees.nodes["question"][:: len(trees.nodes) // _SAMPLES_OF_LEAVES | 1]
    is_mixed = 10 * np.count_nonzero(sample == POOLED) >= np.count_nonzero(sample <= POOLED)
    return trees.n_classes if is_mixed and trees.n_classes <= MOST_OUTPUTS else 0


def _cut(
    trees: Trees, crowns: Crowns, grading: Grading, n_outputs: int, majority: bool, threads: int
) -> Twigs:
    sizes = np.diff(trees.roots)
    room = np.minimum(LEAST_BYTES + sizes * (8 + 4 * n_outputs), MOST_BYTES)
    starts = np.append(0, room.cumsum())
    addresses = np.full(len(sizes) * grading.n_orders, -1)
    twigs = Twigs(np.empty(starts[-1], np.uint8), starts, grading, addresses, n_outputs, majority)

    def cut_some(first: int, last: int) -> None:
        asked, needs, cells, flags = np.zeros((4, 2 * (SHORTS + MOST_CHOICES)), np.uint8)
        draft = Draft(
            asked,
            needs,
            cells,
            flags,
            exits=np.empty(SHORTS + 1, np.int64),
            outputs=np.zeros(MOST_OUTPUTS),
            branches=np.empty(SHORTS, BRANCH),
            leaves=np.zeros(sizes.max() + 1, np.uint32),
            waiting=np.empty(sizes.max(), np.int64),
        )
        cut_twigs(trees, crowns, twigs, draft, first, last)

    share_out(cut_some, len(sizes), threads)
    return twigs


def _choose_grading(trees: Trees) -> Grading | None:
    """Scale each column so that the evenly spaced grades cover most of its thresholds.

    Any scale gives exact results, and a good one leaves few rows undecided. Each is a power of ten
    times 1, 2, 4 or 8, so that round decimals get even grades. None if rows need too many cells.
    """
    has_orders = np.zeros(len(trees.levels), bool)
    if trees.most_levels > MASK_LEVELS:
        questions = trees.nodes["question"]
        has_orders[question_columns(questions[questions & IS_CUT == IS_CUT])] = True
    is_graded = (trees.levels == 0) | has_orders & (trees.levels < MOST_PLACES)
    widths = np.where(is_graded, 1, trees.levels // SHORTS + 1)
    if widths.sum() > MOST_CHOICES:
        return None
    low, high = _find_usual_thresholds(trees)
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    reach = np.where(reach > 0, reach, abs(middle) + 1)
    most = MIDDLE / 2 / np.clip(np.maximum(reach, abs(middle) * 1e-8), 1e-300, 1e300)
    decimal = 10 ** np.floor(np.log10(most))
    scales = decimal * 2 ** np.floor(np.log2(most / decimal))
    order = np.argsort(~is_graded, kind="stable")
    cells = np.empty_like(widths)
    cells[order] = starts_of(widths[order])
    return Grading(
        scales=scales,
        centres=np.rint(middle * scales),
        cells=cells,
        order_numbers=np.where(has_orders, has_orders.cumsum() - 1, -1),
        n_orders=int(has_orders.sum()),
        n_numbers=int(is_graded.sum()),
        n_cells=int(widths.sum()),
    )


def _find_usual_thresholds(trees: Trees) -> tuple[Floats, Floats]:
    """Per column, the range of the middle 96% of a sample of its thresholds; 0 if it has none."""
    n_columns = len(trees.levels)
    nodes = trees.nodes[:: len(trees.nodes) // (_SAMPLES_PER_COLUMN * n_columns) | 1]
    flags, values = nodes["question"], nodes["value"]
    columns = question_columns(flags)
    kept = (columns >= 0) & (flags & IS_SET == 0) & np.isfinite(values)
    columns, values = columns[kept], values[kept]
    values = np.append(values[np.lexsort((values, columns))], 0)
    counts = np.bincount(columns, minlength=n_columns)
    starts, outer = starts_of(counts), counts // 50
    low, high = values[np.where(counts, [starts + outer, starts + counts - 1 - outer], -1)]
    return low, high
