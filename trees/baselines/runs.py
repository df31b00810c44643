"""Running what configs list under `run`: to write their baselines, or to check them.

A baseline belongs to the config that its `config_file` names. One that names none, as in format 1,
belongs to the config whose baseline would have its path.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

from trees.config.experiment import Config
from trees.config.load import LoadedConfig, load_config
from trees.config.paths import IN_MEMORY, data_files, shortest_way
from trees.config.settings import by_dotted_key
from trees.data.dataset import Dataset
from trees.data.load import load_dataset
from trees.errors import TreesError
from trees.experiments.run import check_settings, run_experiment
from trees.experiments.running import Execution
from trees.files import exists, write_atomically
from trees.outputs import RESULTS, check_output
from trees.results.document import FORMAT, Result
from trees.results.files import (
    CONFIGS_FOLDER,
    RESULTS_FOLDER,
    default_path,
    find_files,
    find_results,
    read_result,
    results_at,
    to_json,
)
from trees.results.migrate import with_old_defaults

from .comparison import Comparison, Comparisons, check_gate, compare_results
from .expectations import broken_claims, check_claims

_CONFIG_ENDINGS = (".yaml", ".yml")
_RELEASE_CHANGED = (
    "An earlier release wrote it. Unless the data was edited, this release changed the result, by "
    "correcting how such a table is read: see the changelog, then run the experiment again."
)

# Given a command and a result's name, it is entered for the run, and yields what takes progress.
Watcher = Callable[[str, str], AbstractContextManager[Callable[[int, int], None] | None]]


@dataclass(frozen=True)
class _Job:
    """One experiment: its baseline's path and content, and the config file that describes it."""

    path: Path
    command: str
    old: Result | None = None
    loaded: LoadedConfig | None = None
    problem: str = ""

    @property
    def name(self) -> str:
        return str(self.path)


class _Runner:
    """Runs jobs in turn. Those that follow each other and have the same table read it once."""

    def __init__(self, execution: Execution, watcher: Watcher) -> None:
        self._execution, self._watcher = execution, watcher
        self._last_table: dict[object, Dataset] = {}

    def run(self, job: _Job, config: Config | None = None) -> Result:
        """`config` takes the place of the one in the job's file."""
        if job.loaded is None:
            assert job.old
            config, label = job.old.config, f"{job.path} cannot be run again"
        else:
            config, label = config or job.loaded.config, str(job.loaded.path or job.path)
        with _naming(label), self._watcher(job.command, job.path.name) as self._execution.progress:
            check_settings(job.command, config)
            data = self._table_of(config)
            return run_experiment(
                job.command, config, self._execution, origin=job.loaded, data=data
            )

    def _table_of(self, config: Config) -> Dataset:
        key = config.dataset, config.split, config.seed
        if key not in self._last_table:
            self._last_table.clear()  # first, so that two tables are never in memory at once
            self._last_table[key] = load_dataset(*key)
        return self._last_table[key]


def run(
    *paths: str | PathLike[str],
    out: str | PathLike[str] = RESULTS_FOLDER,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    watcher: Watcher = lambda *_: nullcontext(),
) -> Comparisons:
    """Run the configs at `paths`, and write their baselines: all of them or, on an error, none."""
    roots = list(map(Path, paths or [CONFIGS_FOLDER]))
    found = _jobs_of_configs(roots, Path(out))
    planned = [job for job in found if job.loaded and not job.problem]
    if not planned:
        raise TreesError("These configs run nothing.", "List some experiments under `run`.")
    for job in planned:
        assert job.loaded
        check_output(job.path, RESULTS, job.loaded.inputs, force=force)
    comparisons = [
        Comparison(job.name, job.old, problem=job.problem) for job in found if job.problem
    ]
    with Execution(jobs, scheduler, resume=True) as execution:
        fresh = list(map(_Runner(execution, watcher).run, planned))
        done = [_compare(job, new, 0.0, "change") for job, new in zip(planned, fresh, strict=True)]
        for job, new in zip(planned, fresh, strict=True):
            write_atomically(job.path, to_json(new, job.path.parent))
    return Comparisons(done + comparisons, fail_on=None)


def check(
    *paths: str | PathLike[str],
    results: str | PathLike[str] = RESULTS_FOLDER,
    tolerance: float = 0.0,
    fail_on: str = "change",
    jobs: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher = lambda *_: nullcontext(),
) -> Comparisons:
    """Run again the results files at `paths`, and the configs there against their baselines."""
    check_gate(fail_on, tolerance)
    usual = [folder for folder in (CONFIGS_FOLDER, Path(results)) if folder.is_dir()]
    given = list(map(Path, paths)) or usual or [Path(results)]
    roots = [path for path in given if _holds_configs(path)]
    found = {os.path.realpath(job.path): job for job in _jobs_of_configs(roots, Path(results))}
    errors = []
    for path in (file for one in given if one not in roots for file in results_at(one)):
        if os.path.realpath(path) not in found:
            try:
                old = read_result(path)
            except TreesError as error:  # one bad file does not hide the state of the others
                errors.append(error)
            else:
                found[os.path.realpath(path)] = _job_of_result(path, old)

    comparisons = []
    with Execution(jobs, scheduler) as execution:
        runner = _Runner(execution, watcher)
        for job in found.values():
            try:
                comparisons.append(_check_job(job, runner, tolerance, fail_on))
            except TreesError as error:
                errors.append(error)
    return Comparisons(comparisons, fail_on, errors)


def _holds_configs(path: Path) -> bool:
    """A folder that holds any results is one of results, whatever else is in it."""
    if not path.is_dir():
        return path.suffix.lower() in _CONFIG_ENDINGS
    has_results = any(RESULTS.holds(path / name) for name in find_results(path))
    return not has_results and bool(find_files(path, _CONFIG_ENDINGS))


def _jobs_of_configs(roots: list[Path], folder: Path) -> list[_Job]:
    """A job for each experiment that the configs run, then one for each baseline left behind."""
    if not roots:
        return []
    stored: dict[Path, Result] = {}
    for name in find_results(folder):
        with suppress(TreesError):
            stored[folder / name] = read_result(folder / name)
    owned: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for path, result in stored.items():
        if result.config_file and not result.overridden:
            owned[os.path.realpath(result.config_file), result.command].append(path)

    jobs: dict[Path, _Job] = {}
    configs = {os.path.realpath(it[0]): it for root in roots for it in _find_configs(root)}
    for real, (file, subfolder) in configs.items():
        loaded = _load(file)
        for command in loaded.config.run:
            new_path = partial(default_path, loaded, command, folder / subfolder, jobs)
            for path in owned[real, command] or [new_path()]:
                jobs[path] = _Job(path, command, stored.get(path), loaded)
    folders = [Path(os.path.realpath(root)) for root in roots]
    for path, result in stored.items():
        if path not in jobs and result.config_file and not result.overridden:
            owner = Path(os.path.realpath(result.config_file))
            if any(map(owner.is_relative_to, folders)):
                jobs[path] = _job_of_result(path, result)
    return list(jobs.values())


def _find_configs(root: Path) -> list[tuple[Path, Path]]:
    """Each config with its sub-folder, under `configs` or else `root`. Its baselines mirror it."""
    files = [root / name for name in find_files(root, _CONFIG_ENDINGS)] if root.is_dir() else [root]
    if not files or not exists(root):
        fix = "Give a YAML file, or a folder of them. `trees init` writes a first config."
        raise TreesError(f"There is no config at {root}.", fix)
    here, usual = Path(os.path.abspath(root)), CONFIGS_FOLDER.absolute()  # noqa: PTH100 (keeps links)
    top = usual if here.is_relative_to(usual) else here if root.is_dir() else here.parent
    return [(file, shortest_way(file.parent, top)) for file in files]


def _load(file: Path) -> LoadedConfig:
    """Everything that can be found wrong with a config before its data is read."""
    with _naming(file):
        loaded = load_config(file)
        for command in loaded.config.run:
            check_settings(command, loaded.config)
            check_claims(loaded.config, command)
        for command in loaded.config.expect:
            # A base that runs nothing holds claims for those that extend it.
            if loaded.config.run and command not in loaded.config.run:
                raise TreesError(
                    f"expect names {command}, which is not under run.",
                    f"Add it: `run: [{', '.join([*loaded.config.run, command])}]`.",
                )
        for path in data_files(loaded.config) if loaded.config.run else ():
            if not exists(path):
                raise TreesError(
                    f"The data file {shortest_way(path)} does not exist.", "Check the path."
                )
    return loaded


@contextmanager
def _naming(file: Path | str) -> Iterator[None]:
    """Any error from the block starts with the file that it is about."""
    try:
        yield
    except TreesError as error:
        cause = error.cause if error.cause.startswith(str(file)) else f"{file}: {error.cause}"
        raise TreesError(cause, error.advice, *error.choices) from None


def _job_of_result(path: Path, old: Result) -> _Job:
    if old.config_file is None or old.config.dataset.source == IN_MEMORY:
        return _Job(path, old.command, old)
    file = shortest_way(old.config_file)
    if not (exists(file) and file.is_file()):
        return _Job(path, old.command, old, problem=f"has lost its config, {file}")
    with _naming(file):
        loaded = load_config(file, _overrides_of(old))
        check_settings(old.command, loaded.config)
        if not old.overridden:
            check_claims(loaded.config, old.command)
    is_listed = old.command in loaded.config.run or "run" not in loaded.config.model_fields_set
    problem = "" if is_listed or old.overridden else f"is not under `run` in {file}"
    return _Job(path, old.command, old, loaded, problem)


def _overrides_of(result: Result) -> dict[str, object]:
    """The values that options gave, to lay over the config file again."""
    whole = ("compare", "vary")  # the order of their keys is the order of the rows
    settings = by_dotted_key(result.config, undivided=whole)
    keys = (key.partition(".")[0] if key.startswith(whole) else key for key in result.overridden)
    return {key: settings[key] for key in keys if key in settings}


def _check_job(job: _Job, runner: _Runner, tolerance: float, fail_on: str) -> Comparison:
    if job.problem:
        return Comparison(job.name, job.old, problem=job.problem)
    if job.old is None and exists(job.path):
        read_result(job.path)  # says what is wrong with it
    is_older = job.old is not None and job.old.format < FORMAT
    config = with_old_defaults(job.loaded.config, job.old) if job.loaded and job.old else None
    try:
        new = runner.run(job, config)
    except TreesError as error:
        if not (is_older and error.choices):
            raise
        notes = [_RELEASE_CHANGED, error.cause, *error.fix.split("\n")]
        return Comparison(job.name, job.old, problem="does not reproduce", notes=notes)
    comparison = _compare(job, new, tolerance, fail_on)
    if is_older and comparison.changes and "config" not in comparison.causes:
        return replace(comparison, notes=[_RELEASE_CHANGED, *comparison.notes])
    return comparison


def _compare(job: _Job, new: Result, tolerance: float, fail_on: str) -> Comparison:
    broken = []
    is_quick_try = job.old and job.old.overridden  # claims are about the config as it is written
    if job.loaded and not is_quick_try:
        with _naming(job.loaded.path or job.path):
            broken = broken_claims(job.loaded.config, new)
    if job.old is None:
        return Comparison(job.name, None, new, problem="has no baseline", broken=broken)
    return replace(compare_results(job.name, job.old, new, tolerance, fail_on), broken=broken)
