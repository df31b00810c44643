"""What was read and how it is split, as the results keep it."""

from collections import Counter

from pydantic import BaseModel, ConfigDict, Field

from trees.text import counted, listed

from .schema import Kind

_KIND_WORDS: dict[Kind, str] = {"number": "numeric", "date": "date", "category": "text"}


class Reading(BaseModel):
    """A summary of a table. `notes` are about the file's layout, so results leave them out."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    rows: int
    target: str
    classes: int = 0
    kinds: dict[str, Kind]
    missing_cells: int = 0
    left_out: dict[str, str] = {}
    dropped_rows: int = 0
    notes: tuple[str, ...] = Field(default=(), exclude=True)

    def lines(self) -> list[str]:
        task = f"{self.classes} classes" if self.classes else "regression"
        counts = Counter(self.kinds.values())
        kinds = ", ".join(f"{counts[k]} {word}" for k, word in _KIND_WORDS.items() if counts[k])
        missing = f"; {counted(self.missing_cells, 'missing cell')}" if self.missing_cells else ""
        summary = (
            f"Read {counted(self.rows, 'row')}; target {self.target} ({task}); "
            f"{counted(len(self.kinds), 'feature')} ({kinds}){missing}."
        )
        remarks = list(self.notes)
        if self.left_out:
            columns = [f"{name} ({reason})" for name, reason in self.left_out.items()]
            remarks.append(f"Left out {listed(columns)}.")
        if self.dropped_rows:
            remarks.append(f"Dropped {counted(self.dropped_rows, 'row')} with no target.")
        return [summary, " ".join(remarks)] if remarks else [summary]


class SplitRule(BaseModel):
    """What `split.group` and `split.time` came to: the columns, and whether copies are grouped."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    group: str | None = None
    copies: bool = False
    time: str | None = None
