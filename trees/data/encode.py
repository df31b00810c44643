"""Tables as matrices of floats: an estimator's X, and new rows for a trained model.

The general way is to make a `Table` and apply the rules in `columns/`. That loads Polars, and is
slow for a few rows. So columns that are stored as what they are, numbers as numbers and text as
text, are taken straight from `readers.native`. Both ways give the same matrix.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trees.arrays import Array, Flags, Floats
from trees.config.dataset import ReadSettings
from trees.errors import TreesError
from trees.text import counted, shown_path

from .columns.matching import level_encoder
from .date_parts import source_columns, with_parts
from .names import name_columns, positional_name
from .readers import native
from .schema import Feature

if TYPE_CHECKING:
    from .table import Table

Features = tuple[Feature, ...]

_DEFAULTS = ReadSettings()
_WITHOUT_MERGING = ReadSettings(similar_text="keep")
_FEW_ROWS = 800  # up to here, looking up every cell is quicker than finding the distinct ones


def encode_features(frame: Any) -> tuple[Features, Floats]:
    """Decide each column's kind and encode it, leaving none out. Booleans become 0 and 1."""
    if (matrix := native.as_matrix(frame)) is not None:
        header = native.read_header(frame) or [""] * matrix.shape[1]
        return tuple(map(_number_feature, name_columns(header), matrix.T)), matrix

    from .readers.frames import take_apart

    header, columns = take_apart(frame)
    X = np.empty((len(columns[0]), len(columns)), order="F")
    features = []
    for index, (name, column) in enumerate(zip(name_columns(header), columns, strict=True)):
        decided = _decide_native(column, name) if native.is_frame(frame) else None
        feature, X[:, index] = decided or _decide_in_table(column, name)
        features.append(feature)
    return tuple(features), X


def _decide_native(series: Any, name: str) -> tuple[Feature, Array] | None:
    """What `_decide_in_table` would give, for numbers and for obvious text. Otherwise None."""
    from .columns.decide import is_obvious_text
    from .columns.levels import Levels, find_levels, in_lower_case_if_boolean

    column = getattr(series, "array", series)
    if (numbers := native.as_numbers(column)) is not None:
        return _number_feature(name, numbers), numbers
    if not native.is_categorical(column) and (text := native.factorize_text(column)):
        cells = Levels(tuple(text[0]), text[1])
        if is_obvious_text(cells, _WITHOUT_MERGING, takes_notes=False):
            levels = find_levels(cells, _WITHOUT_MERGING, is_declared=True)
            return in_lower_case_if_boolean(levels).as_feature(name)
    return None


def _decide_in_table(column: Any, name: str) -> tuple[Feature, Floats]:
    from .columns.decide import decide_column

    table = read_rows({name: column}, (), _WITHOUT_MERGING)
    if table.columns[name].dtype.to_python() is bool:
        return Feature(name), table.columns[name].cast(float).to_numpy()
    try:
        return decide_column(table, name)
    except TreesError as error:  # its choices are dataset settings, which an estimator lacks
        fix = "Convert the column to numbers or dates, or to the category type if it is text."
        raise TreesError(error.cause, fix) from None


def _number_feature(name: str, values: Array) -> Feature:
    return Feature(name, empty=bool(values[0] != values[0] and np.isnan(values).all()))


def encode_like(
    features: Sequence[Feature], source: Any, settings: ReadSettings | None = None
) -> tuple[Floats, dict[str, int]]:
    """Encode a file, a frame or a `Table` from `read_rows` as the training rows were encoded.

    Columns are matched by name or, where they have none, by position. Also gives, for each column
    that has any, the number of cells with a level that training never saw.
    """
    if any(feature.part for feature in features):
        columns = source_columns(features)
        read, new_levels = encode_like(columns, source, settings)
        return with_parts(features, columns, read.T), new_levels
    settings = settings or _DEFAULTS
    X = None
    if not (settings.missing or settings.skip_rows):  # only a `Table` applies these
        if native.is_frame(source):
            X = encode_frame(features, source, settings)
        else:
            X = _encode_array(features, source)
    if X is None:
        from .columns.apply import read_columns

        table, names = read_rows(source, features, settings), [it.name for it in features]
        X = read_columns(table, table.match(names, names), features)
    return X, _settle_new_levels(features, X)


def _settle_new_levels(features: Sequence[Feature], X: Floats) -> dict[str, int]:
    """Count the new levels, whose codes have a fraction. In ordered columns make them missing."""
    text = [index for index, feature in enumerate(features) if feature.kind == "category"]
    if not text or (len(X) <= _FEW_ROWS and not _is_new(X.T[text]).any()):  # quicker than the loop
        return {}
    counts = {}
    for index in text:
        if (is_new := _is_new(X[:, index])).any():
            counts[features[index].name] = int(np.count_nonzero(is_new))
            if features[index].ordered:
                X[is_new, index] = np.nan
    return counts


def _is_new(codes: Floats) -> Flags:
    return np.floor(codes) < codes


def _encode_array(features: Sequence[Feature], source: Any) -> Floats | None:
    """An array of numbers as it is, if all the features are numbers. Otherwise None."""
    matrix = native.as_matrix(source)
    if matrix is not None and matrix.shape[1] != len(features):
        raise TreesError(
            f"The array has {counted(matrix.shape[1], 'column')}, "
            f"and the model takes {counted(len(features), 'feature')}.",
            "Give one column for each feature, in the order of training.",
        )
    return matrix if all(feature.kind == "number" for feature in features) else None


def encode_frame(features: Sequence[Feature], frame: Any, settings: ReadSettings) -> Floats | None:
    """The encoded rows of a frame, or None if any column needs parsing or is named differently."""
    header = native.read_header(frame)
    are_numbers = all(feature.kind == "number" for feature in features)
    is_in_order = are_numbers and header == [feature.name for feature in features]
    if is_in_order and (matrix := native.as_matrix(frame)) is not None:
        return matrix
    columns = dict(zip(name_columns(header), native.list_columns(frame), strict=True))
    X = np.empty((len(features), len(frame)))
    for index, feature in enumerate(features):
        if (column := columns.get(feature.name)) is None or feature.kind == "date":
            return None
        if feature.empty:
            values: Array | None = np.full(len(frame), np.nan)
        elif feature.kind == "number":
            values = _encode_numbers(column)
        else:
            values = _encode_text(feature, column, settings)
        if values is None:
            return None
        X[index] = values
    return X.T


def _encode_numbers(column: Any) -> Array | None:
    numbers = native.as_numbers(column)
    if numbers is None and len(column) <= _FEW_ROWS:  # if all are missing, they have no type
        cells = native.list_cells(column)
        return native.as_numbers([None if native.is_missing(cell) else cell for cell in cells])
    return numbers


def _encode_text(feature: Feature, column: Any, settings: ReadSettings) -> Floats | None:
    if len(column) <= _FEW_ROWS:
        return _look_up(feature, native.list_cells(column), settings)
    if (text := native.factorize_text(column)) is None:
        return None
    distinct, rows = text
    codes = _look_up(feature, [*distinct, None], settings)
    return None if codes is None else codes.take(rows)


def _look_up(feature: Feature, cells: list[Any], settings: ReadSettings) -> Floats | None:
    """Each cell's code, or None if a cell is neither text nor missing."""
    with suppress(KeyError, TypeError):  # mostly, every cell is exactly a level of training
        return np.fromiter(map(feature.codes.__getitem__, cells), np.float64, len(cells))
    if not all(isinstance(cell, str) or native.is_missing(cell) for cell in cells):
        return None
    encode = level_encoder(feature, settings)
    codes = {cell: encode(cell) for cell in set(cells) if isinstance(cell, str)}
    return np.array([codes.get(cell, np.nan) for cell in cells])


def read_rows(
    source: Any,
    features: Sequence[Feature],
    settings: ReadSettings | None = None,
    keep: Sequence[str] = (),
) -> "Table":
    """The rows to predict, as a `Table`. Columns in `keep` stay text, to be copied to the output.

    A row of empty cells gets a prediction, except at the end of a sheet, where it is padding.
    """
    from .readers.files import holds_records, read_file
    from .readers.frames import read_frame
    from .table import Origin, Request, Table

    settings = settings or _DEFAULTS
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | Path):
        return read_frame(source, settings)
    features = source_columns(features)
    names = tuple(feature.name for feature in features)
    as_text = (*keep, *(it.name for it in features if it.kind != "number" or it.decimal == "comma"))
    # In a file with no header, a feature goes by its position.
    as_text += tuple(positional_name(k) for k, name in enumerate(names) if name in as_text)
    origin = Origin(shown_path(source), settings.skip_rows)
    table = read_file(Request(Path(source), origin, settings, names, as_text))
    # Every row up to the last that has a cell.
    is_row = np.logical_or.accumulate(~table.empty_rows()[::-1])[::-1]
    if not (is_row.all() or holds_records(Path(source))):
        table.notes.append(f"Left out {counted(int((~is_row).sum()), 'empty row')} at the end.")
        table.keep(is_row)
    return table
