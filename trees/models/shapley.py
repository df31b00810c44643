"""SHAP values: each row's output, shared out among its columns.

Each row's sums run in the order of the trees, so neither threads nor other rows change its bits.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from trees.arrays import Floats, Ints, total
from trees.kernels.nodes import Rows
from trees.kernels.predict.shapley import (
    ROWS,
    STEP,
    Game,
    Scratch,
    add_shap_values,
    count_path_columns,
    merge_equal_votes,
)
from trees.threads import count_threads, for_each

from .combiners import Boosted, Combiner
from .forest import Forest
from .memory import aligned_zeros, count_row_cells
from .model import Model
from .ranks import flatten

Progress = Callable[[int, int], None]  # given how much is done, and of how much
Scale = Literal["target", "probability", "log-odds", "log"]

_NEWTON_STEPS = 8


class Shap(NamedTuple):
    """`base` plus a row's `values` is its output before any link."""

    values: Floats  # shape (rows, columns, outputs)
    base: Floats  # per output: its mean over the training rows


def shap_scale(model: Model) -> Scale:
    """What its SHAP values are measured in."""
    if model.combiner.link == "identity":
        return "probability" if model.schema.classes else "target"
    return "log-odds" if model.schema.classes else "log"


def find_shap_values(
    model: Model, X: Floats, jobs: int | None = None, progress: Progress | None = None
) -> Shap:
    """For encoded rows. Of two classes only the second is worked out: the first is its mirror."""
    forest, n_classes, threads = model.forest, len(model.schema.classes), count_threads(jobs)
    shape = max(1, n_classes), -(-len(X) // ROWS), forest.n_features, ROWS
    sums = aligned_zeros(math.prod(shape), np.float64).reshape(shape)
    base, done = np.zeros(len(sums)), 0
    table, first = Rows(*flatten(X), 0, len(X), bool(np.isnan(X).any())), int(n_classes == 2)
    for part in forest.in_small_parts():
        games, means = zip(*_games(part, model.combiner), strict=True)
        _add_games(part, games, table, sums[first:], threads)
        base[first:] += means
        done += part.n_trees
        if progress:
            progress(done, forest.n_trees)
    divisor = model.combiner.divisor(forest.n_trees)
    sums /= divisor
    base /= divisor
    if first:
        sums[0], base[0] = 0.0 - sums[1], (shap_scale(model) == "probability") - base[1]
    values = sums.transpose(1, 3, 2, 0).reshape(-1, forest.n_features, len(base))
    return Shap(values[: len(X)], base)


def _games(part: Forest, combiner: Combiner) -> Iterator[tuple[Game, float]]:
    """For each output to be worked out: its game, and the sum of its trees' mean votes."""
    nodes, roots, width = part.nodes, part.roots[:-1], part.width
    # A booster's weights are sums of hessians, which say little of where rows go.
    cover = nodes.rows if isinstance(combiner, Boosted) else nodes.weight
    left_shares = np.divide(cover[nodes.left], cover, out=np.zeros(len(nodes)), where=cover > 0)
    leaves, n_points = np.flatnonzero(nodes.is_leaf), _count_points(part)
    rules, trees = _rules_for(n_points), np.repeat(np.arange(part.n_trees), part.n_leaves)
    leaf_shares = cover[leaves] / cover[roots][trees]
    if part.n_classes:
        leaf_votes = part.sum_votes(leaves[None], combiner.voting).T[int(part.n_classes == 2) :]
    else:
        leaf_votes = np.where(trees % width == np.c_[:width], part.packed["value"][leaves], 0.0)
    for own in leaf_votes:
        votes = np.empty(len(nodes))
        votes[leaves] = own
        merge_equal_votes(part.walker.trees, votes)
        yield Game(votes, left_shares, n_points, *rules), float(total(leaf_shares * own))


def _add_games(
    part: Forest, games: Sequence[Game], table: Rows, sums: Floats, threads: int
) -> None:
    """Each game and block of rows is a task, short enough for Ctrl-C to be heard between them."""
    depth, n_points = int(part.nodes.depth.max()), int(games[0].n_points.max())
    trees, spare = part.walker.trees, list[Scratch]()

    def add_block(task: int) -> None:
        output, block = divmod(task, sums.shape[1])
        try:
            scratch = spare.pop()
        except IndexError:
            scratch = _make_scratch(part, table.has_missing, depth, n_points)
        rows = table._replace(first=block * ROWS, number=min(ROWS, table.number - block * ROWS))
        own = sums[output, block].reshape(-1).view(np.uint8)
        add_shap_values(trees, rows, games[output], scratch, own)
        spare.append(scratch)

    for_each(add_block, range(len(games) * sums.shape[1]), threads)


def _count_points(part: Forest) -> Ints:
    """For each tree. A path over n columns has a slope of degree n − 1, which takes n / 2."""
    asked, counts = np.zeros((2, len(part.packed)), np.int64)
    count_path_columns(part.walker.trees, asked, counts)
    most = np.maximum.reduceat(counts, part.roots[:-1]).clip(1, part.n_features)
    return np.asarray((most + 1) // 2)


def _make_scratch(part: Forest, has_missing: bool, depth: int, n_points: int) -> Scratch:
    """The kernel leaves it as it found it, ready for the next block."""
    n_cells = count_row_cells(part.walker.trees, has_missing)
    return Scratch(
        row=np.zeros(n_cells),
        cells=aligned_zeros(n_cells * ROWS, np.float64),
        path=np.empty(depth, STEP),
        passed=np.full(part.n_features, -1, np.int64),
        shares=np.ones(part.n_features),
        reach=aligned_zeros(depth * n_points * ROWS, np.float64).view(np.uint8),
        expected=aligned_zeros((2 * depth + 1) * n_points * ROWS, np.float64).view(np.uint8),
    )


def _rules_for(n_points: Ints) -> Floats:
    """Points and weights, laid out as a `Game` has them."""
    most = int(n_points.max())
    rules = np.zeros((2, most * (most + 1) // 2))
    for n in set(n_points.tolist()):
        rules[:, n * (n - 1) // 2 :][:, :n] = gauss_legendre(n)
    return rules


@cache
def gauss_legendre(n: int) -> tuple[Floats, Floats]:
    """The points and weights that integrate polynomials of degree below 2n over [0, 1].

    NumPy's own come from LAPACK, whose last bits differ between machines. These are the roots of a
    Legendre polynomial by Newton's method, from + − × ÷ alone.
    """
    angles, x = math.pi * (np.arange(n) + 0.75) / (n + 0.5), np.ones(n)
    for k in range(30, 0, -2):  # the series of their cosines, which are near the roots
        x = 1 - x * angles * angles / (k * (k - 1))
    for _ in range(_NEWTON_STEPS):
        before, value = np.ones(n), x
        for k in range(2, n + 1):
            before, value = value, ((2 * k - 1) * x * value - (k - 1) * before) / k
        slope = n * (before - x * value) / (1 - x * x)
        x = x - value / slope
    return (1 - x) / 2, 1 / ((1 - x * x) * slope * slope)
