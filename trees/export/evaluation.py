"""`trees.evaluate`, and an evaluation that can show itself."""

import json
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING

from trees.config.reading import change_reading
from trees.display.evaluation import (
    evaluation_findings,
    evaluation_lines,
    evaluation_tables,
    scale_for,
)
from trees.errors import TreesWarning
from trees.experiments.evaluation import Request, evaluate_model
from trees.experiments.labelled import Roles
from trees.models.model import as_model
from trees.models.quantiles import read_levels
from trees.results import evaluation as document
from trees.text import counted, plain, shorten

from .notebook import html_fragment

if TYPE_CHECKING:
    from .figures import Plot


class Evaluation(document.Evaluation):
    """How good a model is on some labelled rows. `scores` holds each metric by its name."""

    def __str__(self) -> str:
        """The tables and findings, as the command prints them."""
        return "\n".join(line.text for line in evaluation_lines(self))

    def __repr__(self) -> str:
        name, score = next(iter(self.scores.items()))
        scale, rows = scale_for(self, name), counted(self.rows, "row")
        headline = f"{scale.label} {scale.score(score)}"
        return plain(f"<Evaluation: {shorten(self.target, 30)}, {rows}; {headline}>")

    def _repr_html_(self) -> str:
        return html_fragment(self.notices, evaluation_tables(self), evaluation_findings(self))

    def to_json(self) -> str:
        """What `--json` prints."""
        # Python's own float format is the same in every version; Pydantic's is not.
        return json.dumps(self.model_dump(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def plot(self, path: str | PathLike[str] | None = None, force: bool = False) -> "Plot":
        """The figure of `--plot`, which a notebook displays. With `path`, it is saved as well."""
        from trees.display.figures.evaluation import draw_evaluation

        from .figures import Plot

        return Plot(f"evaluation of {self.target}", partial(draw_evaluation, self)).saved_to(
            path, force
        )


def evaluate(
    model: object,
    table: object,
    *,
    target: str | int | None = None,
    weight: str | int | None = None,
    positive: object = None,
    threshold: float | str | None = None,
    quantiles: str | float | Iterable[float] | None = None,
    skip_unseen: bool = False,
    set: Mapping[str, object] | None = None,
    jobs: int | None = None,
) -> Evaluation:
    """Score a model on rows whose target is known, with every metric that applies.

    `model` is a `Model`, its file or a fitted estimator, and `table` a file, a data frame or a dict
    of columns. `target` and `weight` name columns, and are by default those of training. The other
    options are those of `trees evaluate`.
    """
    fitted = as_model(model, "evaluate")
    request = Request(
        change_reading(fitted.read_settings, set or {}, "evaluate"),
        Roles(_as_name(target), _as_name(weight), skip_unseen),
        positive,
        threshold,
        () if quantiles is None else read_levels(quantiles),
    )
    found = evaluate_model(fitted, table, request, jobs)
    for notice in found.notices:
        warnings.warn(notice, TreesWarning, stacklevel=2)
    return Evaluation.model_construct(found.model_fields_set, **dict(found))


def _as_name(column: str | int | None) -> str | None:
    return None if column is None else str(column)
