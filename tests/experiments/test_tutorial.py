import runpy
from pathlib import Path

import pytest

MAKER = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_examples.py"))


@pytest.mark.parametrize("path", MAKER["PAGES"], ids=lambda path: path.name)
def test_a_page_shows_what_its_commands_print(path):
    page = path.read_text(encoding="utf-8")
    assert MAKER["EXAMPLE"].search(page)
    assert MAKER["with_fresh_output"](page) == page, "Run make docs, then check the prose."
