"""The experiments as Python functions. Each returns its results document, and writes no file."""

import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any

from trees.config.experiment import Config
from trees.config.load import Source, load_config
from trees.config.overrides import expand
from trees.config.paths import IN_MEMORY
from trees.experiments.run import run_experiment
from trees.experiments.running import Execution
from trees.results.document import Command, Result

from .errors import TreesError, TreesWarning


def sweep(config: Source = None, **options: Any) -> Result:
    """How do the train and test scores move with depth?

    `config` is a YAML file, the name of a packaged config, or a dict. The options are those of
    the command, such as `data`, `target`, `depths`, `noise`, `repeats`, `folds`, `metric`, `jobs`
    and `scheduler`. `data` is a file, a pandas or Polars frame, a dict of columns or an array.
    Any other key is set by its group, `split={"stratify": True}`, or by its path,
    `set={"split.stratify": True}`.
    """
    return _run("sweep", config, **options)


def forest(config: Source = None, **options: Any) -> Result:
    """How good is a forest of `n_trees`, and how many are enough? Options are as for `sweep`."""
    return _run("forest", config, **options)


def prune(config: Source = None, **options: Any) -> Result:
    """Which pruned tree does cross-validation choose? Options are as for `sweep`."""
    return _run("prune", config, **options)


def compare(config: Source = None, **options: Any) -> Result:
    """Which model wins on the same splits, and by more than luck? Options are as for `sweep`.

    The key `compare` names them: `compare={"small": {"max_depth": 3}, "big": {"n_trees": 200}}`.
    """
    return _run("compare", config, **options)


def _run(
    command: Command,
    config: Source,
    *,
    data: object = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    set: dict[str, Any] | None = None,
    **options: Any,
) -> Result:
    if not isinstance(config, str | PathLike | Mapping | Config | None):
        raise TreesError(
            f"The first argument is a config, but was given a {type(config).__name__}.",
            f"Give a table by name: trees.{command}(data=table, target=COLUMN).",
        )
    frame = None if isinstance(data, str | PathLike) else data
    source = data if frame is None else IN_MEMORY
    loaded = load_config(config, expand(command, {"data": source, **options}) | (set or {}))
    with Execution(jobs, scheduler) as execution:
        result = run_experiment(command, loaded.config, execution, frame, loaded.own_file)
    for notice in result.notices[1:]:  # the first only says what was read
        warnings.warn(notice, TreesWarning, stacklevel=3)
    return result
