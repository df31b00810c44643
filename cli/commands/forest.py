"""`trees forest`."""

from ..experiment import run_and_report
from ..options import (
    ConfigArgument,
    ExperimentOptions,
    MaxDepth,
    MaxFeatures,
    NTrees,
    RunOptions,
)


def forest(
    config: ConfigArgument = None,
    n_trees: NTrees = None,
    max_depth: MaxDepth = None,
    max_features: MaxFeatures = None,
    *,
    options: ExperimentOptions,
    run: RunOptions,
) -> None:
    """How good is a forest, and how many trees are enough?"""
    own = {"n_trees": n_trees, "max_depth": max_depth, "max_features": max_features}
    run_and_report("forest", options.load(config, "forest", **own), run)
