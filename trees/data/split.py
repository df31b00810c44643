"""Training and test rows, folds, and label noise. Row numbers come back in rising order."""

import math
from typing import Protocol

import numpy as np

from trees.arrays import Array, Flags, Floats, Ints
from trees.config.dataset import NoiseSettings, SplitSettings
from trees.errors import Choice, TreesError
from trees.text import counted

from .dataset import Dataset
from .hashes import mixed
from .streams import Purpose, random_stream


class GroupsAndTimes(Protocol):
    """What folds must respect. A `Dataset` has them, and so has a model's training set."""

    @property
    def group(self) -> Ints | None: ...
    @property
    def time(self) -> Floats | None: ...


def split_rows(data: Dataset, split: SplitSettings, seed: int) -> tuple[Ints, Ints]:
    """Training and test rows; without group or time, those of `train_test_split`."""
    is_test = _choose_test_rows(data, split, seed)
    train_rows: Ints = np.flatnonzero(~is_test)
    test_rows: Ints = np.flatnonzero(is_test)
    if data.time is not None and not data.given_test_rows:
        train_rows, test_rows = _without_shared_groups(data, train_rows, test_rows)
    if data.weight is not None:
        for side, rows in (("training", train_rows), ("test", test_rows)):
            if not data.weight[rows].any():
                raise TreesError(
                    f"Every {side} row has weight 0.", "Try another --seed or --test-size."
                )
    return train_rows, test_rows


def thin_rows(data: Dataset, split: SplitSettings, rows: Ints, share: float, seed: int) -> Ints:
    """A share of the training rows. With the same seed, a larger share holds a smaller one.

    Groups stay whole. In a split by time they are the latest rows.
    """
    if share == 1:
        return rows
    if data.time is None:
        group = np.unique(rows if data.group is None else data.group[rows], return_inverse=True)[1]
        places = random_stream(seed, Purpose.TRAIN_SIZE).permutation(int(group.max()) + 1)
        order = _stratified(group, data.y[rows], places) if split.stratify else places
        keys: Array = order[group]
    else:
        keys = data.time[rows]
    kept: Ints = rows[keys >= np.sort(keys)[-max(1, round(share * len(rows)))]]
    if data.weight is not None and not data.weight[kept].any():
        raise TreesError(
            f"At a split.train_size of {share:g}, every training row has weight 0.",
            "Use a larger share.",
        )
    return kept


def _stratified(group: Ints, y: Array, places: Ints) -> Array:
    """The groups' places, changed so that any run of them has about the classes' shares."""
    return np.argsort(np.lexsort((places, _share_before(group, y, places))))


def _choose_test_rows(data: Dataset, split: SplitSettings, seed: int) -> Flags:
    n_rows = len(data.y)
    if data.given_test_rows:
        return np.arange(n_rows) >= n_rows - data.given_test_rows
    size = split.test_size
    n_test = size if isinstance(size, int) else math.ceil(size * n_rows)
    if n_test >= n_rows:
        raise TreesError(
            f"A test size of {size} leaves none of the {counted(n_rows, 'row')} to train on.",
            "Use a smaller share, such as --test-size 0.25.",
        )
    if split.stratify and not data.schema.classes:
        raise TreesError(
            "split.stratify needs classes, and this is a regression.",
            "",
            Choice("To do without it", {"split.stratify": False}),
        )
    if data.time is not None:
        return _last_blocks(data.time, n_test, f"split.time: column {split.time!r}")
    if data.stable_keys is not None:
        share = size / n_rows if isinstance(size, int) else size
        return _by_content(data.stable_keys, data.y if split.stratify else None, share, seed)
    stream = random_stream(seed, Purpose.SPLIT)
    if data.group is not None:
        places = stream.permutation(int(data.group.max()) + 1)
        if split.stratify:
            places = _stratified(data.group, data.y, places)
        return _last_blocks(places[data.group], n_test, f"split.group: column {split.group!r}")
    is_test = np.zeros(n_rows, dtype=bool)
    if not split.stratify:
        is_test[stream.permutation(n_rows)[:n_test]] = True
        return is_test
    counts = np.bincount(data.y)
    kept = _apportion(n_rows - n_test, counts, stream)
    _apportion(n_test, counts - kept, stream)  # unused, but scikit-learn makes these draws too
    by_class = np.split(np.argsort(data.y, kind="stable"), np.cumsum(counts)[:-1])
    for rows, n_kept in zip(by_class, kept, strict=True):
        is_test[rows[stream.permutation(len(rows))[n_kept:]]] = True
    return is_test


def _last_blocks(keys: Array, n_test: int, column: str) -> Flags:
    """About `n_test` rows with the highest keys. Rows with equal keys stay together."""
    values, counts = np.unique(keys, return_counts=True)
    if len(values) < 2:
        raise TreesError(
            f"{column} has one value, so it cannot part the rows.", "Choose another column."
        )
    rows_after = len(keys) - np.cumsum(counts)[:-1]
    return np.asarray(keys > values[np.argmin(np.abs(rows_after - n_test))])


def _by_content(keys: Array, y: Ints | None, share: float, seed: int) -> Flags:
    """The rows whose hash lies in the lowest `share` of its range; with `y`, of their class's."""
    draws = mixed(mixed(mixed(keys)) + mixed(np.array([seed + 1], np.uint64)))
    if y is None:
        is_test = draws < np.uint64(share * 2**64)
    else:
        distinct, group = np.unique(draws, return_inverse=True)
        is_test = (_share_before(group, y, np.arange(len(distinct))) < share)[group]
    if is_test.all() or not is_test.any():
        raise TreesError(
            "split.stable put every row on one side, as can happen with few rows or groups.",
            "Try another --seed or --test-size.",
        )
    return np.asarray(is_test)


def _share_before(group: Ints, y: Ints, places: Ints) -> Floats:
    """For each group, the share of its class's rows that come before its middle.

    `places` gives each group's position in a random order. A group counts for the rarest class in
    it. So the groups up to any share hold about that share of each class.
    """
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))
    labels = np.full(len(places), len(rarity))
    np.minimum.at(labels, group, rarity[y])
    sizes, shares = np.bincount(group, minlength=len(places)), np.zeros(len(places))
    order = np.lexsort((places, labels))
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        ends = np.cumsum(sizes[members])
        shares[members] = (ends - sizes[members] / 2) / max(ends[-1], 1)
    return shares


def _without_shared_groups(data: GroupsAndTimes, earlier: Ints, later: Ints) -> tuple[Ints, Ints]:
    """A group on both sides of a cut in time stays on one, and its rows on the other go unused.

    Its chance to be on the later side is the share of its rows that are there.
    """
    if data.group is None:
        return earlier, later
    n_groups = int(data.group.max()) + 1
    before, after = (np.bincount(data.group[rows], minlength=n_groups) for rows in (earlier, later))
    shared = np.flatnonzero(before * after)
    # One fixed draw: a split by time is the same in every repeat.
    shared = shared[random_stream(0, Purpose.SPLIT).permutation(len(shared))]
    # Add up those shares, and send a group to the later side whenever the sum passes an integer.
    due = np.cumsum(after[shared] / (before + after)[shared])
    is_later = after > 0
    is_later[shared] = np.diff(np.ceil(due), prepend=0) > 0
    if is_later[before > 0].all():  # keep something to train on
        is_later[shared[-1]] = False
    earlier, later = earlier[~is_later[data.group[earlier]]], later[is_later[data.group[later]]]
    if not len(later):
        raise TreesError(
            "There are too few groups to keep them apart and also split by time.",
            "",
            Choice("To split by time alone", {"split.group": "none"}),
            Choice("To split by group alone", {"split.time": "none"}),
        )
    return earlier, later


def _apportion(total: int, counts: Ints, stream: np.random.RandomState) -> Ints:
    """`total` in proportion to `counts`, by largest remainder, with ties drawn at random."""
    exact = counts / counts.sum() * total
    shares: Ints = np.floor(exact).astype(np.int64)
    remainders = exact - shares
    for remainder in np.unique(remainders)[::-1]:
        if shares.sum() == total:
            break
        tied = np.flatnonzero(remainders == remainder)
        shares[tied[stream.permutation(len(tied))[: total - shares.sum()]]] += 1
    return shares


def count_foldable(data: GroupsAndTimes, rows: Ints) -> int:
    """The most folds that can be made of these rows."""
    if data.time is not None:
        return len(np.unique(data.time[rows])) - 1
    return len(rows if data.group is None else np.unique(data.group[rows]))


def fold_rows(
    data: GroupsAndTimes, y: Array, train_rows: Ints, folds: int, seed: int
) -> list[tuple[Ints, Ints]]:
    """The rows to fit on and the rows to score, for each fold of the training rows.

    If `y` holds integers, they are classes, and each fold gets its share of each.
    """
    if data.time is not None:
        periods = _folds_in_time(data.time[train_rows], train_rows, folds)
        return [_without_shared_groups(data, *sides) for sides in periods]
    labels = np.zeros(len(train_rows), np.int32) if y.dtype.kind == "f" else y[train_rows]
    if data.group is None:
        _check_folds(folds, len(train_rows), "training row")
        fold = _deal(labels, np.ones(len(labels), dtype=np.int64), folds, seed)
    else:
        _, first, group, sizes = np.unique(
            data.group[train_rows], return_index=True, return_inverse=True, return_counts=True
        )
        _check_folds(folds, len(sizes), "training group")
        fold = _deal(labels[first], sizes, folds, seed)[group]
    return [(train_rows[fold != k], train_rows[fold == k]) for k in range(folds)]


def _deal(labels: Ints, sizes: Ints, folds: int, seed: int) -> Ints:
    """Each item's fold. Items are dealt in turn, by class and largest first, to balance folds."""
    shuffled = random_stream(seed, Purpose.FOLDS).permutation(len(labels))
    order = shuffled[np.lexsort((-sizes[shuffled], labels[shuffled]))]
    fold = np.empty(len(labels), dtype=np.int32)
    fold[order] = np.arange(len(labels)) % folds
    return fold


def _folds_in_time(time: Floats, rows: Ints, folds: int) -> list[tuple[Ints, Ints]]:
    """Cut time into `folds + 1` periods. Each fold scores one, and fits on all before it."""
    _, moment, counts = np.unique(time, return_inverse=True, return_counts=True)
    _check_folds(folds, len(counts) - 1, "later training time")
    steps = np.arange(1, folds + 1)
    starts = np.searchsorted(np.cumsum(counts), steps * len(rows) // (folds + 1), side="right")
    # If many rows share a time, periods can start together. Push them apart, so none is empty.
    starts = np.maximum.accumulate(np.clip(starts - steps, 0, len(counts) - folds - 1)) + steps
    period = np.searchsorted(starts, moment, side="right")
    return [(rows[period < k], rows[period == k]) for k in steps]


def _check_folds(folds: int, available: int, unit: str) -> None:
    if folds > available:
        raise TreesError(
            f"{folds} folds cannot be made from {counted(available, unit)}.",
            f"Use --folds {available}." if available > 1 else "Cross-validation needs more data.",
        )


def add_noise(data: Dataset, noise: NoiseSettings, train_rows: Ints, seed: int) -> Array:
    """The targets with `round(rate * rows)` moved to another class, or swapped among themselves.

    `noise` has one rate. With the same seed, a higher rate corrupts the same rows and more.
    """
    (rate,) = noise.rates
    rows = train_rows if noise.rows == "train" else np.arange(len(data.y))
    count = round(rate * len(rows))
    if count == 0:
        return data.y
    stream = random_stream(seed, Purpose.NOISE)
    chosen = rows[stream.permutation(len(rows))[:count]]
    y = data.y.copy()
    if n_classes := len(data.schema.classes):
        steps = 1 + (stream.random_sample(count) * (n_classes - 1)).astype(np.int32)
        y[chosen] = (y[chosen] + steps) % n_classes
    else:
        y[chosen] = np.roll(y[chosen], 1)
    return y
