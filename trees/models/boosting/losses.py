"""What a booster minimises: each loss's link, its starting score, and its value on some rows."""

import numpy as np

from trees.arrays import Array, Floats, Ints, total
from trees.config.boost import BoostSettings
from trees.errors import TreesError
from trees.kernels.boost.losses import LOGISTIC, POISSON, QUANTILE, SOFTMAX, SQUARED
from trees.kernels.boost.state import Objective
from trees.kernels.boost.steps import select_quantiles
from trees.kernels.runtime.arithmetic import exp, log
from trees.models.combiners import Boosted, Link

from .bins import whole_lanes

_OF_NUMBERS = {
    "auto": SQUARED,
    "squared_error": SQUARED,
    "absolute_error": QUANTILE,
    "quantile": QUANTILE,
    "poisson": POISSON,
}
_LINKS: dict[int, Link] = {POISSON: "exp", LOGISTIC: "logistic", SOFTMAX: "softmax"}
_LEAST_SHARE = 2.0**-52  # of a class that no training row has


def choose_loss(settings: BoostSettings, n_classes: int) -> int:
    """The loss's code, if it suits the task."""
    suitable = ("auto", "log_loss") if n_classes else tuple(_OF_NUMBERS)
    if settings.loss not in suitable:
        task = "classification" if n_classes else "regression"
        raise TreesError(
            f"The loss {settings.loss} does not suit {task}.", f"Use {' or '.join(suitable[1:])}."
        )
    if settings.quantile != 0.5 and settings.loss != "quantile":
        raise TreesError(
            f"boost.quantile is for the loss quantile, but the loss is {settings.loss}.",
            "Add --set boost.loss=quantile, or leave out boost.quantile.",
        )
    return _OF_NUMBERS[settings.loss] if not n_classes else LOGISTIC if n_classes == 2 else SOFTMAX


def combiner_of(loss: int) -> Boosted:
    return Boosted(_LINKS.get(loss, "identity"))


def make_objective(
    settings: BoostSettings, n_classes: int, y: Floats, weight: Floats | None
) -> Objective:
    """It has no raw scores yet: `started` gives it some."""
    loss, padding = choose_loss(settings, n_classes), np.zeros(whole_lanes(len(y)) - len(y))
    if loss == POISSON and (y.min() < 0 or y.max() == 0):
        fault = f"a target is {y.min():g}" if y.any() else "every training target is 0"
        raise TreesError(f"The loss poisson is for counts, but {fault}.", "Use squared_error.")
    return Objective(
        loss=loss,
        quantile=settings.quantile,
        width=n_classes if loss == SOFTMAX else 1,
        targets=np.append(y, padding) if len(padding) else y,
        weights=np.empty(0) if weight is None else np.append(weight, padding),
        heaviest=1.0 if weight is None else float(weight.max()),
        raw=np.empty(0),
        shares=np.empty(0),
    )


def best_constants(objective: Objective, rows: Ints | slice) -> Floats:
    """The raw scores that fit some rows best without looking at any column."""
    y, weight = _targets_and_weights(objective, rows)
    if objective.loss == QUANTILE:
        return quantiles_of_runs(y, weight, np.array([len(y)]), objective.quantile)
    if objective.loss in (LOGISTIC, SOFTMAX):
        sums = np.bincount(
            y.astype(np.intp), weight, 2 if objective.loss == LOGISTIC else objective.width
        )
        logs = log(np.maximum(sums / total(sums), _LEAST_SHARE))
        return logs[1:] - logs[:1] if objective.loss == LOGISTIC else logs - total(logs) / len(logs)
    mean = np.array([y[0] + total((y - y[0]) * weight) / total(weight)])
    return log(np.maximum(mean, 1e-140)) if objective.loss == POISSON else mean


def started(objective: Objective, n_rows: int, start: Floats) -> Objective:
    raw = np.repeat(start, len(objective.targets)).reshape(len(start), -1)
    raw[:, n_rows:] = np.nan
    shares = np.empty(raw.size if objective.loss == SOFTMAX else 0)
    return objective._replace(raw=raw.reshape(-1), shares=shares)


def quantiles_of_runs(values: Floats, weight: Floats, ends: Ints, quantile: float) -> Floats:
    """The weighted quantile of each run of values, up to each of `ends`."""
    scale = 2.0 ** (50 - len(values).bit_length() - np.frexp(weight.max())[1])
    found, amounts = np.empty(len(ends)), np.ceil(weight * scale).astype(np.int64)
    select_quantiles(values.copy(), amounts, ends, quantile, found)
    return found


def total_loss(objective: Objective, rows: Ints) -> float:
    """The weighted sum of some rows' losses. None is below 0."""
    y, weight = _targets_and_weights(objective, rows)
    raw = objective.raw.reshape(objective.width, -1).take(rows, axis=1)
    if objective.loss in (LOGISTIC, SOFTMAX):
        shares = combiner_of(objective.loss).combine(raw.T, 1)
        losses = -log(shares[np.arange(len(y)), y.astype(np.intp)])
    elif objective.loss == POISSON:
        losses = exp(raw[0]) - y + y * (log(np.where(y > 0, y, 1)) - raw[0])
    elif objective.loss == QUANTILE:
        losses = (y - raw[0]) * (objective.quantile - (y < raw[0]))
    else:
        losses = np.square(y - raw[0]) / 2
    return float(total(losses * weight))


def mean_loss(objective: Objective, rows: Ints) -> float:
    return total_loss(objective, rows) / float(total(_targets_and_weights(objective, rows)[1]))


def _targets_and_weights(objective: Objective, rows: Ints | slice) -> tuple[Array, Floats]:
    y = objective.targets[rows]
    return y, objective.weights[rows] if len(objective.weights) else np.broadcast_to(1.0, len(y))
