"""What the booster is given, and what it keeps while it works. `models/boosting/` allocates it.

Each training row has a *pair* of integers: its scaled gradient, and its *mass*, whose weight is its
scaled hessian and whose count is 1 (see `grow/words.py`). Sums of pairs are exact. So a leaf's
histogram is its parent's less its sibling's, whichever thread added up which rows.

Columns are taken eight at a time, as a *group*, with one in each lane. Group g's lane k is *place*
8g + k.

Threads share a table in one of two ways. If it is tall, each fills a histogram from its *shard* of
the rows, and those are merged. Otherwise moving histograms between cores would take longer than
filling them, so each thread fills and searches its *part* of the groups. Its shard is then a
*copy* of all the rows, since dividing them again is quicker than fetching them from another core.
"""

from typing import NamedTuple

from trees.kernels.runtime.spans import Span, record

BINS = 256  # per column. Bin 0 holds the missing values.
BLOCK = 4096  # rows whose pairs stay in cache while they are added to each group's histogram
AHEAD = 32  # rows to prefetch

# start      its first bin, among the bins of all groups
# bins       how many its largest column has
# lanes      how many are in use
# words      where its rows start in `Bins.words`, or -1 if its columns are sparse
# has_gaps   whether any of its numbers is missing
GROUP = record("start bins lanes words has_gaps")

# A column, at its place.
#   bins        how many it has
#   commonest   if it is sparse, the bin that is not listed
#   first       where its first row is in `Bins.cells`
PLACE = record("column bins commonest first")

# node             its index in the output
# slot             which of `Work.sums` it has
# gradient, mass   the sum of its pairs
LEAF = record("node depth slot gradient mass")

# The best split found for a leaf.
#   place    of its column, or -1 if there is none
#   cut      the last bin that goes left; for a set, how many levels do
#   flag     whether missing values go left; for a set, whether its levels are the highest
#   gradient, mass   the sum of the pairs that go left
# It is padded to a cache line, as a SHARD is, so that no two threads write to one.
SPLIT = record("place cut flag gradient mass pad pad2", "gain")

# Where one shard keeps a leaf's rows in `Work.rows`: those fitted on, and those that only follow.
RANGES = record("first last first_follower last_follower")

# The task that each shard is to do, and the tree that it belongs to.
#   phase            which task: see `shards.py`
#   shared           whether other threads may help
#   leaves, nodes, pooled   how many leaves the tree has, and where its output has come to
#   place            of the column being split
#   filled           how many shards' histograms hold rows
#   small, large     the two new leaves, by their number of rows. At the root, `large` is -1.
#   left, right      the same two, by side
#   wants_sums       whether either of them may be split
#   gradient_scale, hessian_scale   what gradients and hessians were multiplied by
#   l2, least_hessian               as in `Rules`, but scaled
JOB = record(
    "phase shared filled tree leaves nodes pooled place small large left right wants_sums",
    "gradient_scale hessian_scale l2 least_hessian",
)

# first, last                 its rows
# copy                        which copy of the pairs, the rows and the raw scores it has
# gradient, mass              the sum of its pairs
# top_gradient, top_hessian   bounds on its gradients and hessians
SHARD = record("first last copy gradient mass pad", "top_gradient top_hessian")


class Bins(NamedTuple):
    """The training rows, with a byte for each cell.

    A *sparse* column has most of its rows in one bin. Its other cells are listed row by row, and
    that bin's sum is found by subtraction.
    """

    n_rows: int
    stride: int  # `n_rows`, rounded up to whole lanes
    row_bits: int  # what a mass needs for its count
    cells: Span  # column by column; or, to save memory, just the bytes of `words`
    cell_step: int  # from one row to the next there
    words: Span  # per dense group and row: its eight bins
    listed: Span  # per listed cell: its place among the pairs of a histogram
    listed_starts: Span  # per part and row; empty if no column is sparse
    row_cost: int  # about how many cycles a row takes to add to a histogram
    part_starts: Span  # each part's first group, and where the last one ends
    groups: Span  # GROUPs
    places: Span  # PLACEs
    directions: Span  # per place: as in `Rules`
    levels: Span  # per column: how many levels it has if it splits into sets, else 0
    # BINS per column. For numbers, each bin's upper end. For a set, the bit number of the bin's
    # level (see `nodes.py`), or -1 for the bin that all the rarest levels share.
    edges: Span


class Objective(NamedTuple):
    """What is being fitted, and how far that has come. Arrays have `Bins.stride` rows."""

    loss: int  # a code from `losses.py`
    quantile: float
    width: int  # raw scores per row
    targets: Span
    weights: Span  # empty if every row weighs 1
    heaviest: float  # the largest weight
    raw: Span  # score by score, or copy by copy; NaN past the last row
    shares: Span  # the same shape, under softmax: the probabilities at the start of this round


class Rules(NamedTuple):
    """The settings, as numbers."""

    rate: float
    l2: float
    largest_step: float
    max_leaves: int
    max_depth: int
    min_leaf: int
    least_hessian: float  # in each child
    node_columns: int  # how many columns a leaf tries
    subsample: float
    seed: int
    directions: Span  # per column: 1 or -1 if predictions must rise or fall with it; or empty
    held_out: Span  # per row: 1 if it is only predicted; or empty


class Work(NamedTuple):
    """Scratch space. What is "per shard" is only written by whoever has that shard's task."""

    board: Span  # see `runtime/team.py`
    growers: int  # how many threads grow whole trees
    job: Span  # one JOB
    shards: Span  # SHARDs
    distinct_shards: int  # 1 if they are copies
    pairs: Span  # per copy and row
    rows: Span  # per copy, two halves: a split copies a leaf's rows from one to the other
    ranges: Span  # per shard and leaf: RANGES
    leaves: Span  # LEAFs
    splits: Span  # per leaf: a SPLIT
    found: Span  # per part: the SPLITs for `small` and `large` among its groups
    goes_left: Span  # per bin, for the split being made
    histograms: Span  # per distinct shard, bin and lane: a pair. Zero between uses.
    histogram_size: int  # in words. A slot of `sums` has as many.
    sums: Span  # per slot and bin: eight gradients, then eight masses, each summed up to that bin
    order: Span  # per part: room to sort a column's levels
    drawn: Span  # for `small`, then `large`, per column: 1 if it may be tried
    shuffled: Span  # the columns, in the order drawn
    residuals: Span  # per row, for quantiles
    amounts: Span  # the weights of those
    extents: Span  # per node of one tree: see `steps.py`


class Output(NamedTuple):
    """Where trees are written. Each has room for `most_nodes` and `most_pooled`."""

    first_tree: int
    most_nodes: int
    most_pooled: int
    sizes: Span  # per tree: how many nodes it has
    pooled: Span  # per tree: how much of the pool it uses
    nodes: Span
    rows: Span  # per node, set at leaves
    weights: Span  # likewise
    pool: Span
