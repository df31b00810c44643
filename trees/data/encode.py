"""Features for the estimators, and new rows encoded as a model's training rows were.

A table of plain numbers goes straight to NumPy; Polars is loaded only for anything else.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np

from trees.arrays import Array, Floats
from trees.config.dataset import ReadSettings
from trees.data.columns.matching import level_encoder
from trees.errors import TreesError
from trees.text import counted, shown_path

from .names import name_columns, positional_name
from .readers import native as plain
from .schema import Feature

if TYPE_CHECKING:
    from .table import Table

Features = tuple[Feature, ...]

_DEFAULTS, _AS_IS = ReadSettings(), ReadSettings(similar_text="keep")
_FEW_CELLS = 500  # copying so few is quicker than asking pandas for their types


def encode_features(frame: Any) -> tuple[Features, Floats]:
    """Type every column and leave none out. Booleans are 0 and 1, as in scikit-learn."""
    if (matrix := plain.as_matrix(frame)) is not None:
        header = plain.read_header(frame) or [""] * matrix.shape[1]
        return tuple(map(_number_feature, name_columns(header), matrix.T)), matrix

    from trees.data.readers.frames import take_apart

    header, columns = take_apart(frame)
    arrays = plain.list_columns(frame) if plain.is_frame(frame) else None
    X = np.empty((len(columns[0]), len(columns)), order="F")
    features = []
    for index, (name, column) in enumerate(zip(name_columns(header), columns, strict=True)):
        typed = arrays and _type_plain_column(arrays[index], name)
        feature, X[:, index] = typed or _type_column(read_rows({name: column}, (), _AS_IS), name)
        features.append(feature)
    return tuple(features), X


def _type_plain_column(column: Any, name: str) -> tuple[Feature, Array] | None:
    from trees.data.columns.decide import is_plainly_text
    from trees.data.columns.levels import Levels, find_levels, in_lower_case_if_boolean

    if (numbers := plain.as_numbers(column)) is not None:
        return _number_feature(name, numbers), numbers
    if not plain.is_categorical(column) and (text := plain.distinct_text(column)):
        cells = Levels(tuple(text[0]), text[1])
        if is_plainly_text(cells, _AS_IS):
            levels = find_levels(cells, _AS_IS, is_declared=True)
            return in_lower_case_if_boolean(levels).as_feature(name)
    return None


def _number_feature(name: str, values: Array) -> Feature:
    return Feature(name, empty=bool(values[0] != values[0] and np.isnan(values).all()))


def _type_column(table: "Table", name: str) -> tuple[Feature, Floats]:
    from trees.data.columns.decide import decide_column

    if table.columns[name].dtype.to_python() is bool:
        return Feature(name), table.columns[name].cast(float).to_numpy()
    try:
        return decide_column(table, name)
    except TreesError as error:  # an estimator has no dataset settings to advise
        fix = "Convert the column to numbers or dates, or to the category type if it is text."
        raise TreesError(error.cause, fix) from None


def encode_like(
    features: Sequence[Feature], source: Any, settings: ReadSettings | None = None
) -> tuple[Floats, dict[str, int]]:
    """One encoded row for each row of a file, a frame or a `Table` from `read_rows`.

    Columns are matched by name or, where they have none, by position. Also gives, for each column
    that has any, the number of cells with a level that training never saw.
    """
    settings = settings or _DEFAULTS
    takes_plain = not (settings.missing or settings.skip_rows)
    if takes_plain and (matrix := _take_whole(features, source)) is not None:
        return matrix, {}
    is_plain_frame = takes_plain and plain.is_frame(source)
    encoded = encode_frame(features, source, settings) if is_plain_frame else None
    X, text = encoded or _encode_table(features, read_rows(source, features, settings))
    new_levels = {}
    for index in text:
        column = X[:, index]
        if (is_new := np.floor(column) < column).any():
            new_levels[features[index].name] = int(np.count_nonzero(is_new))
            if features[index].ordered:
                column[is_new] = np.nan
    return X, new_levels


def _take_whole(features: Sequence[Feature], source: Any) -> Floats | None:
    """An array or a frame of numbers that is laid out as the model's features, or else None."""
    takes_numbers = all(feature.kind == "number" for feature in features)
    if plain.is_frame(source):
        is_large = takes_numbers and len(source) * len(features) > _FEW_CELLS
        is_whole = is_large and plain.read_header(source) == [feature.name for feature in features]
        return plain.as_matrix(source) if is_whole else None
    matrix = plain.as_matrix(source)
    if matrix is not None and matrix.shape[1] != len(features):
        raise TreesError(
            f"The array has {counted(matrix.shape[1], 'column')}, "
            f"and the model takes {counted(len(features), 'feature')}.",
            "Give one column for each feature, in the order of training.",
        )
    return matrix if takes_numbers else None


def _encode_table(features: Sequence[Feature], table: "Table") -> tuple[Floats, list[int]]:
    """The encoded rows, and which of the columns are text."""
    from trees.data.columns.apply import read_columns

    names = [feature.name for feature in features]
    X = read_columns(table, table.match(names, names), features)
    return X, [index for index, feature in enumerate(features) if feature.kind == "category"]


def read_rows(
    source: Any,
    features: Sequence[Feature],
    settings: ReadSettings | None = None,
    keep: Sequence[str] = (),
) -> "Table":
    """The rows to predict. Columns in `keep` stay as typed, so that they can be passed on.

    A row of empty cells is a row, except at the end of a sheet, where it is padding.
    """
    from trees.data.readers.files import holds_records, read_file
    from trees.data.readers.frames import read_frame

    from .table import Origin, Request, Table

    settings = settings or _DEFAULTS
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | Path):
        return read_frame(source, settings)
    names = tuple(feature.name for feature in features)
    as_text = (*keep, *(it.name for it in features if it.kind != "number" or it.decimal == "comma"))
    # In a file with no header, a feature goes by its position.
    as_text += tuple(positional_name(k) for k, name in enumerate(names) if name in as_text)
    origin = Origin(shown_path(source), settings.skip_rows)
    table = read_file(Request(Path(source), origin, settings, names, as_text))
    is_row = np.logical_or.accumulate(~table.empty_rows()[::-1])[::-1]
    if not (is_row.all() or holds_records(Path(source))):
        table.notes.append(f"Left out {counted(int((~is_row).sum()), 'empty row')} at the end.")
        table.keep(is_row)
    return table


# MERGED New rows in a frame whose columns have the names and the kinds that they had in training.

# Up to here, looking at each cell is quicker than finding the distinct ones.
_FEW_ROWS = 800
_NUMBERS = {float, int, bool, NoneType, np.float64, np.int64, np.bool_}

# A column's codes, or None if it is not text; and whether any cell is not spelled as in training.
_Codes = tuple[Floats | None, bool]


def encode_frame(
    features: Sequence[Feature], frame: Any, settings: ReadSettings
) -> tuple[Floats, list[int]] | None:
    """The encoded rows, and the columns that may hold new levels. None if any needs reading."""
    names = name_columns(plain.read_header(frame))
    columns = dict(zip(names, plain.list_columns(frame), strict=True))
    X, doubtful = np.empty((len(features), len(frame))), []
    is_short = len(frame) <= _FEW_ROWS
    for index, feature in enumerate(features):
        if (column := columns.get(feature.name)) is None or feature.kind == "date":
            return None
        if feature.empty:
            values: Array | None = np.full(len(frame), np.nan)
        elif feature.kind == "number":
            values = _read_numbers(column, is_short)
        else:
            values, has_others = _read_text(feature, column, is_short, settings)
            doubtful += [index] * has_others
        if values is None:
            return None
        X[index] = values
    return X.T, doubtful


def _read_numbers(column: Any, is_short: bool) -> Array | None:
    numbers = plain.as_numbers(column)
    if numbers is None and is_short:  # a gap in a single row leaves its column without a type
        cells = plain.list_cells(column)
        return np.array(cells, np.float64) if set(map(type, cells)) <= _NUMBERS else None
    return numbers


def _read_text(feature: Feature, column: Any, is_short: bool, settings: ReadSettings) -> _Codes:
    if is_short:
        codes, has_others = _look_up(feature, plain.list_cells(column), settings)
        if codes is not None:
            return codes, has_others
    if distinct := plain.distinct_text(column):
        cells, rows = distinct
        codes, has_others = _look_up(feature, [*cells, None], settings)
        return None if codes is None else codes.take(rows), has_others
    numbers = plain.as_numbers(column)  # pandas takes a column of gaps for numbers
    return numbers if numbers is not None and np.isnan(numbers).all() else None, False


def _look_up(feature: Feature, cells: list[Any], settings: ReadSettings) -> _Codes:
    try:
        with suppress(KeyError):
            return _translate(cells, feature.codes), False
        codes = dict.fromkeys(cells, np.nan)
    except TypeError:  # a cell that cannot be hashed is no text
        return None, False
    encode = level_encoder(feature, settings)
    for cell in codes:
        if isinstance(cell, str):
            codes[cell] = feature.codes[cell] if cell in feature.codes else encode(cell)
        elif not (cell is None or (isinstance(cell, float) and cell != cell)):
            return None, False
    return _translate(cells, codes), True


def _translate(cells: list[Any], codes: dict[Any, float]) -> Floats:
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))
