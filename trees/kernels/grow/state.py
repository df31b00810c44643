"""What the grower is given, and what it keeps while it works. `models/grow.py` allocates it."""

from typing import Any, NamedTuple

from trees.kernels.runtime.spans import Span, record

SLOT_BITS = 24  # see `Urn`

# The search is exact with any bins. But where weights span many orders of magnitude, bins decide
# which of several nearly tied splits is met first, so a change here can change a stored result.
MAX_BINS = 4096
SMALL_NODE = 40  # rows; up to here, every distinct value gets its own bin

# How far the grower has come, so that it can return to Python and carry on later: the trees begun,
# the branches on the stack, and how much of the output's nodes and pool is in use.
PROGRESS = record("trees waiting nodes pooled", "root_weight")

# A node that waits to be grown.
#   node          its index in the output
#   start, size   its rows in `Work.entries`
#   key           the seed of its random draws
#   constant      a bit for each of the first 63 columns known to have one value here
#   complete      likewise for those known to have no missing value here
#   lower, upper  the range of its means: see `limits.py`
BRANCH = record("node start size depth key constant complete", "lower upper")

# The current node's totals, as `tally.py` leaves them.
#   channels      cells per bin of the histogram
#   row_bits      bits that a mass needs for its count of rows
#   one_part      whether the gain is a single term: regression, or Gini on two classes
#   least_weight  the weight that each child must have
#   unit, scale   what a weight of 1, and a residual of 1, were multiplied by
#   steepest_up   no row's scaled residual is above this, or below minus `steepest_down`
#   slack         the absolute rounding error allowed for when gains are compared
#   origin        the target whose residual is 0
# `limits.py` adds these, in the same units:
#   is_limited    whether the children's means have limits: `lowest` and `highest` on a
#                 monotonic column, and `floor` on any
#   clearance     how far a mean stays from a limit, and `rounding` how far a sum does
TALLY = record(
    "size channels row_bits one_part least_weight is_limited",
    "weight unit scale mean steepest_up steepest_down slack origin "
    "floor lowest highest clearance rounding",
)

# The current node's best split so far. `words.py` explains a choice and a mass.
#   keys          where in `Work.keys` its candidate's keys are
#   missing_seen  whether any of the node's rows is missing in its column
#   threshold     if it was drawn at random; `left_part` is then known too
SPLIT = record("choice left_mass keys missing_seen", "gain threshold left_part")

# A row of the sample that puts levels in order, or the sums of one level's rows in it.
SAMPLED = record("row", "target weight")


class Urn(NamedTuple):
    """What a bootstrap draws from, `draws` times. Its units are rows, or else groups of rows.

    To draw by weight without a binary search, the units are laid along a line of `size` equal
    slots, each unit as long as its share of the weight. Weights 1, 4, 1 end at 0.5, 2.5 and 3
    slots, and the three slots begin in units 0, 1 and 1. A draw picks a slot and a point in it,
    then steps from that slot's first unit to the one that covers the point.
    """

    size: int  # how many units there are
    draws: int
    ends: Span  # per unit, with a slot as 1 << SLOT_BITS; empty if all weigh the same
    firsts: Span  # per slot
    unit_of: Span  # per training row; empty if each row is a unit


class TrainingData(NamedTuple):
    """The table to learn from. Arrays are indexed by the whole table's row numbers."""

    ranks: Span  # bytes, laid out as `ranking.py` shows
    rank_bytes: int
    n_rows: int  # in the whole table
    levels: Span  # per column: how many levels it has if it splits into sets, else 0
    gaps: Span  # per column: 1 if it splits at thresholds and has missing values
    order_starts: Span  # per column: where it starts in `Orders.places`, or 0 if it has no order
    is_trained: Span  # laid out as `Orders.places`: whether any training row has the level
    rows: Span  # the training rows
    targets: Span
    weights: Span  # empty if every row weighs 1
    n_classes: int  # 0 for regression
    urn: Urn


class Extras(NamedTuple):
    """For monotonic constraints, random splits and Poisson, which are compiled only if used."""

    directions: Span  # per column, as `limits.py` means them; empty if none is monotonic
    is_random: bool  # whether thresholds are drawn
    cells: Span  # the table's values
    row_step: int
    column_step: int


class Rules(NamedTuple):
    """The settings, as numbers."""

    criterion: int  # a code from `criteria.py`
    max_depth: int
    min_leaf: int
    min_leaf_share: float  # of the tree's weight
    min_split: int
    min_decrease: float
    seed: int
    bootstrap: bool
    shuffle: bool  # whether each node takes its columns in a random order
    tree_columns: int  # how many columns a tree may use
    node_columns: int  # how many of those a node tries
    extras: Any  # Extras, or None


class Orders(NamedTuple):
    """The current tree's orders of levels. See `orders.py`."""

    places: Span  # one unused item; column by column, a place for each rank; then spare room
    addresses: Span  # per column: where the pool holds its order, or -1 until a split needs it
    sample: Span  # SAMPLED rows
    levels: Span  # a SAMPLED for each rank of one column


class Work(NamedTuple):
    """One thread's scratch space.

    "Per row" means for each row of the current node, counted from 0. "Lanes" means that an item is
    four numbers, one for each candidate being tried.
    """

    progress: Span  # one PROGRESS
    stack: Span  # BRANCHes that wait their turn
    node: Span  # one TALLY
    best: Span  # one SPLIT
    draws: Span  # per training row: how often the bootstrap drew it
    entries: Span  # two halves: a split copies a node's entries from one to the other
    columns: Span  # the tree's columns, in the order drawn so far; then all of them again
    swaps: Span  # how to undo this node's draws
    queue: Span  # the candidates to try
    keys: Span  # per row, lanes. Two sets, so that the best split's keys survive the next try.
    values: Span  # for random splits, in place of `keys`: the rows' values
    places: Span  # per row of a small node, or per level, lanes: its new key
    masses: Span  # per row: its mass; for regression only
    amounts: Span  # per row: what it adds to its channel of a bin
    channels: Span  # per row: its class among the node's classes, or its residual's sign
    channel_of: Span  # per class
    class_of: Span  # per channel
    class_weights: Span  # per class, lanes: zero between nodes
    totals: Span  # per channel: the node's weight in that class, or its sum of residuals
    histogram: Span  # per edge and channel, lanes
    left_masses: Span  # per edge, lanes
    edge_gains: Span  # per edge, lanes
    live: Span  # per bin: a bit for each lane in which the best split may lie inside it
    shortlist: Span  # rows that may be in a live bin
    held_cells: Span  # one lane of the histogram, while its levels are put in order
    seen: Span  # per level: zero between uses
    sorting: Span  # room for `sort_tagged`
    orders: Orders


class Output(NamedTuple):
    """Where trees are written. `rows`, `weights` and `variances` are per node, set at leaves."""

    roots: Span
    nodes: Span
    rows: Span
    weights: Span
    variances: Span
    pool: Span
