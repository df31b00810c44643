"""A table ready for training."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Floats, Ints
from .reading import Reading
from .schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    """`y` holds class indices or numbers. The last `given_test_rows` came from a test file."""

    schema: Schema
    X: Floats
    y: Array
    reading: Reading
    weight: Floats | None = None
    group: Ints | None = None
    time: Floats | None = None
    given_test_rows: int = 0
    generated: bool = False

    @cached_property
    def sha256(self) -> str:
        """A hash of the parsed table, so that the way a file was saved does not change it."""
        roles = {"y": self.y, "weight": self.weight, "group": self.group, "time": self.time}
        present = {role: column for role, column in roles.items() if column is not None}
        outline = [asdict(self.schema), len(self.y), self.given_test_rows, list(present)]
        digest = hashlib.sha256(json.dumps(outline).encode())
        for column in (*self.X.T, *present.values()):
            digest.update(canonical_bits(column).data)
        return digest.hexdigest()


def canonical_bits(column: Array) -> Array:
    """The values as 64-bit patterns, with one pattern for zero and one for NaN."""
    values = (column + 0.0).astype("<f8", copy=False)
    bits = values.view("<u8")
    bits[np.isnan(values)] = 0x7FF8 << 48
    return bits
