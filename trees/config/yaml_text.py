"""YAML as plain dicts, lists and text, with the line of every key.

YAML would guess each value's type, and so turn the column `no` into False and leave `1e-3` as
text. Here nothing is guessed: `values.py` reads each value as the type that its key asks for.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from trees.errors import TreesError

from .limits import MAX_CONFIG_NESTING, MAX_CONFIG_VALUES
from .settings import Key
from .values import Unquoted

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NO_BREAK_SPACE = re.compile(rb"^ *(-|\w+:)?\xc2\xa0", re.MULTILINE)


class Document(NamedTuple):
    value: Any
    lines: dict[Key, int]


def parse_yaml(text: bytes, name: str) -> Document:
    """`name` says in an error where the text came from."""
    if pasted := _NO_BREAK_SPACE.search(text):
        line = text.count(b"\n", 0, pasted.start()) + 1
        cause = (
            f"{name}, line {line}: this has a no-break space, as text from a web page often has."
        )
        raise TreesError(cause, "Type its indentation and the space after its colon again.")
    try:
        return _Builder(yaml.parse(text, _Parser), name).build()
    except yaml.MarkedYAMLError as error:
        raise _explain_syntax(error, name) from None
    except yaml.YAMLError:
        raise TreesError(f"{name} is not UTF-8 text.", "Save it as plain text in UTF-8.") from None


def _explain_syntax(error: yaml.MarkedYAMLError, name: str) -> TreesError:
    # An unclosed bracket or quote is noticed only later, so point to where it opened.
    is_unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if is_unclosed else error.problem_mark
    place = f"{name}, line {mark.line + 1}" if mark else name
    return TreesError(
        f"{place}: this is not valid YAML ({error.problem}).",
        "Write `key: value`, indent with spaces, close every bracket and quote, "
        "and put quotes round text that starts with a symbol or holds a colon.",
    )


class _Builder:
    """Builds values from the parser's events, and so can stop at a limit before using memory."""

    def __init__(self, events: Iterator[yaml.Event], name: str) -> None:
        self.events = events
        self.name = name
        self.lines: dict[Key, int] = {}
        self.anchors: dict[str | None, tuple[Any, int]] = {}
        self.size = 0

    def build(self) -> Document:
        value: Any = Unquoted()
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                found = self._value(event, ())
                if value and found:
                    raise self._error(event, "a second document starts", "Remove the `---` line.")
                value = value or found
        return Document(value, self.lines)

    def _value(self, event: Any, key: Key) -> Any:
        if len(key) > MAX_CONFIG_NESTING:
            cause = f"values are nested more than {MAX_CONFIG_NESTING} deep"
            raise self._error(event, cause, "No setting needs more than 4 levels.")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag and not event.tag.endswith(":str"):
            raise self._error(event, "tags are not read", "Remove the !tag, or quote the text.")
        size_before = self.size
        self._count(event, 1)
        if isinstance(event, yaml.MappingStartEvent):
            value: Any = self._mapping(key)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(key)
        else:
            value = event.value if event.style or event.tag else Unquoted(event.value)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def _alias(self, event: yaml.AliasEvent) -> Any:
        if event.anchor not in self.anchors:
            cause = f"the alias *{event.anchor} has no finished anchor before it"
            raise self._error(event, cause, "Define it first with &, or quote the text.")
        value, size = self.anchors[event.anchor]
        self._count(event, size)
        return value

    def _sequence(self, key: Key) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.lines[(*key, len(items))] = _line(event)
            items.append(self._value(event, (*key, len(items))))
        return items

    def _mapping(self, key: Key) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key has to be a name", "Write `key: value`.")
            name = event.value
            if name in entries:
                cause = f"the key {name} is repeated from line {self.lines[(*key, name)]}"
                raise self._error(event, cause, "Keep one of the two.")
            self.lines[(*key, name)] = _line(event)
            entries[name] = self._value(next(self.events), (*key, name))
        return _with_merges(entries)

    def _count(self, event: yaml.Event, values: int) -> None:
        self.size += values
        if self.size > MAX_CONFIG_VALUES:
            cause = f"there are more than {MAX_CONFIG_VALUES:,} values, counting aliases in full"
            raise self._error(event, cause, "Shorten the lists, or use fewer aliases.")

    def _error(self, event: yaml.Event, cause: str, fix: str) -> TreesError:
        return TreesError(f"{self.name}, line {_line(event)}: {cause}.", fix)


def _with_merges(entries: dict[str, Any]) -> dict[str, Any]:
    """`<<: *other` supplies the keys that a mapping lacks."""
    merged = entries.get("<<")
    sources: list[Any] = merged if isinstance(merged, list) else [merged]
    if all(isinstance(source, dict) for source in sources):
        del entries["<<"]
        for source in sources:
            entries |= {name: value for name, value in source.items() if name not in entries}
    return entries


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
