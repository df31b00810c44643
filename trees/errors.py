"""The error that users see, with its advice worded for the shell or for Python."""

import re
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple

from .shell import as_options

# Finds each option in a piece of advice, with its value if one follows, to reword it for Python.
# A command between backticks is matched whole, so that it stays as it is.
_VALUE = r"""classification|regression|[\d.]*\d|[A-Z]{3,}|(?<=--data )(?:"[^"]*"|\S+)"""
_OPTION = re.compile(rf"`[^`]*`|(?<!\S)--([a-z][a-z-]+)(?: ({_VALUE}))?")


class Choice(NamedTuple):
    """One way out of an error: what it does, and the settings that it takes, by dotted key."""

    label: str
    settings: Mapping[str, Any]


def choice(label: str, **settings: object) -> Choice:
    """A `Choice` whose settings are keys of `dataset`. A list holds what to add to its setting."""
    return Choice(label, {f"dataset.{key}": value for key, value in settings.items()})


class TreesError(ValueError):
    """Bad input. The cause gives the place; the advice and the choices say what to do about it."""

    def __init__(self, cause: str, advice: str = "", *choices: Choice) -> None:
        super().__init__(cause, advice, *choices)
        self.cause = cause
        self.advice = advice
        self.choices = choices

    @property
    def fix(self) -> str:
        """What to do at the command line. Options end their lines, so that they can be pasted."""
        lines = [f"{label}: {as_options(settings)}" for label, settings in self.choices]
        return "\n".join([self.advice, *lines]).strip()

    def __str__(self) -> str:
        """The message for Python callers, with keyword arguments in place of options."""
        lines = [f"{label}: set={dict(settings)!r}" for label, settings in self.choices]
        return "\n".join(filter(None, [self.cause, _OPTION.sub(_as_keyword, self.advice), *lines]))


class TreesWarning(UserWarning):
    """In Python, a notice that the command would print."""


def _as_keyword(option: re.Match[str]) -> str:
    """`--max-depth 3` becomes `max_depth=3`."""
    name, value = option.groups()
    if name is None:
        return option[0]
    keyword = name.replace("-", "_")
    if value is None:
        return "force=True" if name == "force" else f"`{keyword}`"
    is_bare = value.isupper() or (value[0].isdigit() and name != "data")
    return keyword + "=" + (value if is_bare else repr(value.strip('"')))


class MissingExtra(TreesError, ImportError):
    """An optional library is not installed."""


def require_extra(name: str, feature: str, module: str | None = None) -> None:
    """`name` is the extra that installs the library, and by default also its module."""
    if find_spec(module or name) is None:
        raise MissingExtra(
            f"{feature} needs the {name} extra, which is not installed.",
            f'In your clone of trees, run: pip install ".[{name}]"',
        )
