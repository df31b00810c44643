"""The cells of a sweep: the conditions that models learn under, and the models' own settings."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from trees.config.dataset import NoiseSettings
from trees.config.experiment import Config
from trees.config.vary import DATA_KEYS, Cell
from trees.data.streams import Purpose, random_stream


class Condition(NamedTuple):
    """One noise and one training size. Every model is fitted under each."""

    noise: NoiseSettings
    train_size: float
    fields: dict[str, Any]  # what its rows say of it, outside their `settings`
    cell: Cell

    def label(self, key: dict[str, Any], order: Sequence[str]) -> dict[str, Any]:
        """A model's row key, with this condition added. Its settings come in `order`."""
        cell = self.cell | key.get("settings", {})
        settings = {"settings": {name: cell[name] for name in order}} if cell else {}
        return self.fields | key | settings


def list_conditions(config: Config) -> list[Condition]:
    keys = [key for key in config.vary if key in DATA_KEYS]
    conditions = []
    for values in product(*(config.vary[key] for key in keys)):
        cell = dict(zip(keys, values, strict=True))
        own = config.at_cell(cell) if cell else config
        for rate in (rates := own.noise.rates):
            fields = {"noise": rate} if len(rates) > 1 else {}
            conditions.append(Condition(own.noise.at(rate), own.split.train_size, fields, cell))
    return conditions


def headline_condition(conditions: Sequence[Condition]) -> int:
    """The one nearest to the table as it is: the least noise, then the most rows."""
    distances = [(one.noise.rates, -one.train_size) for one in conditions]
    return distances.index(min(distances))


def list_model_cells(config: Config) -> list[Cell]:
    """Every combination of the varied model settings, or a `sample` of them, in grid order."""
    axes = {key: values for key, values in config.vary.items() if key not in DATA_KEYS}
    sizes = [len(values) for values in axes.values()]
    if config.sample is None or config.sample >= prod(sizes):
        places = set(product(*map(range, sizes)))
    else:  # drawn one by one, since the whole grid may be too large to list
        stream, places = random_stream(config.seed, Purpose.GRID), set()
        while len(places) < config.sample:
            places.add(tuple(int(stream.random_sample() * size) for size in sizes))
    return [
        {key: axes[key][index] for key, index in zip(axes, place, strict=True)}
        for place in sorted(places)
    ]
