"""`trees.explain`, and an explanation that can show itself."""

import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trees.arrays import Floats, Ints
from trees.config.dataset import ReadSettings
from trees.config.reading import change_reading
from trees.data.encode import read_rows
from trees.data.readers.summary_rows import check_no_totals
from trees.display.explanation import explanation_findings, explanation_tables, sample_notice
from trees.display.tables import WIDTH
from trees.display.terminal import Line, bullet_lines, table_lines
from trees.errors import TreesWarning
from trees.experiments.explanation import Choices, explain_rows
from trees.models.model import Model, as_model
from trees.results import explanation as document
from trees.text import counted, plain, shorten

from .notebook import html_fragment

if TYPE_CHECKING:
    from .figures import Plot


class Explanation(document.Explanation):
    """Why a model predicts what it does: its `importances`, `dependence` and rows' `reasons`."""

    def lines(self, width: int = WIDTH) -> list[Line]:
        """The tables and findings, as the command prints them."""
        lines = [line for table in explanation_tables(self) for line in table_lines(table, width)]
        return lines + bullet_lines(explanation_findings(self), width)

    def __str__(self) -> str:
        return "\n".join(line.text for line in self.lines())

    def __repr__(self) -> str:
        rows, first = counted(self.sampled_rows, "row"), shorten(self.importances[0].column, 30)
        return plain(f"<Explanation: {shorten(self.target, 30)}, {rows}; {first} matters most>")

    def _repr_html_(self) -> str:
        notes = [sample_notice(self)]
        return html_fragment(notes, explanation_tables(self), explanation_findings(self))

    def to_json(self) -> str:
        """What `--json` prints."""
        return json.dumps(asdict(self), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def plot(self, path: str | PathLike[str] | None = None, force: bool = False) -> "Plot":
        """The figure of `--plot`, which a notebook displays. With `path`, it is saved as well."""
        from trees.display.figures.explanation import draw_explanation

        from .figures import Plot

        return Plot(f"explanation of {self.target}", partial(draw_explanation, self)).saved_to(
            path, force
        )


def explain(
    model: object,
    table: object,
    *,
    row: int | Iterable[int] = (),
    column: str | Iterable[str] = (),
    label: object = None,
    top: int = Choices.top,
    sample: int = Choices.sample,
    seed: int = Choices.seed,
    set: Mapping[str, object] | None = None,
    jobs: int | None = None,
) -> Explanation:
    """Which columns matter to a model, in which direction, and why some rows got their predictions.

    `model` is a `Model`, its file or a fitted estimator. The options are those of `trees explain`.
    A frame's rows count from 1, and a file's as in a spreadsheet.
    """
    fitted = as_model(model, "explain")
    rows = [*row] if isinstance(row, Iterable) else [row]
    columns = [column] if isinstance(column, str | int) else column
    if label is not None:  # it may be as `Model.classes` gives it, such as 1 or True
        names = dict(zip(fitted.classes.tolist(), fitted.schema.classes, strict=True))
        label = names.get(label, label)
    name = None if label is None else str(label)
    choices = Choices(rows, [*map(str, columns)], name, top, sample, seed)
    choices.check(fitted.schema)
    settings = change_reading(fitted.read_settings, set or {}, "explain")
    X, numbers, notices = read_numbered(fitted, table, settings)
    found = Explanation(**vars(explain_rows(fitted, X, numbers, choices, jobs)))
    for notice in filter(None, [*notices, sample_notice(found)]):
        warnings.warn(notice, TreesWarning, stacklevel=2)
    return found


def read_numbered(
    model: Model, source: object, settings: ReadSettings
) -> tuple[Floats, Ints, list[str]]:
    """The encoded rows, their numbers as messages count them, and the notices."""
    if not isinstance(source, str | PathLike):
        rows = model.read(source, settings)
        return rows.X, np.arange(1, len(rows.X) + 1), rows.notices
    table = read_rows(Path(source), model.schema.features, settings)
    check_no_totals(table, [])
    rows = model.read(table, settings)
    return rows.X, table.rows, [*table.notes, *rows.notices]
