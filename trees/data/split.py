"""Which rows train and which are held out. Row numbers always come back in rising order."""

import math

import numpy as np

from ..arrays import Array, Flags, Floats, Ints
from ..config.dataset import SplitSettings
from ..errors import TreesError
from .dataset import Dataset, canonical_bits
from .streams import Purpose, random_stream
from .wording import counted


def split_rows(data: Dataset, split: SplitSettings, seed: int) -> tuple[Ints, Ints]:
    """Training and test rows; without group or time, those of `train_test_split`."""
    is_test = _choose_test_rows(data, split, seed)
    train_rows, test_rows = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    if data.weight is not None:
        for side, rows in (("training", train_rows), ("test", test_rows)):
            if not data.weight[rows].any():
                raise TreesError(
                    f"Every {side} row has weight 0.", "Try another --seed or --test-size."
                )
    return train_rows, test_rows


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
    if data.time is not None:
        return _last_blocks(data.time, n_test, f"split.time: column {split.time!r}")
    stream = random_stream(seed, Purpose.SPLIT)
    if data.group is not None:
        places = stream.permutation(int(data.group.max()) + 1)[data.group]
        return _last_blocks(places, n_test, f"split.group: column {split.group!r}")
    is_test = np.zeros(n_rows, dtype=bool)
    if not split.stratify:
        is_test[stream.permutation(n_rows)[:n_test]] = True
        return is_test
    if not data.schema.classes:
        raise TreesError(
            "split.stratify needs classes, and this is a regression.",
            "Use --set split.stratify=false.",
        )
    counts = np.bincount(data.y)
    kept = _share_out(n_rows - n_test, counts, stream)
    _share_out(n_test, counts - kept, stream)  # draws nothing new, but keeps scikit-learn's stream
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


def _share_out(total: int, counts: Ints, stream: np.random.RandomState) -> Ints:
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


def fold_rows(
    data: Dataset, y: Array, train_rows: Ints, folds: int, seed: int, *, strict: bool = True
) -> list[tuple[Ints, Ints]]:
    """The rows to fit on and the rows to score, for each fold of the training rows.

    With `strict`, a class with fewer rows than folds is an error; without, some folds lack it.
    """
    if data.time is not None:
        return _folds_in_time(data.time[train_rows], train_rows, folds)
    labels = y[train_rows] if data.schema.classes else np.zeros(len(train_rows), dtype=np.int32)
    if data.group is None:
        _check_folds(folds, len(train_rows), "training row")
        if strict and data.schema.classes:
            _check_rarest_class(folds, labels, data.schema.classes)
        fold = _deal(labels, np.ones(len(labels), dtype=np.int64), folds, seed)
    else:
        _, first, group, sizes = np.unique(
            data.group[train_rows], return_index=True, return_inverse=True, return_counts=True
        )
        _check_folds(folds, len(sizes), "training group")
        fold = _deal(labels[first], sizes, folds, seed)[group]
    return [(train_rows[fold != k], train_rows[fold == k]) for k in range(folds)]


def _deal(labels: Ints, sizes: Ints, folds: int, seed: int) -> Ints:
    """Deal items out like cards, class by class and largest first, so that folds come out alike."""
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
    # Crowded moments can make periods start together: push them apart, so that none is empty.
    starts = np.maximum.accumulate(np.clip(starts - steps, 0, len(counts) - folds - 1)) + steps
    period = np.searchsorted(starts, moment, side="right")
    return [(rows[period < k], rows[period == k]) for k in steps]


def _check_folds(folds: int, available: int, unit: str) -> None:
    if folds > available:
        raise TreesError(
            f"{folds} folds cannot be made from {counted(available, unit)}.",
            f"Use --folds {available}." if available > 1 else "Cross-validation needs more data.",
        )


def _check_rarest_class(folds: int, labels: Ints, classes: tuple[str, ...]) -> None:
    present, counts = np.unique(labels, return_counts=True)
    if (fewest := int(counts.min())) < folds:
        raise TreesError(
            f"Class {classes[present[counts.argmin()]]!r} has {counted(fewest, 'training row')}, "
            f"too few for {folds} folds.",
            f"Use --folds {fewest}." if fewest > 1 else "Merge that class with another.",
        )


def count_repeated_rows(data: Dataset, train_rows: Ints, test_rows: Ints) -> int:
    """How many test rows have the features and the target of some training row."""
    hashes = np.zeros(len(data.y), dtype=np.uint64)
    for column in (*data.X.T, data.y):
        hashes ^= canonical_bits(column)
        for _ in range(2):  # mix well enough that different rows collide as if by chance
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0xD6E8FEB86659FD93)
    seen, asked = np.sort(hashes[train_rows]), np.sort(hashes[test_rows])
    nearest = np.minimum(np.searchsorted(seen, asked), len(seen) - 1)
    return int(np.count_nonzero(seen[nearest] == asked))
