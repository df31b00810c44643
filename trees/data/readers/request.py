"""What a reader is asked for, and the one way in which files become text."""

import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from ...config.dataset import ReadSettings
from ..table import Origin


@dataclass(frozen=True)
class Request:
    """`expected` columns help to find the header. `as_text` ones keep spellings such as 007.

    So does the column of `labels`, unless its first rows have too many values to be classes.
    """

    path: Path
    origin: Origin
    settings: ReadSettings
    expected: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    labels: str | None = None

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def is_utf8(self) -> bool:
        return self.settings.encoding.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")

    def open_text(self, newline: str | None = "") -> TextIO:
        encoding = "utf-8-sig" if self.is_utf8 else self.settings.encoding
        if self.is_gzipped:
            return gzip.open(self.path, "rt", encoding=encoding, newline=newline)
        return self.path.open(encoding=encoding, newline=newline)
