"""The tables to time on: generated ones of every shape, and a folder of real ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.datasets import make_classification, make_friedman1

from trees.arrays import Array, Floats
from trees.config.dataset import DatasetSettings, SplitSettings
from trees.data.load import load_dataset


@dataclass
class Case:
    """A fifth of the rows, at random, are for testing. Text columns are codes into `levels`."""

    name: str
    X: Floats
    y: Array
    n_trees: int = 100
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)
    criterion: str | None = None
    weight: Floats | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        order = np.random.RandomState(self.seed).permutation(len(self.y))
        self.test, self.train = np.split(order, [len(order) // 5])
        self.is_regression = self.y.dtype.kind == "f"
        columns = self.X.shape[1]
        self.max_features = columns if self.is_regression else int(columns**0.5)

    def as_text(self, rows: Array) -> Any:
        """The rows as a user has them: an array, or a frame if some columns are text."""
        if not self.levels:
            return self.X[rows]
        frame = pd.DataFrame(self.X[rows])
        for column, levels in self.levels.items():
            codes = np.nan_to_num(self.X[rows, column], nan=-1).astype(int)
            frame[column] = pd.Series(np.array([*levels, None])[codes], dtype="str")
        return frame.rename(columns=str)

    def score(self, predicted: Array) -> float:
        """Accuracy, or R²."""
        actual = self.y[self.test]
        if self.is_regression:
            return float(1 - np.mean((predicted - actual) ** 2) / actual.var())
        return float(np.mean(predicted == actual))


def classes(rows: int, columns: int = 20, n_classes: int = 2) -> tuple[Floats, Array]:
    """Continuous columns, ten of them informative, and a tenth of the labels random."""
    X, y = make_classification(
        rows, columns, n_informative=10, n_classes=n_classes, flip_y=0.1, random_state=0
    )
    return np.ascontiguousarray(X), y


def numbers(rows: int, columns: int = 20) -> tuple[Floats, Floats]:
    return make_friedman1(rows, columns, noise=1, random_state=0)  # type: ignore[no-any-return]


def generated_cases() -> Iterator[Case]:
    random = np.random.RandomState(0)
    yield Case("two classes", *classes(125_000), n_trees=40)
    yield Case("26 classes", *classes(50_000, n_classes=26), n_trees=40)
    yield Case("regression", *numbers(125_000), n_trees=10)
    X, y = classes(50_000)
    yield Case("entropy", X, y, n_trees=40, criterion="entropy")
    yield Case("weights", X, y, n_trees=40, weight=random.exponential(size=len(y)))
    yield Case("few distinct values", np.sign(X.round()), y, n_trees=40)

    X, levels = X.copy(), {}
    for column, count in enumerate([3, 3, 5, 8, 12, 20, 50, 200]):
        bands = X[:, column].argsort().argsort() * count // len(X)
        X[:, column] = random.permutation(count)[bands]
        levels[column] = tuple(f"level {code:03}" for code in range(count))
    X[:, ::2][random.random_sample((len(X), 10)) < 0.1] = np.nan
    yield Case("text and gaps", X, y, n_trees=40, levels=levels)
    yield Case("200 rows", *classes(250))
    yield Case("1,000 columns", *classes(6_250, 1_000))
    yield Case("1,000,000 rows", *classes(1_250_000), n_trees=8)


def sparse_case() -> Case:
    """One cell in fifty is not 0."""
    random, shape = np.random.RandomState(0), (40_000, 400)
    X = (random.random_sample(shape) < 0.02) * random.exponential(size=shape)
    return Case("sparse", X, (X @ random.randn(shape[1]) > random.randn(len(X))).astype(int))


def real_cases(folder: Path) -> Iterator[Case]:
    known = yaml.safe_load(Path(__file__).with_name("targets.yaml").read_text())
    for path in sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")]):
        name = path.name.split(".")[0]
        settings = known.get(name) or {"target": pd.read_csv(path, nrows=0).columns[-1]}
        data = load_dataset(DatasetSettings(source=str(path), **settings), SplitSettings(), 0)
        levels = {
            k: column.levels for k, column in enumerate(data.schema.features) if column.levels
        }
        yield Case(name, np.ascontiguousarray(data.X), data.y, levels=levels)
