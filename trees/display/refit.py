"""The models that are drawn. Results hold scores and no models, so theirs are fitted again."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from zipfile import is_zipfile

from trees.arrays import Floats
from trees.config.dataset import BUILT_IN
from trees.config.experiment import Config
from trees.config.limits import MAX_NODES_AT_A_GLANCE
from trees.config.load import LoadedConfig
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.errors import TreesError
from trees.experiments.fit import as_holdout, fit_model, training_set
from trees.experiments.refit import config_of_row, first_threshold, refit_row
from trees.experiments.splits import Holdout, Setup, draw_split
from trees.models.model import Model
from trees.models.spec import ModelSpec, TreeSpec, spec_of
from trees.models.textbook import criterion_notices, search_for
from trees.results.document import Result, Row
from trees.text import counted

from .labels import rate_label
from .splits import Splits
from .tree.view import TreeView, check_tree_number

# A table with fewer rows is an example to work by hand, and none of it is held out unasked.
_FEW_ROWS = 50


@dataclass(frozen=True)
class Refit:
    """A model to draw, and the rows that it learns from."""

    config: Config
    holdout: Holdout
    spec: ModelSpec
    threshold: float | None = None  # that its results recorded

    @classmethod
    def of_config(
        cls,
        config: Config,
        is_forest: bool = False,
        all_rows: bool | None = False,
        frame: object = None,
        is_booster: bool = False,
    ) -> Refit:
        """Of several noise rates it takes the highest, where there is most to see."""
        config = config.at_cell({})
        data = load_dataset(config.dataset, config.split, config.seed, frame)
        if len(data.y) < _FEW_ROWS if all_rows is None else all_rows:
            config = config.at_cell({"noise.rate": config.noise.rates[-1]})
            holdout = as_holdout(config, data, training_set(config, data, noisy=True), None)
        else:
            holdout = Setup(config, draw_split(config, data), None).holdouts(0, None)[-1]
        ensemble = config.boost if is_booster else config.forest if is_forest else None
        return cls(config, holdout, spec_of(config.tree, ensemble, holdout.n_classes))

    @classmethod
    def of_row(cls, result: Result, row: Row, data: Dataset, jobs: int | None = None) -> Refit:
        holdout, spec = refit_row(result, row, data, jobs)
        return cls(config_of_row(result, row), holdout, spec, first_threshold(result, row))

    @property
    def rows(self) -> str:
        """What the model learns from, in words."""
        rate = self.config.noise.rates[-1]
        noise = f" with {rate_label(rate)} noise" * bool(rate)
        if (count := len(self.holdout.fit_rows)) == len(self.holdout.data.y):
            return f"all {counted(count, 'row')}{noise}"
        repeat = " in the first repeat" * (self.config.repeats > 1)
        return counted(count, "training row") + noise + repeat

    @property
    def X(self) -> Floats:
        return self.holdout.data.X[self.holdout.fit_rows]

    def model(self) -> Model:
        return fit_model(self.holdout, self.spec, self.threshold)

    def tree(self, number: int = 0) -> Model:
        """The tree, or one of the forest's."""
        check_tree_number(number, self.spec.n_trees)
        if isinstance(self.spec, TreeSpec):
            return self.model()
        fitted = self.holdout.fit(self.spec, range(number, number + 1))
        return self.holdout.as_model(self.spec, fitted)


@dataclass(frozen=True)
class Subject:
    """The tree that `show` and `export` are about: a saved model's, or one grown from a config."""

    model: Model
    tree: int
    title: str
    refit: Refit | None = None

    @classmethod
    def of_model(cls, model: Model, tree: int | None, name: str) -> Subject:
        check_tree_number(tree or 0, model.forest.n_trees)
        return cls(model, tree or 0, f"{_name(model, tree or 0, model.forest.n_trees)} in {name}")

    @classmethod
    def of_config(
        cls,
        loaded: LoadedConfig,
        tree: int | None,
        all_rows: bool | None,
        frame: object = None,
        boost: bool = False,
    ) -> Subject:
        refit = Refit.of_config(loaded.config, tree is not None, all_rows, frame, boost)
        holdout, spec, number = refit.holdout, refit.spec, tree or 0
        if boost:  # early stopping may settle its size, so all of it is fitted
            model = holdout.as_model(spec, holdout.fit(spec))
            place, n_trees = number, model.forest.n_trees
            check_tree_number(number, n_trees)
        else:
            model, place, n_trees = refit.tree(number), 0, spec.n_trees
        name = _name(model, number, n_trees)
        return cls(model, place, f"{name} for {loaded.name}, from {refit.rows}", refit)

    @property
    def notices(self) -> list[str]:
        """The first only says what was read."""
        if self.refit is None:
            return []
        return [
            *self.refit.holdout.data.reading.lines(),
            *criterion_notices([self.refit.spec.tree]),
        ]

    def view(
        self, max_depth: int | None, limit: int | None = None, is_glance: bool = False
    ) -> TreeView:
        """At most `limit` nodes; `is_glance` lowers a limit to what the eye takes in."""
        limit = MAX_NODES_AT_A_GLANCE if limit and is_glance else limit
        X = self.refit.X if self.refit else None
        return TreeView(self.model, self.tree, max_depth, max_nodes=limit, X=X)

    def splits(self, path: str | Sequence[str], column: str | None) -> Splits:
        if self.refit is None:
            fix = "Give its config, or --data and --target, with --all-rows."
            raise TreesError("--splits needs the rows, which a fitted model does not keep.", fix)
        if not isinstance(spec := self.refit.spec, TreeSpec):
            cause = "--splits is for a single tree, which tries every column on every row."
            raise TreesError(cause, "Leave out --tree and --boost.")
        answers = (
            next(csv.reader(path.splitlines()), [])
            if isinstance(path, str)
            else list(map(str, path))
        )
        search = search_for(self.refit.holdout.training, spec.tree)
        return Splits(self.view(len(answers) + 1), search, answers, column)


def is_model_file(source: str) -> bool:
    """A model file is a zip archive, whatever it is called."""
    return source not in BUILT_IN and (source.endswith(".npz") or is_zipfile(source))


def _name(model: Model, tree: int, n_trees: int) -> str:
    if model.forest.algorithm != "cart":
        return f"The {model.forest.algorithm.upper()} tree"
    return "The tree" if n_trees == 1 else f"Tree {tree} of {n_trees:,}"
