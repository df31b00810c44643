"""The one path that sweep, forest, prune and compare take from a config to the screen."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from trees.files import is_stdout, is_stream, write_atomically
from trees.outputs import RESULTS, check_output

from .figures import check_figures, save_figures
from .options import RunOptions

if TYPE_CHECKING:
    from trees.config.load import LoadedConfig
    from trees.results.document import Command


def run_and_report(command: "Command", loaded: "LoadedConfig", run: RunOptions) -> None:
    from trees.experiments.running import Execution
    from trees.results.files import choose_path, to_json

    from .console import notice
    from .progress import showing_progress

    path = choose_path(loaded, command, run.out)
    check_output(path, RESULTS, loaded.inputs, force=run.force)
    check_figures(loaded, run, results=path)

    # Finished tasks are kept until the results file is safely written.
    with Execution(run.jobs, run.scheduler, resume=True, notice=notice) as execution:
        with showing_progress(command) as execution.progress:
            from trees.experiments.run import run_experiment

            result = run_experiment(command, loaded.config, execution, None, loaded.own_file)
        document = to_json(result, Path() if is_stream(path) else path.parent)
        write_atomically(path, document)

    from .tables import print_notices, print_result

    print_notices(result)
    if not is_stdout(path):
        if run.json:
            sys.stdout.buffer.write(document)
        else:
            print_result(result)
        notice(f"Wrote {path}")
    save_figures(result, run)
