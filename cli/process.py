"""The `trees` process: a quick start, a prompt Ctrl-C, and output that survives any stream."""

import codecs
import errno
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TextIO

from trees.files import discard_unfinished

SYSTEM_REFUSED = 2  # a full disk behind stdout, for one
BUG = 70  # never 1, which tells CI that results differ
INTERRUPTED = 130
LOOKALIKES = str.maketrans("─│├└•▸█–…±²·", "-||`*>#-.~2.")  # one for one, so columns stay aligned


def run_as_process(work: Callable[[], int]) -> NoReturn:
    """Exit with the status that `work` gives.

    Python handles Ctrl-C on the main thread only, and not while that is inside a kernel or the
    compiler. So the work gets a thread of its own, and the main thread only waits.
    """
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        _restart_in_utf8()
    signal.signal(signal.SIGINT, _stop_now)
    _prepare()
    worker = threading.Thread(target=_work_and_exit, args=[work])
    worker.start()
    while True:
        worker.join(0.1)


def _restart_in_utf8() -> NoReturn:
    """Run again in UTF-8 mode, so that arguments and file names can hold accents.

    Output stays ASCII, as the locale asks.
    """
    environment = os.environ | {"PYTHONIOENCODING": os.environ.get("PYTHONIOENCODING") or "ascii"}
    os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], environment)


def _prepare() -> None:
    codecs.register_error("lookalike", _write_lookalikes)
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)
    # Imports make many objects and no garbage: collecting less often saves a fifth of the start.
    gc.set_threshold(200_000, 20, 100)
    # We use neither BLAS's threads nor Pydantic's plugins, and both take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Polars' allocator then hands back each column once it is encoded: a third off the peak.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")
    # On an old processor Polars gives this warning and then crashes, so stop at the warning.
    warnings.filterwarnings("error", "Missing required CPU features", RuntimeWarning)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"


def _work_and_exit(work: Callable[[], int]) -> NoReturn:
    status = BUG
    try:
        status = work()
        sys.stdout.flush()
    except KeyboardInterrupt:  # Polars raises its own
        _stop_now()
    except OSError as error:
        status = SYSTEM_REFUSED
        print(f"Error: {error}.", file=sys.stderr)
    except Exception as error:
        _report_bug(error)
    finally:
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(status)  # skips the interpreter's clean-up, which is slow with Numba loaded


def _report_bug(error: Exception) -> None:
    from .render.console import notice

    if os.environ.get("TREES_DEBUG"):
        sys.__excepthook__(type(error), error, error.__traceback__)
    notice(f"Internal error: {type(error).__name__}: {error}", style="red")
    notice("This is a bug in trees. Run again with TREES_DEBUG=1 for the details to report.")


def _stop_now(*_: object) -> NoReturn:
    discard_unfinished()
    with suppress(OSError):
        # Bypass sys.stderr, whose lock another thread may hold. On a terminal, also erase the
        # progress bar and show the cursor that it hid.
        os.write(2, b"\r\x1b[K\x1b[?25hInterrupted.\n" if os.isatty(2) else b"Interrupted.\n")
    os._exit(INTERRUPTED)


def _forgiving(stream: TextIO | None) -> TextIO:
    """`stream`, made to ignore a closed pipe and to replace characters that it cannot encode."""
    stream = stream or open(os.devnull, "w")  # noqa: SIM115, PTH123 (open until the end)
    output = io.BufferedWriter(_Output(stream))
    return io.TextIOWrapper(output, stream.encoding, "lookalike", line_buffering=True)


def _write_lookalikes(error: UnicodeError) -> tuple[str, int]:
    """An encoding error handler: lines and bullets become ASCII, and the rest is escaped."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(LOOKALIKES)
    return text.encode("ascii", "backslashreplace").decode(), error.end


class _Output(io.RawIOBase):
    """Ignores a closed pipe, so that after `| head` the command still writes its files."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, content: Any) -> int:
        try:
            raw = getattr(self._stream.buffer, "raw", self._stream.buffer)
            return int(raw.write(content) or 0)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports EINVAL
                raise
        return len(content)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()
