"""What kind of file an output's name asks for. It is light, so a bad name is refused at once."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import TreesError

FIGURES = ("png", "svg", "pdf")
TREE_FILES = ("dot", "svg", "png", "pdf", "txt")


def kind_of(path: Path, kinds: Sequence[str]) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in kinds:
        endings = ", ".join(f".{kind}" for kind in kinds)
        fix = f"End its name with {'one of ' * (len(kinds) > 1)}{endings}."
        raise TreesError(f"Cannot tell what to write from the name {path}.", fix)
    return kind
