"""Fixtures for every test."""

import logging
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

# Without it, scikit-learn skips one of its checks of each estimator.
os.environ.setdefault("SCIPY_ARRAY_API", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """No test sees the unfinished runs of the user, or of another test."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def trees(tmp_path, monkeypatch, capsys):
    """`trees("sweep", "iris")` runs that command in this process, in an empty folder."""
    from trees_cli.main import run
    from trees_cli.render import console

    monkeypatch.chdir(tmp_path)
    for stream in (console.out, console.err):
        monkeypatch.setattr(stream, "_width", 80)

    def invoke(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    yield invoke
    logging.disable(logging.NOTSET)  # --scheduler silences the log of the whole process


@pytest.fixture
def start_trees(tmp_path):
    """`start_trees("sweep", env={...})` starts that command as a process of its own."""
    started = []

    def start(*arguments, env=None, **options):
        command = [sys.executable, "-c", "from trees_cli.main import main; main()"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path} | options
        environment = os.environ | (env or {})
        started.append(
            subprocess.Popen([*command, *map(str, arguments)], env=environment, **options)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
