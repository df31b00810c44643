import runpy
from pathlib import Path

MAKER = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_tutorial.py"))


def test_the_tutorial_shows_what_its_commands_print():
    page = MAKER["PAGE"].read_text(encoding="utf-8")
    assert "--repeats 500" in page
    assert MAKER["with_fresh_output"](page) == page, "Run make docs, then check the prose."
