"""Write commands.md from the app's own help. Run it after changing a command or an option."""

import inspect
from pathlib import Path

import typer
from trees_cli.main import build_app

PAGE = Path(__file__).with_name("commands.md")
EXPERIMENTS = ("sweep", "forest", "boost", "prune", "compare")
INTRODUCTION = """\
# Commands

<!-- Written by docs/make_commands.py. -->

Tables go to stdout; progress, notices and errors go to stderr. An option beats the
[config](config.md), and the config beats the default. `trees COMMAND --help` prints a command's
options, and `trees --version` the version.

| exit status | meaning |
| --- | --- |
| 0 | fine, also when a pipe closed early |
| 1 | `diff` or `check` found a difference |
| 2 | bad input, or an output that cannot be written |
| 70 | a bug in `trees`; `TREES_DEBUG=1` prints its traceback |
| 130 | interrupted |
"""


def render() -> str:
    commands = typer.main.get_command(build_app()).commands
    first, *others = (option_rows(commands[name]) for name in EXPERIMENTS)
    shared = [row for row in first if all(row in rows for rows in others)]
    sections = [INTRODUCTION]
    for name, command in commands.items():
        rows = option_rows(command)
        sections += [f"## {usage(name, command)}\n", f"{inspect.cleandoc(command.help)}\n"]
        if name in EXPERIMENTS:
            sections.append("It also takes the [experiment options](#experiment-options).\n")
            rows = [row for row in rows if row not in shared]
        sections.append(table(rows))
    return "\n".join([*sections, "## Experiment options\n", table(shared)])


def usage(name, command) -> str:
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    return " ".join(["trees", name, *map(argument_name, arguments)])


def argument_name(argument) -> str:
    name = (argument.metavar or argument.name.upper()).strip("[].") + "..." * (argument.nargs < 0)
    return name if argument.required else f"[{name}]"


def option_rows(command) -> list[tuple[str, str]]:
    return [(spelling(parameter), parameter.help or "") for parameter in command.params]


def spelling(parameter) -> str:
    if parameter.param_type_name == "argument":
        return argument_name(parameter).strip("[]")
    names = ", ".join(sorted(parameter.opts, key=len))
    return names if parameter.is_flag else f"{names} {parameter.metavar or parameter.name.upper()}"


def table(rows: list[tuple[str, str]]) -> str:
    lines = [("argument or option", "meaning"), ("---", "---")]
    lines += [(f"`{name}`", meaning) for name, meaning in rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
