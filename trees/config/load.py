"""From a config's name, file or dict, and any overrides, to the settings of one run."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import find_spec
from os import PathLike
from os.path import realpath
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trees.errors import TreesError
from trees.files import read_limited
from trees.shell import assignment, quote

from .dataset import BUILT_IN
from .experiment import Config, boosters_key, is_not_for_boosters
from .limits import MAX_CONFIG_BYTES, MAX_CONFIG_NESTING
from .merge import Override, apply_overrides, extend_settings, read_overrides
from .paths import (
    IN_MEMORY,
    absolute,
    data_files,
    is_file_source,
    shortest_way,
    with_absolute_paths,
    with_relative_paths,
)
from .settings import Key, by_dotted_key, dotted
from .validation import explain
from .values import interpret

DEFAULT_CONFIG = "apartments"
_DATA_ENDINGS = {".csv", ".tsv", ".gz", ".parquet", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods"}

Source = str | PathLike[str] | Mapping[str, Any] | Config | None


@dataclass(frozen=True)
class LoadedConfig:
    """`name` is the config's, or else the data's. `changes` is what the overrides altered."""

    config: Config
    name: str
    path: Path | None
    changes: dict[str, Any]
    extended: tuple[Path, ...] = ()

    @property
    def own_file(self) -> Path | None:
        """The config's file, unless it is a packaged one and so no part of the user's project."""
        real = Path(realpath(self.path or ""))
        is_in_project = real.parent.parent == Path(realpath(Path.cwd()))  # in a clone of trees
        return None if _is_packaged(self.path) and not is_in_project else self.path

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may overwrite."""
        return [*data_files(self.config), *([self.path] if self.path else []), *self.extended]


def load_config(
    source: Source = None, overrides: Mapping[str, object] | None = None, command: str = ""
) -> LoadedConfig:
    """An override, by dotted key, beats the config, and the config beats the default."""
    given = read_overrides(overrides or {})
    data = {override.key: override.value for override in given}.get(("dataset", "source"))
    if source is None and data is None:
        source = DEFAULT_CONFIG

    path = None
    lines: dict[Key, str] = {}
    if isinstance(source, str | PathLike):
        path = _find(source)
        settings, lines = _read(path)
    else:
        settings = source.model_dump() if isinstance(source, Config) else dict(source or {})
    settings, lines, extended = _with_bases(settings, lines, path)
    if _is_packaged(path) and any(one.key[0] == "vary" and one.value != {} for one in given):
        settings.pop("depths", None)  # they are the example's, and would multiply the user's grid

    def place_of(key: Key) -> str:
        return _origin_of(key, given) or _line_of(key, path, lines)

    folder = path.parent if path else Path()
    try:
        config = _validate(apply_overrides(_adapt_to_data(data, settings, folder), given), folder)
    except ValidationError as failure:
        raise explain(failure, Config, place_of) from None
    if command == "boost" or (command == "sweep" and config.sweeps_boost):
        _check_booster_options(given)
    if command == "sweep":
        _check_grid_options(config, given)
    name = path.stem if path else _name_of(config.dataset.source)
    changes = _changes(settings, config, folder) if given else {}
    return LoadedConfig(config, name, path, changes, extended)


def source_and_frame(config: object, data: object, advice: str) -> tuple[object, object]:
    """A Python function's `data` as the setting `dataset.source`, and as a table if it is one.

    Refuses a first argument that is no config, which is usually the table.
    """
    if not isinstance(config, str | PathLike | Mapping | Config | None):
        cause = f"The first argument is a config, but was given a {type(config).__name__}."
        raise TreesError(cause, advice)
    return (data, None) if isinstance(data, str | PathLike | None) else (IN_MEMORY, data)


def _check_grid_options(config: Config, given: list[Override]) -> None:
    """An option that `vary` would leave without effect is refused, and not ignored."""
    for key, value, origin in given:
        name = config.depth_key if key == ("depths",) else dotted(key)
        if name in config.vary:
            fix = f"Give its values in one place, such as --set vary.{name}=A,B."
            raise TreesError(f"{origin}: {name} is varied too.", fix)
        if name == "sample" and value and not config.vary:
            fix = "Add one, as in --vary tree.min_samples_leaf=1,2,5,10."
            raise TreesError(f"{origin}: there is no grid to draw from.", fix)


def _check_booster_options(given: list[Override]) -> None:
    for key, value, origin in given:
        if is_not_for_boosters(name := dotted(key)):
            fix = "Leave it out."
            if own := boosters_key(name):
                same = f"Use --set {assignment(own, 'none' if value is None else value)}."
                fix = same if own == f"boost.{key[-1]}" else f"Leave it out, or set {own}."
            raise TreesError(f"{origin}: a booster has no use for {name}.", fix)


def _with_bases(
    settings: dict[str, Any], lines: dict[Key, str], path: Path | None, above: tuple[Path, ...] = ()
) -> tuple[dict[str, Any], dict[Key, str], tuple[Path, ...]]:
    """A config's settings laid over those of the one that it `extends`, and the files below it."""
    if "extends" not in settings:
        return settings, lines, ()
    own = dict(settings)
    name, place = own.pop("extends"), _line_of(("extends",), path, lines)
    if not (isinstance(name, str | PathLike) and name):
        raise TreesError(f"{place}: extends takes one config.", "Write `extends: base.yaml`.")
    folder, chain = path.parent if path else Path(), (*above, *([path] if path else []))
    try:
        file = _find(str(name) if name in BUILT_IN else shortest_way(absolute(str(name), folder)))
    except TreesError as error:
        raise TreesError(f"{place}: {error.cause}", error.advice) from None
    if realpath(file) in map(realpath, chain):
        circle = " -> ".join(map(str, [*chain, file]))
        raise TreesError(
            f"{place}: these configs extend each other in a circle: {circle}.",
            "Remove one `extends`.",
        )
    if len(chain) > MAX_CONFIG_NESTING:
        cause = f"{place}: at most {MAX_CONFIG_NESTING} configs may extend each other in a row."
        raise TreesError(cause, "Join some of them.")
    base, base_lines, below = _with_bases(*_read(file), file, chain)
    return extend_settings(base, file.parent, own), base_lines | lines, (file, *below)


def _find(source: str | PathLike[str]) -> Path:
    if source in BUILT_IN and (package := find_spec("trees_configs")) and package.origin:
        return Path(package.origin).with_name(f"{source}.yaml")
    path = Path(source)
    if path.suffix.lower() in _DATA_ENDINGS:
        raise TreesError(
            f"{path} is a data file, where a config is expected.",
            f"Use --data {quote(path)} --target COLUMN.",
        )
    try:
        path.stat()
    except OSError, ValueError:
        files = [str(file) for file in Path(path.parent).glob("*.y*ml")]
        near = get_close_matches(str(path), [*files, *BUILT_IN], n=1)
        guess = f"Did you mean {near[0]}? " if near else ""
        fix = f"{guess}Give a YAML file, or a packaged config: {', '.join(BUILT_IN)}."
        raise TreesError(f"There is no config {path}.", fix) from None
    return path


def _is_packaged(path: Path | None) -> bool:
    return bool(path and path.stem in BUILT_IN and realpath(path) == realpath(_find(path.stem)))


def _read(path: Path) -> tuple[dict[str, Any], dict[Key, str]]:
    """The settings, and the file and line of each key."""
    from .yaml_text import parse_yaml  # only here, so that `trees diff` loads no YAML

    value, lines = parse_yaml(read_limited(path, MAX_CONFIG_BYTES, "config"), str(path))
    if not isinstance(value, dict):
        raise TreesError(
            f"{path} holds no settings.",
            "Write lines of `key: value`; `trees init DATA --target COLUMN` writes a first config.",
        )
    if {"format", "command", "config"} <= value.keys():
        raise TreesError(
            f"{path} is a results file.", f"Run it again with `trees check {quote(path)}`."
        )
    return interpret(value, Config), {key: f"{path}, line {line}" for key, line in lines.items()}


def _adapt_to_data(data: object, settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Drop the settings that only suit the config's own table, if `--data` names another.

    For a built-in table those are all of `dataset` and `noise`. For a file, `dataset.skip_rows`.
    """
    dataset = settings.get("dataset")
    own = dataset.get("source") if isinstance(dataset, dict) else None
    if data is None or not isinstance(own, str) or (own in BUILT_IN and data == own):
        return settings
    if own in BUILT_IN:
        return {key: value for key, value in settings.items() if key not in ("dataset", "noise")}
    if realpath(str(data)) == realpath(folder / own):
        return settings
    kept = {key: value for key, value in settings["dataset"].items() if key != "skip_rows"}
    return settings | {"dataset": kept}


def _validate(settings: dict[str, Any], folder: Path) -> Config:
    return with_absolute_paths(Config.model_validate(settings), folder)


def _origin_of(key: Key, given: list[Override]) -> str | None:
    """The last override that set this key, something above it or something inside it."""
    related = (one for one in reversed(given) if one.key[: len(key)] == key[: len(one.key)])
    return next((one.origin for one in related if key), None)


def _line_of(key: Key, path: Path | None, lines: dict[Key, str]) -> str:
    """The file and line of this key, or of the nearest group above it that the file has."""
    while key and key not in lines:
        key = key[:-1]
    return lines[key] if key else str(path or "Config")


def _name_of(source: str) -> str:
    if is_file_source(source):
        return Path(Path(source).name.removesuffix(".gz")).stem
    return source if source in BUILT_IN else "table"


def _changes(settings: dict[str, Any], config: Config, folder: Path) -> dict[str, Any]:
    """The settings, by dotted key, in which `config` differs from the file's own `settings`."""
    try:
        before = by_dotted_key(with_relative_paths(_validate(settings, folder), Path()))
    except ValidationError:  # the config is only valid with its overrides
        before = {}
    after = by_dotted_key(with_relative_paths(config, Path()))
    # repr tells 1 from 1.0, which as `max_features` are one column and all of them.
    return {
        key: after.get(key)
        for key in sorted(before | after)
        if repr(before.get(key, ...)) != repr(after.get(key, ...))
    }
