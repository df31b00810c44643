"""Keeping a long run's finished tasks, so that running it again picks up where it stopped.

Each call of `run_tasks` has a journal: records of a task's number and its pickled output.
Every process appends to a file of its own, so a kill can damage nothing but a file's last record.
Trouble with the store never fails a run. It only means that tasks are done again.
"""

import hashlib
import io
import os
import pickle
import stat
import struct
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal

from trees.config.limits import MAX_RESUME_BYTES

from .version import source_hash

SHORT_RUN_SECONDS = 2.0  # nothing is written before this
BYTES_PER_SECOND = 10_000_000  # of running time, so that writing stays a small share of it
KEPT_SECONDS = 14 * 24 * 3600

_HEADER = struct.Struct("<QQI")  # task number, size, checksum of both and the output


def store_folder() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(home, "trees", "unfinished")


class Journal:
    """This one keeps nothing."""

    def __init__(self) -> None:
        self.finished: dict[int, tuple[BinaryIO, int]] = {}

    def read(self, index: int) -> Any:
        file, offset = self.finished[index]
        file.seek(offset)
        return pickle.load(file)

    def write(self, index: int, output: object) -> None:
        pass


class ResumeStore:
    """The journals of one run, and its budget of bytes."""

    def __init__(self) -> None:
        self.folder = store_folder()
        self.open_files = ExitStack()
        self.paths: list[Path] = []
        self.written = 0
        self._started = time.monotonic()
        self._journals = 0

    def journal(
        self, function: Callable[..., Any], tasks: Sequence[object], key: Callable[[], str]
    ) -> Journal:
        self._journals += 1
        stage = (self._journals, function.__module__, function.__qualname__, tasks)
        return _DiskJournal(self, lambda: _fingerprint(key(), stage))

    def has_room(self, size: int) -> bool:
        seconds = time.monotonic() - self._started
        budget = min(seconds * BYTES_PER_SECOND, MAX_RESUME_BYTES)
        return seconds >= SHORT_RUN_SECONDS and self.written + size <= budget

    def files(self) -> list[Path]:
        """Every run's files, after removing those that nobody came back for."""
        found = []
        with suppress(OSError):
            for path in self.folder.glob("*.tasks") if _is_private(self.folder.lstat()) else ():
                if time.time() - path.lstat().st_mtime > KEPT_SECONDS:
                    path.unlink()
                else:
                    found.append(path)
        return found

    def create(self, name: str) -> BinaryIO:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(self.folder.lstat()):
            raise PermissionError(self.folder)
        self.paths.append(self.folder / f"{name}-{os.urandom(4).hex()}.tasks")
        return self.open_files.enter_context(_open_privately(self.paths[-1], "xb"))

    def close(self, succeeded: bool) -> None:
        with suppress(OSError):
            self.open_files.close()
        for path in self.paths if succeeded else ():
            with suppress(OSError):
                path.unlink()


class _DiskJournal(Journal):
    def __init__(self, store: ResumeStore, name: Callable[[], str]) -> None:
        super().__init__()
        self._store = store
        self._name = name
        self._file: BinaryIO | None = None
        self._last_size = 0
        self._is_broken = False
        if paths := store.files():  # usually none, and then the data need not be hashed
            prefix = name()
            for path in paths:
                if path.name.startswith(prefix):
                    self._load(path)

    def write(self, index: int, output: object) -> None:
        # Outputs are alike in size, so one that would not fit is not even pickled.
        if self._is_broken or not self._store.has_room(self._last_size):
            return
        content = pickle.dumps(output, pickle.HIGHEST_PROTOCOL)
        self._last_size = len(content)
        if not self._store.has_room(len(content)):
            return
        try:
            self._file = self._file or self._store.create(self._name())
            self._file.write(_HEADER.pack(index, len(content), _checksum(index, content)))
            self._file.write(content)
            self._file.flush()
            self._store.written += len(content)
        except OSError:
            self._is_broken = True

    def _load(self, path: Path) -> None:
        with suppress(OSError):
            file = self._store.open_files.enter_context(_open_privately(path, "rb"))
            # Unpickling runs code, so only what this user alone could have written is read.
            if _is_private(os.fstat(file.fileno())):
                self._store.paths.append(path)
                self.finished |= {index: (file, offset) for index, offset in _records(file)}
                self._store.written += file.tell()


def _records(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The task number and offset of each whole record."""
    end = os.fstat(file.fileno()).st_size
    while len(header := file.read(_HEADER.size)) == _HEADER.size:
        index, size, checksum = _HEADER.unpack(header)
        offset = file.tell()
        if not 0 < size <= end - offset or _checksum(index, file.read(size)) != checksum:
            return
        yield index, offset


def _checksum(index: int, content: bytes) -> int:
    return zlib.crc32(content, index & 0xFFFFFFFF)


def _open_privately(path: Path, mode: Literal["rb", "xb"]) -> BinaryIO:
    no_links = getattr(os, "O_NOFOLLOW", 0)
    return open(path, mode, opener=lambda name, flags: os.open(name, flags | no_links, 0o600))


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        return True  # a user's profile folder is closed to others
    return status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


class _StablePickler(pickle.Pickler):
    """The same bytes for equal values in every process, whatever the order of their sets."""

    def persistent_id(self, value: object) -> list[str] | None:
        return sorted(map(repr, value)) if isinstance(value, set | frozenset) else None


def _fingerprint(key: str, stage: object) -> str:
    import numpy

    content = io.BytesIO()
    pickler = _StablePickler(content, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # no references between equal objects, which depend on their history
    pickler.dump((key, stage, source_hash(), sys.version, numpy.__version__))
    return hashlib.sha256(content.getvalue()).hexdigest()[:32]
