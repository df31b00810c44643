"""Reading and writing files so that nothing is lost, and every failure says why."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import TreesError

_unfinished: set[Path] = set()  # temporary files, for `discard_unfinished` to remove


def exists(path: Path) -> bool:
    """Raises `OSError` where it cannot tell, as in a closed folder. `Path.exists` would say no."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError, ValueError:
        return False
    return True


def read_limited(path: Path, limit: int, kind: str) -> bytes:
    """The bytes of a `kind` of file, which may hold at most `limit` of them."""
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for, so it is read up to one byte past the limit.
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > limit else file.read(size or limit + 1)
    except (OSError, ValueError) as error:
        cause = f"Cannot read the {kind} {path}: {_reason(error)}."
        raise TreesError(cause, "Check the path.") from None
    if max(size, len(content)) > limit:
        raise TreesError(
            f"{path} is larger than {limit // 10**6:,} MB, the limit for a {kind}.",
            "Check that this is the file you meant.",
        )
    return content


def read_start(path: Path, size: int) -> bytes:
    with _explaining_failure(path), path.open("rb") as file:
        return file.read(size)


def check_writable(path: Path, protected: Iterable[Path | str] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or is one of the run's files."""
    with _explaining_failure(path):
        for other in protected:
            if _is_same_file(path, Path(other)):
                raise TreesError(
                    f"The output {path} would overwrite {other}, which this run uses.",
                    "Choose another output file.",
                )
        if is_stdout(path):
            return
        if path.is_dir():
            raise TreesError(f"The output {path} is a folder.", "Name a file in it.")
        if exists(path) and not os.access(path, os.W_OK):
            raise PermissionError("the file is read-only")
        if not is_stream(path):
            # Write a real file, because os.access does not notice a full disk or a quota.
            target = Path(os.path.realpath(path))
            folder = next(parent for parent in target.parents if parent.exists())
            with _temporary_file(folder) as probe:
                probe.write(b"\n")


def write_atomically(path: Path, content: bytes) -> None:
    """Write all of `content` or nothing, making any folders on the way."""
    with open_atomically(path) as file:
        file.write(content)


@contextlib.contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended well."""
    with _explaining_failure(path):
        if is_stdout(path):
            sys.stdout.flush()
            yield sys.stdout.buffer
            return
        if is_stream(path):
            with path.open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))  # a link stays a link
        target.parent.mkdir(parents=True, exist_ok=True)
        with _temporary_file(target.parent) as file:
            temporary = Path(file.name)
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            temporary.replace(target)


def discard_unfinished() -> None:
    """Remove what any thread is still writing. For a process that is about to stop."""
    for temporary in _unfinished.copy():
        with contextlib.suppress(OSError):
            temporary.unlink()


@contextlib.contextmanager
def _temporary_file(folder: Path) -> Iterator[BinaryIO]:
    temporary = folder / f".trees-{os.urandom(6).hex()}.tmp"
    _unfinished.add(temporary)
    try:
        with temporary.open("xb") as file:
            yield file
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
        _unfinished.discard(temporary)


@contextlib.contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    """Turn an `OSError` into a message that names `path`. A closed pipe is passed on."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TreesError(
            f"Cannot write {path}: {_reason(error)}.",
            "Choose another output path, or make room and allow writing there.",
        ) from None


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()


def is_stdout(path: Path | str) -> bool:
    return Path(path).as_posix() in ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor, which is appended to, not replaced."""
    is_open = re.fullmatch(r"/dev/stderr|/(dev|proc/self)/fd/\d+", path.as_posix()) is not None
    return is_open or is_stdout(path) or path.is_char_device() or path.is_fifo()


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def user_folder(variable: str, default: str) -> Path:
    """Our folder inside the XDG base folder that `variable` names, or else inside `default`."""
    # `Path.expanduser` raises for a user without a home folder.
    return Path(os.environ.get(variable) or os.path.expanduser(default), "trees")  # noqa: PTH111
