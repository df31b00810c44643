"""Run an experiment's pure tasks, on threads or on a Dask cluster, in a fixed order."""

from .execution import Execution, run_groups, run_tasks

__all__ = ["Execution", "run_groups", "run_tasks"]
