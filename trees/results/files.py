"""Results on disk: the same bytes for the same findings, wherever they were found."""

import hashlib
import json
import os
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from trees.config.limits import MAX_RESULT_BYTES
from trees.config.paths import (
    absolute,
    data_files,
    relative,
    shortest_way,
    with_absolute_paths,
    with_relative_paths,
)
from trees.config.usage import used_settings
from trees.errors import TreesError
from trees.files import read_limited, write_atomically
from trees.outputs import RESULTS, check_output

from .diff import setting_changes
from .document import FORMAT, Result
from .migrate import PINNED, from_format_1, name_old_columns, with_old_models

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig

CONFIGS_FOLDER, RESULTS_FOLDER = Path("configs"), Path("results")
_RESTORE = "Restore it from version control, or run its experiment again."


def to_json(result: Result, relative_to: Path) -> bytes:
    """The bytes of a results file that is to be kept in the folder `relative_to`."""
    config = with_relative_paths(result.config, relative_to)
    document = result.model_dump(mode="json") | {"config": used_settings(config, result.command)}
    if result.config_file:
        document["config_file"] = relative(result.config_file, relative_to)
    # Python's own float format is the same in every version; Pydantic's is not.
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    return f"{text}\n".encode(errors="backslashreplace")


def write_result(result: Result, path: Path, *, force: bool = False) -> None:
    """Only with `force` does it replace a file that holds no results."""
    check_output(path, RESULTS, data_files(result.config), force=force)
    write_atomically(path, to_json(result, path.parent))


def read_result(path: Path) -> Result:
    return parse_result(read_limited(path, MAX_RESULT_BYTES, "results file"), path, str(path))


def parse_result(content: bytes, path: Path, name: str) -> Result:
    """A file that is or was at `path`. An older one gets the settings that reproduce it."""
    document = _parse(content, name)
    if document["format"] == 1:
        name_old_columns(document)
    try:
        result = Result.model_validate(document)
    except ValidationError as failure:
        from trees.config.validation import explain

        cause = explain(failure, Result, lambda _: f"{name} is damaged").cause
        is_unknown = any(problem["type"] == "extra_forbidden" for problem in failure.errors())
        upgrade = "If a newer version of trees wrote it, upgrade. " if is_unknown else ""
        raise TreesError(cause, upgrade + _RESTORE) from None
    paths: dict[str, Any] = {"config": with_absolute_paths(result.config, path.parent)}
    if result.config_file:
        paths["config_file"] = absolute(result.config_file, path.parent)
    result = result.model_copy(update=paths)
    return from_format_1(result) if result.format == 1 else result


def find_files(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """The files in and below `folder` that are not hidden, relative to it."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return sorted(name for name in names if _is_listed(name, endings))


def _is_listed(name: Path, endings: tuple[str, ...]) -> bool:
    return name.suffix.lower() in endings and not any(part[0] == "." for part in name.parts)


def find_results(folder: Path) -> list[Path]:
    return find_files(folder, (".json",))


def is_results_name(name: Path) -> bool:
    """Whether `find_results` would list a file of this relative name."""
    return _is_listed(name, (".json",))


def results_at(path: Path) -> list[Path]:
    """The file itself, or those of a folder."""
    if not path.is_dir():
        return [path]
    if not (names := find_results(path)):
        raise TreesError(f"{path} holds no results file.", "Check the path.")
    return [path / name for name in names]


def choose_path(loaded: LoadedConfig, command: str, out: str | None) -> Path:
    """`out` names the file itself, or the folder that gets a file of the default name."""
    if not (out is None or out.endswith(("/", os.sep)) or os.path.isdir(out)):  # noqa: PTH112 (never raises)
        return Path(out)
    folder = Path(out or RESULTS_FOLDER)
    below = shortest_way(loaded.path.parent, CONFIGS_FOLDER) if loaded.path else Path("..")
    if ".." not in below.parts and not below.is_absolute():
        mirrored = default_path(loaded, command, folder / below)
        if os.path.isfile(mirrored):  # noqa: PTH113 (never raises)
            return mirrored  # the baseline that `trees run` wrote
    return default_path(loaded, command, folder)


def default_path(
    loaded: LoadedConfig,
    command: str,
    folder: Path = RESULTS_FOLDER,
    claimed: Container[Path] = (),
) -> Path:
    """Options that change the config change the name, so a quick try never replaces a baseline.

    A config whose name another has taken gets its folder's name in front, or else a hash behind.
    The `claimed` paths count as taken: other configs are about to write them.
    """
    # With no config file, the data and its target are the baseline.
    is_plain = loaded.path is None and set(loaded.changes) <= {"dataset.source", "dataset.target"}
    stem, options = f"{loaded.name}-{command}", _digest(loaded.changes)
    stem += "" if is_plain or not loaded.changes else f"-{options}"
    stems = [stem, f"{stem}-{options}"]
    if own := loaded.own_file:
        where = relative(str(own), folder)
        stems[1:] = [f"{own.absolute().parent.name}-{stem}", f"{stem}-{_digest(where)}"]
    paths = [folder / f"{name}.json" for name in stems]
    paths = [path for path in paths[:-1] if path not in claimed] + paths[-1:]
    taken = {path: _is_own(loaded, path) for path in paths if os.path.isfile(path)}  # noqa: PTH113 (never raises)
    free = (path for path in paths if path not in taken)
    return next((path for path, is_own in taken.items() if is_own), None) or next(free, paths[-1])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def _is_own(loaded: LoadedConfig, path: Path) -> bool:
    """Whether these results came from this config, however it was edited since."""
    try:
        stored = read_result(path)
    except TreesError:
        return loaded.path is not None
    if stored.config_file and os.path.isfile(stored.config_file):  # noqa: PTH113 (never raises)
        return os.path.realpath(stored.config_file) == os.path.realpath(loaded.path or "")
    old, new = stored.config, loaded.config
    if (old.dataset.source, old.dataset.target) != (new.dataset.source, new.dataset.target):
        return False
    pinned, new = (PINNED, with_old_models(new)) if stored.format == 1 else ((), new)
    return loaded.path is not None or not any(setting_changes(old, new, stored.command, pinned))


def _parse(content: bytes, name: str) -> dict[str, Any]:
    try:
        document = json.loads(content, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        cause = f"{name}, line {error.lineno}: this is not valid JSON ({error.msg.lower()})."
        raise TreesError(cause, _RESTORE) from None
    except ValueError, RecursionError:
        raise TreesError(f"{name} is not valid JSON.", _RESTORE) from None

    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        fix = "Give a file that an experiment such as trees sweep wrote."
        raise TreesError(f"{name} is not a results file: it has no format number.", fix)
    if version > FORMAT:
        cause = f"{name} has format {version}; this version of trees reads up to {FORMAT}."
        raise TreesError(cause, "Upgrade trees.")
    return dict(document)


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def find_damage(result: Result) -> str | None:
    """Which parts of a result no longer fit each other, as they do in any that a run wrote.

    `check` and `diff` show what was edited, but a report cannot be drawn from it.
    """
    rows, config, data = result.rows, result.config, result.data
    if not rows:
        return "it has no rows"
    if not all(row.key and row.has("leaves") for row in rows):
        return "a row does not say which model it is"
    optional = {"recommended", "features_drawn", "rounds"}
    if len({frozenset(row.model_fields_set - optional) for row in rows}) > 1:
        return "its rows have different fields"
    pairs = result.verdict.pairs if result.verdict else []
    judged = {name for pair in pairs for name in (pair.better, pair.worse)}
    lacks_rows = [
        result.command == "sweep" and len(rows) != config.sweep_rows,
        any(list(row.settings or ()) != list(config.vary) for row in rows),
        result.command == "forest" and rows[-1].n_trees != config.forest.n_trees,
        result.command == "boost" and not _has_last_round(result),
        result.tree and result.recommended is None,
        not judged <= {row.model for row in rows},
        not result.tree and any(len(repeat.rows) != len(rows) for repeat in result.repeats),
        result.uncertainty and not 0 <= result.uncertainty.row < len(rows),
    ]
    if any(lacks_rows):
        return "rows are missing"
    confusion = result.forest.confusion if result.forest else None
    if confusion is not None and {len(confusion), *map(len, confusion)} != {len(data.classes)}:
        return "its confusion matrix does not fit its classes"
    return None


def _has_last_round(result: Result) -> bool:
    """Past an early stop, there is always a later row."""
    last, n_trees = result.rows[-1], result.config.boost.n_trees
    if n_trees == "auto":
        return result.recommended is not None and not last.recommended
    return last.n_trees == n_trees
