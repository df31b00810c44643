"""What an experiment is: tasks to run on a holdout, and a way to turn their outputs into scores."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, ClassVar

import numpy as np

from trees.arrays import Array, Floats
from trees.config.experiment import Config
from trees.models.spec import ModelSpec, spec_of
from trees.results.document import Result, Row

from .running import Execution
from .splits import Holdout, Setup

RowKey = dict[str, Any]  # the fields that tell a row from the others, such as {"depth": 3}
Sums = dict[str, Array]
# Each task's key with what its function returned, in the order of the tasks. They arrive one at a
# time, so that the votes of a large forest need not all be kept.
Outputs = Iterable[tuple[Any, Any]]


@dataclass(frozen=True)
class Task:
    """The call `function(holdout, *arguments)`, which is pure and may run on another machine."""

    key: Any
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    work: int  # about trees × rows × columns tried per split


def tasks_of_all(tasks: Mapping[Any, Iterable[Task]]) -> list[Task]:
    """The tasks of several models, with each model's name put in front of their keys."""
    return [replace(task, key=(name, task.key)) for name in tasks for task in tasks[name]]


def outputs_of_each(outputs: Outputs) -> Iterator[tuple[Any, Outputs]]:
    """The reverse: each name, with its own outputs under their own keys."""
    for name, own in groupby(outputs, key=lambda output: output[0][0]):
        yield name, ((key, value) for (_, key), value in own)


@dataclass
class Scores:
    """One repeat's table: a key for each row, and columns named as the fields of a results row."""

    keys: list[RowKey]
    columns: dict[str, Floats]
    influences: dict[int, Floats] = field(default_factory=dict)  # by row, for its interval
    probed: dict[int, Floats] = field(default_factory=dict)  # by row: see `bias_variance.py`
    sums: Sums = field(default_factory=dict)  # to be added up over the repeats
    sections: dict[str, Any] = field(default_factory=dict)  # parts of the results document
    seed: int = 0
    baseline: float = math.nan  # a constant prediction's test score, under the headline condition

    @classmethod
    def of_rows(cls, keys: list[RowKey], rows: Sequence[dict[str, Any]]) -> Scores:
        return cls(keys, {name: np.array([row[name] for row in rows], float) for name in rows[0]})

    @classmethod
    def stack(cls, tables: Sequence[Scores]) -> Scores:
        """One table below another. Of sections or sums that share a name, the first is kept."""
        if len(tables) == 1:
            return tables[0]
        names = dict.fromkeys(name for one in tables for name in one.columns)
        whole = cls([], {n: np.concatenate([one._column(n) for one in tables]) for n in names})
        for one in tables:
            whole.influences |= {len(whole.keys) + row: it for row, it in one.influences.items()}
            whole.probed |= {len(whole.keys) + row: it for row, it in one.probed.items()}
            whole.keys += one.keys
            whole.sums = one.sums | whole.sums
            whole.sections = one.sections | whole.sections
        return whole

    def only(self, row: int) -> Scores:
        columns = {name: column[row : row + 1] for name, column in self.columns.items()}
        influences = {0: self.influences[row]} if row in self.influences else {}
        return Scores([self.keys[row]], columns, influences)

    def _column(self, name: str) -> Floats:
        return self.columns[name] if name in self.columns else np.full(len(self.keys), math.nan)


class Experiment(ABC):
    """Repeats, noise rates, folds, threads and clusters are all handled outside it.

    The first line of a subclass's docstring is the question that heads it in a report, and the
    whole is the help of its Python function.
    """

    takes_grid: ClassVar[bool] = False  # `vary`, or several noise rates

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.config = setup.config
        self.folds = setup.config.folds
        self.outer_folds = self.folds or 0  # on how many folds all its tasks are run again

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        """What a claim under `expect` may call its rows, beside `summary`."""
        return []

    @classmethod
    def row_to_fit(cls, result: Result) -> Row | None:
        """The row for `fit --best`. Test scores have no say in it."""
        return result.recommended

    @classmethod
    def row_spec(cls, result: Result, row: Row, config: Config, holdout: Holdout) -> ModelSpec:
        """The model that a row scored. `config` is that of the row's cell.

        A setting that the model chooses for itself is chosen on the training rows of `holdout`.
        """
        spec = spec_of(config.tree, config.swept_ensemble, holdout.n_classes)
        return spec.with_depth(row.depth) if row.has("depth") else spec

    def resume_key(self) -> str:
        return f"{type(self).__name__} {self.setup.data.sha256} {self.config.model_dump_json()}"

    def prepare(self, execution: Execution) -> None:  # noqa: B027 (most have nothing to prepare)
        """Any work that must be done before the tasks can be listed."""

    @abstractmethod
    def tasks(self) -> list[Task]:
        """The work on one holdout. It is the same for every repeat and fold."""

    @abstractmethod
    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        """The scores on one holdout."""

    def recommend(self, columns: Mapping[str, Floats]) -> Floats | None:
        """A 1 for the row that the folds choose and a 0 for the others; None to choose none."""
        return None

    def headline(self, rows: Sequence[Row]) -> Row:
        """The `summary` of the results, where no row is recommended."""
        return rows[self.setup.metric.best(row.test for row in rows) or 0]

    def align(self, scores: Scores, first: Scores) -> Scores:
        """A later repeat's scores, read at the first repeat's rows if its own can differ."""
        return scores

    def record(self, scores: Scores) -> Scores:
        """What the results keep of each repeat."""
        return scores

    def conclude(self, tests: list[Floats], sums: Sums) -> dict[str, Any]:
        """Sections of the results, from each repeat's recorded test scores and the added `sums`."""
        return {}


def add_sums(sums: Sums, more: Sums) -> None:
    for name, values in more.items():
        if name in sums:
            sums[name] += values
        else:
            sums[name] = np.array(values)
