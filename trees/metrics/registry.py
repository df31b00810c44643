"""Every metric, as one entry in `METRICS`. Each agrees with scikit-learn's."""

from difflib import get_close_matches
from functools import partial

import numpy as np

from trees.arrays import Array, Floats, Ints, mean_of_defined, ratio
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.kernels.runtime.arithmetic import log

from .metric import AveragePrecision, Metric, RocAuc, TalliedMetric, Truth, sum_by_bin, sum_by_class

_SMALLEST_CHANCE = 2.0**-52  # scikit-learn's clip, which keeps log loss finite
_SMALLEST_NORMAL = 2.0**-1022


def tally_hits(truth: Truth, classes: Array, bins: Ints, n_bins: int) -> Floats:
    return sum_by_bin(bins, n_bins, truth.weight * (classes == truth.y), truth.weight)


def _tally_log_loss(truth: Truth, probabilities: Array, bins: Ints, n_bins: int) -> Floats:
    chance = probabilities[np.arange(len(probabilities)), truth.y]
    loss = -log(np.clip(chance, _SMALLEST_CHANCE, 1.0))
    return sum_by_bin(bins, n_bins, truth.weight * loss, truth.weight)


def _tally_brier(truth: Truth, probabilities: Array, bins: Ints, n_bins: int) -> Floats:
    """Of two classes each has the same error, and only one counts."""
    if truth.n_classes == 2:
        loss = np.square(probabilities[:, 1] - truth.y)
    else:
        loss = np.zeros(len(bins))
        for k in range(truth.n_classes):
            loss += np.square(probabilities[:, k] - (truth.y == k))
    return sum_by_bin(bins, n_bins, truth.weight * loss, truth.weight)


def _tally_poisson_deviance(truth: Truth, numbers: Array, bins: Ints, n_bins: int) -> Floats:
    """A leaf of zeros predicts 0, which is clipped as log loss clips a probability."""
    if (lowest := truth.y.min(initial=0)) < 0:
        raise TreesError(
            f"The metric poisson_deviance is for counts, but a target is {lowest:g}.",
            "Use --metric rmse.",
        )
    means = np.where(numbers > 0, numbers, _SMALLEST_CHANCE * (truth.y > 0))
    quotients = np.fmax(ratio(truth.y, means), _SMALLEST_NORMAL)
    deviance = 2 * (truth.y * log(quotients) - (truth.y - means))
    return sum_by_bin(bins, n_bins, truth.weight * deviance, truth.weight)


def _tally_absolute_errors(truth: Truth, numbers: Array, bins: Ints, n_bins: int) -> Floats:
    return sum_by_bin(bins, n_bins, truth.weight * np.abs(truth.y - numbers), truth.weight)


def _tally_squared_errors(truth: Truth, numbers: Array, bins: Ints, n_bins: int) -> Floats:
    return sum_by_bin(bins, n_bins, truth.weight * np.square(truth.y - numbers), truth.weight)


def _mean(tallies: Floats) -> Floats:
    """The formula for a tally of two sums: a weighted amount, and the weight."""
    return ratio(tallies[:, 0], tallies[:, 1])


def _root_mean(tallies: Floats) -> Floats:
    return np.sqrt(np.maximum(_mean(tallies), 0.0))


def tally_classes(truth: Truth, classes: Array, bins: Ints, n_bins: int) -> Floats:
    """Three blocks with a column for each class: its hits, its actual and its predicted weight."""
    shape = (n_bins, truth.n_classes)
    hits = sum_by_class(truth.y, truth.weight * (classes == truth.y), bins, shape)
    actual = sum_by_class(truth.y, truth.weight, bins, shape)
    return np.hstack([hits, actual, sum_by_class(classes, truth.weight, bins, shape)])


def _tally_positive(truth: Truth, classes: Array, bins: Ints, n_bins: int) -> Floats:
    """The same, of the positive class alone if there is one."""
    tallies = tally_classes(truth, classes, bins, n_bins)
    return tallies if truth.positive is None else tallies[:, truth.positive :: truth.n_classes]


def _balanced_accuracy(tallies: Floats) -> Floats:
    hits, actual, _ = np.hsplit(tallies, 3)
    return mean_of_defined(ratio(hits, actual))


def _mean_precision(tallies: Floats) -> Floats:
    hits, actual, predicted = np.hsplit(tallies, 3)
    # As in scikit-learn, a class that occurs but is never predicted counts as 0.
    return mean_of_defined(ratio(hits, np.where(predicted > 0, predicted, actual)))


def _mean_recall(tallies: Floats) -> Floats:
    hits, actual, predicted = np.hsplit(tallies, 3)
    # Likewise, a class that is predicted but never occurs.
    return mean_of_defined(ratio(hits, np.where(actual > 0, actual, predicted)))


def _mean_f1(tallies: Floats) -> Floats:
    hits, actual, predicted = np.hsplit(tallies, 3)
    return mean_of_defined(ratio(2 * hits, actual + predicted))


def _tally_r2(truth: Truth, numbers: Array, bins: Ints, n_bins: int) -> Floats:
    """The squared errors, then the sums that give the target's variance."""
    # Measured from one of its own values, a constant target has a variance of exactly 0.
    offset = truth.y - truth.y[truth.weight.argmax()] if len(bins) else truth.y
    moments = sum_by_bin(bins, n_bins, truth.weight * offset, truth.weight * offset * offset)
    return np.hstack([_tally_squared_errors(truth, numbers, bins, n_bins), moments])


def _r2(tallies: Floats) -> Floats:
    error, weight, offsets, squares = tallies.T
    return 1 - ratio(error, squares - offsets * ratio(offsets, weight))


_of_positive = partial(
    TalliedMetric, reads="class", unit="share", of_positive=True, tally=_tally_positive
)
_error = partial(TalliedMetric, reads="number", sign=-1, unit="target")

# The first of each task is its default.
_ENTRIES = (
    TalliedMetric("accuracy", "accuracy", "class", unit="percent", tally=tally_hits, formula=_mean),
    TalliedMetric(
        "balanced_accuracy",
        "balanced accuracy",
        "class",
        unit="percent",
        tally=tally_classes,
        formula=_balanced_accuracy,
    ),
    _of_positive("precision", "precision", formula=_mean_precision),
    _of_positive("recall", "recall", formula=_mean_recall),
    _of_positive("f1", "F1", formula=_mean_f1),
    RocAuc("roc_auc", "ROC AUC", "probabilities", unit="share"),
    AveragePrecision(
        "average_precision", "average precision", "probabilities", unit="share", of_positive=True
    ),
    TalliedMetric(
        "log_loss", "log loss", "probabilities", sign=-1, tally=_tally_log_loss, formula=_mean
    ),
    TalliedMetric(
        "brier", "Brier score", "probabilities", sign=-1, tally=_tally_brier, formula=_mean
    ),
    TalliedMetric("r2", "R²", "number", tally=_tally_r2, formula=_r2, error_power=2),
    _error("rmse", "RMSE", tally=_tally_squared_errors, formula=_root_mean, error_power=2),
    _error("mse", "MSE", tally=_tally_squared_errors, formula=_mean, error_power=2),
    _error("mae", "MAE", tally=_tally_absolute_errors, formula=_mean, error_power=1),
    _error(
        "poisson_deviance",
        "Poisson deviance",
        takes_negatives=False,
        tally=_tally_poisson_deviance,
        formula=_mean,
    ),
)
METRICS: dict[str, Metric] = {metric.name: metric for metric in _ENTRIES}


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        guess = "".join(f"Did you mean {near}? " for near in get_close_matches(name, METRICS, n=1))
        raise TreesError(f"There is no metric {name!r}.", f"{guess}They are {', '.join(METRICS)}.")
    return METRICS[name]


def choose_metric(name: str | None, schema: Schema) -> Metric:
    """The metric of that name, if it suits the task; with no name, the task's default."""
    suitable = [metric.name for metric in METRICS.values() if metric.task == schema.task]
    metric = find_metric(name or suitable[0])
    if metric.task != schema.task:
        holds = "classes" if schema.classes else "numbers"
        raise TreesError(
            f"The metric {name} is for {metric.task}, "
            f"but the target {schema.target!r} holds {holds}.",
            f"Use --metric {', '.join(suitable[:-1])} or {suitable[-1]}.",
        )
    return metric
