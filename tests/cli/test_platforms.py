"""Shells, operating systems and environments other than the usual."""

import errno
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees_cli import main, process

import trees as library
from trees import shell
from trees.config.load import load_config
from trees.config.overrides import Option

CELLS = ["#DIV/0!", "n. d.", "$", "a,b", "none", "it's", '5"', "$x", "!!", "a\\", "[1]", "<5", "é&"]


@given(
    st.lists(st.sampled_from(CELLS) | st.text(min_size=1).map(str.strip).filter(bool), min_size=1)
)
def test_advice_reads_back_as_the_values_that_it_was_made_from(cells):
    _, typed = shlex.split(shell.as_options({"dataset.missing": cells}))
    key, _, text = typed.partition("=")
    assert load_config(None, {key: Option(text, "--set")}).config.dataset.missing == tuple(cells)


def test_a_real_shell_takes_quoted_words_as_they_are():
    words = [*CELLS, "$,kg", "`id`", "%d/%m/%Y", "C:\\my data\\t.csv", "*", "~"]
    line = "printf '%s\\n' " + " ".join(map(shell.quote, words))
    assert subprocess.check_output(["sh", "-c", line], text=True).splitlines() == words


def test_advice_needs_no_single_quotes_which_cmd_exe_lacks(monkeypatch):
    assert shell.as_options(
        {"dataset.missing": ["n. d.", "#DIV/0!"], "dataset.skip_rows": [2, 3]}
    ) == ('--set "dataset.missing=n. d.,#DIV/0!" --set dataset.skip_rows=2,3')
    monkeypatch.setattr(shell, "os", SimpleNamespace(name="nt"))
    assert list(map(shell.quote, ["$x", '5"', "a b\\"])) == ['"$x"', '"5"""', '"a b\\\\"']


def test_data_on_another_drive_keeps_its_whole_path(trees, monkeypatch):
    def refuse(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    Path("t.csv").write_text("x,y\n1,a\n2,b\n3,b\n4,a\n")
    monkeypatch.setattr(os.path, "relpath", refuse)
    assert trees("sweep", "--data", "t.csv", "--target", "y").status == 0
    assert trees("check", "results").status == trees("report", "results").status == 0


def test_a_pipe_that_windows_closed_is_no_error():
    class Closed(io.RawIOBase):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    assert process._Output(SimpleNamespace(buffer=Closed())).write(b"abc") == 3


def test_typer_reads_the_command_line_itself_and_so_expands_wildcards_on_windows(monkeypatch):
    given = []
    monkeypatch.setattr(sys, "argv", ["trees", "check", "*.json"])
    monkeypatch.setattr(main, "build_app", lambda _: lambda words, **_: given.append(words))
    assert (main.run(None), given) == (0, [None])


def test_disabling_numbas_compiler_is_bad_input_and_no_bug(start_trees):
    command = start_trees("sweep", env={"NUMBA_DISABLE_JIT": "1"})
    assert b"NUMBA_DISABLE_JIT is set" in command.communicate()[1] and command.returncode == 2


def test_a_processor_that_polars_does_not_suit_gets_the_cure(start_trees, tmp_path):
    (tmp_path / "old" / "polars").mkdir(parents=True)
    (tmp_path / "old" / "polars" / "__init__.py").write_text(
        "import os, warnings\n"
        "warnings.warn('Missing required CPU features.\\n\\navx2', RuntimeWarning)\n"
        "os.abort()\n"
    )
    command = start_trees("sweep", "iris", env={"PYTHONPATH": str(tmp_path / "old")})
    assert b"polars[rtcompat]" in command.communicate()[1] and command.returncode == 2


def test_a_forked_process_is_told_to_use_spawn():
    script = (
        "import multiprocessing, trees\n"
        "trees.sweep('iris')\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    pool.apply(trees.sweep, ['iris'])\n"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert b'get_context("spawn")' in ended.stderr


@pytest.mark.parametrize("group", ["dataset", "split", "forest", "tree", "noise"])
def test_an_empty_group_changes_nothing(group):
    config = {"split": {"test_size": 5}, "forest": {"n_trees": 3}, "tree": {"max_depth": 2}}
    options = {"data": {"x": np.arange(20) / 3, "y": [0, 1] * 10}, "target": "y"}
    config["noise"] = 0.1
    assert library.sweep(config, **options, **{group: {}}) == library.sweep(config, **options)


def test_jobs_as_text_is_refused():
    with pytest.raises(library.TreesError, match="'2'"):
        library.sweep("iris", jobs="2")
