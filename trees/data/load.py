"""From settings to a `Dataset`."""

from dataclasses import replace

import numpy as np

from ..config.dataset import DatasetSettings, SplitSettings
from .built_in import APARTMENTS, TARGETS, generate_apartments
from .dataset import Dataset


def load_dataset(
    dataset: DatasetSettings, split: SplitSettings, seed: int, frame: object = None
) -> Dataset:
    """Read or generate the table. `frame` stands in for the source; `seed` draws generated rows."""
    generated = frame is None and dataset.source == "apartments"
    if generated:
        data = generate_apartments(dataset.size, seed)
        if _takes_apartments_as_they_are(dataset, split):
            return data
        frame = dict(zip(data.schema.names, data.X.T, strict=True))
        frame[data.schema.target] = np.array(data.schema.classes)[data.y]
        split = split.without_auto()  # each row is drawn on its own
        if dataset.positive is None and dataset.target in (None, APARTMENTS.target):
            dataset = dataset.model_copy(update={"positive": APARTMENTS.positive})
    if dataset.target is None and dataset.source in TARGETS and (generated or frame is None):
        dataset = dataset.model_copy(update={"target": TARGETS[dataset.source]})

    from .assemble import read_dataset  # loads Polars, which the plain apartments can do without

    return replace(read_dataset(dataset, split, frame), generated=generated)


def _takes_apartments_as_they_are(dataset: DatasetSettings, split: SplitSettings) -> bool:
    return (
        dataset.target in (None, APARTMENTS.target)
        and dataset.task != "regression"
        and dataset.features in (None, tuple(APARTMENTS.names))
        and not (dataset.drop or dataset.categorical or dataset.weight or dataset.skip_rows)
        and dataset.positive in (None, APARTMENTS.positive)
        and not (dataset.numeric or split.group_column or split.time_column or split.test_source)
    )
