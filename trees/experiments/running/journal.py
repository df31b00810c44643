"""The finished tasks of one stage of a run, kept so that running it again picks them up.

Every process appends records to a file of its own, so a kill can damage only a file's last record.
Trouble with the disk never fails a run. It only means that tasks are done again.
"""

import hashlib
import io
import os
import pickle
import struct
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from .store import ResumeStore
from .version import source_hash

SHORT_SECONDS = 2.0  # less work than this is not worth keeping

_HEADER = struct.Struct("<QQI")  # the task's number, its output's size, and a checksum


class Journal:
    """Without a store, it keeps nothing."""

    def __init__(
        self,
        store: ResumeStore | None,
        key: Callable[[], str],
        function: Callable[..., Any],
        tasks: object,
    ) -> None:
        self.finished: dict[int, tuple[BinaryIO, int]] = {}
        self._store = store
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
        store = self._store
        if not store or time.monotonic() < self._since + SHORT_SECONDS:
            return
        if not store.has_room(self._last_size):  # outputs are alike: spare even the pickling
            return
        content = pickle.dumps(output, pickle.HIGHEST_PROTOCOL)
        self._last_size = _HEADER.size + len(content)
        try:
            self._file = self._file or store.create(self._name())
            if store.has_room(self._last_size):
                self._file.write(_HEADER.pack(index, len(content), _checksum(index, content)))
                self._file.write(content)
                self._file.flush()
                store.count(self._last_size)
        except OSError:
            self._store = None

    def forget(self) -> None:
        """Drop what this process wrote, and count a short time from now."""
        self._since = time.monotonic()
        if self._store and self._file:
            self._store.discard(self._file)
            self._file = None

    def _find_finished(self, store: ResumeStore) -> None:
        paths = store.files()  # usually none, and then the data need not be hashed
        prefix = self._name() if paths else ""
        for path in paths:
            if path.name.startswith(prefix):
                with suppress(OSError):
                    file = store.open(path)
                    self.finished |= {index: (file, offset) for index, offset in _records(file)}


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
    return zlib.crc32(content, zlib.crc32(str(index).encode()))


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
