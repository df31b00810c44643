"""How much of a score is luck: intervals, paired tests, and what cross-validation recommends.

One test set's luck is measured by leaving blocks of its rows out in turn (the jackknife). Student's
t distribution is computed from + − × ÷ and square roots, which agree on every processor.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from trees.arrays import Floats, Ints, are_tied, mean_of_defined, ratio, total
from trees.data.dataset import Dataset
from trees.errors import TreesError
from trees.metrics.metric import Metric
from trees.results.document import ClassScores, Pair, Verdict, rounded

RISK = 0.05  # of an interval that misses, or of a difference that is only luck
MAX_BLOCKS = 1000
MAX_PERIODS = 20


def p_value(t: float, freedom: int) -> float:
    """The chance that Student's t is at least as far from 0 as `t`."""
    if math.isinf(t * t):
        return 0.0
    # This is the incomplete beta function I_x(freedom / 2, 1 / 2), summed as a power series.
    x, rest = freedom / (freedom + t * t), t * t / (freedom + t * t)
    front = _power(math.sqrt(x), freedom) * math.sqrt(rest) / _beta(freedom)
    if t * t < min(freedom, 16):  # near the centre, the series for the other side is quicker
        return 1 - 2 * front * _series(rest, (freedom + 1) / 2, 1.5)
    return 2 / freedom * front * _series(x, (freedom + 1) / 2, freedom / 2 + 1)


@cache
def critical_value(p: float, freedom: int) -> float:
    """The `t` whose p-value is `p`."""
    low, high = 0.0, 1.0
    while p_value(high, freedom) > p:
        low, high = high, 2 * high
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if p_value(middle, freedom) > p else (low, middle)
    return high


@cache
def _beta(freedom: int) -> float:
    """The beta function B(freedom / 2, 1 / 2)."""
    value, first = (math.pi, 1) if freedom % 2 else (2.0, 2)
    for step in range(first, freedom, 2):
        value *= step / (step + 1)
    return value


def _series(x: float, above: float, below: float) -> float:
    """1 + x·a/b + x²·a(a+1)/(b(b+1)) + ..., until the terms no longer change the sum."""
    result, term = 0.0, 1.0
    while result + term != result:
        result += term
        term *= x * above / below
        above, below = above + 1, below + 1
    return result


def _power(base: float, exponent: int) -> float:
    result = 1.0
    for bit in f"{exponent:b}":
        result *= result * base if bit == "1" else result
    return result


def block_rows(data: Dataset, rows: Ints) -> Ints:
    """Number the rows' blocks from 0. Rows that are alike, by group or by time, share a block."""
    if data.group is not None:
        return np.unique(data.group[rows], return_inverse=True)[1] % MAX_BLOCKS
    places = np.arange(len(rows))
    if data.time is not None:
        places[np.argsort(data.time[rows], kind="stable")] = np.arange(len(rows))
        return places * min(MAX_PERIODS, len(rows)) // len(rows)
    return places % MAX_BLOCKS


def standard_error(influences: Floats) -> float:
    """NaN where it cannot be told: from one block, or when a block's absence leaves no score."""
    n_blocks = len(influences)
    if n_blocks < 2:
        return math.nan
    squares = total(np.square(influences - total(influences) / n_blocks))
    return math.sqrt(squares * (n_blocks - 1) / n_blocks)


def interval(score: float, influences: Floats, n_rows: int, metric: Metric) -> tuple[float, float]:
    """Where the score on endless new rows would lie; NaN where that cannot be told."""
    error = standard_error(influences)
    if math.isnan(error + score):
        return math.nan, math.nan
    t = critical_value(RISK, len(influences) - 1)
    if metric.is_share:
        # The number of independent rows that would give this error. A perfect score has none.
        variance = score * (1 - score)
        worth = variance / (error * error) if min(error, variance) > 1e-12 else n_rows
        return wilson(score, worth, t)
    low, high = score - t * error, score + t * error
    return (low, min(high, 1.0)) if metric.sign > 0 else (max(low, 0.0), high)


def wilson(share: float, n_rows: float, t: float) -> tuple[float, float]:
    """Wilson's interval, which stays honest near 0 and 1."""
    pull = t * t / n_rows
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(max(0.0, pull * share * (1 - share)) + pull * pull / 4) / (1 + pull)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


@dataclass(frozen=True)
class MeanDifference:
    """How much better one model scored. `slack` is a continuity correction, taken off `size`."""

    size: float
    error: float
    freedom: int
    slack: float = 0.0

    def p_value(self) -> float:
        credited = abs(self.size) - self.slack
        if math.isnan(self.error) or not credited > 0:
            return 1.0
        return p_value(credited / self.error if self.error else math.inf, self.freedom)

    def margin(self, risk: float) -> float:
        """Half the width of an interval that misses the true difference with this chance."""
        if math.isnan(self.error):
            return math.nan
        return self.slack + self.error * critical_value(risk, self.freedom)


def resplit_overlap(n_train: int, n_test: int) -> float:
    """The variance that more splits of one table cannot average away, as a share of one split's.

    Endless splits test on the whole table, whose luck is test rows ÷ all rows of one split's.
    Trees are also trained on that luck, so it counts twice. Nadeau and Bengio's test rows ÷
    training rows calls equal trees different in up to 13% of simulated tables; this, in about 5%.
    """
    return 2 * n_test / (n_train + n_test)


def difference_over_repeats(differences: Floats, overlap: float, step: float) -> MeanDifference:
    """The paired t test, widened by the `overlap` of the repeats, which is 0 for fresh samples.

    `step` is what one test row is worth, for scores that move in steps.
    """
    n = len(differences)
    mean = float(total(differences)) / n
    if n < 2:
        return MeanDifference(mean, math.nan, 0)
    variance = float(total(np.square(differences - mean))) / (n - 1)
    # A few repeats can agree exactly by chance: allow for one of them being a step away.
    variance = max(variance, step * step / n)
    return MeanDifference(mean, math.sqrt(variance * (1 / n + overlap)), n - 1)


def difference_over_rows(difference: float, influences: Floats) -> MeanDifference:
    """From one test set, given each block's influence on the difference.

    The most influential block gets no credit. For accuracy, that makes this McNemar's test with
    its continuity correction.
    """
    error = standard_error(influences) or math.nan  # blocks that all agree give no measure of luck
    return MeanDifference(difference, error, len(influences) - 1, float(np.abs(influences).max()))


def judge_over_repeats(names: list[str], merits: Floats, overlap: float, step: float) -> Verdict:
    """`merits` is (repeats, models): test scores, signed so that higher is better."""

    def measure(better: int, worse: int, differences: Floats) -> MeanDifference:
        return difference_over_repeats(differences, overlap, step)

    pairs = _judge_pairs(names, merits, measure)
    return Verdict(method="resplits" if overlap else "fresh_samples", pairs=pairs)


def judge_over_rows(names: list[str], merits: Floats, influences: Floats) -> Verdict:
    """`influences` is (models, blocks of the one set of test rows)."""

    def measure(better: int, worse: int, differences: Floats) -> MeanDifference:
        mean = float(total(differences)) / len(differences)
        return difference_over_rows(mean, influences[better] - influences[worse])

    return Verdict(method="test_rows", pairs=_judge_pairs(names, merits, measure))


def _judge_pairs(
    names: list[str], merits: Floats, measure: Callable[[int, int, Floats], MeanDifference]
) -> list[Pair]:
    merits = merits[~np.isnan(merits).any(axis=1)]
    if not len(merits):
        return []
    means = [rounded(mean) for mean in mean_of_defined(merits, axis=0)]
    pairs = list(combinations(sorted(range(len(names)), key=lambda model: -means[model]), 2))
    leads = [measure(better, worse, _subtract(merits, better, worse)) for better, worse in pairs]
    adjusted = _allow_for_many([lead.p_value() for lead in leads])
    judged = []
    for (better, worse), lead, (p_value, risk) in zip(pairs, leads, adjusted, strict=True):
        differences, margin = _subtract(merits, better, worse), lead.margin(risk)
        judged.append(
            Pair(
                better=names[better],
                worse=names[worse],
                lead=rounded(lead.size),
                low=rounded(lead.size - margin),
                high=rounded(lead.size + margin),
                p_value=rounded(p_value),
                different=p_value < RISK,
                wins=int(np.count_nonzero(differences > 0)),
                ties=int(np.count_nonzero(differences == 0)),
                losses=int(np.count_nonzero(differences < 0)),
            )
        )
    return judged


def _subtract(merits: Floats, better: int, worse: int) -> Floats:
    first, second = merits[:, better], merits[:, worse]
    return np.where(are_tied(first, second), 0.0, first - second)


def _allow_for_many(p_values: list[float]) -> list[tuple[float, float]]:
    """Holm's method, since the leader was picked for being ahead and any pair might stand out.

    From the clearest pair down, the risk is shared among the pairs not yet found different.
    Gives each pair's adjusted p-value, and its share of the risk.
    """
    adjusted = [(1.0, RISK)] * len(p_values)
    highest, undecided = 0.0, len(p_values)
    for rank, pair in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[pair]))
        adjusted[pair] = (highest, RISK / undecided)
        undecided -= highest < RISK
    return adjusted


def summarise_folds(scores: Floats) -> dict[str, Floats]:
    """The mean of (folds, models) scores and its standard error, over the folds that have one."""
    mean = mean_of_defined(scores, axis=0)
    variance = mean_of_defined(np.square(scores - mean), axis=0)
    return {"cv": mean, "cv_se": np.sqrt(ratio(variance, total(~np.isnan(scores), axis=0) - 1))}


def recommend(columns: Mapping[str, Floats], metric: Metric) -> Floats:
    """A 1 for the first model within one standard error of the best, and a 0 for every other.

    Models run from simple to complex. Only `cv` and `cv_se` are read: never the test score.
    """
    cv, cv_se = columns["cv"], columns["cv_se"]
    marks = np.zeros(len(cv))
    best = metric.best(cv.tolist())
    if best is None and len(cv) > 1:
        raise TreesError(
            f"Cross-validation cannot choose, because {metric.label} is undefined in every fold.",
            "Use fewer --folds, so that the targets in a fold differ, or another --metric.",
        )
    bar = cv[best or 0] - metric.sign * np.nan_to_num(cv_se[best or 0])
    marks[np.argmax((metric.sign * (cv - bar) > 0) | are_tied(cv, bar))] = 1
    return marks


def recommend_best(columns: Mapping[str, Floats], metric: Metric) -> Floats:
    """The same with no allowance for error, for models that have no order of simplicity."""
    return recommend({"cv": columns["cv"], "cv_se": np.zeros(len(columns["cv"]))}, metric)


def score_each_class(labels: Sequence[str], tally: Floats, rows: Ints) -> list[ClassScores]:
    """`tally` is a row of `tally_classes`, and `rows` counts each class."""
    hits, actual, predicted = np.split(tally, 3)
    columns = labels, ratio(hits, predicted), ratio(hits, actual), rows.tolist()
    return [
        ClassScores(label=label, precision=rounded(precision), recall=rounded(recall), rows=n)
        for label, precision, recall, n in zip(*columns, strict=True)
    ]
