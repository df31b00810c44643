"""Features for the estimators, and new rows encoded as a model's training rows were.

A table of plain numbers goes straight to NumPy; Polars is loaded only for anything else.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats
from ..config.dataset import ReadSettings
from ..errors import TreesError
from .names import name_columns
from .schema import Feature
from .wording import counted, shown_path

if TYPE_CHECKING:
    from .table import Table

Features = tuple[Feature, ...]


def encode_features(frame: Any) -> tuple[Features, Floats]:
    """Type every column and leave none out. Booleans are 0 and 1, as in scikit-learn."""
    if plain := _plain_numbers(frame):
        header, X = plain
        return tuple(map(Feature, name_columns(header or [""] * X.shape[1]))), X

    from .columns import is_plainly_text
    from .levels import Levels, find_levels, in_lower_case_if_boolean
    from .readers.frames import read_directly, take_apart

    settings = ReadSettings(similar_text="keep")
    header, columns = take_apart(frame)
    X = np.empty((len(columns[0]), len(columns)), order="F")
    features = []
    for index, (name, column) in enumerate(zip(name_columns(header), columns, strict=True)):
        cells = read_directly(column)
        if isinstance(cells, np.ndarray):
            feature, X[:, index] = Feature(name), cells
        elif isinstance(cells, Levels) and is_plainly_text(cells, settings):
            levels = in_lower_case_if_boolean(find_levels(cells, settings))
            feature, X[:, index] = levels.as_feature(name)
        else:
            feature, X[:, index] = _type_column(read_rows({name: column}, (), settings), name)
        features.append(feature)
    return tuple(features), X


def _type_column(table: "Table", name: str) -> tuple[Feature, Floats]:
    from .columns import read_as, type_column

    if table.columns[name].dtype.to_python() is bool:
        return Feature(name), read_as(table, name, Feature(name))
    try:
        return type_column(table, name)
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
    takes_plain = settings is None or not (settings.missing or settings.skip_rows)
    if takes_plain and (plain := _plain_numbers(source)):
        header, X = plain
        if not header and X.shape[1] != len(features):
            raise TreesError(
                f"The array has {counted(X.shape[1], 'column')}, "
                f"and the model takes {counted(len(features), 'feature')}.",
                "Give one column for each feature, in the order of training.",
            )
        in_order = not header or header == [feature.name for feature in features]
        if in_order and all(feature.kind == "number" for feature in features):
            return X, {}

    is_frame = hasattr(source, "iloc") or hasattr(source, "get_columns")
    direct = _encode_directly(features, source, settings) if takes_plain and is_frame else None
    if direct is not None:
        X = direct
    else:
        from .columns import read_as

        table, names = read_rows(source, features, settings), [it.name for it in features]
        X = np.empty((len(table.rows), len(features)), order="F")
        for index, name in enumerate(table.match(names, names)):
            X[:, index] = read_as(table, name, features[index])
    text = [index for index, feature in enumerate(features) if feature.kind == "category"]
    counts = {features[k].name: np.count_nonzero(np.floor(X[:, k]) < X[:, k]) for k in text}
    return X, {name: int(count) for name, count in counts.items() if count}


def _encode_directly(
    features: Sequence[Feature], frame: Any, settings: ReadSettings | None
) -> Floats | None:
    """A frame that has each feature under its own name and as its own kind, or else None."""
    from .levels import Levels, encode_as
    from .readers.frames import read_directly, take_apart

    header, columns = take_apart(frame)
    by_name, settings = (
        dict(zip(name_columns(header), columns, strict=True)),
        settings or ReadSettings(),
    )
    X = np.empty((len(frame), len(features)), order="F")
    for index, feature in enumerate(features):
        cells = read_directly(by_name[feature.name]) if feature.name in by_name else None
        if isinstance(cells, np.ndarray) and feature.kind == "number":
            X[:, index] = cells
        elif isinstance(cells, Levels) and feature.kind == "category":
            X[:, index] = encode_as(feature.levels, cells, settings)
        else:
            return None
    return X


def read_rows(
    source: Any,
    features: Sequence[Feature],
    settings: ReadSettings | None = None,
    keep: Sequence[str] = (),
) -> "Table":
    """The rows to predict. Columns in `keep` stay as typed, so that they can be passed on.

    A row of empty cells is a row, except at the end of a sheet, where it is padding.
    """
    from .readers.files import holds_records, read_file
    from .readers.frames import read_frame
    from .readers.request import Request
    from .table import Origin, Table

    settings = settings or ReadSettings()
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | Path):
        return read_frame(source, settings)
    names = tuple(feature.name for feature in features)
    as_text = (*keep, *(feature.name for feature in features if feature.kind != "number"))
    origin = Origin(shown_path(source), settings.skip_rows)
    table = read_file(Request(Path(source), origin, settings, names, as_text))
    is_row = np.logical_or.accumulate(~table.empty_rows()[::-1])[::-1]
    if not (is_row.all() or holds_records(Path(source))):
        table.notes.append(f"Left out {counted(int((~is_row).sum()), 'empty row')} at the end.")
        table.keep(is_row)
    return table


def _plain_numbers(frame: Any) -> tuple[list[str], Floats] | None:
    """The names, if any, and the values of an array or a pandas frame that holds only numbers."""
    if isinstance(frame, np.ndarray):
        if frame.ndim == 2 and frame.dtype.kind in "biuf":
            return [], np.asarray(frame, dtype=np.float64)
    elif hasattr(frame, "iloc") and frame.ndim == 2:
        dtypes = set(frame.dtypes.tolist())
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            return list(map(str, frame.columns.tolist())), frame.to_numpy(dtype=np.float64)
    return None
