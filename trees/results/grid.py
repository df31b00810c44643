"""A table as plain text cells, for the terminal or a page to draw."""

from dataclasses import dataclass, field

WIDTH = 80
GAP = 2  # between columns, and before the first, where a marked row has its mark
MARK = "▸"


@dataclass(frozen=True)
class Column:
    """Numbers are set flush right, and text flush left. A drawing keeps its spaces."""

    name: str
    cells: list[str]
    is_text: bool = False
    is_drawing: bool = False

    @property
    def cell_width(self) -> int:
        return max(map(len, self.cells))


@dataclass(frozen=True)
class Table:
    """`marked` holds the positions of the rows to stress. Cells may hold users' text."""

    title: str
    columns: list[Column]
    note: str = ""
    marked: frozenset[int] = field(default_factory=frozenset)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def fits(columns: list[Column]) -> bool:
    return sum(max(len(column.name), column.cell_width) + GAP for column in columns) <= WIDTH


def narrowed(columns: list[Column], optional: tuple[str, ...]) -> list[Column]:
    """Leave out the `optional` columns, one after another, until the table fits."""
    for name in optional:
        if not fits(columns):
            columns = [column for column in columns if column.name != name]
    return columns


def aligned(firsts: list[str], seconds: list[str], joint: str = " ± ") -> list[str]:
    """Pairs joined so that the joints line up. A pair with no second part stays single."""
    width = max(map(len, seconds))
    return [
        f"{first}{joint}{second:>{width}}" if second else first + " " * (len(joint) + width)
        for first, second in zip(firsts, seconds, strict=True)
    ]
