"""What an experiment is: some pure parts to run on a holdout, and a way to gather their outputs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trees.arrays import Array, Floats

from .splits import Holdout, Study

Key = dict[str, Any]  # what tells a row from the others, such as {"depth": 3}
Sums = dict[str, Array]


@dataclass(frozen=True)
class Part:
    """`function(holdout, *arguments)`. `work` is about trees × rows × columns tried per split."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    work: int


@dataclass
class Outcome:
    """One repeat's table: a key for each row, and columns named as the fields of a results row."""

    keys: list[Key]
    columns: dict[str, Floats]
    influences: dict[int, Floats] = field(default_factory=dict)  # on some rows' test scores
    sums: Sums = field(default_factory=dict)  # to be added up over the repeats
    sections: dict[str, Any] = field(default_factory=dict)  # parts of the results document
    seed: int = 0
    baseline: float = math.nan  # the test score of a constant answer, at the first noise rate

    @classmethod
    def of_rows(cls, keys: list[Key], rows: Sequence[dict[str, float]]) -> "Outcome":
        return cls(keys, {name: np.array([row[name] for row in rows]) for name in rows[0]})

    @classmethod
    def join(cls, outcomes: Sequence["Outcome"]) -> "Outcome":
        """One table below another. Where sections or sums clash, the first has its way."""
        if len(outcomes) == 1:
            return outcomes[0]
        names = outcomes[0].columns
        joined = cls([], {n: np.concatenate([one.columns[n] for one in outcomes]) for n in names})
        for one in outcomes:
            joined.influences |= {len(joined.keys) + row: it for row, it in one.influences.items()}
            joined.keys += one.keys
            joined.sums = one.sums | joined.sums
            joined.sections = one.sections | joined.sections
        return joined

    def pick(self, row: int) -> "Outcome":
        """Just one row."""
        columns = {name: column[row : row + 1] for name, column in self.columns.items()}
        influences = {0: self.influences[row]} if row in self.influences else {}
        return Outcome([self.keys[row]], columns, influences)


class Experiment(ABC):
    """Repeats, noise rates, folds, threads and clusters are all handled outside it."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.config = study.config
        self.folds = study.config.folds
        self.outer_folds = self.folds or 0  # on how many folds the whole experiment is run again

    @abstractmethod
    def parts(self) -> list[Part]:
        """The work on one holdout. It depends on the config and the table's size only."""

    @abstractmethod
    def gather(self, holdout: Holdout, outputs: Iterator[Any]) -> Outcome:
        """Take one output for each part, in order."""

    def recommend(self, columns: Mapping[str, Floats]) -> Floats | None:
        """A 1 for the row that the folds choose, or None if the rows are no choice."""
        return None

    def align(self, outcome: Outcome, first: Outcome) -> Outcome:
        """A later repeat's outcome, with the rows of the first."""
        return outcome

    def record(self, outcome: Outcome) -> Outcome:
        """What the results keep of each repeat."""
        return outcome

    def conclude(self, keys: list[Key], tests: list[Floats], sums: Sums) -> dict[str, Any]:
        """Sections of the results, from the test scores that each repeat recorded and the sums."""
        return {}


def add_sums(sums: Sums, more: Sums) -> None:
    for name, values in more.items():
        if name in sums:
            sums[name] += values
        else:
            sums[name] = np.array(values)
