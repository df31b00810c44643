"""Run the command in each `console` block of these pages, and put what it prints under it.

A block that ends with a line of `…` shows only as many lines as it has now.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

DOCS = Path(__file__).resolve().parent
PAGES = [
    DOCS.parent / "README.md",
    *(DOCS / f"{name}.md" for name in ("tutorial", "teaching", "models", "drawing")),
]
EXAMPLE = re.compile(r"```console\n\$ trees (.*?)\n(.*?)```", re.DOTALL)
TREES = [sys.executable, "-c", "from trees_cli.main import main; main()"]
PLAIN = {"COLUMNS": "80", "PYTHONIOENCODING": "utf-8", "TERM": "dumb"}
CUT = "…\n"


def with_fresh_output(page: str) -> str:
    return EXAMPLE.sub(lambda found: example(*found.groups()), page)


def example(arguments: str, shown: str) -> str:
    lines = run(arguments).splitlines(keepends=True)
    if shown.endswith(f"\n{CUT}"):
        lines[shown.count("\n") - 1 :] = [CUT]
    return f"```console\n$ trees {arguments}\n{''.join(lines)}```"


def run(arguments: str) -> str:
    with TemporaryDirectory() as folder:
        Path(folder, "docs").symlink_to(DOCS)  # for weather.csv
        command, environment = [*TREES, *shlex.split(arguments)], os.environ | PLAIN
        return subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8")


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_fresh_output(page.read_text(encoding="utf-8")), encoding="utf-8")
