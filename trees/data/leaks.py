"""Signs that a test score would be too good: rows that belong together, and leaking columns.

Most rest on one measure, `Neighbours.similarity`. Sort the rows by a column, and compare the
targets of adjacent rows. It is 0 if they differ as much as in a random order, and 1 if they differ
as little as they can. For amounts that is about their rank correlation, for classes Cohen's kappa.
"""

import math

import numpy as np

from trees.arrays import Array, Floats, Ints

from .dataset import Dataset
from .hashes import cell_hashes, count_distinct, mixed, row_hashes
from .streams import Purpose, random_stream

_SHARE_OF_COPIES = 0.1
_FEWEST_COPIES = 10
_TIMES_CHANCE = 3
_SERIAL_SIMILARITY = 0.5
_GIVEAWAY_SIMILARITY = 0.98
_FEWEST_TIMES = 20
_SAMPLE = 1_000
_LARGE_SAMPLE = 50_000


class Neighbours:
    """Compares the targets of rows that are adjacent when sorted by a column."""

    def __init__(self, y: Array, are_classes: bool, group: Ints | None = None) -> None:
        # Shuffled, so that rows that tie in a column do not keep the file's order.
        self._rows = random_stream(0, Purpose.LEAKS).permutation(len(y))
        self._are_classes = are_classes
        self._y = (y if are_classes else _ranks(y))[self._rows]
        self._group = None if group is None else group[self._rows]
        self._by_chance = self._difference(np.arange(len(y)))

    def similarity(self, column: Floats, series: Array | None = None) -> float:
        """With `series`, such as the shop in daily sales, rows are sorted within each series."""
        if series is None:
            by_chance = self._by_chance
            order = np.argsort(column[self._rows], kind="stable")
        else:
            by_chance = self._difference(np.argsort(series[self._rows], kind="stable"))
            order = np.lexsort((column[self._rows], series[self._rows]))
        least = (int(self._y.max()) / len(order)) if self._are_classes else 0.0
        if by_chance <= least:
            return 0.0
        return (by_chance - self._difference(order)) / (by_chance - least)

    def _difference(self, order: Ints) -> float:
        """The mean difference of adjacent targets. Pairs from one group do not count."""
        steps = np.diff(self._y[order])
        if self._group is not None:
            steps = steps[np.diff(self._group[order]) != 0]
        sizes = steps != 0 if self._are_classes else np.square(steps)
        return float(np.cumsum(sizes)[-1]) / len(steps) if len(steps) else math.inf


def _ranks(y: Floats) -> Floats:
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes])


def target_follows(column: Floats, y: Array, are_classes: bool) -> bool:
    """Whether the target depends on a column beyond chance: from row to row, or as a trend."""
    step = 1 + len(y) // _LARGE_SAMPLE
    column, y = column[::step], y[::step]
    if Neighbours(y, are_classes).similarity(column) > max(0.1, 3.5 / math.sqrt(len(y))):
        return True
    # A weak trend does not show between neighbours, but does in the means of a few large bins.
    n_bins = 2 if len(y) < 100 else 5
    bins = (_ranks(column) * n_bins // len(y)).astype(np.intp)
    sizes = np.maximum(np.bincount(bins, minlength=n_bins), 1)
    commonest = np.argsort(-np.bincount(y), kind="stable")[:5] if are_classes else ()
    for values in [1.0 * (y == label) for label in commonest] or [_ranks(y)]:
        centred = values - math.fsum(values) / len(y)
        between = math.fsum(np.bincount(bins, centred, n_bins) ** 2 / sizes)
        if between > max(0.02, (8 + 3 * n_bins) / len(y)) * math.fsum(centred**2):
            return True
    return False


def follows_time(data: Dataset, time: Floats) -> bool:
    """Whether rows close in time have similar targets: overall, or within each series."""
    if np.count_nonzero(np.isfinite(time)) < 0.9 * len(time):
        return False
    rows = _some_periods(time)
    time, n_times = time[rows], len(np.unique(time[rows]))
    if n_times < _FEWEST_TIMES:
        return False
    group = None if data.group is None else data.group[rows]
    neighbours = Neighbours(data.y[rows], bool(data.schema.classes), group)
    threshold = max(_SERIAL_SIMILARITY, 3.5 / math.sqrt(len(rows)))
    if neighbours.similarity(time) >= threshold:
        return True
    if data.split_rule.group or len(rows) < 1.5 * n_times:  # a series that is a group cannot leak
        return False
    # A column identifies the series if it has few values, which differ among rows of one time.
    for column in (whole[rows] for whole in data.X.T):
        is_few = len(np.unique(column)) <= len(rows) / 5
        is_key = is_few and count_distinct(row_hashes([time, column])) > 0.9 * len(rows)
        if is_key and neighbours.similarity(time, column) >= threshold:
            return True
    return False


def _some_periods(time: Floats) -> Ints:
    """The rows that have a time. A long table is sampled by whole periods, to keep neighbours."""
    step = 1 + len(time) // _LARGE_SAMPLE
    edges = np.unique(time[::step])
    edges = edges[np.isfinite(edges)]
    if step < 3 or len(edges) < _FEWEST_TIMES:
        return np.flatnonzero(np.isfinite(time))
    length = max(len(edges) // (8 * step), _FEWEST_TIMES // 4)
    is_in = np.zeros(len(time), bool)
    for first in np.arange(8) * (len(edges) - length) // 7:
        is_in |= (time >= edges[first]) & (time <= edges[first + length - 1])
    return np.flatnonzero(is_in)


def find_giveaways(data: Dataset, rows: Ints) -> list[str]:
    """The features that each predict the target of these rows all but perfectly."""
    rows = rows[random_stream(0, Purpose.LEAKS).permutation(len(rows))]
    if n_classes := len(data.schema.classes):
        # As many of each class, so that a rare one is there to be told apart.
        rows = rows[np.argsort(data.y[rows], kind="stable")]
        places = np.arange(len(rows)) - np.searchsorted(data.y[rows], data.y[rows])
        rows = rows[places < max(5, _SAMPLE // n_classes)]
        if len(rows) - np.bincount(data.y[rows]).max() < 5:
            return []
    else:
        rows = rows[:_SAMPLE]
    if len(rows) < 20:
        return []
    group = None if data.group is None else data.group[rows]
    neighbours = Neighbours(data.y[rows], bool(n_classes), group)
    pairs = zip(data.schema.names, data.X[rows].T, strict=True)
    return [name for name, column in pairs if neighbours.similarity(column) >= _GIVEAWAY_SIMILARITY]


def find_copies(X: Floats) -> Ints | None:
    """For each row the first row that equals it. None unless copies far exceed chance."""
    if len(X) > _LARGE_SAMPLE:
        # A quick test on a sample. Rows are picked by the hash of one cell, so that a row and its
        # copies are picked together.
        varied = max(X.T[:20], key=lambda column: len(np.unique(column[:_SAMPLE])))
        rows = np.flatnonzero(mixed(varied.view(np.uint64)) < 2**64 // len(X) * 10 * _SAMPLE)
        if count_distinct(row_hashes(list(X[rows].T))) > (1 - _SHARE_OF_COPIES / 3) * len(rows) > 0:
            return None
    elif any(len(np.unique(column)) > (1 - _SHARE_OF_COPIES) * len(X) for column in X.T[:3]):
        return None
    # Columns with few values repeat rows by chance. First estimate that for independent columns.
    agreements = [_agreement(column[:: 1 + len(X) // (10 * _SAMPLE)]) for column in X.T]
    twins_per_row = len(X) * math.prod(agreements)
    by_chance = len(X) * twins_per_row / (2 + twins_per_row)
    if _TIMES_CHANCE * by_chance > len(X):
        return None
    hashes = row_hashes(list(X.T))
    _, first, group, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    is_common = sizes > max(50, len(X) // 50)  # a default row, such as all zeros, is not a copy
    copies = int((sizes[~is_common] - 1).sum())
    if copies < max(_FEWEST_COPIES, _SHARE_OF_COPIES * len(X)):
        return None
    # Correlated columns repeat more rows than that. Count the rows that differ only in one column,
    # and scale by that column's odds of agreeing, to estimate how many are equal by chance.
    for index, agreement in enumerate(agreements):
        if agreement < 1:
            near = len(sizes) - count_distinct(hashes - cell_hashes(X[:, index], index))
            by_chance += near * agreement / (1 - agreement)
    if copies < _TIMES_CHANCE * by_chance:
        return None
    return np.where(is_common[group], np.arange(len(X)), first[group])


def _agreement(column: Floats) -> float:
    """The chance that two rows have the same cell."""
    counts = np.unique(column, return_counts=True)[1]
    return int((counts * counts).sum()) / len(column) ** 2


def join_groups(first: Ints, second: Ints) -> Ints:
    """Groups in which rows stay together if either grouping has them together."""
    joined = np.arange(len(first))
    while True:
        before = joined
        for group in (first, second):
            lowest = np.full(int(group.max()) + 1, len(group))
            np.minimum.at(lowest, group, joined)
            joined = lowest[group]
        joined = joined[joined]
        if np.array_equal(joined, before):
            return joined


def count_repeated_rows(data: Dataset, train_rows: Ints, test_rows: Ints) -> int:
    """How many test rows have the features and the target of some training row."""
    hashes = row_hashes([*data.X.T, data.y])
    seen, asked = np.sort(hashes[train_rows]), np.sort(hashes[test_rows])
    nearest = np.minimum(np.searchsorted(seen, asked), len(seen) - 1)
    return int(np.count_nonzero(seen[nearest] == asked))
