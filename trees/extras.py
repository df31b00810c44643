"""Libraries that only some features need."""

from importlib.util import find_spec

from .errors import TreesError


class MissingExtra(TreesError, ImportError):
    pass


def require_extra(name: str, feature: str, module: str | None = None) -> None:
    """`name` is the extra that installs the library, and by default also its module."""
    if find_spec(module or name) is None:
        raise MissingExtra(
            f"{feature} needs the {name} extra, which is not installed.",
            f'In your clone of trees, run: pip install ".[{name}]"',
        )
