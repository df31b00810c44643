"""The figures of an experiment, as files."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from trees.display.figures.canvas import WIDE, render
from trees.display.figures.scores import draw_result
from trees.files import write_atomically
from trees.outputs import check_figure
from trees.results.document import Result


def save_figure(
    draw: Callable[[], Figure], path: str | PathLike[str], *, force: bool = False
) -> None:
    """Write a .png, .svg or .pdf file. Nothing is drawn until the path has been checked."""
    kind = check_figure(Path(path), force=force)
    write_atomically(Path(path), render(draw, kind))


def save_plot(result: Result, path: str | PathLike[str], *, force: bool = False) -> None:
    """The experiment's curves, or its comparison."""
    save_figure(lambda: draw_result(result), path, force=force)


def save_regions(
    result: Result, path: str | PathLike[str], jobs: int | None = None, *, force: bool = False
) -> None:
    """The decision regions of the experiment's models. This reads the table again."""
    from trees.display.figures.regions import draw_regions, find_regions
    from trees.experiments.refit import load_scored_table

    def draw() -> Figure:
        return draw_regions(result, find_regions(result, load_scored_table(result), jobs), WIDE)

    save_figure(draw, path, force=force)
