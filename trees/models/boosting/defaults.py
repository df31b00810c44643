"""What `auto` comes to."""

from typing import NamedTuple

from trees.config.boost import BoostSettings

MOST_ROUNDS = 2000


class Chosen(NamedTuple):
    rate: float
    max_leaves: int | None
    min_leaf: int
    l2: float


def choose_defaults(given: BoostSettings, n_rows: int) -> Chosen:
    return Chosen(
        rate=0.05 if given.learning_rate == "auto" else given.learning_rate,
        max_leaves=15 if given.max_leaf_nodes == "auto" else given.max_leaf_nodes,
        min_leaf=8 if given.min_samples_leaf == "auto" else given.min_samples_leaf,
        l2=1.0 if given.l2_regularization == "auto" else given.l2_regularization,
    )


def choose_folds(n_rows: int) -> tuple[int, int]:
    return 4, 4 if n_rows < 20000 else 1


def patience(best: int) -> int:
    return 10 + best // 8
