"""The one path that sweep, forest, prune and compare take from a config to the screen."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from trees.errors import TreesError
from trees.files import check_writable, write_atomically

from .options import RunOptions

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig
    from trees.results.document import Command, Result

PLOT_ENDINGS = (".png", ".svg", ".pdf")


def run_and_report(command: "Command", loaded: "LoadedConfig", run: RunOptions) -> None:
    from trees.experiments.running import Execution
    from trees.results.files import default_path, to_json

    from .console import notice
    from .progress import showing_progress

    path = run.out or default_path(loaded, command)
    check_writable(path, protected=loaded.inputs)
    if run.plot:
        _check_plot(run.plot, protected=[*loaded.inputs, path])

    # Finished tasks are kept until the results file is safely written.
    with Execution(run.jobs, run.scheduler, resume=True, notice=notice) as execution:
        with showing_progress(command) as execution.progress:
            from trees.experiments.run import run_experiment

            result = run_experiment(command, loaded.config, execution)
        document = to_json(result, path.parent)
        write_atomically(path, document)

    from .tables import print_notices, print_result

    print_notices(result)
    if run.json:
        sys.stdout.buffer.write(document)
    else:
        print_result(result)
    notice(f"Wrote {path}")
    if run.plot:
        _save_plot(result, run.plot)
        notice(f"Wrote {run.plot}")


def _check_plot(path: Path, protected: list[Path]) -> None:
    if path.suffix.lower() not in PLOT_ENDINGS:
        fix = f"End its name with one of {', '.join(PLOT_ENDINGS)}."
        raise TreesError(f"--plot {path}: this is no kind of figure that can be drawn.", fix)
    check_writable(path, protected)


def _save_plot(result: "Result", path: Path) -> None:
    try:
        from trees.export.figures import save_plot

        save_plot(result, path)
    except TreesError:
        raise
    except Exception as error:
        fix = "The results file is complete; only the figure is missing."
        raise TreesError(f"Could not draw {path}: {error}", fix) from error
