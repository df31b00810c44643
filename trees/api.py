"""The experiments as Python functions. Each returns its results document, and writes no file."""

import inspect
import warnings
from collections.abc import Mapping
from functools import cache
from os import PathLike
from typing import Any, Protocol

from .config.experiment import Config
from .config.load import Source, load_config
from .config.overrides import expand
from .config.paths import IN_MEMORY
from .display.findings import notices
from .display.terminal import as_text
from .errors import TreesError, TreesWarning
from .experiments.kinds import find_experiment
from .experiments.run import run_experiment
from .experiments.running import Execution
from .results import document

_OPTIONS = """`config` is a YAML file, the name of a packaged config, or a dict. The options are
those of the command, such as `data`, `target`, `noise`, `repeats`, `folds`, `metric`, `jobs` and
`scheduler`. `data` is a file, a pandas, Polars or Arrow table, a dict of columns or an array.
Any other key is set by its group, `split={"stratify": True}`, or by its path,
`set={"split.stratify": True}`."""


class Result(document.Result):
    """A results document that can show itself."""

    @property
    def notices(self) -> list[str]:
        """What was read, how it was split, and what could flatter the scores."""
        return notices(self)

    def __str__(self) -> str:
        """The notices, tables and findings, as the command prints them."""
        return as_text(self)


class ExperimentFunction(Protocol):
    def __call__(self, config: Source = None, **options: Any) -> Result: ...


@cache
def experiment_function(command: str) -> ExperimentFunction:
    """The function that `trees.<command>` is."""

    def run(config: Source = None, **options: Any) -> Result:
        return _run(command, config, **options)

    # Under its public name, so that it can be pickled and its help reads well.
    run.__module__, run.__name__, run.__qualname__ = "trees", command, command
    run.__doc__ = f"{inspect.getdoc(find_experiment(command))}\n\n{_OPTIONS}"
    return run


def _run(
    command: str,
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
        found = run_experiment(command, loaded.config, execution, frame, loaded)
    result = Result.model_construct(found.model_fields_set, **dict(found))
    for notice in result.notices[1:]:  # the first only says what was read
        warnings.warn(notice, TreesWarning, stacklevel=3)
    return result
