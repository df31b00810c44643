"""What a model remembers of its training rows, so that new rows can be held against them."""

import math

import numpy as np
from pydantic import Field, FiniteFloat

from trees.arrays import Floats
from trees.config.settings import Settings
from trees.data.schema import Feature, Schema

from .training import TrainingSet

# The lowest and the highest value. None is no bound: at an infinity, or with no values at all.
Range = tuple[FiniteFloat | None, FiniteFloat | None]
UNBOUNDED: Range = (None, None)


class TrainingSummary(Settings):
    rows: int = Field(ge=1, lt=2**53)
    ranges: tuple[Range, ...]  # of each feature. A category has its levels instead
    weight: str | None = None  # the column of weights

    def suits(self, schema: Schema) -> bool:
        return len(self.ranges) == len(schema.features)


def summarise_training(
    training: TrainingSet, schema: Schema, weight: str | None
) -> TrainingSummary:
    columns = zip(schema.features, training.ranked.X.T, strict=True)
    ranges = tuple(range_of(feature, cells[training.rows]) for feature, cells in columns)
    return TrainingSummary(rows=len(training.rows), ranges=ranges, weight=weight)


def range_of(feature: Feature, cells: Floats) -> Range:
    if feature.kind == "category":
        return UNBOUNDED
    # Adding zero turns -0.0 into 0.0: which of the two is the extreme depends on the processor.
    low, high = (float(extreme.reduce(cells)) + 0.0 for extreme in (np.fmin, np.fmax))
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None
