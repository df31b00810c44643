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
    vary: Annotated[
        list[str] | None,
        option("KEY=A,B,C", "Try each value of a setting. Repeat it for a grid.", "--vary"),
    ] = None,
    sample: Annotated[
        Text, option("N", "Try only N of the grid's models, drawn from the seed.")
    ] = None,
    n_trees: Annotated[Text, option("N", "Sweep a forest of N trees, in place of one.")] = None,
    max_features: MaxFeatures = None,
    *,
    options: ExperimentOptions,
    run: RunOptions,
) -> None:
    """How do train and test scores move with depth, or with any other setting?"""
    loaded = options.load(
        config,
        "sweep",
        vary or (),
        depths=depths,
        sample=sample,
        n_trees=n_trees,
        max_features=max_features,
    )
    run_and_report("sweep", loaded, run)
