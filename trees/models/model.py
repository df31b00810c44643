"""A fitted tree or forest, with what it takes to read new rows."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Floats
from ..config.dataset import ReadSettings
from ..config.model import Voting
from ..data.schema import Schema
from ..errors import TreesError
from .forest import Forest


@dataclass(frozen=True, eq=False)
class Model:
    """Each `table` is a file's path, a pandas or Polars frame, a dict of columns or an array."""

    forest: Forest
    schema: Schema
    voting: Voting = "soft"
    read_settings: ReadSettings = field(default_factory=ReadSettings)

    def predict(self, table: object, jobs: int | None = None) -> Array:
        """The class or the number for each row."""
        outputs = self.forest.predict(self._encode(table), self.voting, jobs)
        if not self.schema.classes:
            return outputs[:, 0]
        return np.array(self.schema.classes)[outputs.argmax(axis=1)]

    def predict_proba(self, table: object, jobs: int | None = None) -> Floats:
        """For each row, the probability of each of `schema.classes`."""
        if not self.schema.classes:
            raise TreesError("A regression has no probabilities.", "Use predict.")
        return self.forest.predict(self._encode(table), self.voting, jobs)

    def _encode(self, table: object) -> Floats:
        from ..data.encode import encode_like

        return encode_like(self.schema.features, table, self.read_settings)[0]
