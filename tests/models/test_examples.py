"""The Python examples in the docs run, and print what their comments say."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["python.md", "scikit-learn.md"])
def test_the_examples_run_as_written(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("trees").symlink_to(ROOT / "trees")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    assert examples
    for example in examples:
        exec(example, {})
        printed = capsys.readouterr().out.splitlines()
        assert set(re.findall(r"print\(.*\)  # (.*)", example)) <= set(printed)
    for drawing in Path().glob("*.dot") if shutil.which("dot") else ():
        assert b"<svg" in subprocess.check_output(["dot", "-Tsvg", drawing])
