"""From settings to a `Dataset`."""

import csv

import numpy as np

from ..config.dataset import DatasetSettings, SplitSettings
from .built_in import TARGETS, generate_apartments, packaged_file
from .dataset import Dataset
from .reading import Reading
from .schema import Feature, Schema


def load_dataset(
    dataset: DatasetSettings, split: SplitSettings, seed: int, frame: object = None
) -> Dataset:
    """Read or generate the table. `frame` stands in for the source; `seed` draws generated rows."""
    source = dataset.source
    if source == "apartments":
        return generate_apartments(dataset.size, seed)
    with open(packaged_file(source) if source in TARGETS else source) as file:  # noqa: PTH123
        columns = {name: np.array(cells) for name, *cells in zip(*csv.reader(file), strict=True)}
    target = dataset.target or TARGETS[source]
    names = dataset.features or [name for name in columns if name != target]
    X = np.column_stack([columns[name].astype(float) for name in names])
    classes, y = np.unique(columns[target], return_inverse=True)
    labels = tuple(classes.tolist()) if len(classes) <= 26 else ()
    schema = Schema(tuple(map(Feature, names)), target, labels)
    kinds = {feature.name: feature.kind for feature in schema.features}
    reading = Reading(rows=len(y), target=target, classes=len(labels), kinds=kinds)
    values = y.astype(np.int32) if labels else columns[target].astype(float)
    return Dataset(schema, X, values, reading)
