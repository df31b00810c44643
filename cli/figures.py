"""An experiment's --plot and --regions: checked before the work, and drawn after its results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from trees.errors import TreesError
from trees.export.kinds import FIGURES, kind_of
from trees.outputs import PICTURE, check_output

from .options import RunOptions

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig
    from trees.results.document import Result


def check_figures(loaded: "LoadedConfig", run: RunOptions, results: Path) -> None:
    protected = [*loaded.inputs, results]
    for path in filter(None, (run.plot, run.regions)):
        kind_of(path, FIGURES)
        check_output(path, PICTURE, protected, force=run.force)
        protected.append(path)
    if run.regions:
        from trees.data.load import load_dataset
        from trees.export.regions import check_regions

        config = loaded.config
        check_regions(load_dataset(config.dataset, config.split, config.seed).schema)


def save_figures(result: "Result", run: RunOptions) -> None:
    if run.plot:
        with _drawing(run.plot):
            from trees.export.figures import save_plot

            save_plot(result, run.plot, force=run.force)
    if run.regions:
        with _drawing(run.regions):
            from trees.export.figures import save_regions

            save_regions(result, run.regions, run.jobs, force=run.force)


@contextmanager
def _drawing(path: Path) -> Iterator[None]:
    from .console import notice

    try:
        yield
    except TreesError:
        raise
    except Exception as error:
        fix = "The results file is complete; only the figure is missing."
        raise TreesError(f"Could not draw {path}: {error}", fix) from error
    notice(f"Wrote {path}")
