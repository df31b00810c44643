"""The one path that every experiment's command takes, from a config to its files and the screen.

All outputs are checked before the work, and the results are safe before any other is written.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from trees.errors import TreesError
from trees.files import is_stdout, is_stream, write_atomically
from trees.outputs import RESULTS, check_figure, check_output, check_predictions

from .options import RunOptions

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig
    from trees.results.document import Result


def run_and_report(command: str, loaded: LoadedConfig, run: RunOptions) -> None:
    from trees.experiments.running import Execution
    from trees.results.files import choose_path, to_json

    from .render.console import notice, showing_progress

    path = choose_path(loaded, command, run.out)
    check_output(path, RESULTS, loaded.inputs, force=run.force)
    _check_predictions(loaded, run, results=path)
    _check_figures(loaded, run, results=path)

    # Finished tasks are kept until the results file is safely written.
    with Execution(run.jobs, run.scheduler, resume=True, notice=notice) as execution:
        with showing_progress(command) as execution.progress:
            from trees.experiments.run import run_experiment

            result = run_experiment(command, loaded.config, execution, None, loaded)
        document = to_json(result, Path() if is_stream(path) else path.parent)
        write_atomically(path, document)

    from trees.display.notices import notices

    from .render.results import print_result

    for line in notices(result):
        notice(line)
    if not is_stdout(path):
        if run.json:
            sys.stdout.buffer.write(document)
        elif not (run.predictions and is_stdout(run.predictions)):
            print_result(result)
        notice(f"Wrote {path}")
    if run.predictions:
        from trees.export.held_out import save_predictions

        save_predictions(result, run.predictions, jobs=run.jobs)
        if not is_stdout(run.predictions):
            notice(f"Wrote {run.predictions}")
    _save_figures(result, run)


def _check_predictions(loaded: LoadedConfig, run: RunOptions, results: Path) -> None:
    if not run.predictions:
        return
    if is_stdout(run.predictions) and (run.json or is_stdout(results)):
        raise TreesError(
            f"--predictions - and {'--json' if run.json else '-o -'} would both write to stdout.",
            "Use --predictions predictions.csv.",
        )
    check_predictions(run.predictions, [*loaded.inputs, results], force=run.force)


def _check_figures(loaded: LoadedConfig, run: RunOptions, results: Path) -> None:
    protected = [*loaded.inputs, results]
    for path in filter(None, (run.plot, run.regions)):
        check_figure(path, protected, force=run.force)
        protected.append(path)
    if run.regions:
        from trees.data.load import load_dataset
        from trees.display.figures.regions import check_regions

        config = loaded.config
        check_regions(load_dataset(config.dataset, config.split, config.seed).schema)


def _save_figures(result: Result, run: RunOptions) -> None:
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
    from .render.console import notice

    try:
        yield
    except TreesError:
        raise
    except Exception as error:
        fix = "The results file is complete; only the figure is missing."
        raise TreesError(f"Could not draw {path}: {error}", fix) from error
    notice(f"Wrote {path}")
