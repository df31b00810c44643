"""Users' text, made safe to show."""

import re

# Control characters can drive a terminal or break XML, and direction overrides can disguise a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: object) -> str:
    """A user's text on one line, with characters that a terminal would obey spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters. The middle goes, since long names often differ at the end."""
    tail = limit // 3
    return text if len(text) <= limit else f"{text[: limit - tail - 1]}…{text[-tail:]}"
