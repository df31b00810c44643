"""Excel workbooks."""

import io
import re
import zipfile
from functools import cache, partial
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from trees.data.columns.cells import usual_decimal_mark
from trees.data.names import loosely
from trees.data.table import Request, Table
from trees.errors import TreesError, choice
from trees.text import first_line, listed, quoted

from .header import Row, find_header

_SAMPLE_ROWS = 200
_ERROR_CELL = re.compile(
    rb'<c\b(?=[^>]*\bt="e")[^>]*\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(.*?)</c>', re.S
)
_MERGED_CELL = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_THOUSANDS_AS_TEXT = re.compile(rb">\s*-?[1-9]\d{0,2}\.\d{3}\s*</t>")  # 1.234, stored as text
# Excel holds a time or a duration as a date in the first year of its calendar.
_FIRST_YEAR = r"^(?:1899|190[04])-\d\d-\d\d \d\d:"
_FAILURES = (fastexcel.FastExcelError, zipfile.BadZipFile, ElementTree.ParseError, KeyError)


def read_workbook(request: Request) -> Table:
    content = request.path.read_bytes()
    try:
        workbook = fastexcel.read_excel(content)
        sheet = _choose_sheet(workbook, request)
        xml, strings = _read_parts(content, workbook.sheet_names.index(sheet))
        cells, left = _read_cells(workbook, sheet)
    except _FAILURES as error:
        raise TreesError(
            f"{request.origin.name} is damaged, protected by a password or not an Excel workbook: "
            f"{first_line(error)}.",
            "Save it again as .xlsx or CSV.",
        ) from None
    for (column, text), rows in _error_cells(xml).items():
        cells[column - left].scatter(rows, text)
    named_row = request.settings.header if isinstance(request.settings.header, int) else 0
    sample = _as_rows(pl.DataFrame(cells).head(named_row + _SAMPLE_ROWS))
    header = find_header(sample, request)
    for column, (rows, tops) in _merged_cells(xml, header.first_row, len(cells[0])).items():
        if 0 <= column - left < len(cells):
            cells[column - left].scatter(rows, cells[column - left].gather(tops))
    names, unnamed = header.names(len(cells))
    columns = {name: column.alias(name) for name, column in zip(names, cells, strict=True)}
    notes = [f"Read the sheet {quoted(sheet)}."] if len(workbook.sheet_names) > 1 else []
    numbers = np.arange(1, len(cells[0]) + 1)
    table = Table(request.origin, columns, numbers, request.settings, unnamed)
    table.stores_numbers = not (
        _THOUSANDS_AS_TEXT.search(strings) or _THOUSANDS_AS_TEXT.search(xml)
    )
    table.notes = notes + header.notes
    table.decimal = usual_decimal_mark(cells for _, cells in sample)
    table.keep((table.rows >= header.first_row) & ~np.isin(table.rows, request.origin.skipped))
    return table


def _choose_sheet(workbook: fastexcel.ExcelReader, request: Request) -> str:
    """The named sheet, else the first that has the expected columns, else the first."""
    names, wanted = workbook.sheet_names, request.settings.sheet
    if wanted is not None:
        by_position = {str(index + 1): name for index, name in enumerate(names)}
        if sheet := wanted if wanted in names else by_position.get(wanted):
            return sheet
        raise TreesError(
            f"{request.origin.name} has no sheet {quoted(wanted)}.",
            f"Its sheets are {listed([quoted(name) for name in names], 20)}.",
            choice("For the first", sheet=names[0]),
        )
    if len(names) == 1:
        return names[0]
    expected = set(map(loosely, request.expected))

    def rank(name: str) -> tuple[bool, int, bool]:
        sheet = workbook.load_sheet(name, header_row=None, n_rows=_SAMPLE_ROWS, dtypes="string")
        rows = [cells for _, cells in _as_rows(sheet.to_polars())]
        # A sheet that describes the columns names them too, but among fewer cells.
        found = max((len(expected & set(map(loosely, row))) for row in rows), default=0)
        return sheet.visible == "visible", found, sheet.width > 2 and sheet.height > sheet.width

    return max(names, key=rank)


def _as_rows(cells: pl.DataFrame) -> list[Row]:
    return [(k + 1, [cell or "" for cell in row]) for k, row in enumerate(cells.iter_rows())]


def _read_cells(workbook: fastexcel.ExcelReader, name: str) -> tuple[list[pl.Series], int]:
    """Every cell as text, and the first column's place in the sheet.

    The reader rounds numbers in text, so they come from a second reading, as do times.
    """
    load = partial(workbook.load_sheet, name, header_row=None, skip_rows=0)
    sheet, durations = load(dtypes="string"), cache(lambda: load(dtypes="duration").to_polars())
    columns = []
    for text, numbers in zip(sheet.to_polars(), load(dtypes="float").to_polars(), strict=True):
        was_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        text = numbers.cast(pl.String).zip_with(was_rounded, text).alias(text.name)
        if text.str.contains(_FIRST_YEAR).any():
            spans = durations()[text.name]
            if (spans.dt.total_days() <= 366).all():
                text = _as_clocks(spans).fill_null(text)
        columns.append(text)
    return columns, sheet.selected_columns[0].absolute_index if columns else 0


def _as_clocks(spans: pl.Series) -> pl.Series:
    def write(milliseconds: int) -> str:
        minutes, rest = divmod(abs(milliseconds), 60_000)
        seconds = f"{rest / 1000:06.3f}".removesuffix(".000")
        return f"{'-' * (milliseconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds}"

    cells = spans.dt.total_milliseconds().to_list()
    return pl.Series([cell if cell is None else write(cell) for cell in cells], dtype=pl.String)


def _read_parts(content: bytes, sheet: int) -> tuple[bytes, bytes]:
    """The XML of a sheet and of the workbook's strings, for what the reader does not tell."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entry = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("*/{*}sheet")[sheet]
        link = next(value for key, value in entry.attrib.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        part = {item.attrib["Id"]: item.attrib["Target"] for item in links}[link]
        strings = (name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml")
        xml = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
        return xml, b"".join(map(archive.read, strings))


def _error_cells(xml: bytes) -> dict[tuple[int, str], list[int]]:
    """The rows of each error, such as #DIV/0!, in each column. The reader leaves them empty."""
    errors: dict[tuple[int, str], list[int]] = {}
    for letters, row, inside in _ERROR_CELL.findall(xml) if b't="e"' in xml else ():
        if value := re.search(rb"<v>(.+?)</v>", inside):
            errors.setdefault((_column_index(letters), value[1].decode()), []).append(int(row) - 1)
    return errors


def _merged_cells(xml: bytes, first_row: int, height: int) -> dict[int, tuple[list[int], ...]]:
    """For each column, the rows that a merged cell covers, and the top row that has its value."""
    merged: dict[int, tuple[list[int], ...]] = {}
    for letters, top, bottom in _MERGED_CELL.findall(xml):
        if int(top) >= first_row and (covered := range(int(top), min(int(bottom), height))):
            rows, tops = merged.setdefault(_column_index(letters), ([], []))
            rows += covered
            tops += [int(top) - 1] * len(covered)
    return merged


def _column_index(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))) - 1
