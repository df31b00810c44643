"""Libraries that only some features need."""

from importlib.util import find_spec

from .errors import TreesError


class MissingExtra(TreesError, ImportError):
    pass


def require_extra(name: str, feature: str) -> None:
    """`name` is both the library's module and the extra that installs it."""
    if find_spec(name) is None:
        raise MissingExtra(
            f"{feature} needs the {name} extra, which is not installed.",
            f'In your clone of trees, run: pip install ".[{name}]"',
        )
