"""What `auto` comes to. docs/boosting.md lists these rules, and the benchmarks measure them."""

from math import isqrt
from typing import NamedTuple

from trees.config.boost import BoostSettings
from trees.models.training import count_features

MOST_ROUNDS = 2_000
LEAST_GAIN = 1e-4  # of the first round's loss: a smaller improvement is not worth more rounds
FOLDS, LARGE_FOLDS = 4, 8
_ENOUGH_HELD_ROWS = 5_000
_MOST_COLUMNS_LEFT_OUT = 50


class Chosen(NamedTuple):
    rate: float
    max_leaves: int | None
    min_leaf: int
    l2: float


def choose_defaults(given: BoostSettings, n_rows: int) -> Chosen:
    """More rows bear larger trees, and need larger steps to finish in time."""
    size = isqrt(isqrt(n_rows))
    rate, leaves = min(max(size, 8), 32) / 200, min(max(2 * size, 12), 64)
    return Chosen(
        rate=rate if given.learning_rate == "auto" else given.learning_rate,
        max_leaves=leaves if given.max_leaf_nodes == "auto" else given.max_leaf_nodes,
        min_leaf=min(size + 2, 20) if given.min_samples_leaf == "auto" else given.min_samples_leaf,
        l2=0.3 if given.l2_regularization == "auto" else given.l2_regularization,
    )


def count_columns(given: BoostSettings, n_columns: int) -> int:
    """How many columns a leaf tries.

    Trying a third curbs overfitting. But of very many, it would often miss the few useful ones.
    """
    if given.max_features == "auto":
        return max(-(-n_columns // 3), n_columns - _MOST_COLUMNS_LEFT_OUT)
    return count_features(given.max_features, n_columns, 0)


def count_folds(n_rows: int) -> tuple[int, int]:
    """Into how many folds early stopping cuts the rows, and how many of those it tries.

    One small slice is a noisy judge, so a small table uses them all.
    """
    if n_rows >= LARGE_FOLDS * _ENOUGH_HELD_ROWS:
        return LARGE_FOLDS, 1
    return FOLDS, min(FOLDS, -(-FOLDS * _ENOUGH_HELD_ROWS // n_rows))


def patience(best: int) -> int:
    """How many rounds past the best one are tried."""
    return 20 + best // 8
