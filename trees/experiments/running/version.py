"""What tells one version of the engine from another: its sources, not its number."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


@cache
def source_hash() -> str:
    """The same for a clone and an install, with either kind of line ending."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py")):
        digest.update(f"{name}\0".encode() + (_PACKAGE / name).read_bytes().replace(b"\r", b""))
    return digest.hexdigest()[:12]
