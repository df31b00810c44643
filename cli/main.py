"""The `trees` command: its subcommands, and how each kind of failure ends."""

import importlib
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from trees.errors import TreesError

from .commands import COMMANDS
from .process import run_as_process

if TYPE_CHECKING:
    import typer

BAD_INPUT = 2


def main() -> None:
    run_as_process(lambda: run(None))


def run(arguments: list[str] | None) -> int:
    """Run one command line, and give its exit status. None is this process's own.

    Typer then reads it, and on Windows expands its wildcards, which no shell has done.
    """
    given = sys.argv[1:] if arguments is None else arguments
    # Only the command that was asked for is loaded, which keeps every start short.
    chosen = [name for name in given[:1] if name in COMMANDS]
    try:
        build_app(chosen or COMMANDS)(arguments if given else ["--help"], prog_name="trees")
    except SystemExit as ending:
        return int(ending.code or 0)
    except TreesError as error:
        return report(error)
    except RuntimeWarning:  # see `process._prepare`
        fix = 'Install the build for older processors: pip install "polars[rtcompat]"'
        return report(TreesError("Polars needs features that this processor lacks.", fix))
    except MemoryError:
        return report(TreesError("Out of memory.", "Try fewer --jobs, rows or trees."))
    return 0


def report(error: TreesError) -> int:
    from .render.console import print_error

    print_error(error)
    return BAD_INPUT


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    import typer

    from .options import with_option_groups

    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(f"trees {version('trees-lab')}")
            raise typer.Exit

    version_option = typer.Option(
        "--version", help="Show the version and exit.", callback=print_version, is_eager=True
    )

    @app.callback()
    def trees(version: Annotated[bool, version_option] = False) -> None:
        """Exact, fast and reproducible experiments with decision trees, forests and boosting.

        \b
        Try the packaged example, then your own table:
          trees sweep
          trees sweep --data FILE --target COLUMN
        """

    for name in names:
        module = importlib.import_module(f".commands.{name}", __package__)
        app.command(name)(with_option_groups(getattr(module, name)))
    return app
