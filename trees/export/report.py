"""Results as one web page, which holds its own pictures and runs no script."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from ..config.load import load_config
from ..config.model import TreeSettings
from ..errors import TreesError
from ..models.model import Model
from ..results.document import Command, Result
from ..results.findings import findings
from ..results.notices import notices
from ..results.tables import tables
from ..results.words import depth_label, rows_by_rate
from ..shell import quote
from ..text import plain
from .canvas import NARROW, WIDE, render
from .captions import figure_title
from .drawing import draw_tree
from .figures import draw_result
from .importance_figure import draw_importances
from .regions import find_regions, has_regions
from .regions_figure import draw_regions
from .regrow import Regrown
from .reproduce import command_for
from .rules import to_rules
from .scene import Scene
from .view import TreeView

_NODES_DRAWN = {"wide": 19, "narrow": 7}
_NODES_IN_RULES = 127
_QUESTIONS: dict[Command, str] = {
    "sweep": "How do the scores move with depth?",
    "forest": "How good is the forest?",
    "prune": "Which pruned tree does cross-validation choose?",
    "compare": "Which model wins, and by more than luck?",
}
# The settings that make no difference to the decision regions.
_NOT_IN_REGIONS = {"repeats", "folds", "compare"}


class Picture(NamedTuple):
    """A figure for a wide screen and for a phone, each as a data address."""

    description: str
    wide: str
    narrow: str


class ShownTree(NamedTuple):
    caption: str
    scenes: dict[str, Scene]
    rules: str


@dataclass
class Section:
    """`left_out` says why there is no tree, if the table cannot be had again."""

    name: str
    result: Result
    figure: Picture
    importances: Picture | None = None
    regions: Picture | None = None
    tree: ShownTree | None = None
    left_out: str = ""


@dataclass
class Report:
    jobs: int | None = None
    sections: list[Section] = field(default_factory=list)
    _with_regions: set[str] = field(default_factory=set)

    def add(self, name: str, result: Result) -> Section:
        """`name` is the results file, as the reader should type it."""
        figure = _picture(figure_title(result), partial(draw_result, result))
        section = Section(name, result, figure)
        if result.forest:
            draw_bars = partial(draw_importances, result, result.forest)
            section.importances = _picture("Which columns matter", draw_bars)
        self.sections.append(section)
        try:
            regrown = Regrown.of(result, self.jobs)
        except TreesError as error:
            section.left_out = f"{error.cause} The tree and any decision regions are left out."
            return section
        section.tree = _show_tree(result, regrown)
        settings = result.config.model_dump_json(exclude=_NOT_IN_REGIONS)
        if has_regions(regrown.data.schema) and settings not in self._with_regions:
            self._with_regions.add(settings)
            draw_panels = partial(draw_regions, regrown, find_regions(regrown))
            section.regions = _picture("Decision regions at each depth", draw_panels)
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
            "source": lambda result: load_config(result.config).name,
            "svg": lambda scene: Markup(scene.to_svg(is_inline=True)),
        }
        return pages.get_template("report.html").render(
            sections=self.sections, questions=_QUESTIONS
        )


def _picture(description: str, draw: Callable[[float], Figure]) -> Picture:
    wide, narrow = (b64encode(render(partial(draw, width), "svg")) for width in (WIDE, NARROW))
    start = "data:image/svg+xml;base64,"
    return Picture(description, start + wide.decode(), start + narrow.decode())


def _show_tree(result: Result, regrown: Regrown) -> ShownTree:
    name, model = _telling_tree(result, regrown)
    view = TreeView(model, max_nodes=_NODES_IN_RULES)
    scenes = {screen: draw_tree(TreeView(model, max_nodes=n)) for screen, n in _NODES_DRAWN.items()}
    caption = f"{name}, grown on the {regrown.rows}: {view.size}."
    return ShownTree(caption, scenes, to_rules(view))


def _telling_tree(result: Result, regrown: Regrown) -> tuple[str, Model]:
    """The tree that says most about a result, and its name."""
    config = result.config

    def but(**settings: object) -> TreeSettings:
        return config.tree.model_copy(update=settings)

    if result.tree:
        chosen = regrown.tree(but(ccp_alpha=result.tree.ccp_alpha))
        return "The tree that cross-validation chose", chosen
    if result.command == "forest":
        return "The forest's first tree", regrown.tree_of_forest(0)
    if result.command == "sweep":
        rows = [*rows_by_rate(result).values()][-1]
        row = next((row for row in rows if row.recommended), rows[-1])
        settings = but(max_depth=row.depth)
        depth = f"{'the recommended' if row.recommended else 'the greatest'} depth"
        depth += f" ({depth_label(row.depth)})"
        if config.sweep_forest:
            return f"The forest's first tree at {depth}", regrown.tree_of_forest(0, settings)
        return f"The tree at {depth}", regrown.tree(settings)
    for name, model in config.compare.items():
        settings, forest = model.resolve(config)
        if not (forest or model.baseline or model.prune):
            return f"The model {name}", regrown.tree(settings)
    return "A single tree with the config's settings", regrown.tree()
