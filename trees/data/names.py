"""The names of columns and levels, and finding the column that a user means."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from trees.errors import TreesError
from trees.text import listed, quoted


def positional_name(index: int) -> str:
    return f"column_{index + 1}"


def name_columns(header: Sequence[str]) -> list[str]:
    """Distinct names. An empty or repeated name is told apart by the column's position."""
    names = [
        unicodedata.normalize("NFC", name.strip()) or positional_name(index)
        for index, name in enumerate(header)
    ]
    while len(set(names)) < len(names):
        counts = Counter(names)
        names = [
            f"{name} (column {index + 1})" if counts[name] > 1 else name
            for index, name in enumerate(names)
        ]
    return names


def loosely(name: str) -> str:
    """A name for comparing: without case, spaces, underscores or a leading #."""
    return re.sub(r"^#(?=.)|[\s_]+", "", unicodedata.normalize("NFC", name).casefold())


class Names:
    """Finds a column by its exact name, else ignoring case and spacing, else by position."""

    def __init__(self, names: Sequence[str], origin: str) -> None:
        self._names = list(names)
        self._exact = set(names)
        self._origin = origin
        self._loose: dict[str, list[str]] = {}
        for name in names:
            self._loose.setdefault(loosely(name), []).append(name)

    def by_name(self, wanted: str) -> str | None:
        if wanted in self._exact:
            return wanted
        alike = self._loose.get(loosely(wanted), [])
        return alike[0] if len(alike) == 1 else None

    def get(self, wanted: str) -> str | None:
        if name := self.by_name(wanted):
            return name
        position = {"first": "1", "last": "-1"}.get(wanted, wanted)
        if re.fullmatch(r"-?[1-9]\d{0,8}", position) and abs(int(position)) <= len(self._names):
            return self._names[int(position) - (int(position) > 0)]
        return None

    def find(self, wanted: str, key: str) -> str:
        """The column that the setting `key` names."""
        if name := self.get(wanted):
            return name
        copies = [name for name in self._names if name.startswith(f"{wanted} (column ")]
        if alike := copies or self._loose.get(loosely(wanted)):
            raise TreesError(
                f"{self._origin} has several columns called {quoted(wanted)} ({key}).",
                f"Name one of {listed([quoted(name) for name in alike])}.",
            )
        nearest = difflib.get_close_matches(wanted, self._names, n=1)
        guess = f"Did you mean {quoted(nearest[0])}? " if nearest else ""
        raise TreesError(
            f"{self._origin} has no column {quoted(wanted)} ({key}).", guess + self.choices()
        )

    def choices(self) -> str:
        return (
            f"Its columns are {listed([quoted(name) for name in self._names], limit=20)}. "
            f"A position from 1 to {len(self._names)}, or `last`, works too."
        )


def words_of(name: str) -> str:
    """PassengerId, passenger_id and Passenger ID all give `passenger id`."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def without_point_zero(cell: str) -> str:
    """12 for 12.0, which programs write when a column of whole numbers has a missing cell."""
    return cell[:-2] if cell[-2:] == ".0" and re.fullmatch("-?[0-9]+", cell[:-2]) else cell
