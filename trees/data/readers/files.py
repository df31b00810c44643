"""Opening a data file by its ending, and saying why when that fails."""

import json
import re
import zlib
from pathlib import Path

import polars as pl

from trees.data.dataset import check_size
from trees.data.table import Request, Table
from trees.errors import TreesError, choice
from trees.files import exists
from trees.text import first_line, listed, quoted

from .arff import is_arff, read_arff
from .delimited import read_delimited
from .frames import check_not_forked, read_frame, with_arrow_orders

_PARQUET, _JSON = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst", ".7z", ".npz")
# Python's json module writes these, though JSON does not allow them.
_NOT_JSON = re.compile(r'(?<!\\)(": ?)(NaN|-?Infinity)(?= ?[,}])')


def read_file(request: Request) -> Table:
    check_not_forked()
    name = request.origin.name
    try:
        _check_is_file(request.path, name)
        table = _read_by_ending(request)
    except UnicodeError:
        raise _encoding_error(request) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise TreesError(
            f"Cannot read {name}: {str(reason).lower()}.",
            "Check the path, and that the file is whole and may be read.",
        ) from None
    check_size(name, len(table.rows), len(table.columns))
    if skipped := request.origin.skipped:
        table.notes.append(f"Skipped row{'s' * (len(skipped) > 1)} {listed(skipped)}, as asked.")
    return table


def _check_is_file(path: Path, name: str) -> None:
    if re.search(r"(^|/)(https?|s3|gs|ftp):/", str(path)) and not path.exists():
        raise TreesError(f"{name} is a URL, and only files are read.", "Download it first.")
    if not exists(path):
        raise TreesError(f"The data file {name} does not exist.", "Check the path.")
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise TreesError(f"{name} is {kind}.", "Give a data file, such as a CSV file.")


def holds_records(path: Path) -> bool:
    """Whether the format stores records. In a sheet or a CSV file, empty rows may be padding."""
    return _ending(path) in (*_PARQUET, *_JSON, ".arff")


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_by_ending(request: Request) -> Table:
    ending = _ending(request.path)
    if ending in (".xlsx", ".xlsm"):
        from .workbook import read_workbook

        return read_workbook(request)
    if ending in _PARQUET:
        return read_frame(_read_parquet(request), request.settings, request.origin)
    if ending in _JSON:
        table = read_frame(_read_json(request), request.settings, request.origin)
        table.declared_text = frozenset()  # JSON has no dates or NaN, so strings stand in for them
        return table
    if ending in _UNSUPPORTED:
        raise TreesError(
            f"{request.origin.name}: {ending} files cannot be read as a table.",
            "Save or unpack it as CSV, TSV, .xlsx, Parquet or JSON Lines.",
        )
    is_declared = ending == ".arff" or is_arff(request)
    return read_arff(request) if is_declared else read_delimited(request)


def _read_parquet(request: Request) -> pl.DataFrame:
    try:
        with request.path.open("rb") as file:
            frame = pl.read_parquet(file)
            if coded := [name for name, dtype in frame.schema.items() if dtype == pl.Categorical]:
                from pyarrow.parquet import ParquetFile

                file.seek(0)
                return with_arrow_orders(frame, ParquetFile(file).read(coded))
            return frame
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        raise TreesError(
            f"{request.origin.name} cannot be read as Parquet: {first_line(error)}.",
            "Export it again.",
        ) from None


def _read_json(request: Request) -> pl.DataFrame:
    """One object a line, or one array of objects."""
    name = request.origin.name
    with request.open_text(newline=None) as file:
        text = file.read()
    if not text.strip():
        raise TreesError(f"{name} is empty.", "Check that it was saved or exported in full.")
    if "NaN" in text or "Infinity" in text:
        text = _NOT_JSON.sub(r'\1"\2"', text)
    is_array = re.match(r"\s*\[", text) is not None
    try:
        read = pl.read_json if is_array else pl.read_ndjson
        return read(text.encode(), infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = f"{name} is not a table of JSON objects: {first_line(error)}."
    for number, line in enumerate([] if is_array else text.split("\n"), start=1):
        if line.strip() and not _is_json_object(line):
            cause = f"{name}, line {number} is not a JSON object: {quoted(line)}."
            break
    raise TreesError(cause, "Write one object a line, with one kind of value under each key.")


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError, RecursionError:
        return False


def _encoding_error(request: Request) -> TreesError:
    return TreesError(
        f"{request.origin.name} is not {request.settings.encoding} text.",
        "Save it as UTF-8, or name its encoding.",
        choice("For most Western Windows files", encoding="cp1252"),
        choice("For Excel's Unicode text", encoding="utf-16"),
    )
