"""Results hold scores and no models. So to draw one, it is fitted again on the first split."""

from dataclasses import dataclass

from trees.config.experiment import Config
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.display.tree.view import check_tree_number
from trees.experiments.refit import config_of_row, refit_row
from trees.experiments.splits import Holdout, Setup, draw_split
from trees.models.model import Model
from trees.models.spec import ModelSpec, spec_of
from trees.results.document import Result, Row
from trees.text import counted

from .labels import rate_label


@dataclass(frozen=True)
class Refit:
    """A model to draw, and the rows that it learns from."""

    config: Config
    holdout: Holdout
    spec: ModelSpec

    @classmethod
    def of_config(cls, config: Config, is_forest: bool = False) -> "Refit":
        """Of several noise rates it takes the highest, where there is most to see."""
        config = config.at_cell({})
        data = load_dataset(config.dataset, config.split, config.seed)
        holdout = Setup(config, draw_split(config, data), None).holdouts(0, None)[-1]
        return cls(config, holdout, spec_of(config.tree, config.forest if is_forest else None))

    @classmethod
    def of_row(cls, result: Result, row: Row, data: Dataset, jobs: int | None = None) -> "Refit":
        return cls(config_of_row(result, row), *refit_row(result, row, data, jobs))

    @property
    def rows(self) -> str:
        """What the model learns from, in words."""
        rate = self.config.noise.rates[-1]
        noise = f" with {rate_label(rate)} noise" * bool(rate)
        repeat = " in the first repeat" * (self.config.repeats > 1)
        return counted(len(self.holdout.fit_rows), "training row") + noise + repeat

    def tree(self, number: int = 0) -> Model:
        """The tree, or one of the forest's."""
        check_tree_number(number, self.spec.n_trees)
        fitted = self.holdout.fit(self.spec, range(number, number + 1))
        return Model(fitted, self.holdout.data.schema)
