"""A figure as a file, or in a notebook."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

from matplotlib.figure import Figure

from trees.display.figures.canvas import WIDE, render
from trees.display.figures.scores import draw_result
from trees.display.labels import figure_title
from trees.files import write_atomically
from trees.outputs import check_figure
from trees.results.document import Result
from trees.text import plain

_PNG_SCALE = 2  # figures have twice a page's pixels, so that they are sharp on any screen


@dataclass(frozen=True, eq=False, repr=False)
class Plot:
    """A figure that is drawn when shown or saved, and never touches pyplot."""

    name: str
    draw: Callable[[], Figure]

    @classmethod
    def of_result(cls, result: Result) -> Self:
        return cls(figure_title(result), partial(draw_result, result))

    def __repr__(self) -> str:
        return plain(f"<Plot: {self.name}>")

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a .png, .svg or .pdf file, as `--plot` does. The path is checked first."""
        kind = check_figure(Path(path), force=force)
        write_atomically(Path(path), render(self.draw, kind))

    def saved_to(self, path: str | PathLike[str] | None, force: bool) -> Self:
        """Itself, having been saved if there is a path."""
        if path is not None:
            self.save(path, force=force)
        return self

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """PNG, because Jupyter and GitHub show it even in a notebook that is not trusted."""
        picture = render(self.draw, "png")
        return picture, {"width": int.from_bytes(picture[16:20]) // _PNG_SCALE}  # from its header


def save_plot(result: Result, path: str | PathLike[str], *, force: bool = False) -> None:
    """The experiment's curves, or its comparison."""
    Plot.of_result(result).save(path, force=force)


def save_regions(
    result: Result, path: str | PathLike[str], jobs: int | None = None, *, force: bool = False
) -> None:
    """The decision regions of the experiment's models. This reads the table again."""
    from trees.display.figures.regions import draw_regions, find_regions
    from trees.experiments.refit import load_scored_table

    def draw() -> Figure:
        return draw_regions(result, find_regions(result, load_scored_table(result), jobs), WIDE)

    Plot("decision regions", draw).save(path, force=force)
