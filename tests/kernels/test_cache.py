"""Which compiler is chosen, and that both keep their kernels between runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import trees

SCRIPT = """
import numpy
from trees.kernels.runtime.arithmetic import _replace_by_log2, log2
print(log2(numpy.array([8.0]))[0], len(_replace_by_log2.stats.cache_hits))
"""
CHOICE = """
import sys
from trees.kernels.runtime import jit
print(jit.USES_STOCK_NUMBA, "trees.kernels.runtime.trimmed" in sys.modules)
"""
COMPILED, LOADED = ["3.0", "0"], ["3.0", "1"]

either_compiler = pytest.mark.parametrize("stock", ["0", "1"], ids=["default", "stock"])


def run(folder, stock, script=SCRIPT, **variables):
    """Run in `folder`, so that a copy of the package there is the one imported."""
    variables |= {"XDG_CACHE_HOME": str(folder / "cache"), "TREES_STOCK_NUMBA": stock}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(
        command, env=os.environ | variables, cwd=folder, text=True
    ).split()


@pytest.fixture
def package(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(trees.__file__).parent, tmp_path / "trees", ignore=ignore)


@either_compiler
def test_a_kernel_is_loaded_from_disk_unless_its_file_is_damaged(tmp_path, stock):
    assert [run(tmp_path, stock), run(tmp_path, stock)] == [COMPILED, LOADED]
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        path.write_bytes(path.read_bytes()[:20])
    # Stock Numba's run that finds the damage only clears it away.
    is_stock = run(tmp_path, stock, CHOICE)[0] == "True"
    expected = [COMPILED] * (1 + is_stock) + [LOADED]
    assert [run(tmp_path, stock) for _ in expected] == expected


@either_compiler
def test_an_edit_to_another_kernel_file_is_never_missed(tmp_path, package, stock):
    assert run(tmp_path, stock) == COMPILED
    lanes = package / "kernels/runtime/lanes.py"
    lanes.write_bytes(lanes.read_bytes() + b"# edited\n")
    assert run(tmp_path, stock) == COMPILED


@either_compiler
def test_nothing_is_written_into_the_package_when_the_cache_is_unusable(tmp_path, package, stock):
    (tmp_path / "cache").touch()
    before = set(package.rglob("*"))
    assert run(tmp_path, stock) == COMPILED
    assert set(package.rglob("*")) == before


def test_a_python_caller_is_told_of_each_long_compile(tmp_path, caplog, monkeypatch):
    from trees.kernels.runtime import cache

    monkeypatch.setattr(cache, "_listener", None)
    for name in ("rank_columns", "grow_trees", "grow_rounds"):
        cache.announce_compile(name, tmp_path)
    assert [message.split()[1] for message in caplog.messages] == ["trees", "boosting"]


@either_compiler
def test_only_a_first_run_announces_that_it_compiles(tmp_path, stock):
    script = "from trees.kernels.runtime.jit import on_compile; on_compile(lambda: print('wait'))"
    runs = [run(tmp_path, stock, script + SCRIPT) for _ in range(2)]
    assert runs == [["wait", *COMPILED], LOADED]


@pytest.mark.parametrize(
    ("stock", "pretence"),
    [("1", ""), ("0", "numba.__version__ = '0.99.0'"), ("0", "sys.version_info = (3, 99, 0)")],
)
def test_an_untested_version_gets_stock_numba_and_no_internals(tmp_path, stock, pretence):
    assert run(tmp_path, stock, f"import numba, sys; {pretence}" + CHOICE) == ["True", "False"]


def test_no_other_module_names_numbas_internals():
    sources = Path(trees.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if b"numba.core" in path.read_bytes()] == ["trimmed.py"]
