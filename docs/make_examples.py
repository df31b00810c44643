"""Run the commands in the README and the tutorial, and put what they print under each."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PAGES = [Path(__file__).parents[1] / name for name in ("README.md", "docs/tutorial.md")]
EXAMPLE = re.compile(r"```console\n\$ trees (.*?)\n.*?```", re.DOTALL)
TREES = [sys.executable, "-c", "from trees_cli.main import main; main()"]
PLAIN = {"COLUMNS": "80", "PYTHONIOENCODING": "utf-8", "TERM": "dumb"}


def with_fresh_output(page: str) -> str:
    return EXAMPLE.sub(lambda found: f"```console\n$ trees {found[1]}\n{run(found[1])}```", page)


def run(arguments: str) -> str:
    with TemporaryDirectory() as folder:
        command, environment = [*TREES, *shlex.split(arguments)], os.environ | PLAIN
        return subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8")


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_fresh_output(page.read_text(encoding="utf-8")), encoding="utf-8")
