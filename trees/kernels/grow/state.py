"""What the grower is given, and what it keeps while it works."""

from typing import NamedTuple

import numpy as np

from trees.kernels.runtime.spans import Span

SLOT_BITS = 24
MAX_BINS = 4096
SMALL_NODE = 40


class Urn(NamedTuple):
    """What a bootstrap draws from, `size` times: units, which are rows or else groups of rows.

    For a draw by weight, the units lie along a line of `size` slots, each as long as its weight.
    Weights 1, 4, 1 give ends of 0.5, 2.5 and 3 slots. A draw picks a slot and a point in it, and
    steps on from the slot's first unit (0, 1, 1) to the one that ends past the point.
    """

    size: int
    ends: Span  # per unit, with a slot as 1 << SLOT_BITS; empty if all weigh the same
    firsts: Span  # per slot
    unit_of: Span  # per training row; empty if each row is a unit


class TrainingData(NamedTuple):
    """The training data. A rank counts from 1 in its column; 0 is a missing value."""

    ranks: Span  # bytes: all ranks column by column, then again row by row
    rank_bytes: int
    n_rows: int
    levels: Span  # per column: how many levels it has if it splits into sets, else 0
    gaps: Span  # per column: 1 if it splits at thresholds and has missing values
    rows: Span  # the training rows
    targets: Span
    weights: Span  # empty if every row weighs 1
    n_classes: int  # 0 for regression
    urn: Urn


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


class Work(NamedTuple):
    """Scratch space. "Per row" means for each row of the current node, counted from 0."""

    progress: Span  # one PROGRESS
    stack: Span  # BRANCHes that wait their turn
    node: Span  # one TALLY
    best: Span  # one SPLIT
    draws: Span  # per training row: how often the bootstrap drew it
    entries: Span  # two halves: a split copies a node's entries from one to the other
    columns: Span  # the tree's columns, in the order drawn so far
    swaps: Span  # how to undo this node's draws
    queue: Span  # candidates to try: 2 * (place in `columns`) + whether missing goes left
    keys: Span  # per row, lanes: its place in each candidate's order; twice, to keep the best's
    places: Span  # per row of a small node, or per level, lanes
    masses: Span  # per row: weight << row_bits | 1, so that one sum counts weight and rows
    amounts: Span  # per row: what it adds to its channel of a bin
    channels: Span  # per row: its class among the node's classes, or its residual's sign
    channel_of: Span  # per class
    class_of: Span  # per channel
    class_weights: Span  # per class: zero between nodes
    totals: Span  # per channel: the node's weight in that class, or its sum of residuals
    histogram: Span  # per edge and channel, lanes
    left_masses: Span  # per edge, lanes
    edge_gains: Span  # per edge, lanes
    live: Span  # per bin: a bit for each lane in which the best split may lie inside it
    shortlist: Span  # rows that may be in a live bin
    held_cells: Span  # one lane of the histogram, while its levels are put in order
    seen: Span  # per level: zero between uses
    sorting: Span  # two halves, as lanes


class Output(NamedTuple):
    """Where trees are written. The arrays per node are filled at leaves only."""

    roots: Span
    nodes: Span
    rows: Span
    weights: Span
    variances: Span
    pool: Span


def _record(integers: str, floats: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


# How far the grower has come, so that it can return to Python and carry on.
PROGRESS = _record("trees waiting nodes pooled", "root_weight")

# A node yet to be grown. `constant` and `complete` have a bit for each of the first 63 columns that
# is known to have one value in it, or no missing one.
BRANCH = _record("node start size depth key constant complete")

# The current node's targets, in integers. `unit` is what a weight of 1 became, and `scale` what
# a target of 1 became. `steepest_up` and `steepest_down` bound the residuals per unit of weight.
TALLY = _record(
    "size channels row_bits one_part least_weight",
    "weight unit scale mean steepest_up steepest_down slack",
)

# The best split so far. `choice` settles ties, lowest first: candidate << 34 | key << 2 | lane,
# where rows up to that key go left. `keys` is where in `Work.keys` that lane was gathered.
SPLIT = _record("choice left_mass keys missing_seen", "gain")
