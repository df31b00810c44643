"""The reference pages say what the code does."""

import re
import runpy
from pathlib import Path

from trees.config.experiment import ComparedModel, Config
from trees.config.load import load_config
from trees.config.settings import fields_of

DOCS = Path(__file__).parents[2] / "docs"


def test_the_command_reference_is_current():
    page = runpy.run_path(str(DOCS / "make_commands.py"))["render"]()
    assert (DOCS / "commands.md").read_text("utf-8") == page, "run: python docs/make_commands.py"


def test_every_setting_is_documented():
    text = "".join((DOCS / name).read_text("utf-8") for name in ("config.md", "data.md"))
    groups = [Config, ComparedModel, *fields_of(Config).values()]
    keys = {key for group in groups for key in fields_of(group)}
    assert not keys - set(re.findall(r"`(?:\w+\.)?(\w+)[`:]", text))


def test_the_example_config_loads(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (DOCS / "config.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "example.yaml").write_text(example[1], "utf-8")
    assert load_config(tmp_path / "example.yaml").config.compare
