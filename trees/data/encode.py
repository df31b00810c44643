"""Tables as matrices of floats: an estimator's X, and new rows for a trained model.

The general way is to make a `Table` and apply the rules in `columns/`. That loads Polars, and is
slow for a few rows. So columns that are stored as what they are, numbers as numbers and text as
text, are taken straight from `readers.native`. Both ways give the same matrix.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trees.arrays import Array, Floats
from trees.config.dataset import ReadSettings
from trees.errors import TreesError
from trees.text import counted, shown_path

from .columns.levels import find_levels, in_lower_case_if_boolean, is_obvious_text, levels_in_order
from .columns.matching import encode_levels, prepare_levels
from .dataset import check_size
from .date_parts import source_columns, with_parts
from .names import name_columns, positional_name
from .readers import native
from .schema import Feature

if TYPE_CHECKING:
    from .table import Table

Features = tuple[Feature, ...]

_DEFAULTS = ReadSettings()
_WITHOUT_MERGING = ReadSettings(similar_text="keep")


def encode_features(table: Any) -> tuple[Features, Floats]:
    """Decide each column's kind and encode it, leaving none out. Booleans become 0 and 1."""
    if (matrix := native.as_matrix(table)) is not None:
        header = native.read_header(table) or [""] * matrix.shape[1]
        return tuple(map(_number_feature, name_columns(header), matrix.T, strict=True)), matrix

    features: dict[int, Feature] = {}  # by position
    if native.is_frame(table):
        check_size(native.FRAME, *table.shape)
        names, X = name_columns(native.read_header(table)), np.empty(table.shape, order="F")
        for index, feature, values in _decide_stored(native.list_columns(table), names):
            features[index], X[:, index] = feature, values
    if not features or len(features) < len(names):  # no frame, or some columns need parsing
        from .readers.frames import take_apart

        header, columns = take_apart(table)
        if not features:
            names, X = name_columns(header), np.empty((len(columns[0]), len(header)), order="F")
        for index in filterfalse(features.__contains__, range(len(names))):
            features[index], X[:, index] = _decide_in_table(columns[index], names[index])
    return tuple(features[index] for index in range(len(names))), X


def _decide_stored(columns: list[Any], names: list[str]) -> Iterator[tuple[int, Feature, Array]]:
    """What `_decide_in_table` would give, for the columns of numbers or of obvious text."""
    others = {}
    for index, column in enumerate(columns):
        if (numbers := native.as_numbers(column)) is not None:
            yield index, _number_feature(names[index], numbers), numbers
        else:
            others[index] = column
    for index, factors in native.factorize(others):
        if factors and (found := _decide_text(columns[index], factors, names[index])):
            prepare_levels(found[0])
            yield index, *found


def _decide_text(column: Any, factors: native.Factors, name: str) -> tuple[Feature, Floats] | None:
    """A categorical of strings, or strings that are obviously text. None for any other column."""
    if (texts := _list_texts(factors.cells)) is None:
        return None
    cells = levels_in_order(texts, *factors)
    if not native.is_categorical(column):
        if not is_obvious_text(cells, _WITHOUT_MERGING, takes_notes=False):
            return None
        levels = find_levels(cells, _WITHOUT_MERGING, is_declared=True)
        return in_lower_case_if_boolean(levels).as_feature(name)
    if (order := native.read_order(column)) is None:
        levels = find_levels(cells.without_unused(), _WITHOUT_MERGING, is_declared=True)
        return levels.as_feature(name)
    if _list_texts(order) is None:
        return None
    return levels_in_order(order, *factors).as_feature(name, ordered=True)


def _list_texts(cells: list[Any]) -> list[str] | None:
    """The strings among the cells. None unless all the others are missing."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    others = (cell for cell in cells if not isinstance(cell, str))
    return texts if len(texts) == len(cells) or all(map(native.is_missing, others)) else None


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
    if not (settings.missing or settings.skip_rows):  # only a `Table` applies these
        if native.is_frame(source):
            if encoded := _encode_frame(features, source, settings):
                return encoded
        elif (X := _encode_array(features, source)) is not None:
            return X, {}
    X = _encode_in_table(features, source, settings)
    text = [index for index, feature in enumerate(features) if feature.kind == "category"]
    return X, _settle_new_levels(features, X, text)


def _encode_in_table(features: Sequence[Feature], source: Any, settings: ReadSettings) -> Floats:
    from .columns.apply import read_columns

    table, names = read_rows(source, features, settings), [it.name for it in features]
    return read_columns(table, table.match(names, names), features)


def _settle_new_levels(
    features: Sequence[Feature], X: Floats, columns: Iterable[int]
) -> dict[str, int]:
    """Count the new levels, whose codes have a fraction. In ordered columns make them missing."""
    counts = {}
    for index in columns:
        codes = X[:, index]
        if count := np.count_nonzero(is_new := np.floor(codes) < codes):
            counts[features[index].name] = int(count)
            if features[index].ordered:
                codes[is_new] = np.nan
    return counts


def _encode_array(features: Sequence[Feature], source: Any) -> Floats | None:
    """An array of numbers as it is, if all the features are numbers. Otherwise None."""
    matrix = native.as_matrix(source)
    if matrix is not None and matrix.shape[1] != len(features):
        raise TreesError(
            f"The array has {counted(matrix.shape[1], 'column')}, "
            f"and the model takes {counted(len(features), 'feature')}.",
            "Give one column for each feature, in the order of training.",
        )
    return matrix if _are_numbers(features) else None


def _are_numbers(features: Sequence[Feature]) -> bool:
    return all(feature.kind == "number" for feature in features)


def _encode_frame(
    features: Sequence[Feature], frame: Any, settings: ReadSettings
) -> tuple[Floats, dict[str, int]] | None:
    """`encode_like` for a frame that has every column under its exact name. Otherwise None."""
    header, names = native.read_header(frame), [feature.name for feature in features]
    places: Sequence[int] = range(len(names))
    if header != names:
        by_name = dict(zip(name_columns(header), range(len(header)), strict=True))
        if not by_name.keys() >= set(names):
            return None
        places = [by_name[name] for name in names]
    elif _are_numbers(features) and (matrix := native.as_matrix(frame)) is not None:
        return matrix, {}

    columns = native.list_columns_of_one_row(frame) or native.list_columns(frame)
    X, text, to_parse = np.empty((len(frame), len(features)), order="F"), {}, []
    for index, (feature, place) in enumerate(zip(features, places, strict=True)):
        if feature.empty:
            X[:, index] = np.nan
        elif feature.kind == "category":
            text[index] = columns[place]
        elif feature.kind == "number" and (numbers := _encode_numbers(columns[place])) is not None:
            X[:, index] = numbers
        else:
            to_parse.append(index)

    inexact = set(text)  # the columns that may have a new level
    for index, factors in native.factorize(text):
        feature = features[index]
        if factors and all(map(feature.codes.__contains__, factors.cells)):
            inexact.remove(index)
            codes = list(map(feature.codes.__getitem__, factors.cells))
        elif not (factors and (codes := _encode_cells(feature, factors.cells, settings))):
            to_parse.append(index)
            continue
        np.array(codes).take(factors.codes, out=X[:, index], mode="clip")  # "raise" would copy

    if to_parse := sorted(to_parse):
        from .readers.frames import take_apart

        series = take_apart(frame)[1]
        rest = {names[index]: series[places[index]] for index in to_parse}
        X[:, to_parse] = _encode_in_table([features[index] for index in to_parse], rest, settings)
    return X, _settle_new_levels(features, X, sorted(inexact))


def _encode_cells(feature: Feature, cells: list[Any], settings: ReadSettings) -> list[float]:
    """The code of each distinct cell. Empty if one is neither text nor missing."""
    if (texts := _list_texts(list(filterfalse(feature.codes.__contains__, cells)))) is None:
        return []
    matched = dict(zip(texts, encode_levels(feature, texts, settings), strict=True))
    known = map(feature.codes.get, cells, repeat(np.nan))
    return list(map(matched.get, cells, known, strict=True))


def _encode_numbers(column: Any) -> Array | None:
    numbers = native.as_numbers(column)
    if numbers is None and len(column) <= native.FEW_CELLS:  # if all are missing, they have no type
        cells = native.list_cells(column)
        return native.as_numbers([None if native.is_missing(cell) else cell for cell in cells])
    return numbers


def read_rows(
    source: Any,
    features: Sequence[Feature],
    settings: ReadSettings | None = None,
    keep: Sequence[str] = (),
) -> Table:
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
