"""The experiments as Python functions. Each returns its results document."""

import inspect
import os
import warnings
from functools import cache
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from .config.load import Source, load_config, source_and_frame
from .config.overrides import expand
from .display.notices import notices
from .display.terminal import as_text
from .errors import TreesError, TreesWarning
from .experiments.kinds import find_experiment
from .experiments.run import run_experiment
from .experiments.running import Execution
from .files import check_writable
from .outputs import check_predictions
from .results import document
from .results.files import write_result

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from .export.figures import Plot

_OPTIONS = """`config` is a YAML file, the name of a packaged config, or a dict. The options are
those of the command, such as `data`, `target`, `noise`, `repeats`, `folds`, `metric`, `jobs` and
`scheduler`. `data` is a file, a pandas, Polars or Arrow table, a dict of columns or an array.
Any other key is set by its group, `split={"stratify": True}`, or by its path,
`set={"split.stratify": True}`. No file is written, unless `predictions` names a CSV file for the
test rows' predictions; `force=True` lets that replace a file of another kind."""


class Result(document.Result):
    """A results document that can show itself."""

    @property
    def notices(self) -> list[str]:
        """What was read, how it was split, and what could flatter the scores."""
        return notices(self)

    def __str__(self) -> str:
        """The notices, tables and findings, as the command prints them."""
        return as_text(self)

    def __repr__(self) -> str:
        from .export.notebook import one_line

        return one_line(self)

    def _repr_html_(self) -> str:
        from .export.notebook import as_html

        return as_html(self)

    def to_polars(self) -> "pl.DataFrame":
        """A line for each of `rows`. Each varied setting is a column under its dotted key."""
        from .export.notebook import tabulate_rows

        return tabulate_rows(self)

    def to_pandas(self) -> "pd.DataFrame":
        """The same as `to_polars`, for pandas."""
        if find_spec("pandas") is None:
            raise TreesError("pandas is not installed.", "Run: pip install pandas")
        return self.to_polars().to_pandas()

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write the results file, as `-o` does. Only `force` replaces a file of another kind.

        A table that was in memory is not saved with it, so `trees check` cannot run it again.
        """
        if os.fspath(path).endswith(("/", os.sep)):
            example = Path(path, f"{self.command}.json").as_posix()
            raise TreesError(f"The output {path} is a folder.", f"Name a file in it: {example!r}.")
        check_writable(Path(path), filter(None, [self.config_file]))
        write_result(self, Path(path), force=force)

    def plot(self, path: str | PathLike[str] | None = None, force: bool = False) -> "Plot":
        """The figure of `--plot`, which a notebook displays. With `path`, it is saved as well."""
        from .export.figures import Plot

        return Plot.of_result(self).saved_to(path, force)

    def predictions(self, data: object = None, jobs: int | None = None) -> "pl.DataFrame":
        """Each test row's number, target, prediction and probabilities, as `--predictions` gives.

        The model is fitted again, so a table that was in memory must be given again as `data`.
        """
        from .export.held_out import predict_test_rows

        return predict_test_rows(self, data, jobs, typed=True)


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
    predictions: str | PathLike[str] | None = None,
    force: bool = False,
    **options: Any,
) -> Result:
    advice = f"Give a table by name: trees.{command}(data=table, target=COLUMN)."
    source, frame = source_and_frame(config, data, advice)
    loaded = load_config(
        config, expand(command, {"data": source, **options}) | (set or {}), command
    )
    if predictions is not None:
        check_predictions(Path(predictions), loaded.inputs, force=force)
    with Execution(jobs, scheduler) as execution:
        found = run_experiment(command, loaded.config, execution, frame, loaded)
    result = Result.model_construct(found.model_fields_set, **dict(found))
    for notice in result.notices[1:]:  # the first only says what was read
        warnings.warn(notice, TreesWarning, stacklevel=3)
    if predictions is not None:
        from .export.held_out import save_predictions

        save_predictions(result, Path(predictions), frame, execution.jobs)
    return result
