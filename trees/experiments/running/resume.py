"""Finished tasks kept on disk, so that an interrupted run can pick them up.

A run has one `ResumeStore`, which owns the files and the disk budget, and one `Journal` for each
list of tasks. A journal's file is a series of records: a header, then a task's pickled output.
Every process appends to a file of its own, so a kill can damage only a file's last record.
Trouble with the disk never fails a run. It only means that tasks are done again.
"""

import hashlib
import io
import os
import pickle
import shutil
import stat
import struct
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal

from trees.config.limits import MAX_RESUME_BYTES
from trees.files import user_folder

SHORT_SECONDS = 2.0  # less work than this is not worth keeping
BYTES_PER_SECOND = 50_000_000  # of running time, so that writing stays a small share of it
SHARE_OF_FREE_DISK = 0.1
KEPT_SECONDS = 14 * 24 * 3600

_HEADER = struct.Struct("<QQI")  # the task's number, its output's size, and a checksum
_PACKAGE = Path(__file__).parents[2]


def store_folder() -> Path:
    return user_folder("XDG_STATE_HOME", "~/.local/state") / "unfinished"


class ResumeStore:
    """One run's files in the store's folder, and how much more the run may write."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.journals = 0  # opened so far, which tells the stages of a run apart
        self.size = 0  # of this run's files
        self._written = 0  # by this process, with what it has since discarded
        self._capacity = float(MAX_RESUME_BYTES)
        self._folder = store_folder()
        self._paths: list[Path] = []

    def has_room(self, size: int) -> bool:
        allowance = (time.monotonic() - self.started) * BYTES_PER_SECOND
        return self._written + size <= allowance and self.size + size <= self._capacity

    def count(self, size: int) -> None:
        """Charge `size` bytes that were just written to the budget."""
        self._written += size
        self.size += size

    @cached_property
    def earlier_files(self) -> dict[str, list[Path]]:
        """Other runs' files by journal name, after removing those that nobody came back for."""
        found: dict[str, list[Path]] = {}
        with suppress(OSError):
            for path in self._folder.glob("*.tasks") if _is_private(self._folder.lstat()) else ():
                if time.time() - path.lstat().st_mtime > KEPT_SECONDS:
                    path.unlink()
                else:
                    found.setdefault(path.name.partition("-")[0], []).append(path)
        return found

    def open(self, path: Path) -> BinaryIO:
        """Open an earlier run's file. Unpickling runs code, so it must be private to this user."""
        file = _open_privately(path, "rb")
        status = os.fstat(file.fileno())
        if not _is_private(status):
            file.close()
            raise PermissionError(path)
        self._paths.append(path)
        self.size += status.st_size
        return file

    def create(self, name: str) -> BinaryIO:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(self._folder.lstat()):
            raise PermissionError(self._folder)
        spare = shutil.disk_usage(self._folder).free * SHARE_OF_FREE_DISK
        self._capacity = min(self._capacity, self.size + spare)
        self._paths.append(self._folder / f"{name}-{os.urandom(4).hex()}.tasks")
        return _open_privately(self._paths[-1], "xb")

    def discard(self, file: BinaryIO) -> None:
        """Delete a file. Truncating it could upset an identical run that is reading it."""
        with suppress(OSError):
            self.size -= file.tell()
            file.close()
            Path(file.name).unlink()

    def close(self, succeeded: bool) -> None:
        """After a success the run's files are deleted. After a failure they stay for next time."""
        for path in self._paths if succeeded else ():
            with suppress(OSError):
                path.unlink()


def _open_privately(path: Path, mode: Literal["rb", "xb"]) -> BinaryIO:
    no_links = getattr(os, "O_NOFOLLOW", 0)
    return open(path, mode, opener=lambda name, flags: os.open(name, flags | no_links, 0o600))


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        return True  # a user's profile folder is closed to others
    return status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


class Journal:
    """The stored outputs of one list of tasks. Without a store, it keeps nothing.

    `finished` has the file and offset of each output that earlier runs left, by task number.
    """

    def __init__(
        self,
        store: ResumeStore | None,
        key: Callable[[], str],
        function: Callable[..., Any],
        tasks: object,
    ) -> None:
        self.finished: dict[int, tuple[BinaryIO, int]] = {}
        self._store = store
        self._open_files = ExitStack()
        self._file: BinaryIO | None = None
        self._last_size = 0
        if store:
            store.journals += 1
            stage = (store.journals, function.__module__, function.__qualname__, tasks)
            self._name: Callable[[], str] = lambda: _fingerprint(key(), stage)
            self._since = store.started
            self._find_finished(store)

    def read(self, index: int) -> Any:
        file, offset = self.finished[index]
        file.seek(offset)
        return pickle.load(file)

    def write(self, index: int, output: object) -> None:
        """Keep an output, if the run has lasted long enough and the budget allows."""
        store = self._store
        if not store or time.monotonic() < self._since + SHORT_SECONDS:
            return
        if not store.has_room(self._last_size):  # probably too large as well, so skip pickling
            return
        content = pickle.dumps(output, pickle.HIGHEST_PROTOCOL)
        self._last_size = _HEADER.size + len(content)
        try:
            self._file = self._file or self._open_files.enter_context(store.create(self._name()))
            if store.has_room(self._last_size):
                self._file.write(_HEADER.pack(index, len(content), _checksum(index, content)))
                self._file.write(content)
                self._file.flush()
                store.count(self._last_size)
        except OSError:
            self._store = None

    def forget(self) -> None:
        """Delete what this process wrote, and wait `SHORT_SECONDS` again before writing more."""
        self._since = time.monotonic()
        if self._store and self._file:
            self._store.discard(self._file)
            self._file = None

    def close(self) -> None:
        """Its files stay on disk. A run of many experiments cannot keep them all open."""
        with suppress(OSError):
            self._open_files.close()

    def _find_finished(self, store: ResumeStore) -> None:
        if not store.earlier_files:  # as is usual, and then the data need not be hashed yet
            return
        for path in store.earlier_files.get(self._name(), ()):
            with suppress(OSError):
                file = self._open_files.enter_context(store.open(path))
                self.finished |= {index: (file, offset) for index, offset in _records(file)}


def _records(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The task number and offset of each record, up to the first damaged one."""
    end = os.fstat(file.fileno()).st_size
    while len(header := file.read(_HEADER.size)) == _HEADER.size:
        index, size, checksum = _HEADER.unpack(header)
        offset = file.tell()
        if not 0 < size <= end - offset or _checksum(index, file.read(size)) != checksum:
            return
        yield index, offset


def _checksum(index: int, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(str(index).encode()))


class _StablePickler(pickle.Pickler):
    """The same bytes for equal values in every process, whatever the order of their sets."""

    def persistent_id(self, value: object) -> list[str] | None:
        return sorted(map(repr, value)) if isinstance(value, set | frozenset) else None


def _fingerprint(key: str, stage: object) -> str:
    """Names a journal by all that its outputs depend on, so that no other run reads them."""
    import numpy

    content = io.BytesIO()
    pickler = _StablePickler(content, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # no memo, so it does not matter which equal objects are identical
    pickler.dump((key, stage, source_hash(), sys.version, numpy.__version__))
    return hashlib.sha256(content.getvalue()).hexdigest()[:32]


@cache
def source_hash() -> str:
    """Identifies this version of trees by its sources, since commits share a version number.

    It is the same for a clone and an install, with either kind of line ending.
    """
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py")):
        digest.update(f"{name}\0".encode() + (_PACKAGE / name).read_bytes().replace(b"\r", b""))
    return digest.hexdigest()[:12]
