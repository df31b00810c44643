"""`trees` as a process: signals, pipes, terminals, locales and what it loads."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from trees.experiments.running.resume import store_folder

ENDLESS = ["forest", "--repeats", 100_000]
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}


def finish(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, (out or b"").decode(), (err or b"").decode()


def wait_for_finished_tasks(process):
    while not any(path.stat().st_size for path in store_folder().glob("*")):
        assert process.poll() is None
        time.sleep(0.02)


def test_the_version_is_shown(trees):
    outcome = trees("--version")
    assert outcome.status == 0 and outcome.out.startswith("trees 0.")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "pydantic", "rich", "yaml"}),
        (["diff", "r.json", "r.json"], {"numpy", "numba", "yaml"}),
        (["sweep"], {"sklearn", "pandas", "polars", "matplotlib", "distributed"}),
    ],
)
def test_a_command_loads_only_what_it_needs(trees, start_trees, arguments, unwanted):
    trees("sweep", "-o", "r.json")
    status, _, err = finish(start_trees(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}))
    loaded = set(re.findall(r"\| +(\w+)\.", err))
    assert status == 0 and "typer" in loaded and not loaded & unwanted


def test_a_command_needs_no_scipy(trees, start_trees):
    """Numba imports the bare package to check its version. The slow subpackages stay unloaded."""
    trees("sweep", "-o", "r.json")
    status, _, err = finish(start_trees("sweep", env={"PYTHONPROFILEIMPORTTIME": "1"}))
    loaded = set(re.findall(r"\| +scipy\.([a-z]\w*)", err))
    assert status == 0 and loaded <= {"version"}


def test_first_runs_at_once_and_without_a_cache_agree(tmp_path):
    (tmp_path / "unwritable").touch()
    # One small kernel stands for all, which would take each run many seconds to compile.
    script = """if True:
        import numpy
        from trees.kernels.runtime.arithmetic import log2
        from trees_cli.render.console import announce_compiling

        announce_compiling()
        print(log2(numpy.array([8.0])))
    """

    def start(cache):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / cache)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes)

    runs = [finish(run) for run in [start("cache"), start("cache"), start("unwritable")]]
    runs.append(finish(start("cache")))
    assert [run[:2] for run in runs] == [(0, "[3.]\n")] * 4
    assert [run[2].count("Compiling") for run in runs[2:]] == [1, 0]


def test_ctrl_c_while_compiling(start_trees, tmp_path):
    process = start_trees("sweep", env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert b"Compiling" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, "", "Interrupted.\n")
    assert not (tmp_path / "results").exists()


def test_ctrl_c_among_threads_keeps_the_finished_tasks(start_trees, tmp_path):
    process = start_trees(*ENDLESS, "--jobs", 2)
    wait_for_finished_tasks(process)
    process.send_signal(signal.SIGINT)
    status, _, err = finish(process)
    assert status == 130 and err.endswith("Interrupted.\n") and "Traceback" not in err
    assert not list(tmp_path.iterdir())
    again = start_trees(*ENDLESS, "--jobs", 1)
    assert any(line.startswith(b"Resuming") for line in again.stderr)


def test_a_killed_run_resumes_to_the_same_bytes(trees, tmp_path):
    command = ["forest", "--n-trees", "200", "--repeats", "12"]
    script = """if True:
        import os, signal
        from trees.experiments.running import resume
        from trees_cli.main import main

        def write_then_die(self, index, output, write=resume.Journal.write):
            write(self, index, output)
            if index == 2:
                os.kill(os.getpid(), signal.SIGKILL)

        resume.SHORT_SECONDS, resume.Journal.write = 0, write_then_die
        main()
    """
    killed = subprocess.run([sys.executable, "-c", script, *command], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    assert "Resuming" in trees(*command, "-o", "resumed.json").err
    assert not list(store_folder().iterdir())
    assert "Resuming" not in trees(*command, "-o", "fresh.json").err
    assert (tmp_path / "resumed.json").read_bytes() == (tmp_path / "fresh.json").read_bytes()


def test_a_closed_pipe_changes_neither_the_files_nor_the_status(trees, start_trees, tmp_path):
    trees("sweep", "--seed", 1, "-o", "other.json")
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": writer, "stderr": writer}
    assert finish(start_trees("sweep", "-o", "r.json", **streams))[0] == 0
    assert (tmp_path / "r.json").exists()
    assert finish(start_trees("diff", "r.json", "other.json", stdout=writer)) == (1, "", "")
    os.close(writer)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")  # noqa: PTH110
def test_output_to_a_full_disk_is_an_error(start_trees):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        status, _, err = finish(start_trees("--help", stdout=full))
    assert status == 2 and err.count("Error") == 1 and "No space left" in err


def test_an_ascii_locale_prints_and_writes_the_same_results(trees, start_trees, tmp_path):
    rows = "".join(f"{n},{'có' if n < 20 else 'không'}\n" for n in range(40))
    (tmp_path / "nhà.csv").write_text(f"diện tích,bán\n{rows}", "utf-8")
    command = ["sweep", "--data", "nhà.csv", "--target", "bán"]
    status, out, _ = finish(start_trees(*command, env=ASCII))
    assert status == 0 and out.isascii()
    assert "  -----" in out and "\n* The root question is di\\u1ec7n" in out
    printed = finish(start_trees(*command, "--json", env=ASCII))[1]
    assert printed == trees(*command, "--json").out
    assert json.loads(printed)["data"]["features"] == ["diện tích"]


def test_a_terminal_gets_a_bar_and_its_cursor_back(start_trees):
    screen, terminal = pty.openpty()
    process = start_trees(*ENDLESS, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"%" not in shown:
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert finish(process)[0] == 130
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l") >= 0
