"""`trees prune`."""

from ..experiment import run_and_report
from ..options import ConfigArgument, ExperimentOptions, MaxDepth, RunOptions


def prune(
    config: ConfigArgument = None,
    max_depth: MaxDepth = None,
    *,
    options: ExperimentOptions,
    run: RunOptions,
) -> None:
    """Which pruned tree does cross-validation choose?"""
    run_and_report("prune", options.load(config, "prune", max_depth=max_depth), run)
