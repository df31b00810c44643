"""`trees sweep`."""

from typing import Annotated

from ..experiment import run_and_report
from ..options import (
    ConfigArgument,
    ExperimentOptions,
    MaxFeatures,
    RunOptions,
    Text,
    option,
)


def sweep(
    config: ConfigArgument = None,
    depths: Annotated[Text, option("LIST", "The depths to try: 1,2,3,none or 1-20,none.")] = None,
    n_trees: Annotated[Text, option("N", "Sweep a forest of N trees, in place of one.")] = None,
    max_features: MaxFeatures = None,
    *,
    options: ExperimentOptions,
    run: RunOptions,
) -> None:
    """How do train and test scores move with depth?"""
    loaded = options.load(
        config, "sweep", depths=depths, n_trees=n_trees, max_features=max_features
    )
    run_and_report("sweep", loaded, run)
