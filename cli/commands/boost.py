"""`trees boost`."""

from typing import Annotated

from ..experiment import run_and_report
from ..options import (
    ConfigArgument,
    ExperimentOptions,
    LearningRate,
    MaxDepth,
    MaxFeatures,
    RunOptions,
    Text,
    option,
)


def boost(
    config: ConfigArgument = None,
    n_trees: Annotated[Text, option("N", "The number of rounds, or auto to stop early.")] = None,
    learning_rate: LearningRate = None,
    max_depth: MaxDepth = None,
    max_features: MaxFeatures = None,
    *,
    options: ExperimentOptions,
    run: RunOptions,
) -> None:
    """How good is gradient boosting, and after how many trees does it overfit?"""
    loaded = options.load(
        config,
        "boost",
        n_trees=n_trees,
        learning_rate=learning_rate,
        max_depth=max_depth,
        max_features=max_features,
    )
    run_and_report("boost", loaded, run)
