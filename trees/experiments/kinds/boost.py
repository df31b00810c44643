"""A booster at each size, up to well past where early stopping ends, and its importances.

Early stopping comes first, on the first repeat's training rows. It fixes the sizes at which every
repeat and fold is then scored, each from one fit.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from trees.arrays import Floats
from trees.config.experiment import Config
from trees.config.limits import MAX_TREES
from trees.experiments.experiment import Outputs, Scores, Sums, Task
from trees.experiments.rounds import check_booster, score_in_stages, work_of
from trees.experiments.running import Execution, run_tasks
from trees.experiments.sizes import Shuffles, Sizes, list_sizes
from trees.experiments.splits import Holdout, Setup
from trees.experiments.statistics import recommend
from trees.models.forest import Forest
from trees.models.importances import gain_importances
from trees.models.spec import BoostSpec, ModelSpec
from trees.results.document import Result, Row
from trees.threads import ordered_map

# The rows run to ten times the early stop, and to 1,000 rounds at least, as far as that is
# affordable. They always run to twice the stop.
_FAR, _FEWEST_ROUNDS, _NEAR = 10, 1_000, 2
_AFFORDABLE_WORK = 50_000_000  # a second or two
_TREES_SHUFFLED_AT_ONCE = 100


class BoostSizes(Sizes):
    """How good is gradient boosting, and after how many trees does it overfit?

    Its rows are the first 1, 2, 5, 10... trees of one booster. Unless `n_trees` is given, early
    stopping on the training rows recommends a row, and the others run well past it.
    """

    _spec: BoostSpec

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, BoostSpec(setup.config.tree, setup.config.boost, setup.n_classes))
        check_booster(setup, self._spec)
        self._fields = self._spec.row_fields(setup.data.schema)
        self._stops_early = self.config.boost.n_trees == "auto"

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        n_trees = config.boost.n_trees
        return list(map(str, list_sizes(MAX_TREES if n_trees == "auto" else n_trees)))

    @classmethod
    def row_spec(cls, result: Result, row: Row, config: Config, holdout: Holdout) -> ModelSpec:
        spec = BoostSpec(config.tree, config.boost, holdout.n_classes)
        return spec.with_boost(n_trees=row.n_trees)

    @classmethod
    def row_to_fit(cls, result: Result) -> Row:
        return result.recommended or result.rows[-1]

    def prepare(self, execution: Execution) -> None:
        """`_stop` is the size whose importances and interval are measured."""
        setup, n_trees = self.setup, self.config.boost.n_trees
        if n_trees != "auto":
            self._stop, self._sizes = n_trees, list_sizes(n_trees)
            return
        shared = setup, self._spec, execution.jobs
        (self._stop,) = run_tasks(_stop_early, shared, [0], execution, self.resume_key)
        affordable = _AFFORDABLE_WORK // work_of(setup, self._spec.with_boost(n_trees=1))
        self._sizes = sorted({*list_sizes(_last_size(self._stop, affordable)), self._stop})

    def tasks(self) -> list[Task]:
        spec = self._spec.with_boost(n_trees=self._sizes[-1])
        return [Task(None, _fit, (spec, self._sizes, self._stop), work_of(self.setup, spec))]

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        ((_, (rows, sums)),) = outputs
        keys = [{"n_trees": size, "rounds": size} | self._fields for size in self._sizes]
        scores, stop = Scores.of_rows(keys, rows), self._sizes.index(self._stop)
        if self._stops_early:
            keys[stop]["recommended"] = True
        if not holdout.is_fold:
            self._describe(stop, scores, holdout.at(rows[stop].get("threshold")), sums)
        return scores

    def recommend(self, columns: Mapping[str, Floats]) -> Floats | None:
        return None if self._stops_early else recommend(columns, self.setup.metric)


EXPERIMENT = BoostSizes


def _stop_early(shared: tuple[Setup, BoostSpec, int | None], repeat: int) -> int:
    setup, spec, jobs = shared
    (holdout,) = setup.holdouts(repeat)
    return spec.stop_early(holdout.training, holdout.seed, jobs)


def _last_size(stop: int, affordable: int) -> int:
    """The rounds of the last row, rounded up to one significant digit."""
    wanted = max(_NEAR * stop, min(max(_FAR * stop, _FEWEST_ROUNDS), affordable))
    unit: int = 10 ** (len(str(wanted)) - 1)
    return min(-(-wanted // unit) * unit, MAX_TREES)


def _fit(
    holdout: Holdout, spec: BoostSpec, sizes: Sequence[int], stop: int
) -> tuple[list[dict[str, float]], Sums]:
    """The scores at each size, and what explains the booster of the size `stop`."""
    booster, rows, sums = holdout.fit(spec), [], {}
    for size, row, votes in score_in_stages(holdout, spec, booster, sizes):
        rows.append(row)
        if size == stop and not holdout.is_fold:
            chosen = booster.select(range(stop * spec.width))
            shuffled = _vote_shuffled(holdout, spec, chosen)
            sums = {
                "votes": votes.copy(),
                "impurity": gain_importances(chosen),
                "shuffled": shuffled,
            }
    return rows, sums


def _vote_shuffled(holdout: Holdout, spec: BoostSpec, booster: Forest) -> Floats:
    """A few rounds at a time, since it takes each row's leaf in each tree."""
    shuffles = Shuffles(holdout, spec)
    step, trees = spec.width * max(1, _TREES_SHUFFLED_AT_ONCE // spec.width), range(booster.n_trees)
    parts = (booster.select(trees[first : first + step]) for first in trees[::step])
    return np.asarray(sum(ordered_map(shuffles.vote_changes, parts, holdout.jobs)))
