"""Results as one web page, which holds its own pictures and runs no script.

Each ends with the command line that runs its experiment again, with no config file.
"""

import json
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from trees.config.dataset import BUILT_IN
from trees.config.experiment import Config
from trees.config.load import load_config
from trees.config.overrides import SHORTHANDS, Option
from trees.config.paths import IN_MEMORY, with_relative_paths
from trees.config.settings import by_dotted_key
from trees.config.usage import used_settings
from trees.data.dataset import Dataset
from trees.display.dimensions import is_grid
from trees.display.figures.bars import draw_importances
from trees.display.figures.canvas import NARROW, WIDE, render
from trees.display.figures.explanation import draw_explanation, explanation_title
from trees.display.figures.regions import draw_regions, find_regions, has_regions
from trees.display.figures.scores import draw_result, picture_title
from trees.display.refit import Refit
from trees.display.tree.drawing import draw_tree
from trees.display.tree.rules import to_rules
from trees.display.tree.scene import Scene
from trees.display.tree.view import TreeView
from trees.errors import TreesError
from trees.experiments.explanation import Choices, explain_rows
from trees.experiments.kinds import find_experiment
from trees.experiments.refit import load_scored_table
from trees.results.document import Result, Row
from trees.shell import assignment, quote
from trees.text import plain

from .explanation import explanation_findings, importance_table, sample_notice
from .findings import findings
from .labels import cell_name, cell_of, depth_label, row_name, rows_by_rate, scale_of, summary_of
from .notices import notices
from .tables import TextTable, tables

_NODES_DRAWN = {"wide": 19, "narrow": 7}
_NODES_IN_RULES = 127
_ROWS_EXPLAINED = 500

# The keys that every experiment has an option for.
_OPTIONS = {name: name for name in ("seed", "repeats", "folds", "metric")} | {
    key: name.replace("_", "-")
    for name, key in SHORTHANDS.items()
    if name not in ("max_depth", "n_trees", "max_features")
}
_OWN_OPTIONS = {
    "sweep": {"depths": "depths", "sample": "sample"},
    "forest": {"forest.n_trees": "n-trees"},
    "boost": {"boost.n_trees": "n-trees", "boost.learning_rate": "learning-rate"},
}


class Picture(NamedTuple):
    """A figure for a wide screen and for a phone, each as a data address."""

    description: str
    wide: str
    narrow: str


class TreePart(NamedTuple):
    caption: str
    scenes: dict[str, Scene]
    rules: str


class ExplanationPart(NamedTuple):
    caption: str
    findings: list[str]
    table: TextTable
    figure: Picture


@dataclass
class Section:
    """`left_out` says why there is no tree, if the table cannot be had again."""

    name: str
    result: Result
    figure: Picture
    importances: Picture | None = None
    regions: Picture | None = None
    tree: TreePart | None = None
    explanation: ExplanationPart | None = None
    left_out: str = ""


@dataclass
class Report:
    jobs: int | None = None
    sections: list[Section] = field(default_factory=list)

    def add(self, name: str, result: Result) -> Section:
        """`name` is the results file, as the reader should type it."""
        figure = _picture(picture_title(result), partial(draw_result, result))
        section = Section(name, result, figure)
        if result.forest:
            draw_bars = partial(draw_importances, result, result.forest)
            section.importances = _picture("Which columns matter", draw_bars)
        self.sections.append(section)
        try:
            data = load_scored_table(result)
        except TreesError as error:
            section.left_out = f"{error.cause} The tree, explanation and regions are left out."
            return section
        section.tree = _show_tree(result, data, self.jobs)
        section.explanation = _show_explanation(result, data, self.jobs)
        if has_regions(data.schema):
            draw_panels = partial(draw_regions, result, find_regions(result, data, self.jobs))
            section.regions = _picture("Decision regions", draw_panels)
        return section

    def to_html(self) -> str:
        pages = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        pages.filters |= {
            "plain": plain,
            "quote": quote,
            "findings": findings,
            "notices": notices,
            "tables": tables,
            "command": command_for,
            "question": lambda result: str(find_experiment(result.command).__doc__).split("\n")[0],
            "headline": _headline,
            "source": lambda result: load_config(result.config).name,
            "svg": lambda scene: Markup(scene.to_svg(is_inline=True)),
        }
        return pages.get_template("report.html").render(sections=self.sections)


def _headline(result: Result) -> tuple[str, str, str, str]:
    """For the overview: the metric, the headline model, its test score and the baseline's."""
    scale, row = scale_of(result), summary_of(result)
    return scale.label, row_name(row), scale.score(row.test), scale.score(result.baseline)


def _picture(description: str, draw: Callable[[float], Figure]) -> Picture:
    wide, narrow = (b64encode(render(partial(draw, width), "svg")) for width in (WIDE, NARROW))
    start = "data:image/svg+xml;base64,"
    return Picture(description, start + wide.decode(), start + narrow.decode())


def _show_tree(result: Result, data: Dataset, jobs: int | None) -> TreePart:
    row, which = _telling_row(result)
    refit = Refit.of_row(result, row, data, jobs)
    model = refit.tree()
    name = "The tree" if refit.spec.n_trees == 1 else f"The {refit.spec.noun}'s first tree"
    view = TreeView(model, max_nodes=_NODES_IN_RULES, X=refit.X)
    scenes = {
        screen: draw_tree(TreeView(model, max_nodes=n, X=refit.X))
        for screen, n in _NODES_DRAWN.items()
    }
    part = f"{view.rows[0]:,} of " * (view.rows[0] < len(refit.holdout.fit_rows))
    caption = f"{name}{which}, grown on {part}the {refit.rows}: {view.size}."
    return TreePart(caption, scenes, to_rules(view))


def _show_explanation(result: Result, data: Dataset, jobs: int | None) -> ExplanationPart | None:
    """Of the headline model, on test rows. A model that asks nothing has none."""
    row = summary_of(result)
    refit = Refit.of_row(result, row, data, jobs)
    holdout, model = refit.holdout, refit.model()
    held, seed = holdout.held_rows, result.config.seed
    numbers = held + 1 if data.row_numbers is None else data.row_numbers[held]
    choices = Choices(sample=_ROWS_EXPLAINED, seed=seed)
    found = explain_rows(model, holdout.data.X[held], numbers, choices, jobs)
    if not found.importances[0].mean_abs_shap:
        return None
    caption = f"For the headline model ({row_name(row)}), on test rows. {sample_notice(found)}"
    figure = _picture(explanation_title(found), partial(draw_explanation, found))
    return ExplanationPart(caption, explanation_findings(found), importance_table(found), figure)


def _telling_row(result: Result) -> tuple[Row, str]:
    """The row whose tree says most about a result, and the words that follow `The tree`."""
    if result.tree:
        return summary_of(result), " that cross-validation chose"
    if result.forest:
        return result.rows[-1], ""
    if is_grid(result):
        row = summary_of(result)
        which = "recommended" if row.recommended else "best"
        return row, f" of the {which} cell ({cell_name(cell_of(row))})"
    if result.rows[0].key == "depth":
        rows = [*rows_by_rate(result).values()][-1]
        row = next((row for row in rows if row.recommended), rows[-1])
        which = "recommended" if row.recommended else "greatest"
        return row, f" at the {which} depth ({depth_label(row.depth)})"
    # One tree says more than the first of a forest, and a baseline says nothing.
    row = min(result.rows, key=lambda row: (row.leaves == 1, row.has("features_drawn")))
    return row, f" of the model {row.model}"


def command_for(result: Result) -> str | None:
    """From the packaged config if that can give the same settings, or else from the defaults."""
    config = result.config
    if config.dataset.source == IN_MEMORY:
        return None
    options = _OPTIONS | _OWN_OPTIONS.get(result.command, {})
    for base in [config.dataset.source, None] if config.dataset.source in BUILT_IN else [None]:
        changes = _changes(base, result)
        if _gives(base, changes, result):
            words = ["trees", result.command, *filter(None, [base])]
            for key, text in changes.items():
                if key.startswith("vary."):
                    words += ["--vary", f"{key.removeprefix('vary.')}={text}"]
                elif key in options:
                    words += [f"--{options[key]}", text]
                else:
                    words += ["--set", f"{key}={text}"]
            return " ".join(map(quote, words))
    return None


def _changes(base: str | None, result: Result) -> dict[str, str]:
    start = load_config(base).config if base else Config.model_validate({})
    before = _by_key(start.model_dump(mode="json"))
    if not base:
        del before["dataset.source"]
    if result.config.vary:  # then depths are swept only if they are given
        before.pop("depths", None)
    return {
        key: text for key, text in _used(result.config, result).items() if before.get(key) != text
    }


def _used(config: Config, result: Result) -> dict[str, str]:
    return _by_key(used_settings(with_relative_paths(config, Path()), result.command))


def _by_key(values: dict[str, Any]) -> dict[str, str]:
    # The models are one value, since they replace those of a packaged config.
    settings = by_dotted_key(values, undivided=["compare"])
    return {
        key: ",".join(map(_typed, value)) if key.startswith("vary.") else _typed(value)
        for key, value in settings.items()
    }


def _typed(value: Any) -> str:
    """A value as a person would type it."""
    if isinstance(value, str) and re.fullmatch(r"[\w./][\w./ -]*", value):
        return value
    if isinstance(value, list) and value and not any(isinstance(item, str) for item in value):
        return ",".join(map(_typed, value))
    if isinstance(value, list) and value:
        return assignment("", value).removeprefix("=")
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def _gives(base: str | None, changes: dict[str, str], result: Result) -> bool:
    try:
        loaded = load_config(base, {key: Option(text, "--set") for key, text in changes.items()})
    except TreesError:
        return False
    return _used(loaded.config, result) == _used(result.config, result)
