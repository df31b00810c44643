"""`trees compare`."""

from .experiment import run_and_report
from .options import ConfigArgument, ExperimentOptions, RunOptions


def compare(config: ConfigArgument = None, *, options: ExperimentOptions, run: RunOptions) -> None:
    """Which model wins on the same splits, and is it more than luck?"""
    run_and_report("compare", options.load(config, "compare"), run)
