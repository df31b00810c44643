"""Each loss's gradient and hessian with respect to the raw score, for eight rows at once.

The *gradient* here is the negative one, the way downhill. For squared error it is the residual.
"""

from trees.kernels.runtime.arithmetic import exp_lanes
from trees.kernels.runtime.jit import helper, inlined, kernel
from trees.kernels.runtime.lanes import Lanes, greater, where
from trees.kernels.runtime.spans import Span, spans
from trees.kernels.runtime.wide import WIDE, read_wide, spread_wide, write_wide

from .state import Objective

SQUARED, QUANTILE, POISSON, LOGISTIC, SOFTMAX = range(5)


@inlined
def derivatives(objective: Objective, score: int, row: int) -> tuple[Lanes, Lanes]:
    """The weighted gradients and hessians of one of the raw scores, for eight rows from `row`."""
    at, loss = score * len(objective.targets) + row, objective.loss
    target, hessian = read_wide(objective.targets, row), spread_wide(1.0)
    if loss == SOFTMAX:
        share = read_wide(objective.shares, at)
        gradient, hessian = where(target == score, hessian, 0.0) - share, share * (1.0 - share)
    elif loss == SQUARED:
        gradient = target - read_wide(objective.raw, at)
    elif loss == QUANTILE:
        is_above = target >= read_wide(objective.raw, at)
        gradient = where(is_above, hessian, 0.0) - (1.0 - objective.quantile)
    else:
        hessian = mean = exp_lanes(read_wide(objective.raw, at))
        if loss == LOGISTIC:
            other = 1.0 / (1.0 + mean)
            mean = mean * other
            hessian = mean * other
        gradient = target - mean
    if len(objective.weights):
        weight = read_wide(objective.weights, row)
        return gradient * weight, hessian * weight
    return gradient, hessian


@inlined
def has_fixed_bounds(objective: Objective) -> bool:
    return objective.loss != SQUARED and objective.loss != POISSON


@helper
def find_largest(objective: Objective, score: int, first: int, last: int) -> tuple[float, float]:
    """Bounds on the size of some rows' gradients and hessians."""
    if has_fixed_bounds(objective):
        return objective.heaviest, objective.heaviest / (1 if objective.loss == QUANTILE else 4)
    gradients = hessians = spread_wide(0.0)
    for row in range(first, last, WIDE):
        gradient, hessian = derivatives(objective, score, row)
        gradients = greater(greater(gradient, 0.0 - gradient), gradients)
        hessians = greater(hessian, hessians)
    top_gradient = top_hessian = 0.0
    for lane in range(WIDE):
        top_gradient = greater(gradients[lane], top_gradient)
        top_hessian = greater(hessians[lane], top_hessian)
    return top_gradient, top_hessian


@helper
def start_round(objective: Objective, tree: int) -> None:
    """Under softmax, if this tree is the first of its round, turn raw scores into probabilities."""
    if objective.loss != SOFTMAX or tree % objective.width:
        return
    raw, shares, step = objective.raw, objective.shares, len(objective.targets)
    for row in range(0, step, WIDE):
        top, total = read_wide(raw, row), spread_wide(0.0)
        for at in range(row, len(raw), step):
            top = greater(read_wide(raw, at), top)
        for at in range(row, len(raw), step):
            power = exp_lanes(read_wide(raw, at) - top)
            write_wide(shares, at, power)
            total += power
        inverse = 1.0 / total
        for at in range(row, len(raw), step):
            write_wide(shares, at, read_wide(shares, at) * inverse)


@kernel
def write_derivatives(given: Objective, score: int, gradients: Span, hessians: Span) -> None:
    """Every row's gradient and hessian, for a tree that is grown elsewhere."""
    objective = spans(given)
    start_round(objective, score)
    for row in range(0, len(objective.targets), WIDE):
        gradient, hessian = derivatives(objective, score, row)
        write_wide(spans(gradients), row, gradient)
        write_wide(spans(hessians), row, hessian)
