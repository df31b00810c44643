"""Write commands.md from the app's own help. Run it after changing a command or an option."""

import inspect
from pathlib import Path

import typer
from trees_cli.main import build_app

PAGE = Path(__file__).with_name("commands.md")
EXPERIMENTS = ("sweep", "forest", "boost", "prune", "compare")
# Options that all of these commands share are listed once, under the title.
GROUPS = {
    "Common options": (*EXPERIMENTS, "fit", "show", "export"),
    "Experiment options": EXPERIMENTS,
}
INTRODUCTION = """\
# Commands

<!-- Written by docs/make_commands.py. -->

Tables go to stdout; progress, notices and errors go to stderr. An option beats the
[config](config.md#where-a-runs-settings-come-from). `trees COMMAND --help` prints a command's
options, and `trees --version` the version.

| exit status | meaning |
| --- | --- |
| 0 | fine, also when a pipe closed early |
| 1 | [`check`, `diff` or `run`](ci.md) found a difference or a broken claim |
| 2 | bad input, or an output that cannot be written |
| 70 | a bug in `trees`; `TREES_DEBUG=1` prints its traceback |
| 130 | interrupted |

## Outputs

- An output replaces only an empty file or an earlier output of its own kind: results, a model,
  predictions, a picture, a report, DOT, rules or ONNX. Any other file takes `--force`.
- One that cannot be written, or is the run's own data, config or model, is refused before the
  work starts. So is a figure with an unknown ending.
- It is written under a temporary name and then renamed, so a kill or a full disk leaves the old
  file whole. A kill at that very moment can leave a hidden `.trees-*.tmp` file beside it.
- `-o -` writes text to stdout. A device such as `/dev/stdout` is added to, never replaced.
- The results file is written before a figure is drawn, so a failed figure never costs it.
"""


def render() -> str:
    commands = typer.main.get_command(build_app()).commands
    rows = {name: option_rows(command) for name, command in commands.items()}
    shared = []
    for title, names in GROUPS.items():
        common = [row for row in rows[names[0]] if all(row in rows[name] for name in names)]
        rows |= {name: [row for row in rows[name] if row not in common] for name in names}
        shared += [f"## {title}\n", table(common)]
    sections = [INTRODUCTION]
    for name, command in commands.items():
        sections += [f"## {usage(name, command)}\n", f"{inspect.cleandoc(command.help)}\n"]
        if links := [link(title) for title, names in GROUPS.items() if name in names]:
            sections.append(f"It also takes {' and '.join(links)}.\n")
        sections.append(table(rows[name]))
    return "\n".join(sections + shared)


def link(title: str) -> str:
    return f"the [{title.lower()}](#{title.lower().replace(' ', '-')})"


def usage(name, command) -> str:
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    return " ".join(["trees", name, *map(argument_name, arguments)])


def argument_name(argument) -> str:
    name = (argument.metavar or argument.name.upper()).strip("[].") + "..." * (argument.nargs < 0)
    return name if argument.required else f"[{name}]"


def option_rows(command) -> list[tuple[str, str]]:
    return [(spelling(parameter), meaning(parameter)) for parameter in command.params]


def meaning(parameter) -> str:
    is_needed = parameter.required and parameter.param_type_name == "option"
    return (parameter.help or "") + " Required." * is_needed


def spelling(parameter) -> str:
    if parameter.param_type_name == "argument":
        return argument_name(parameter).strip("[]")
    names = ", ".join(sorted(parameter.opts, key=len) + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {parameter.metavar or parameter.name.upper()}"


def table(rows: list[tuple[str, str]]) -> str:
    lines = [("argument or option", "meaning"), ("---", "---")]
    lines += [(f"`{name}`", meaning) for name, meaning in rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
