"""The files that a config names. In memory they are absolute; on disk, relative to their file."""

import os
from collections.abc import Callable
from pathlib import Path

from .dataset import BUILT_IN
from .experiment import Config

IN_MEMORY = "<in memory>"  # the source of a table that was handed over in Python
PATH_KEYS = (("dataset", "source"), ("split", "test_source"))


def data_files(config: Config) -> list[Path]:
    """The files that a run of `config` reads."""
    sources = [getattr(getattr(config, section), key) for section, key in PATH_KEYS]
    return [Path(source) for source in sources if is_file_source(source)]


def is_file_source(source: object) -> bool:
    return isinstance(source, str) and source not in (*BUILT_IN, IN_MEMORY)


def with_absolute_paths(config: Config, folder: Path) -> Config:
    return _with_paths(config, lambda source: absolute(source, folder))


def with_relative_paths(config: Config, folder: Path) -> Config:
    return _with_paths(config, lambda source: relative(source, folder))


def absolute(source: str, folder: Path) -> str:
    """An absolute path that keeps its links, whose targets often differ between machines."""
    path = Path.cwd() / folder / os.path.expanduser(source)  # noqa: PTH111 (never raises)
    tidy = os.path.normpath(path)
    if _same_place(tidy, path):
        return tidy
    return str(Path(os.path.realpath(path.parent), path.name))  # `..` led out of a linked folder


def relative(source: str, folder: Path) -> str:
    """The path from `folder`, as it is written in a config or a results file there."""
    path = shortest_way(source, folder)
    if not _same_place(folder / path, source):
        path = shortest_way(source, os.path.realpath(folder))
    text = path.as_posix()
    # A file called `iris` or `~x` must not come back as the built-in table or a home folder.
    return text if is_file_source(text) and not text.startswith("~") else f"./{text}"


def shortest_way(path: str | Path, folder: str | Path = ".") -> Path:
    """Relative, unless it is on another of Windows' drives."""
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:
        return Path(path)


def _same_place(first: str | Path, second: str | Path) -> bool:
    try:
        return os.path.realpath(first) == os.path.realpath(second)
    except ValueError:  # not a possible path, as opening it will report
        return True


def _with_paths(config: Config, change: Callable[[str], str]) -> Config:
    for section, key in PATH_KEYS:
        settings = getattr(config, section)
        if is_file_source(source := getattr(settings, key)):
            changed = settings.model_copy(update={key: change(source)})
            config = config.model_copy(update={section: changed})
    return config
