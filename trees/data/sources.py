"""The table behind a dataset's settings: read, cleared of empty rows and joined to a test file."""

from pathlib import Path

from ..config.dataset import BUILT_IN, DatasetSettings, SplitSettings
from ..config.paths import IN_MEMORY
from ..errors import TreesError
from .assemble import assemble
from .built_in import packaged_file
from .dataset import Dataset
from .odd_rows import check_no_totals, check_no_units_row
from .readers.files import read_file
from .readers.frames import read_frame
from .readers.request import Request
from .roles import assign_roles
from .table import Origin, Table
from .wording import shown_path


def read_dataset(dataset: DatasetSettings, split: SplitSettings, frame: object) -> Dataset:
    expected = tuple(name for name in (dataset.target, *(dataset.features or ())) if name)
    as_text = (*dataset.categorical, *([split.group] if split.group else []))
    if frame is not None:
        table = read_frame(frame, dataset)
    elif dataset.source == IN_MEMORY:
        raise TreesError(
            "The config came from a table in memory.",
            "Save the table to a file, and run the experiment on that; in Python, give it as data.",
        )
    else:
        source = dataset.source
        path = packaged_file(source) if source in BUILT_IN else Path(source)
        origin = Origin(shown_path(source), dataset.skip_rows)
        table = read_file(Request(path, origin, dataset, expected, as_text))
    _drop_empty_rows(table)
    roles = assign_roles(table, dataset, split)
    check_no_units_row(table, roles.candidates)
    check_no_totals(table, roles.categorical)

    if split.test_source is not None:
        origin = Origin(shown_path(split.test_source), dataset.skip_test_rows, "skip_test_rows")
        # What is text in the first file must not lose its spelling to a number in the second.
        as_text = tuple(name for name in roles.used if not table.columns[name].dtype.is_numeric())
        test = read_file(Request(Path(split.test_source), origin, dataset, expected, as_text))
        _drop_empty_rows(test)
        check_no_totals(test, roles.categorical)
        table = table.with_test_rows(test, roles.used)
    return assemble(table, roles, dataset)


def _drop_empty_rows(table: Table) -> None:
    table.keep(~table.empty_rows())
    if len(table.rows) == 0:
        raise TreesError(
            f"{table.origin.name} has no rows of data.",
            "Check that it was saved or exported in full.",
        )
