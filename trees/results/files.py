"""Results on disk: the same bytes for the same findings, wherever they were found."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from trees.config.limits import MAX_RESULT_BYTES
from trees.config.paths import with_absolute_paths, with_relative_paths
from trees.errors import TreesError
from trees.files import read_limited, write_atomically

from .document import FORMAT, Result

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig

RESULTS_FOLDER = Path("results")
_RESTORE = "Restore it from version control, or run its experiment again."


def to_json(result: Result, relative_to: Path) -> bytes:
    """The bytes of a results file that is to be kept in the folder `relative_to`."""
    config = with_relative_paths(result.config, relative_to)
    document = result.model_copy(update={"config": config}).model_dump(mode="json")
    # Python's own float format is the same in every version; Pydantic's is not.
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    return f"{text}\n".encode(errors="backslashreplace")


def write_result(result: Result, path: Path) -> None:
    write_atomically(path, to_json(result, path.parent))


def read_result(path: Path) -> Result:
    """An older file is read through today's models, so a newer setting takes its default."""
    document = _parse(read_limited(path, MAX_RESULT_BYTES, "results file"), path)
    try:
        result = Result.model_validate(document)
    except ValidationError as failure:
        from trees.config.explain import explain

        cause = explain(failure, Result, lambda _: f"{path} is damaged").cause
        is_unknown = any(problem["type"] == "extra_forbidden" for problem in failure.errors())
        upgrade = "If a newer version of trees wrote it, upgrade. " if is_unknown else ""
        raise TreesError(cause, upgrade + _RESTORE) from None
    return result.model_copy(update={"config": with_absolute_paths(result.config, path.parent)})


def find_results(folder: Path) -> list[Path]:
    """The results files in and below `folder`, relative to it."""
    names = (path.relative_to(folder) for path in folder.rglob("*.json") if not path.is_dir())
    return sorted(name for name in names if not any(part[0] == "." for part in name.parts))


def choose_path(loaded: "LoadedConfig", command: str, out: str | None) -> Path:
    """`out` names the file itself, or the folder that gets a file of the default name."""
    if out is None or out.endswith(("/", os.sep)) or os.path.isdir(out):  # noqa: PTH112 (never raises)
        return default_path(loaded, command, Path(out or RESULTS_FOLDER))
    return Path(out)


def default_path(loaded: "LoadedConfig", command: str, folder: Path = RESULTS_FOLDER) -> Path:
    """Options that change the config change the name, so a quick try never replaces a baseline."""
    path = folder / f"{loaded.name}-{command}.json"
    # With no config file, the data and its target are the baseline, unless another has the name.
    is_plain = loaded.path is None and set(loaded.changes) <= {"dataset.source", "dataset.target"}
    if _is_free_for(loaded, path) if is_plain else not loaded.changes:
        return path
    digest = hashlib.sha256(json.dumps(loaded.changes).encode()).hexdigest()
    return path.with_stem(f"{path.stem}-{digest[:8]}")


def _is_free_for(loaded: "LoadedConfig", path: Path) -> bool:
    try:
        return read_result(path).config.model_dump() == loaded.config.model_dump()
    except TreesError:
        return not os.path.isfile(path)  # noqa: PTH113 (never raises)


def _parse(content: bytes, path: Path) -> dict[str, Any]:
    try:
        document = json.loads(content, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        cause = f"{path}, line {error.lineno}: this is not valid JSON ({error.msg.lower()})."
        raise TreesError(cause, _RESTORE) from None
    except (ValueError, RecursionError):
        raise TreesError(f"{path} is not valid JSON.", _RESTORE) from None

    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        fix = "Give a file that trees sweep, forest, prune or compare wrote."
        raise TreesError(f"{path} is not a results file: it has no format number.", fix)
    if version > FORMAT:
        cause = f"{path} has format {version}; this version of trees reads up to {FORMAT}."
        raise TreesError(cause, "Upgrade trees.")
    return dict(document)


def _refuse_constant(name: str) -> None:
    raise ValueError(name)
