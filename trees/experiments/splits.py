"""The rows and labels that models are fitted and scored on: in each repeat, and in each fold."""

import hashlib
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trees.arrays import Array, Floats, Ints, total
from trees.config.experiment import Config
from trees.config.model import ForestSettings
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.data.split import add_noise, count_foldable, fold_rows, split_rows, thin_rows
from trees.errors import Choice, TreesError
from trees.kernels.runtime.arithmetic import exp, log
from trees.metrics.metric import Metric, TalliedMetric, Truth
from trees.metrics.registry import choose_metric, tally_classes, tally_hits
from trees.metrics.subtrees import Subtrees
from trees.metrics.threshold import ThresholdRule, threshold_rule
from trees.models.combiners import from_logarithms
from trees.models.decisions import classify, positive_of
from trees.models.forest import Forest
from trees.models.model import Model
from trees.models.ranks import RankedTable, rank_table
from trees.models.spec import ModelSpec
from trees.models.training import TrainingSet, resolve_criterion
from trees.text import counted, quoted

from .grid import Condition, headline_condition, list_conditions
from .statistics import block_rows

INNER_FOLDS = 5
BY_CLASS = "by_class"  # beside the first repeat's scores: the test rows' tally for each class


def _count_hits(tallies: Floats) -> Floats:
    return tallies[:, 0]


_HITS = TalliedMetric(
    "hits", "rows predicted right", "class", tally=tally_hits, formula=_count_hits
)
_BY_CLASS = replace(_HITS, tally=tally_classes)


def _undo_logarithm(outputs: Floats) -> Floats:
    return exp(outputs[..., 0])


def check_log_target(config: Config, data: Dataset) -> None:
    if not config.log_target:
        return
    target, undo = quoted(data.schema.target), {"log_target": False}
    if data.schema.classes:
        cause = f"log_target is for amounts, but {target} holds classes."
        raise TreesError(cause, "", Choice("To do without it", undo))
    if config.uses_poisson:
        cause = "log_target and poisson each allow for skew, and cannot be used together."
        raise TreesError(cause, "", Choice("To keep poisson", undo))
    if count := int(np.count_nonzero(data.y <= 0)):
        lowest = data.y.min()
        cause = (
            f"log_target needs targets above 0, but {target} is 0 or less in "
            f"{counted(count, 'row')}, and the lowest is {lowest:g}."
        )
        if lowest < 0:
            raise TreesError(cause, "", Choice("To do without it", undo))
        advice = "Poisson allows for skew and takes zeros; for a booster it is boost.loss=poisson."
        raise TreesError(cause, advice, Choice("To use it", undo | {"tree.criterion": "poisson"}))


def has_out_of_bag(data: Dataset, forest: ForestSettings) -> bool:
    """Whether that score is honest: a tree that missed a row saw no later row, nor its group."""
    keeps_groups = data.group is None or forest.row_sampling == "auto"
    return forest.bootstrap and keeps_groups and data.time is None


@dataclass(frozen=True, eq=False)
class Split:
    """What one repeat draws. `labels` and `fit_rows` have an item for each condition.

    `labels` are the targets with their noise; `data.y` has none. `train_rows` are the most that any
    condition fits on.
    """

    data: Dataset
    seed: int
    train_rows: Ints
    test_rows: Ints
    labels: tuple[Array, ...]
    fit_rows: tuple[Ints, ...]


def draw_split(
    config: Config, data: Dataset, repeat: int = 0, conditions: list[Condition] | None = None
) -> Split:
    """A later repeat has a seed of its own, and fresh rows too if `data` was generated."""
    seed = repeat_seed(config.seed, repeat) if repeat else config.seed
    if repeat and data.generated:
        data = load_dataset(config.dataset, config.split, seed)
    train_rows, test_rows = split_rows(data, config.split, seed)
    conditions = conditions or list_conditions(config)
    # Noise comes before thinning, so that a row has the same label at every training size.
    labels = tuple(add_noise(data, one.noise, train_rows, seed) for one in conditions)
    fit_rows = tuple(
        thin_rows(data, config.split, train_rows, one.train_size, seed) for one in conditions
    )
    return Split(data, seed, max(fit_rows, key=len), test_rows, labels, fit_rows)


def repeat_seed(seed: int, repeat: int) -> int:
    """A hash and not `seed + repeat`, so that runs with nearby seeds share no repeats."""
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat}".encode()).digest()[:4])


class EvalSet(NamedTuple):
    """A column of the results, such as `train` or `test`: a metric on some rows of `Holdout.X`."""

    metric: Metric
    rows: Ints
    truth: Truth


@dataclass(eq=False)
class Holdout:
    """Rows to fit on and rows to score: a repeat's split under one condition, or a fold of it.

    With `log_target`, models learn logarithms, and the metric takes their outputs back.
    """

    data: Dataset
    ranked: RankedTable
    y: Array  # the whole table's targets, with their noise
    seed: int
    fit_rows: Ints
    held_rows: Ints
    metric: Metric
    is_noisy: bool = False
    is_fold: bool = False
    is_first: bool = False  # the first repeat's own split, whose trees the results describe
    wants_influences: bool = False  # the run has one test set, whose luck they measure
    jobs: int | None = 1
    log_target: bool = False
    rule: ThresholdRule | None = None
    probe: Floats | None = None  # more rows to predict: see `bias_variance.py`
    threshold: float | None = field(default=None, init=False)  # set by `at`
    _folds: list[tuple[Ints, Ints]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        data, self.n_classes = self.data, len(self.data.schema.classes)
        roles = data.weight, data.group, data.time
        targets = self.y
        if self.log_target:
            targets, self.metric = log(self.y), replace(self.metric, predict=_undo_logarithm)
        self.training = TrainingSet(
            self.ranked, targets, self.n_classes, self.fit_rows, *roles, data.schema
        )
        # The rows to predict. A fold has no train score, so it needs only those it holds out.
        self.X: Floats = data.X[self.held_rows] if self.is_fold else data.X
        self.eval_sets = self._choose_eval_sets()

    def fold(self, index: int, folds: int) -> Holdout:
        if len(self._folds) != folds:
            self._folds = fold_rows(self.data, self.y, self.fit_rows, folds, self.seed)
        return self._as_fold(*self._folds[index])

    def inner_folds(self) -> Iterator[Holdout]:
        """Folds of the training rows, to tune a model on. The latest in time comes first."""
        rows = self.training.rows.astype(np.int64)
        if (folds := min(INNER_FOLDS, count_foldable(self.data, rows))) > 1:
            for sides in reversed(fold_rows(self.data, self.y, rows, folds, self.seed)):
                yield self._as_fold(*sides)

    def at(self, threshold: float | None) -> Holdout:
        """The same rows, for scoring a model that has this threshold."""
        if threshold is None:
            return self
        judge = copy(self)
        judge.threshold = threshold
        judge.metric = judge._deciding(self.metric)
        judge.eval_sets = {
            name: one._replace(metric=judge._deciding(one.metric))
            for name, one in self.eval_sets.items()
        }
        return judge

    def _deciding[Kind: Metric](self, metric: Kind) -> Kind:
        if self.threshold is None or metric.reads != "class":
            return metric
        positive = positive_of(self.data.schema)
        return replace(
            metric, predict=partial(classify, positive=positive, threshold=self.threshold)
        )

    def _as_fold(self, fit_rows: Ints, held_rows: Ints) -> Holdout:
        return replace(
            self,
            fit_rows=fit_rows,
            held_rows=held_rows,
            is_fold=True,
            is_first=False,
            wants_influences=False,
            probe=None,
        )

    def fit(self, spec: ModelSpec, trees: range | None = None) -> Forest:
        return spec.fit(self.training, self.seed, trees, self.jobs)

    def as_model(self, spec: ModelSpec, fitted: Forest) -> Model:
        """Trees that were fitted here, as a model that predicts what is scored here."""
        combiner = from_logarithms(spec.combiner) if self.log_target else spec.combiner
        return Model(fitted, self.data.schema, combiner, threshold=self.threshold)

    def decide(self, outputs: Floats) -> Ints:
        """The index of each row's class."""
        return self._deciding(_HITS).predictions(outputs)

    def score(self, outputs: Floats) -> dict[str, Any]:
        """The score on each eval set, from a model's outputs for the rows of `X`."""
        scores: dict[str, Any] = {} if self.threshold is None else {"threshold": self.threshold}
        for name, (metric, rows, truth) in self.eval_sets.items():
            scores[name] = metric.score(truth, metric.predictions(outputs.take(rows, axis=0)))
        if self.is_first and self.n_classes:
            _, rows, truth = self.eval_sets["test"]
            classes = self.decide(outputs.take(rows, axis=0))
            scores[BY_CLASS] = tally_classes(truth, classes, np.zeros_like(rows), 1)[0]
        return scores

    def score_subtrees(
        self, subtrees: Subtrees, leaves: Ints, thresholds: Sequence[float | None]
    ) -> dict[str, Floats]:
        """The same for each of a tree's subtrees, from the leaves that the rows of `X` reach."""
        columns = {"leaves": subtrees.count_leaves()}
        for threshold in dict.fromkeys(thresholds):
            steps = np.array([it == threshold for it in thresholds])
            for name, column in self.at(threshold)._score_subtrees(subtrees, leaves).items():
                columns.setdefault(name, column)[steps] = column[steps]
        return columns | ({"threshold": np.array(thresholds, float)} if self.rule else {})

    def _score_subtrees(self, subtrees: Subtrees, leaves: Ints) -> dict[str, Floats]:
        columns = {
            name: subtrees.score(metric, truth, leaves[rows])
            for name, (metric, rows, truth) in self.eval_sets.items()
        }
        if self.is_first and self.n_classes:
            _, rows, truth = self.eval_sets["test"]
            columns[BY_CLASS] = subtrees.tally(self._deciding(_BY_CLASS), truth, leaves[rows])
        return columns

    def score_baseline(self) -> float:
        """The test score of giving every row the training rows' class shares, or their mean."""
        train = self.eval_sets["train"].truth
        if self.n_classes:
            sums = np.bincount(train.y, train.weight, self.n_classes)
        else:
            sums = np.array([total(train.weight * train.y)])
        outputs = np.tile(sums / total(train.weight), (len(self.held_rows), 1))
        plain = replace(self.metric, predict=None) if self.log_target else self.metric
        return plain.score(self.eval_sets["test"].truth, plain.predictions(outputs))

    def influences(self, held_outputs: Floats) -> Floats:
        """How far the test score falls without each block of held rows. Intervals rest on these."""
        blocks = block_rows(self.data, self.held_rows)
        predictions = self.metric.predictions(held_outputs)
        return self.metric.influences(self.eval_sets["test"].truth, predictions, blocks)

    def truth_of(self, rows: Ints) -> Truth:
        return self._eval_set(rows, self.y).truth

    def _choose_eval_sets(self) -> dict[str, EvalSet]:
        test = self._eval_set(self.held_rows, self.y)
        if self.is_fold:
            return {"test": test._replace(rows=np.arange(len(self.held_rows)))}
        sets = {"train": self._eval_set(self.fit_rows, self.y), "test": test}
        if self.is_noisy:
            sets["clean_test"] = self._eval_set(self.held_rows, self.data.y)
            if self.n_classes:
                flipped = self.fit_rows[self.y[self.fit_rows] != self.data.y[self.fit_rows]]
                truth = Truth.of(self.y[flipped], None, self.n_classes)
                sets["memorised"] = EvalSet(_HITS, flipped, truth)
        return sets

    def _eval_set(self, rows: Ints, y: Array) -> EvalSet:
        schema = self.data.schema
        weight = None if self.data.weight is None else self.data.weight[rows]
        positive = None if schema.positive is None else schema.classes.index(schema.positive)
        return EvalSet(self.metric, rows, Truth.of(y[rows], weight, self.n_classes, positive))


class Setup:
    """What all the tasks of a run share: the config, the ranked table, the metric and a split."""

    def __init__(self, config: Config, first: Split, jobs: int | None = 1) -> None:
        self.config, self.first, self.data = config, first, first.data
        schema = self.data.schema
        self.n_classes = len(schema.classes)
        self.metric = choose_metric(config.metric, schema)
        self.rule = threshold_rule(config, schema)
        self.conditions = list_conditions(config)
        self.headline = headline_condition(self.conditions)
        # What cannot be done with this table is refused here, and not later by some task.
        resolve_criterion(config.tree.criterion, self.n_classes)
        check_log_target(config, self.data)
        if config.folds:
            fewest = min(first.fit_rows, key=len)
            fold_rows(self.data, first.labels[0], fewest, config.folds, first.seed)
        self.ranked = rank_table(self.data.X, schema.level_counts, jobs)
        self.probe: Floats | None = None

    def with_probe(self, rows: Floats | None) -> Setup:
        """The same, but each repeat's models also predict these rows."""
        probing = copy(self)
        probing.probe = rows
        return probing

    @property
    def has_one_test_set(self) -> bool:
        """A split by time, or by file, is the same in every repeat."""
        is_fixed = self.data.time is not None or self.data.given_test_rows > 0
        return is_fixed or self.config.repeats == 1

    def work_per_tree(self, spec: ModelSpec) -> int:
        return len(self.data.y) * spec.columns_per_split(self.data.schema)

    def holdouts(self, repeat: int, jobs: int | None = 1) -> list[Holdout]:
        """A repeat's split under each condition. Each fit on them may use `jobs` threads."""
        split = (
            draw_split(self.config, self.data, repeat, self.conditions) if repeat else self.first
        )
        data, ranked = split.data, self.ranked
        if data is not self.data:
            ranked = rank_table(data.X, data.schema.level_counts, 1)
        return [
            Holdout(
                data,
                ranked,
                y,
                split.seed,
                fit_rows,
                split.test_rows,
                self.metric,
                is_noisy=self.config.has_noise,
                is_first=repeat == 0,
                wants_influences=self.has_one_test_set,
                jobs=jobs,
                log_target=self.config.log_target,
                rule=self.rule,
                probe=self.probe,
            )
            for y, fit_rows in zip(split.labels, split.fit_rows, strict=True)
        ]
