"""The README and the manual say what the code does."""

import inspect
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import trees as library
from trees.config.experiment import ComparedModel, Config
from trees.config.load import load_config
from trees.config.settings import fields_of

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])
EXAMPLES = runpy.run_path(str(DOCS / "make_examples.py"))


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / name).read_text("utf-8"), re.S)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_command_reference_is_current():
    page = runpy.run_path(str(DOCS / "make_commands.py"))["render"]()
    assert (DOCS / "commands.md").read_text("utf-8") == page, "run: python docs/make_commands.py"


def test_every_setting_is_documented():
    text = (DOCS / "config.md").read_text("utf-8")
    groups = [Config, ComparedModel, *fields_of(Config).values()]
    keys = {key for group in groups for key in fields_of(group)}
    assert not keys - set(re.findall(r"`(?:\w+\.)?(\w+)[`:]", text))


@pytest.mark.parametrize("name", ["config.md", "ci.md"])
def test_the_example_config_loads(name, tmp_path):
    (tmp_path / "example.yaml").write_text(blocks(name, "yaml")[0], "utf-8")
    assert load_config(tmp_path / "example.yaml").config.dataset.target


@pytest.mark.parametrize("path", EXAMPLES["PAGES"], ids=lambda path: path.name)
def test_a_page_shows_what_its_commands_print(path):
    page = path.read_text("utf-8")
    assert EXAMPLES["EXAMPLE"].search(page)
    assert EXAMPLES["with_fresh_output"](page) == page, "Run make docs, then check the prose."


@pytest.mark.parametrize("name", ["python.md", "scikit-learn.md"])
def test_the_python_examples_print_what_their_comments_say(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = "\n".join(blocks(name, "python"))
    exec(examples, {})
    promised = set(re.findall(r"print\(.*\)  # (.*)", examples))
    assert promised and promised <= set(capsys.readouterr().out.splitlines())
    for drawing in Path().glob("*.dot") if shutil.which("dot") else ():
        assert b"<svg" in subprocess.check_output(["dot", "-Tsvg", drawing])


@pytest.mark.parametrize("name", dir(library))
def test_every_public_signature_can_be_inspected(name):
    """An unquoted type that is imported only for type checkers would raise NameError."""
    public = getattr(library, name)
    methods = [it for _, it in inspect.getmembers(public, inspect.isfunction)]
    for function in filter(inspect.isfunction, [public, *methods]):
        assert isinstance(inspect.signature(function), inspect.Signature)
