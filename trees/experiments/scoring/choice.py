"""Which metric an experiment uses."""

from trees.config.experiment import MetricName
from trees.data.schema import Schema
from trees.errors import TreesError
from trees.results.scales import SCALES

from .auc import RocAuc
from .metrics import F1, R2, Accuracy, BalancedAccuracy, Error, LogLoss, Metric

METRICS: dict[MetricName, Metric] = {
    "accuracy": Accuracy(),
    "balanced_accuracy": BalancedAccuracy(),
    "f1": F1(),
    "roc_auc": RocAuc(),
    "log_loss": LogLoss(),
    "r2": R2(squared=True),
    "rmse": Error(squared=True),
    "mae": Error(squared=False),
}


def make_metric(name: MetricName, schema: Schema) -> Metric:
    if name == "f1" and schema.positive is not None:
        return F1(schema.classes.index(schema.positive))
    return METRICS[name]


def choose_metric(asked: MetricName | None, schema: Schema) -> MetricName:
    """The metric asked for, if it suits the task, or else the task's usual one."""
    suitable = [name for name, scale in SCALES.items() if scale.task == schema.task]
    if asked is None:
        return suitable[0]
    if asked not in suitable:
        holds = "classes" if schema.classes else "numbers"
        raise TreesError(
            f"The metric {asked} is for {SCALES[asked].task}, "
            f"but the target {schema.target!r} holds {holds}.",
            f"Use --metric {', '.join(suitable[:-1])} or {suitable[-1]}.",
        )
    return asked
