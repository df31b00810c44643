"""A forest at each size, with its out-of-bag score, its confusion matrix and its importances.

The first k trees are the k-tree forest, so one forest gives every size. Each batch of trees is
reduced to a few sums and dropped, so memory does not grow with their number.
"""

import math

import numpy as np

from trees.arrays import total
from trees.config.experiment import Config
from trees.experiments.correlation import mean_correlation, sum_errors
from trees.experiments.experiment import Outputs, Scores, Sums, Task, add_sums
from trees.experiments.sizes import Shuffles, Sizes, list_sizes
from trees.experiments.splits import Holdout, Setup, has_out_of_bag
from trees.experiments.thresholds import THRESHOLDS, threshold_tasks
from trees.experiments.votes import batch_trees, score_out_of_bag
from trees.models.importances import sum_importances
from trees.models.spec import ForestSpec, ModelSpec
from trees.results.document import Result, Row


class ForestSizes(Sizes):
    """How good is the forest?

    Its rows are its first 1, 2, 5, 10... trees, which show how many of `n_trees` are enough.
    """

    _spec: ForestSpec

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, ForestSpec(setup.config.tree, setup.config.forest))
        self._sizes = list_sizes(self._spec.n_trees)

    @classmethod
    def row_names(cls, config: Config) -> list[str]:
        return list(map(str, list_sizes(config.forest.n_trees)))

    @classmethod
    def row_to_fit(cls, result: Result) -> Row:
        return result.rows[-1]

    @classmethod
    def row_spec(cls, result: Result, row: Row, config: Config, holdout: Holdout) -> ModelSpec:
        return ForestSpec(config.tree, config.forest.model_copy(update={"n_trees": row.n_trees}))

    def tasks(self) -> list[Task]:
        n_rows, n_features = self.setup.data.X.shape
        voted_rows = 2 * n_rows + n_features * self._shuffled_rows
        work = self.setup.work_per_tree(self._spec)
        return threshold_tasks(self.setup, self._spec, self._sizes) + [
            Task(trees, _fit_batch, (self._spec, trees), len(trees) * work)
            for trees in batch_trees(self.setup, self._spec, voted_rows, self._sizes)
        ]

    def gather(self, holdout: Holdout, outputs: Outputs) -> Scores:
        sums: Sums = {}
        rows, thresholds = [], {}
        for trees, batch in outputs:
            if trees == THRESHOLDS:
                thresholds = dict(zip(self._sizes, batch, strict=True))
                continue
            add_sums(sums, batch)
            if trees.stop in self._sizes:
                holdout = holdout.at(thresholds.get(trees.stop))
                rows.append(self._score_size(holdout, sums, trees.stop))
        fields = self._spec.row_fields(holdout.data.schema)
        scores = Scores.of_rows([{"n_trees": size} | fields for size in self._sizes], rows)
        if not holdout.is_fold:
            self._describe(len(rows) - 1, scores, holdout, sums)
        return scores

    def _score_size(self, holdout: Holdout, sums: Sums, n_trees: int) -> dict[str, float]:
        row = holdout.score(self._spec.combiner.combine(sums["votes"], n_trees))
        if holdout.is_fold:
            return row
        per_tree = {"leaves": sums["leaves"], "mean_tree_test": sums["tree_scores"]}
        row |= self._score_out_of_bag(holdout, sums) | {"error_correlation": mean_correlation(sums)}
        return row | {name: float(amount / n_trees) for name, amount in per_tree.items()}

    def _score_out_of_bag(self, holdout: Holdout, sums: Sums) -> dict[str, float]:
        if "oob_votes" not in sums:
            return {"oob": math.nan, "oob_rows": 0.0}
        return score_out_of_bag(holdout, self._spec, sums["oob_votes"], sums["oob_voters"])


EXPERIMENT = ForestSizes


def _fit_batch(holdout: Holdout, spec: ForestSpec, trees: range) -> Sums:
    """Fit some trees, and give everything that the results need of them as sums."""
    forest = holdout.fit(spec, trees)
    leaves = forest.apply(holdout.X)
    sums: Sums = {"votes": forest.sum_votes(leaves, spec.combiner.voting)}
    if holdout.is_fold:
        return sums
    if has_out_of_bag(holdout.data, spec.forest):
        out_of_bag = spec.vote_out_of_bag(forest, leaves, holdout.training, holdout.seed, trees)
        sums["oob_votes"], sums["oob_voters"] = out_of_bag
    metric, held_rows, truth = holdout.eval_sets["test"]
    reached = leaves.take(held_rows, axis=1)
    by_node = forest.nodes.value if metric.reads == "probabilities" else forest.leaf_predictions
    by_node = metric.predictions(by_node[:, np.newaxis]) if holdout.log_target else by_node
    sums |= sum_errors(forest.leaf_predictions.take(reached), truth)
    return sums | {
        "leaves": np.asarray(forest.n_leaves.sum()),
        "tree_scores": total(metric.score_each(truth, by_node.take(reached, axis=0))),
        "impurity": sum_importances(forest),
        "shuffled": Shuffles(holdout, spec).vote_changes(forest, leaves),
    }
