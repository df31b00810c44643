"""Options and paths written so that they work when pasted, in a POSIX shell or in cmd.exe."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

_BARE = re.compile(r"[\w+=:,./-]+")
# What a POSIX shell still acts on between double quotes.
_SPECIAL_IN_QUOTES = re.compile(r'["`]|\\[\\$]|\\$|\$(?!,|$)|!(?!$)')
# An item that `--set` reads back unchanged without quotes.
_BARE_ITEM = re.compile(r"""(?!(?i:none|null|~)$)[^\s,'"\[{](?:[^,]*[^\s,])?""")


def quote(word: object) -> str:
    """Quote a word if it needs it. Double quotes come first, as cmd.exe knows no others."""
    text = str(word)
    if _BARE.fullmatch(text):
        return text
    if not _SPECIAL_IN_QUOTES.search(text):
        return f'"{text}"'
    if os.name != "nt":
        return shlex.quote(text)
    escaped = re.sub(r'(\\*)("|$)', lambda end: 2 * end[1] + 2 * end[2], text)
    return f'"{escaped}"'


def as_options(settings: Mapping[str, Any]) -> str:
    return " ".join(
        f"--task {value}" if key == "dataset.task" else f"--set {quote(assignment(key, value))}"
        for key, value in settings.items()
    )


def assignment(key: str, value: Any) -> str:
    """KEY=VALUE as `--set` reads it, with brackets and quotes only where a value needs them."""
    items = value if isinstance(value, list) else [value]
    words = [item if isinstance(item, str) else json.dumps(item) for item in items]
    if value == "none" or all(_BARE_ITEM.fullmatch(w) and w.isprintable() for w in words):
        return f"{key}={','.join(words)}"
    quoted = ",".join(map(_as_yaml, words))
    return f"{key}=[{quoted}]" if isinstance(value, list) else f"{key}={quoted}"


def _as_yaml(text: str) -> str:
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'
