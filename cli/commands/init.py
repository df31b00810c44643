"""`trees init`."""

from pathlib import Path
from typing import Annotated

import typer

from trees.errors import TreesError
from trees.shell import quote

from ..options import ConfigOptions, Force, Target, Task, option


def init(
    data: Annotated[str, typer.Argument(metavar="DATA", help="The table to learn from.")],
    target: Target = None,
    task: Task = None,
    set: Annotated[
        list[str] | None,
        option("KEY.PATH=VALUE", "Set a dataset or split key. May be repeated.", "--set"),
    ] = None,
    out: Annotated[
        Path | None, option("FILE", "The config to write. Default: NAME.yaml.", "--out", "-o")
    ] = None,
    force: Force = False,
) -> None:
    """Write a commented config for a data file.

    It lists what was decided about each column, for you to change. Only --force replaces a file.
    """
    from trees.config.paths import with_relative_paths
    from trees.data.load import load_dataset
    from trees.export.starter_config import starter_config
    from trees.files import check_writable, is_stream, write_atomically

    from ..render.console import notice

    for assignment in set or ():
        if not assignment.strip().startswith(("dataset", "split")):
            fix = "Set the other keys by editing the config."
            raise TreesError(f"--set {assignment}: init takes dataset and split keys.", fix)
    loaded = ConfigOptions(data=data, target=target, task=task, set=set).load(None, "init")
    path = out or Path(f"{loaded.name}.yaml")
    check_writable(path, loaded.inputs)
    if (path.is_symlink() or path.exists()) and not (force or is_stream(path)):
        fix = "Name another file with -o, or replace it with --force."
        raise TreesError(f"{path} already exists.", fix)

    table = load_dataset(loaded.config.dataset, loaded.config.split, loaded.config.seed)
    config = with_relative_paths(
        loaded.config, Path.cwd() if is_stream(path) else path.absolute().parent
    )
    write_atomically(path, starter_config(table, config.dataset, config.split).encode())
    for line in table.reading.lines():
        notice(line)
    if not is_stream(path):
        notice(f"Wrote {path}. Try: trees sweep {quote(path)}", style="none")
