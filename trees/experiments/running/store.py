"""The private folder in which long runs keep their finished tasks, and one run's use of it."""

import os
import shutil
import stat
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from trees.config.limits import MAX_RESUME_BYTES
from trees.files import user_folder

BYTES_PER_SECOND = 50_000_000  # of running time, so that writing stays a small share of it
SHARE_OF_FREE_DISK = 0.1
KEPT_SECONDS = 14 * 24 * 3600


def store_folder() -> Path:
    return user_folder("XDG_STATE_HOME", "~/.local/state") / "unfinished"


class ResumeStore:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.journals = 0
        self.size = 0  # of this run's files
        self._written = 0
        self._capacity = float(MAX_RESUME_BYTES)
        self._folder = store_folder()
        self._open_files = ExitStack()
        self._paths: list[Path] = []

    def has_room(self, size: int) -> bool:
        allowance = (time.monotonic() - self.started) * BYTES_PER_SECOND
        return self._written + size <= allowance and self.size + size <= self._capacity

    def count(self, size: int) -> None:
        self._written += size
        self.size += size

    def files(self) -> list[Path]:
        """Every run's files, after removing those that nobody came back for."""
        found = []
        with suppress(OSError):
            for path in self._folder.glob("*.tasks") if _is_private(self._folder.lstat()) else ():
                if time.time() - path.lstat().st_mtime > KEPT_SECONDS:
                    path.unlink()
                else:
                    found.append(path)
        return found

    def open(self, path: Path) -> BinaryIO:
        """Unpickling runs code, so only a file that this user alone could have written opens."""
        file = self._open_files.enter_context(_open_privately(path, "rb"))
        status = os.fstat(file.fileno())
        if not _is_private(status):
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
        return self._open_files.enter_context(_open_privately(self._paths[-1], "xb"))

    def discard(self, file: BinaryIO) -> None:
        """Removed and never rewritten, since a twin of this run may be reading it."""
        with suppress(OSError):
            self.size -= file.tell()
            file.close()
            Path(file.name).unlink()

    def close(self, succeeded: bool) -> None:
        with suppress(OSError):
            self._open_files.close()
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
