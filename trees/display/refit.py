"""Results hold scores and no models. So to draw one, it is fitted again on the first split."""

from trees.config.experiment import Config
from trees.config.model import TreeSettings
from trees.config.paths import IN_MEMORY, data_files
from trees.data.load import load_dataset
from trees.display.tree.view import check_tree_number
from trees.errors import TreesError
from trees.experiments.splits import Setup, draw_split
from trees.models.model import Model
from trees.models.spec import spec_of
from trees.results.document import Result
from trees.text import counted

from .labels import rate_label


class Refit:
    """Of several noise rates it takes the highest, where there is most to see."""

    def __init__(self, config: Config, jobs: int | None = None) -> None:
        self.config, self.data = config, load_dataset(config.dataset, config.split, config.seed)
        self.holdout = Setup(config, draw_split(config, self.data), jobs).holdouts(0, jobs)[-1]

    @classmethod
    def of(cls, result: Result, jobs: int | None = None) -> "Refit":
        """Refuses a table that is no longer the one that was scored."""
        if result.config.dataset.source == IN_MEMORY:
            raise TreesError("The table was in memory, so it cannot be read again.")
        for path in data_files(result.config):
            if not path.is_file():
                raise TreesError(f"The data file {path.name} is no longer where it was.")
        changed = "The data has changed since these results were written."
        try:
            refit = cls(result.config, jobs)
        except TreesError as error:
            raise TreesError(changed, error.cause) from None
        if refit.data.sha256 != result.data.sha256:
            raise TreesError(changed)
        return refit

    @property
    def rows(self) -> str:
        """What the models learn from, in words."""
        rate = self.config.noise.rates[-1]
        noise = f" with {rate_label(rate)} noise" * bool(rate)
        repeat = " in the first repeat" * (self.config.repeats > 1)
        return counted(len(self.holdout.fit_rows), "training row") + noise + repeat

    def tree(self, settings: TreeSettings | None = None) -> Model:
        return Model(
            self.holdout.fit(spec_of(settings or self.config.tree, None)), self.data.schema
        )

    def tree_of_forest(self, number: int, settings: TreeSettings | None = None) -> Model:
        spec = spec_of(settings or self.config.tree, self.config.forest)
        check_tree_number(number, spec.n_trees)
        return Model(self.holdout.fit(spec, range(number, number + 1)), self.data.schema)
