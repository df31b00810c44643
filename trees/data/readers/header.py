"""Where a table starts: past any titles, at a header or at a first row of data."""

from collections import Counter
from dataclasses import dataclass

from trees.data.columns.cells import looks_like_value, missing_markers
from trees.data.names import loosely, name_columns
from trees.data.table import Request
from trees.errors import TreesError, choice
from trees.text import counted, quoted

Row = tuple[int, list[str]]  # its number, and its cells
_LONGEST_PREAMBLE = 100


@dataclass(frozen=True)
class Header:
    """`cells` is empty when the columns have no names. Data starts at row `first_row`."""

    cells: list[str]
    first_row: int
    notes: list[str]

    def names(self, width: int) -> tuple[list[str], frozenset[str]]:
        """The names of `width` columns, and those among them that had to be made up."""
        cells = (self.cells + [""] * width)[:width]
        names = name_columns(cells)
        return names, frozenset(name for name, cell in zip(names, cells, strict=True) if not cell)


def find_header(sample: list[Row], request: Request) -> Header:
    """Decide from the first rows of a file."""
    chosen, origin = request.settings.header, request.origin
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in sample]
    rows = [row for row in rows if any(row[1]) and row[0] not in origin.skipped]
    if not rows:
        raise TreesError(f"{origin.name} is empty.", "Check that it was saved or exported in full.")
    if chosen == "auto":
        index, has_names = _guess(rows, request)
    elif chosen == "none":
        index, has_names = 0, False
    elif chosen in dict(rows):
        index, has_names = list(dict(rows)).index(chosen), True
    else:
        raise TreesError(
            f"{origin.name}: dataset.header names row {chosen}, which is empty, skipped or absent.",
            "Give the row that holds the names.",
            choice("For the first that has cells", header=rows[0][0]),
        )
    number, cells = rows[index]
    notes = [f"Skipped {counted(index, 'row')} above the table."] if index else []
    if has_names:
        return Header(cells, number + 1, notes)
    return Header([], number, [*notes, "No header: the columns are called column_1 and so on."])


def _guess(rows: list[Row], request: Request) -> tuple[int, bool]:
    """The index of the table's first row, and whether it holds names."""
    markers = set(missing_markers(request.settings, among_numbers=True))
    grid = [cells for _, cells in rows[: 2 * _LONGEST_PREAMBLE]]
    value_columns = _value_columns(grid, markers)
    usual_fill = sorted(sum(map(bool, cells)) for cells in grid)[len(grid) // 2]

    def count_kinds(cells: list[str]) -> tuple[int, int]:
        """How many values, and how many words, a row has in the columns of values."""
        present = [cells[k] for k in value_columns if k < len(cells) and cells[k] not in markers]
        values = sum(map(looks_like_value, present))
        return values, len(present) - values

    def is_data(cells: list[str]) -> bool:
        values, words = count_kinds(cells)
        return values > words and 2 * sum(map(bool, cells)) > usual_fill

    top = grid[:_LONGEST_PREAMBLE]
    first_data = next((k for k, cells in enumerate(top) if is_data(cells)), len(top))
    if (named := _row_with_names(top, first_data, request.expected, usual_fill)) is not None:
        return named, True
    start = _first_full_row(top[: first_data + 1])
    cells = grid[start]
    values, words = count_kinds(cells)
    if words > values:
        return start, True
    if len(cells) > 2 and cells == [str(k) for k in range(len(cells))]:
        return start, True  # pandas numbers the columns of an unnamed frame
    if words:
        number = rows[start][0]
        raise TreesError(
            f"{request.origin.name}, row {number} mixes words and numbers, so it may be the header "
            f"or data: {quoted(', '.join(cells))}.",
            "",
            choice("If it is the header", header=number),
            choice("If it is data", header="none"),
        )
    if not value_columns:
        return start, not _recurs(cells, grid[start + 1 :])

    def is_data_with_gaps(row: list[str]) -> bool:
        values, words = count_kinds(row)
        return len(row) == len(cells) and not words and (values > 0 or row[0] in markers)

    return next((k for k in range(start) if is_data_with_gaps(grid[k])), start), False


def _value_columns(grid: list[list[str]], markers: set[str]) -> list[int]:
    """The columns that mostly hold numbers or dates, judged well below any titles."""
    balance: Counter[int] = Counter()
    for cells in grid[len(grid) // 2 :][-20:]:
        for index, cell in enumerate(cells):
            if cell not in markers:
                balance[index] += 1 if looks_like_value(cell) else -1
    return [index for index, lead in balance.items() if lead > 0]


def _row_with_names(
    top: list[list[str]], first_data: int, expected: tuple[str, ...], usual_fill: int
) -> int | None:
    """The row that has the most of the expected names, if any has one."""
    width = max(map(len, top))
    # A small number is a position, and may well occur in a row of data.
    names = {loosely(name) for name in expected if not _is_position(name, width)}
    words = {name for name in names if not looks_like_value(name)}
    scores = []
    for index, cells in enumerate(top):
        # Below the first row that looks like data, only a row of words can be the header.
        if index > first_data and any(map(looks_like_value, cells)):
            if index > first_data + 5:
                break
            continue
        hits = len((names if index <= first_data else words) & set(map(loosely, cells)))
        if hits and 2 * _fullness(cells) > usual_fill:
            scores.append((hits, _fullness(cells), -index))
    if not scores:
        return None
    best = -max(scores)[2]
    # Rows above it that are as full are no titles: the name was met among the data.
    above = [cells for cells in top[:best] if _fullness(cells) >= max(3, _fullness(top[best]))]
    return None if len(above) > 1 else best


def _is_position(name: str, width: int) -> bool:
    return name.lstrip("-").isdecimal() and len(name) < 9 and int(name.lstrip("-")) <= width


def _fullness(cells: list[str]) -> int:
    """How many cells a row fills. Names count once each, and an empty first name counts too."""
    if any(map(looks_like_value, cells)):
        return sum(map(bool, cells))
    return len({*cells} - {""}) + (cells[0] == "")


def _first_full_row(grid: list[list[str]]) -> int:
    """Titles and rows of group names fill fewer cells than the row below them."""
    fills = [sum(map(bool, cells)) + (cells[0] == "") for cells in grid]
    enough = max(fills) - max(fills) // 4
    return next(index for index, fill in enumerate(fills) if fill >= enough)


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    """In a table of text, a first row whose cells come again in their columns is data."""
    again = {
        k for row in below for k, cell in enumerate(row[: len(cells)]) if cell == cells[k] != ""
    }
    return 2 * len(again) >= len(cells)
