"""The results document, which every experiment writes. docs/results.md describes each field."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from trees.config.experiment import Config
from trees.data.reading import Reading, SplitRule
from trees.data.schema import Task

FORMAT = 2

ROW_KEYS = ("settings", "model", "depth", "n_trees", "alpha")

Score = float | None  # None where the metric is undefined
Count = int | float  # whole in one run, a mean under repeats


def rounded(value: float) -> Any:
    """A score as the results keep it: 6 decimals, or 6 significant digits if that is more."""
    if not math.isfinite(value):
        return None
    return float(format(value, "z.6g" if abs(value) < 1 else ".6f"))


class Section(BaseModel):
    """A field that a run never set stays out of the file, so that `null` always has a meaning."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def has(self, name: str) -> bool:
        return name in self.model_fields_set

    @model_serializer(mode="wrap")
    def _write_only_what_is_set(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        given = self.model_fields_set
        return {name: value for name, value in write(self).items() if name in given}

    def __repr_args__(self) -> list[tuple[str | None, Any]]:
        return [(name, value) for name, value in self if self.has(name)]


class DataSummary(Section):
    """The table and its split, as in the first repeat."""

    sha256: str
    task: Task
    rows: int
    train_rows: int
    test_rows: int
    test_hash: str | None = None
    features: list[str]
    target: str = ""
    classes: list[str] = []
    positive: str | None = None
    split: SplitRule = Field(default_factory=SplitRule)
    repeated_test_rows: int = 0
    giveaways: list[str] = []  # features that each predict the target almost perfectly
    rare_classes: list[str] = []  # those with fewer training rows than there are folds
    reading: Reading | None = None


class Row(Section):
    """One model and its scores."""

    # Which model this is.
    noise: float | None = None
    model: str | None = None
    depth: int | None = None
    n_trees: int | None = None
    alpha: float | None = None
    settings: dict[str, bool | int | float | str | None] | None = None  # varied, by dotted key

    train_rows: Count | None = None  # where `split.train_size` is varied
    features_drawn: int | None = None  # by a forest or a booster, for each split or tree
    rounds: Count | None = None  # of a booster
    leaves: Count | None = None  # in a forest or a booster, per tree
    threshold: float | None = None  # on the positive class's probability
    train: Score
    test: Score

    # With folds.
    cv: Score = None
    cv_se: Score = None
    recommended: bool = False

    # In a forest.
    oob: Score = None
    oob_rows: Count | None = None
    mean_tree_test: Score = None
    error_correlation: Score = None  # of two trees on the test rows, averaged over all pairs

    # With noise.
    flipped: Count | None = None
    memorised: Count | None = None
    clean_test: Score = None

    # With repeats: the spread, and the shares of repeats in which it tested best or was chosen.
    train_sd: Score = None
    test_sd: Score = None
    first: Score = None
    chosen: Score = None

    # With repeats of a sweep on generated rows: three parts of the squared error, and their sum.
    bias_squared: Score = None
    variance: Score = None
    noise_error: Score = None
    probe_error: Score = None

    @property
    def key(self) -> str:
        """The field that tells this row from the others at its noise rate; empty if it has none."""
        return next(filter(self.has, ROW_KEYS), "")


class Uncertainty(Section):
    """A 95% interval for the test score of `rows[row]`, from the luck of the test rows."""

    row: int
    low: float
    high: float


class ClassScores(Section):
    """One class against the rest. `rows` is how many are of it, unweighted."""

    label: str
    precision: Score
    recall: Score
    rows: int


class Root(Section):
    """The first question of the tree."""

    question: str
    criterion: str
    impurity: float
    decrease: float


class Node(Section):
    """A node of the chosen tree. A parent is followed by its yes branch, then its no branch."""

    level: int
    question: str | None  # None at a leaf
    rows: int
    leaves: int
    prediction: str | float


class ChosenTree(Section):
    """The pruned tree that cross-validation chose: the setting that gives it, and its top."""

    ccp_alpha: float
    nodes: list[Node]


class Importance(Section):
    feature: str
    impurity: float
    permutation: Score


class ForestSummary(Section):
    """The full forest, or the booster where it stops.

    `confusion[actual][predicted]` counts test rows, over all repeats.
    """

    permuted_rows: int
    importances: list[Importance]
    confusion: list[list[int]] | None = None

    @property
    def most_important_first(self) -> list[Importance]:
        return sorted(self.importances, key=lambda one: (-(one.permutation or 0), -one.impurity))


class Pair(Section):
    """Two models on the same test rows. `lead` is how much better the first scored."""

    better: str
    worse: str
    lead: float
    low: Score
    high: Score
    p_value: float
    different: bool
    wins: int = 0
    ties: int = 0
    losses: int = 0


class Verdict(Section):
    """Every pair of models, the leader's first. Intervals and p-values allow for their number."""

    method: Literal["test_rows", "fresh_samples", "resplits"]
    pairs: list[Pair]


class Repeat(Section):
    """One repeat. Running its `seed` alone gives these rows."""

    seed: int
    rows: list[Row]


class Result(Section):
    """An experiment's findings, with everything needed to run it again."""

    format: int
    command: str
    config_file: str | None = None
    overridden: list[str] = []  # the settings in which options changed that file
    config: Config
    data: DataSummary
    metric: str
    summary: Row | None = None
    baseline: Score = None
    rows: list[Row]
    folds: int | None = None
    uncertainty: Uncertainty | None = None
    by_class: list[ClassScores] = []  # of `summary`, on the first repeat's test rows
    root: Root | None = None
    tree: ChosenTree | None = None
    forest: ForestSummary | None = None
    verdict: Verdict | None = None
    repeats: list[Repeat] = []

    @property
    def recommended(self) -> Row | None:
        """The row that the training rows chose, at the least noise and the largest size."""
        chosen = [row for row in self.rows if row.recommended]
        return next((row for row in chosen if row == self.summary), chosen[0] if chosen else None)
