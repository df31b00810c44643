"""What one repeat draws: its table, its split and its noisy labels."""

import hashlib
from dataclasses import dataclass

from trees.arrays import Array, Ints
from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.data.noise import add_noise
from trees.data.split import split_rows


@dataclass(frozen=True, eq=False)
class Trial:
    """`labels` holds the whole table's targets at each noise rate; `data.y` stays clean."""

    data: Dataset
    seed: int
    train_rows: Ints
    test_rows: Ints
    labels: tuple[Array, ...]

    @property
    def y(self) -> Array:
        """The targets at the first noise rate, which is usually the only one."""
        return self.labels[0]


def first_trial(config: Config, frame: object = None) -> Trial:
    """The table, split and noisy labels that an experiment on `config` uses in its first repeat."""
    data = load_dataset(config.dataset, config.split, config.seed, frame)
    return _split(config, data, config.seed)


def later_trial(config: Config, data: Dataset, repeat: int) -> Trial:
    """A fresh split and fresh noise; and fresh rows too, if `data` was generated."""
    seed = repeat_seed(config.seed, repeat)
    if data.generated:
        data = load_dataset(config.dataset, config.split, seed)
    return _split(config, data, seed)


def repeat_seed(seed: int, repeat: int) -> int:
    """A hash and not `seed + repeat`, so that runs with nearby seeds share no repeats."""
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat}".encode()).digest()[:4])


def _split(config: Config, data: Dataset, seed: int) -> Trial:
    train_rows, test_rows = split_rows(data, config.split, seed)
    noises = map(config.noise.at, config.noise.rates)
    labels = tuple(add_noise(data, noise, train_rows, seed) for noise in noises)
    return Trial(data, seed, train_rows, test_rows, labels)
