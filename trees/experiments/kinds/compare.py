"""Which of these models wins on the same splits, and is its lead more than luck?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from trees.arrays import Floats
from trees.config.experiment import ComparedModel, Config
from trees.config.limits import MAX_ROWS
from trees.config.model import TreeSettings
from trees.errors import TreesError
from trees.experiments.experiment import Experiment, Key, Outcome, Part, Sums
from trees.experiments.splits import Holdout, Study
from trees.experiments.statistics import (
    judge_over_repeats,
    judge_over_rows,
    recommend,
    resplit_overlap,
)
from trees.experiments.votes import Poll
from trees.models.spec import Contender

from .prune import PruningPath, chosen_row

NEVER_SPLIT = TreeSettings(min_samples_split=MAX_ROWS)
PATH_COLUMNS = ("cv", "cv_se", "recommended")  # scores that chose the tree cannot also judge it


def usual_models(config: Config) -> dict[str, ComparedModel]:
    return {
        "baseline": ComparedModel(baseline=True),
        "pruned": ComparedModel(prune=True),
        "unlimited": ComparedModel(max_depth=None, max_leaf_nodes=None, ccp_alpha=0.0),
        "forest": ComparedModel(n_trees=config.forest.n_trees),
    }


class Compare(Experiment):
    def __init__(self, study: Study) -> None:
        super().__init__(study)
        models = self.config.compare or usual_models(self.config)
        if len(models) < 2:
            raise TreesError(
                f"compare names one model, {next(iter(models))!r}, and needs at least two.",
                "Add another, such as `baseline: {baseline: true}` or `forest: {n_trees: 200}`.",
            )
        self._entries = {name: self._enter(model) for name, model in models.items()}

    def parts(self) -> list[Part]:
        return [part for entry in self._entries.values() for part in entry.parts]

    def gather(self, holdout: Holdout, outputs: Iterator[Any]) -> Outcome:
        outcome = Outcome.join(
            [_gather_model(name, entry, holdout, outputs) for name, entry in self._entries.items()]
        )
        if holdout.wants_influences:
            outcome.sums["influences"] = np.array(list(outcome.influences.values()))
        return outcome

    def recommend(self, columns: Mapping[str, Floats]) -> Floats:
        """The best score, with no allowance for simplicity: the models come in no such order."""
        return recommend({"cv": columns["cv"], "cv_se": 0 * columns["cv"]}, self.study.scale)

    def conclude(self, keys: list[Key], tests: list[Floats], sums: Sums) -> dict[str, Any]:
        study, names = self.study, list(self._entries)
        merits = study.scale.sign * np.array(tests)
        if study.has_one_test_set:
            influences = study.scale.sign * sums["influences"] / len(tests)
            return {"verdict": judge_over_rows(names, merits, influences)}
        n_train, n_test = len(study.first.train_rows), len(study.first.test_rows)
        overlap = 0.0 if study.data.generated else resplit_overlap(n_train, n_test)
        step = 1 / n_test if study.scale.is_share else 0.0
        return {"verdict": judge_over_repeats(names, merits, overlap, step)}

    def _enter(self, model: ComparedModel) -> Poll | PruningPath:
        if model.baseline:
            return Poll(self.study, Contender(NEVER_SPLIT), [None])
        contender = Contender(*model.resolve(self.config))
        if model.prune:
            return PruningPath(self.study, contender)
        return Poll(self.study, contender, [None])


def _gather_model(
    name: str, entry: Poll | PruningPath, holdout: Holdout, outputs: Iterator[Any]
) -> Outcome:
    if isinstance(entry, Poll):
        return entry.gather(holdout, outputs, [{"model": name}])
    row = chosen_row(entry.gather(holdout, outputs))
    columns = {key: column for key, column in row.columns.items() if key not in PATH_COLUMNS}
    return Outcome([{"model": name}], columns, row.influences)
