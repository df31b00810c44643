"""The comparison of several models on the same splits, with a paired test of each difference."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from trees.arrays import Floats
from trees.config.experiment import ComparedModel, Config
from trees.config.limits import MAX_ROWS
from trees.config.model import TreeSettings
from trees.errors import TreesError
from trees.experiments.experiment import (
    Experiment,
    Outputs,
    Scores,
    Sums,
    Task,
    outputs_of_each,
    tasks_of_all,
)
from trees.experiments.rounds import BoostScorer
from trees.experiments.splits import Holdout, Setup
from trees.experiments.statistics import (
    judge_over_repeats,
    judge_over_rows,
    recommend_best,
    resplit_overlap,
)
from trees.experiments.votes import ModelScorer
from trees.models.spec import BoostSpec, ModelSpec, TreeSpec, spec_of
from trees.results.document import Result, Row

from .prune import PruningPath, choose_pruning, chosen_row

_BASELINE = TreeSpec(TreeSettings(min_samples_split=MAX_ROWS))  # a tree that never splits
_PATH_COLUMNS = ("cv", "cv_se", "recommended")  # scores that chose the tree cannot also judge it


class Compare(Experiment):
    """Which model wins, and by more than luck?

    The key `compare` names them: `compare={"small": {"max_depth": 3}, "big": {"n_trees": 200}}`.
    A booster is `{"boost": True}`, or has its own settings: `{"boost": {"learning_rate": 0.05}}`.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        models = self.config.compared_models
        if len(models) < 2:
            raise TreesError(
                f"compare names one model, {next(iter(models))!r}, and needs at least two.",
                "Add another, such as `baseline: {baseline: true}` or `forest: {n_trees: 200}`.",
            )
        self._scorers = {name: self._choose_scorer(model) for name, model in models.items()}

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        return list(config.compared_models)

    @classmethod
    def row_spec(cls, result: Result, row: Row, config: Config, holdout: Holdout) -> ModelSpec:
        return entry_spec(config, str(row.model), holdout)

    def tasks(self) -> list[Task]:
        return tasks_of_all({name: scorer.tasks for name, scorer in self._scorers.items()})

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        rows = [self._score(name, holdout, own) for name, own in outputs_of_each(outputs)]
        scores = Scores.stack(rows)
        if holdout.wants_influences:
            scores.sums["influences"] = np.array(list(scores.influences.values()))
        return scores

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        return recommend_best(columns, self.setup.metric)

    def conclude(self, tests: list[Floats], sums: Sums) -> dict[str, Any]:
        setup, names, sign = self.setup, list(self._scorers), self.setup.metric.sign
        merits = sign * np.array(tests)
        if setup.has_one_test_set:
            influences = sign * sums["influences"] / len(tests)
            return {"verdict": judge_over_rows(names, merits, influences)}
        n_train, n_test = len(setup.first.train_rows), len(setup.first.test_rows)
        overlap = 0.0 if setup.data.generated else resplit_overlap(n_train, n_test)
        step = 1 / n_test if setup.metric.is_share else 0.0
        return {"verdict": judge_over_repeats(names, merits, overlap, step)}

    def _choose_scorer(self, model: ComparedModel) -> ModelScorer | BoostScorer | PruningPath:
        spec = _spec_as_given(model, self.config, self.setup.n_classes)
        if isinstance(spec, BoostSpec):
            return BoostScorer(self.setup, spec)
        if model.prune:
            return PruningPath(self.setup, spec)
        return ModelScorer(self.setup, spec, is_baseline=model.baseline)

    def _score(self, name: str, holdout: Holdout, outputs: Outputs) -> Scores:
        scorer = self._scorers[name]
        if not isinstance(scorer, PruningPath):
            return scorer.gather(holdout, outputs, [{"model": name}])
        row = chosen_row(scorer.gather(holdout, outputs))
        columns = {key: column for key, column in row.columns.items() if key not in _PATH_COLUMNS}
        return Scores([{"model": name}], columns, row.influences)


EXPERIMENT = Compare


def entry_spec(config: Config, name: str, holdout: Holdout) -> ModelSpec:
    """One of the compared models. A pruned tree's alpha is chosen on the training rows."""
    model = config.compared_models[name]
    spec = _spec_as_given(model, config, holdout.n_classes)
    return choose_pruning(holdout, spec, config.folds) if model.prune else spec


def _spec_as_given(model: ComparedModel, config: Config, n_classes: int) -> ModelSpec:
    return _BASELINE if model.baseline else spec_of(*model.resolve(config), n_classes)
