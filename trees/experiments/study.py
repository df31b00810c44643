"""What all the tasks of one run share: its config, its table and its metric."""

from typing import Any

from trees.config.experiment import Config
from trees.data.split import fold_rows
from trees.models.ranks import RankedTable, rank_table
from trees.models.training import resolve_criterion
from trees.results.scales import SCALES

from .holdout import Holdout
from .scoring.choice import choose_metric, make_metric
from .trial import Trial, first_trial, later_trial


class Study:
    """Reads and ranks the table once, and refuses what cannot be done with it."""

    def __init__(self, config: Config, frame: object = None, jobs: int | None = 1) -> None:
        self.config = config
        self.first = first = first_trial(config, frame)
        self.data = data = first.data
        self.n_classes = len(data.schema.classes)
        self.metric_name = choose_metric(config.metric, data.schema)
        self.metric = make_metric(self.metric_name, data.schema)
        self.scale = SCALES[self.metric_name]
        resolve_criterion(config.tree.criterion, self.n_classes)
        if config.folds:
            fold_rows(data, first.y, first.train_rows, config.folds, first.seed)
        self.ranked = rank_table(data.X, data.schema.level_counts, jobs)
        self.jobs_in_task: int | None = 1
        self._recent: dict[int, list[Holdout]] = {}

    @property
    def has_one_test_set(self) -> bool:
        """A split by time, or by file, is the same in every repeat."""
        is_fixed = self.data.time is not None or self.data.given_test_rows > 0
        return is_fixed or self.config.repeats == 1

    def holdouts(self, repeat: int) -> list[Holdout]:
        """A repeat's split, at each noise rate."""
        if repeat == 0:
            return self._holdouts(self.first, self.ranked)
        trial = later_trial(self.config, self.data, repeat)
        if trial.data is self.data:
            return self._holdouts(trial, self.ranked)
        return self._holdouts(trial, rank_table(trial.data.X, trial.data.schema.level_counts, 1))

    def recent_holdouts(self, repeat: int) -> list[Holdout]:
        """The same, kept for the repeat's other tasks. Threads that race only make it twice."""
        recent = self._recent
        if repeat not in recent:
            near = {other: kept for other, kept in recent.items() if abs(other - repeat) == 1}
            recent = self._recent = near | {repeat: self.holdouts(repeat)}
        return recent[repeat]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_recent": {}}

    def _holdouts(self, trial: Trial, ranked: RankedTable) -> list[Holdout]:
        return [
            Holdout(
                trial.data,
                ranked,
                y,
                trial.seed,
                trial.train_rows,
                trial.test_rows,
                self.metric,
                is_noisy=any(self.config.noise.rates),
                is_first=trial is self.first,
                wants_influences=self.has_one_test_set,
                jobs=self.jobs_in_task,
            )
            for y in trial.labels
        ]
