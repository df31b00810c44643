"""`trees compare`."""

from typing import Annotated

from ..experiment import run_and_report
from ..options import ConfigArgument, ExperimentOptions, RunOptions, Text, option


def compare(
    config: ConfigArgument = None,
    n_trees: Annotated[Text, option("N", "The number of trees in each compared forest.")] = None,
    *,
    options: ExperimentOptions,
    run: RunOptions,
) -> None:
    """Which model wins on the same splits, and is it more than luck?"""
    run_and_report("compare", options.load(config, "compare", n_trees=n_trees), run)
