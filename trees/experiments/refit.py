"""An experiment's first split and its models again, for pictures of what the results only score."""

from trees.config.experiment import Config
from trees.config.model import TreeSettings
from trees.config.paths import IN_MEMORY, data_files
from trees.display.labels import rate_label
from trees.display.tree.view import check_tree_number
from trees.errors import TreesError
from trees.models.model import Model
from trees.models.spec import Contender
from trees.results.document import Result
from trees.text import counted

from .splits import Study


class Regrown:
    """Of several noise rates it takes the highest, where there is most to see."""

    def __init__(self, config: Config, jobs: int | None = None) -> None:
        self.config, self.study = config, Study(config, jobs=jobs)
        self.data = self.study.data
        self.holdout = self.study.holdouts(0)[-1]
        self.holdout.jobs = jobs

    @classmethod
    def of(cls, result: Result, jobs: int | None = None) -> "Regrown":
        """Refuses a table that is no longer the one that was scored."""
        if result.config.dataset.source == IN_MEMORY:
            raise TreesError("The table was in memory, so it cannot be read again.")
        for path in data_files(result.config):
            if not path.is_file():
                raise TreesError(f"The data file {path.name} is no longer where it was.")
        changed = "The data has changed since these results were written."
        try:
            regrown = cls(result.config, jobs)
        except TreesError as error:
            raise TreesError(changed, error.cause) from None
        if regrown.data.sha256 != result.data.sha256:
            raise TreesError(changed)
        return regrown

    @property
    def rows(self) -> str:
        """What the models learn from, in words."""
        rate = self.config.noise.rates[-1]
        noise = f" with {rate_label(rate)} noise" * bool(rate)
        repeat = " in the first repeat" * (self.config.repeats > 1)
        return counted(len(self.holdout.fit_rows), "training row") + noise + repeat

    def tree(self, settings: TreeSettings | None = None) -> Model:
        return Model(Contender(settings or self.config.tree).grow(self.holdout), self.data.schema)

    def tree_of_forest(self, number: int, settings: TreeSettings | None = None) -> Model:
        check_tree_number(number, self.config.forest.n_trees)
        contender = Contender(settings or self.config.tree, self.config.forest)
        return Model(contender.grow(self.holdout, range(number, number + 1)), self.data.schema)
