"""A 64-bit hash of each row, which is the same on every machine."""

import zlib
from collections.abc import Iterable

import numpy as np

from trees.arrays import Array, Ints

from .dataset import Dataset, canonical_bits
from .schema import Feature


def content_hashes(columns: Iterable[tuple[Feature, Array]], n_rows: int) -> Array:
    """By the columns' and levels' names, so that neither their order nor a new one matters."""
    hashes = np.zeros(n_rows, np.uint64)
    for feature, values in columns:
        if feature.levels:
            by_level = np.array([*map(_hash_text, feature.levels), np.nan])
            values = by_level[np.nan_to_num(values, nan=-1).astype(np.intp)]
        hashes += cell_hashes(values, _hash_text(feature.name))
    return hashes


def hash_of_rows(data: Dataset, rows: Ints) -> str:
    """One hash of these rows' features and targets, in whatever order they come."""
    target = Feature(data.schema.target, levels=data.schema.classes)
    columns = zip((*data.schema.features, target), (*data.X.T, data.y), strict=True)
    hashes = content_hashes(((feature, it.take(rows)) for feature, it in columns), len(rows))
    return f"{int(mixed(hashes).sum()):016x}"


def _hash_text(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def row_hashes(columns: list[Array]) -> Array:
    """A hash of each row: the sum of its cells' hashes, so a column can be subtracted again."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for index, column in enumerate(columns):
        hashes += cell_hashes(column, index)
    return hashes


def cell_hashes(column: Array, index: int) -> Array:
    return mixed(mixed(canonical_bits(column)) + np.uint64(index + 1))


def mixed(bits: Array) -> Array:
    """Each 64-bit word scrambled, with no two coming out the same."""
    result = bits >> np.uint64(32)
    result ^= bits
    result *= np.uint64(0xD6E8FEB86659FD93)
    result ^= result >> np.uint64(32)
    return result


def count_distinct(hashes: Array) -> int:
    return min(len(hashes), 1) + int(np.count_nonzero(np.diff(np.sort(hashes))))
