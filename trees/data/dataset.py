"""A table ready for training."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trees.arrays import Array, Floats, Ints
from trees.config.limits import MAX_COLUMNS, MAX_ROWS
from trees.errors import TreesError

from .names import without_point_zero
from .reading import Reading, SplitRule
from .schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded rows. `y` holds class indices or amounts.

    Rows with the same `group` stay on one side of a split, and with `time` the latest are tested.
    The last `given_test_rows` came from a test file.
    """

    schema: Schema
    X: Floats
    y: Array
    reading: Reading
    weight: Floats | None = None
    group: Ints | None = None
    time: Floats | None = None
    given_test_rows: int = 0
    generated: bool = False
    split_rule: SplitRule = field(default_factory=SplitRule)
    stable_keys: Array | None = None  # under `split.stable`: a hash of each row, or of its group
    row_numbers: Ints | None = None  # in each row's own file, as messages and `skip_rows` count
    class_numbers: tuple[float, ...] = ()  # each class's value, if the labels are distinct numbers

    @cached_property
    def sha256(self) -> str:
        """A hash of the parsed table, so that the way a file was saved does not change it."""
        # Groups of copies follow from X, so they add nothing to the hash.
        group = None if self.split_rule.copies and not self.split_rule.group else self.group
        roles = {"y": self.y, "weight": self.weight, "group": group, "time": self.time}
        present = {role: column for role, column in roles.items() if column is not None}
        features = [
            {"name": it.name, "kind": it.kind, "levels": list(map(without_point_zero, it.levels))}
            for it in self.schema.features
        ]
        classes = [*map(repr, self.class_numbers)] or self.schema.classes
        columns = {
            "features": features,
            "target": self.schema.target,
            "classes": list(map(without_point_zero, classes)),
        }
        outline = [columns, len(self.y), self.given_test_rows, list(present)]
        digest = hashlib.sha256(json.dumps(outline).encode())
        for column in (*self.X.T, *present.values()):
            digest.update(canonical_bits(column).data)
        return digest.hexdigest()


def check_size(origin: str, rows: int, columns: int) -> None:
    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise TreesError(
                f"{origin} has {count:,} {unit}; the limit is {limit:,}.", f"Use fewer {unit}."
            )


def canonical_bits(column: Array) -> Array:
    """The values as 64-bit patterns, with one pattern for zero and one for NaN."""
    values = (column + 0.0).astype("<f8", copy=False)
    bits = values.view("<u8")
    bits[np.isnan(values)] = 0x7FF8 << 48
    return bits
