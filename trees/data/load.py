"""The way into this package: from a config's settings to a `Dataset`, read or generated."""

from dataclasses import replace

import numpy as np

from trees.arrays import Floats
from trees.config.dataset import DatasetSettings, SplitSettings

from .dataset import Dataset
from .reading import Reading
from .schema import Feature, Schema
from .streams import Purpose, random_stream

# The target of each built-in table. tables/README.md says where the two files come from.
TARGETS = {"apartments": "sells_fast", "iris": "species", "boston": "MEDV"}
APARTMENTS = Schema(
    (Feature("distance_km"), Feature("area_m2")), "sells_fast", ("no", "yes"), positive="yes"
)


def load_dataset(
    dataset: DatasetSettings, split: SplitSettings, seed: int, frame: object = None
) -> Dataset:
    """Read or generate the table. `frame` stands in for the source; `seed` draws generated rows."""
    generated = frame is None and dataset.source == "apartments"
    if generated:
        data = generate_apartments(dataset.size, seed)
        if _takes_apartments_as_they_are(dataset, split):
            return data
        # Other settings, such as `drop`, apply to the generated rows as to any frame.
        frame = dict(zip(data.schema.names, data.X.T, strict=True))
        frame[data.schema.target] = np.array(data.schema.classes)[data.y]
        split = split.without_auto()  # generated rows have no groups and no order in time
        if dataset.positive is None and dataset.target in (None, APARTMENTS.target):
            dataset = dataset.model_copy(update={"positive": APARTMENTS.positive})
    if dataset.target is None and dataset.source in TARGETS and (generated or frame is None):
        dataset = dataset.model_copy(update={"target": TARGETS[dataset.source]})

    from .assemble import read_dataset  # only here, since it loads Polars

    return replace(read_dataset(dataset, split, frame), generated=generated)


def _takes_apartments_as_they_are(dataset: DatasetSettings, split: SplitSettings) -> bool:
    return (
        dataset.target in (None, APARTMENTS.target)
        and dataset.task != "regression"
        and dataset.features in (None, tuple(APARTMENTS.names))
        and not (dataset.drop or dataset.categorical or dataset.weight or dataset.skip_rows)
        and dataset.positive in (None, APARTMENTS.positive)
        and not (dataset.numeric or split.group_column or split.time_column or split.test_source)
        and not split.stable
    )


def generate_apartments(size: int, seed: int) -> Dataset:
    return apartments_at(random_stream(seed, Purpose.SAMPLE).random_sample((size, 2)))


def apartments_at(points: Floats) -> Dataset:
    """Flats that sell fast when near the centre; the larger a flat, the nearer it must be.

    Each point of the unit square gives one.
    """
    X = points.copy()
    distance, area = X.T
    distance[:] = np.rint(50 + 1150 * distance) / 100  # 0.5 to 12 km
    area[:] = np.rint(300 + 900 * area) / 10  # 30 to 120 m²
    sells_fast = distance <= 6 - 0.07 * (area - 75)
    kinds = {feature.name: feature.kind for feature in APARTMENTS.features}
    reading = Reading(rows=len(X), target=APARTMENTS.target, classes=2, kinds=kinds)
    return Dataset(APARTMENTS, X, sells_fast.astype(np.int32), reading, generated=True)
