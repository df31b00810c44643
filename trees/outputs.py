"""Checks on an output's path, made before any work.

Its ending must name a format that we write, and an existing file is replaced only if it is an
earlier output of the same kind.
"""

import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import TreesError
from .files import check_writable, is_stream, read_start

FIGURE_MARK = "trees-lab"  # put into every picture, so that it can be told from the user's own
TREE_FILES = ("dot", "svg", "png", "pdf", "txt")


class Kind(NamedTuple):
    """A kind of output. `holds(path)` says whether an existing file is one."""

    name: str
    holds: Callable[[Path], bool]


def _by_pattern(name: str, pattern: bytes, size: int = 1 << 16) -> Kind:
    """A kind that is recognised by a pattern in a file's first `size` bytes."""
    return Kind(name, lambda path: re.search(pattern, read_start(path, size), re.S) is not None)


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False


RESULTS = _by_pattern(
    "a results file",
    rb'\A\W*?\{(?=.*"format": ?\d)(?=.*"command": ?"\w+")(?=.*"config": ?\{)',
    size=1 << 22,
)
MODEL = Kind("a model", _is_model)
# A PDF has the mark at its end, so all of the file is searched.
PICTURE = _by_pattern(
    "a picture by trees", FIGURE_MARK.encode() + rb'|aria-label="A decision tree for', size=1 << 26
)
REPORT = _by_pattern("a report", rb"Content-Security-Policy.*<title>Trees on")
PREDICTIONS = _by_pattern(
    "a file of test predictions",
    rb"\A(?:model,)?row,target,(?:clean_target,)?(?:weight,)?prediction(?:,\"?probability_|\r?\n)",
)
EXPORTS = {
    "dot": _by_pattern("a tree in DOT", rb'\Adigraph Tree \{\ngraph \[fontname="helvetica", order'),
    "txt": _by_pattern("a tree's rules", rb"\A(?:# [^\n]*\n\n)?(?:if   .*\nthen|always) [^\n]* = "),
    "onnx": _by_pattern("an ONNX model by trees", rb"\A\x08.\x12\x05trees"),
    **dict.fromkeys(("svg", "png", "pdf"), PICTURE),
}


def check_output(
    path: Path, kind: Kind, protected: Iterable[Path | str] = (), *, force: bool = False
) -> None:
    """Refuse to replace a file of another kind, unless `force`, or any `protected` input."""
    check_writable(path, protected)
    has_content = not is_stream(path) and path.is_file() and path.stat().st_size > 0
    if has_content and not force and not kind.holds(path):
        raise TreesError(
            f"{path} exists and is not {kind.name}, so it is left as it is.",
            "Choose another output file, or replace it with --force.",
        )


def check_predictions(path: Path, protected: Iterable[Path | str], *, force: bool) -> None:
    check_output(path, PREDICTIONS, protected, force=force)
    if not is_stream(path):
        kind_of(path, ["csv"])


def check_figure(path: Path, protected: Iterable[Path | str] = (), *, force: bool) -> str:
    """Check where a figure is to go, and return its format."""
    kind = kind_of(path, ["png", "svg", "pdf"])
    check_output(path, PICTURE, protected, force=force)
    return kind


def kind_of(path: Path, kinds: Sequence[str]) -> str:
    """The format that the ending of `path` asks for, which must be one of `kinds`."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in kinds:
        endings = ", ".join(f".{kind}" for kind in kinds)
        fix = f"End its name with {'one of ' * (len(kinds) > 1)}{endings}."
        raise TreesError(f"Cannot tell what to write from the name {path}.", fix)
    return kind
