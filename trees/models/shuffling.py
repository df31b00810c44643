"""How a forest's votes change when its columns are shuffled, one at a time."""

import numpy as np

from ..arrays import Floats, Ints
from ..config.model import Voting
from ..kernels.layout import Rows
from ..kernels.shuffle import vote_shuffled
from .forest import Forest
from .memory import count_row_cells
from .ranks import flatten


def shuffled_vote_changes(
    forest: Forest, X: Floats, donors: Ints, leaves: Ints, voting: Voting
) -> Floats:
    """The change in the sum of votes, (columns, rows, outputs), if row i takes `donors[i]`'s value.

    `leaves` is `forest.apply(X)`.
    """
    n_rows, n_columns = X.shape
    gained, lost = sums = np.zeros((2, n_columns, n_rows, max(1, forest.n_classes)))
    vote_shuffled(
        forest.walker.trees,
        Rows(*flatten(X), 0, n_rows, has_missing=True),
        np.empty(n_rows * count_row_cells(forest.walker.trees, has_missing=True)),
        donors.astype(np.int64),
        leaves.flatten(),
        np.full(n_columns, -1),
        voting == "majority",
        sums.reshape(-1),
    )
    changes: Floats = gained - lost
    return changes
