"""Write nodes in the form that `kernels.layout` describes."""

import numpy as np

from ..arrays import Array, Floats
from ..kernels.layout import POOLED


def pack_leaves(packed: Array, pool: Floats, outcomes: Floats, n_classes: int) -> Floats:
    """Give the leaves of `packed` their class shares or means. Returns the pool, extended."""
    leaves = np.flatnonzero(packed["child"] == 0)
    packed["question"][leaves] = 0
    packed["value"][leaves] = outcomes.argmax(axis=1) if n_classes else outcomes[:, 0]
    if not n_classes:
        return pool
    counts = np.count_nonzero(outcomes, axis=1)
    mixed = counts > 1
    counts, shares = counts[mixed], outcomes[mixed]
    owners, labels = np.nonzero(shares)
    pairs = np.column_stack([labels, shares[owners, labels]]).ravel()
    starts = 2 * (counts.cumsum() - counts)
    packed["question"][leaves[mixed]] = POOLED
    packed["value"][leaves[mixed]] = len(pool) + starts + np.arange(len(starts))
    return np.concatenate([pool, np.insert(pairs, starts, counts)])
