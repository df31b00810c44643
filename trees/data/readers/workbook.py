"""Excel workbooks."""

import io
import re
import zipfile
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from ...errors import TreesError
from ..cells import usual_decimal_mark
from ..names import loosely
from ..table import Table
from ..wording import listed, option, quoted
from .header import Row, find_header
from .request import Request

_SAMPLE_ROWS = 200
_ERROR_CELL = re.compile(
    rb'<c\b(?=[^>]*\bt="e")[^>]*\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(.*?)</c>', re.S
)


def read_workbook(request: Request) -> Table:
    content = request.path.read_bytes()
    try:
        workbook = fastexcel.read_excel(content)
        sheet = _choose_sheet(workbook, request)
        cells = _read_cells(workbook, sheet, content)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, ElementTree.ParseError, KeyError):
        raise TreesError(
            f"{request.origin.name} is damaged, protected by a password or not an Excel workbook.",
            "Save it again as .xlsx or CSV.",
        ) from None
    named_row = request.settings.header if isinstance(request.settings.header, int) else 0
    sample = _as_rows(cells.head(named_row + _SAMPLE_ROWS))
    header = find_header(sample, request)
    names, unnamed = header.names(cells.width)
    columns = {name: column.alias(name) for name, column in zip(names, cells, strict=True)}
    notes = [f"Read the sheet {quoted(sheet)}."] if len(workbook.sheet_names) > 1 else []
    table = Table(request.origin, columns, np.arange(1, len(cells) + 1), request.settings, unnamed)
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
            f"Its sheets are {listed([quoted(name) for name in names], 20)}: "
            f"use, say, {option('sheet', names[0])}",
        )
    if len(names) == 1:
        return names[0]
    expected = set(map(loosely, request.expected))

    def promise(name: str) -> tuple[bool, int, bool]:
        sheet = workbook.load_sheet(name, header_row=None, n_rows=_SAMPLE_ROWS, dtypes="string")
        rows = [cells for _, cells in _as_rows(sheet.to_polars())]
        # A sheet that describes the columns names them too, but among fewer cells.
        found = max(((len(expected & set(map(loosely, row)))) for row in rows), default=0)
        return sheet.visible == "visible", found, sheet.width > 2 and sheet.height > sheet.width

    return max(names, key=promise)


def _as_rows(cells: pl.DataFrame) -> list[Row]:
    return [(k + 1, [cell or "" for cell in row]) for k, row in enumerate(cells.iter_rows())]


def _read_cells(workbook: fastexcel.ExcelReader, name: str, content: bytes) -> pl.DataFrame:
    """Every cell as text. The reader rounds numbers in text, so they come from a second reading."""
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    exact = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, numbers in zip(sheet.to_polars(), exact, strict=True):
        was_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        columns.append(numbers.cast(pl.String).zip_with(was_rounded, text))
    for (column, error), rows in _error_cells(content, workbook.sheet_names.index(name)).items():
        columns[column - sheet.selected_columns[0].absolute_index].scatter(rows, error)
    return pl.DataFrame(columns)


def _error_cells(content: bytes, sheet: int) -> dict[tuple[int, str], list[int]]:
    """The rows of each error, such as #DIV/0!, in each column. The reader leaves them empty."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entry = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("*/{*}sheet")[sheet]
        link = next(value for key, value in entry.attrib.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        part = {item.attrib["Id"]: item.attrib["Target"] for item in links}[link]
        xml = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    errors: dict[tuple[int, str], list[int]] = {}
    for letters, row, inside in _ERROR_CELL.findall(xml) if b't="e"' in xml else ():
        column = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1
        if value := re.search(rb"<v>(.+?)</v>", inside):
            errors.setdefault((column, value[1].decode()), []).append(int(row) - 1)
    return errors
